"""Word breaking, and finding given tokens in their text. Offsets index the caller's string."""

import re
import unicodedata
from collections.abc import Sequence
from itertools import accumulate

from icu4py.breakers import CharacterBreaker, WordBreaker
from icu4py.locale import Locale

Offsets = tuple[tuple[int, int], ...]

_ANY_LANGUAGE = Locale("en")  # ICU picks its dictionaries by script, whatever the locale.
_SARA_AM, _SPLIT_SARA_AM = "\u0e33", "\u0e4d\u0e32"
UNSPACED_SCRIPTS = ("CJK", "HIRAGANA", "KATAKANA", "KHMER", "LAO", "MYANMAR", "THAI", "TIBETAN")
_INVISIBLE = " \u200b\u200c\u200d\u200e\u200f\u2060\ufeff"
BLANKS = _INVISIBLE + "".join(filter(str.isspace, map(chr, range(0x3001))))


def normalize_word(word: str, *, lowercase: bool = True) -> str:
    """Gives the form of a word that models see."""
    word = unicodedata.normalize("NFKC", word)
    return word.lower() if lowercase else word


def break_words(text: str) -> Offsets:
    # NFKC splits a Thai vowel in two, and ICU's dictionary knows only the whole one.
    whole = text.replace(_SPLIT_SARA_AM, _SARA_AM)
    offsets = []
    end = 0
    # ICU's own offsets count UTF-16 units, so they are summed from the pieces instead.
    for piece in WordBreaker(whole, _ANY_LANGUAGE):
        start, end = end, end + len(piece)
        if not piece.isspace() and piece.strip(_INVISIBLE):
            offsets.append((start, end))
    if len(whole) == len(text):
        return tuple(offsets)
    places = [match.start() for match in re.finditer(f"(?s){_SPLIT_SARA_AM}|.|$", text)]
    return tuple((places[start], places[end]) for start, end in offsets)


def is_unspaced(word: str) -> bool:
    """Tells whether the word is in a script that puts no spaces between words."""
    return bool(word) and unicodedata.name(word[0], "").startswith(UNSPACED_SCRIPTS)


def joined_offsets(tokens: Sequence[str]) -> Offsets:
    """Gives the tokens' places in `" ".join(tokens)`."""
    starts = accumulate((len(token) + 1 for token in tokens), initial=0)
    return tuple((start, start + len(token)) for start, token in zip(starts, tokens, strict=False))


def locate_tokens(text: str, tokens: Sequence[str]) -> Offsets | None:
    """Finds tokens that may differ from the text in case and normal form. None if one is absent."""
    searched, starts, ends = _comparable_text(text)
    offsets = []
    position = 0
    for token in map(_comparable, tokens):
        found = searched.find(token, position)
        if found < 0 or not token:
            return None
        position = found + len(token)
        offsets.append((starts[found], ends[position - 1]))
    return tuple(offsets)


def _comparable(text: str) -> str:
    return unicodedata.normalize("NFKD", text).casefold()


def _comparable_text(text: str) -> tuple[str, Sequence[int], Sequence[int]]:
    """Folds a text for searching, and gives the start and end that each character came from."""
    if text.isascii():
        return text.lower(), range(len(text)), range(1, len(text) + 1)
    pieces, starts, ends = [], [], []
    end = 0
    for cluster in CharacterBreaker(text, _ANY_LANGUAGE):
        piece = _comparable(cluster)
        # Tokens may end inside a cluster, so it is kept whole only if its marks were reordered.
        separable = len(cluster) == 1 or piece == "".join(map(_comparable, cluster))
        for part in cluster if separable else [cluster]:
            start, end = end, end + len(part)
            size = len(_comparable(part))
            starts += [start] * size
            ends += [end] * size
        pieces.append(piece)
    return "".join(pieces), starts, ends
