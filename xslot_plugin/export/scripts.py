"""Cuts a vocabulary of pieces to the scripts that a model's languages are written in."""

from collections.abc import Iterable

import regex

_PARTS = {"Jpan": "Hani Hira Kana", "Kore": "Hang Hani", "Hans": "Hani", "Hant": "Hani"}
_EVERYWHERE = {"Latn", "Zyyy", "Zinh"}  # Names and addresses, signs and digits, and accents
_SCRIPTS = (
    "Arab Armn Beng Cyrl Deva Ethi Geor Grek Gujr Guru Hang Hani Hebr Hira Kana Khmr Knda Laoo "
    "Mlym Mymr Orya Sinh Taml Telu Thai Tibt"
)


def scripts_of(languages: Iterable[str], words: Iterable[str]) -> set[str]:
    """Gives the ISO 15924 codes of the languages' usual scripts, and of those in the words."""
    from langcodes import Language, tag_is_valid

    usual = (Language.get(code).maximize().script or "" for code in filter(tag_is_valid, languages))
    named = {part for script in usual for part in _PARTS.get(script, script).split()}
    letters = "".join(set("".join(words)))
    known = _SCRIPTS.split()
    return _EVERYWHERE | {e for e in known if e in named or regex.search(rf"\p{{{e}}}", letters)}


def pieces_in_scripts(pieces: list[str], scripts: set[str]) -> list[int]:
    """Lists the pieces to keep. Single characters all stay, so other text is spelt out."""
    pattern = regex.compile("[" + "".join(rf"\p{{{each}}}" for each in scripts) + "]*|.")
    return [place for place, piece in enumerate(pieces) if pattern.fullmatch(piece)]
