"""Which words belong to a language."""

from collections.abc import Iterable

import regex

_COMMON_WORDS = 15_000
_SHARED_SCRIPTS = {None, "Latn", "Cyrl", "Arab", "Deva", "Hans", "Hant", "Jpan", "Kore"}


def common_words(language: str) -> list[str]:
    """Lists wordfreq's commonest words, less any English ones. It lacks some languages."""
    import wordfreq  # Slow to import.
    from langcodes import closest_supported_match, tag_is_valid

    listed = wordfreq.available_languages("small")
    code = closest_supported_match(language, list(listed), 9) if tag_is_valid(language) else None
    if code is None:
        return []
    own, english = (_frequencies(listed[each]) for each in (code, "en"))
    return [word for word, frequency in own.items() if 2 * frequency > english.get(word, 0)]


def in_own_script(language: str, words: Iterable[str]) -> list[str]:
    """Picks the words of a language whose script, such as Thai, no other large one has."""
    from langcodes import Language, tag_is_valid

    script = Language.get(language).maximize().script if tag_is_valid(language) else None
    if script in _SHARED_SCRIPTS:
        return []
    pattern = regex.compile(rf"\p{{Letter}}(?<=\p{{{script}}})\p{{{script}}}+")
    return list(filter(pattern.fullmatch, words))


def _frequencies(file: str) -> dict[str, float]:
    from wordfreq import cB_to_freq, read_cBpack

    found: dict[str, float] = {}
    for centibels, words in enumerate(read_cBpack(file)):
        found |= dict.fromkeys(words, cB_to_freq(-centibels))
        if len(found) >= _COMMON_WORDS:
            break
    return found
