def language_name(code: str) -> str:
    """Gives a language's name in English, in which models are asked, or else its code."""
    from langcodes import Language, tag_is_valid  # Slow to import.

    return Language.get(code).display_name() if tag_is_valid(code) else code
