"""Finds the words that users' regexes match, within a limit on time."""

from bisect import bisect_left, bisect_right
from collections.abc import Iterator, Sequence
from contextlib import suppress
from itertools import zip_longest

from xslot.text.patterns import compile_pattern

_SECONDS = 0.02  # For one regex on one text. A sound one takes a thousandth of that.
_MAX_TIMEOUTS = 3  # For one text


class PatternMatcher:
    def __init__(self, patterns: Sequence[tuple[str, int]]) -> None:
        self._patterns = [(compile_pattern(pattern), number) for pattern, number in patterns]

    def matches(
        self, words: Sequence[str], joined: Sequence[bool]
    ) -> Iterator[tuple[int, int, int]]:
        """Yields each match's first word, the word after its last, and its regex's number.

        A regex that runs out of time on a text has no match in it.
        """
        if not self._patterns:
            return
        text, starts, ends = "", [], []
        for word, is_joined in zip_longest(words, joined):
            text += "" if is_joined or not text else " "
            starts.append(len(text))
            text += word
            ends.append(len(text))
        timeouts = 0
        for pattern, number in self._patterns:
            spans = None
            with suppress(TimeoutError):
                spans = [found.span() for found in pattern.finditer(text, timeout=_SECONDS)]
            timeouts += spans is None
            if timeouts == _MAX_TIMEOUTS:
                return
            for start, end in spans or ():
                if start < end and bisect_right(ends, start) < bisect_left(starts, end):
                    yield bisect_right(ends, start), bisect_left(starts, end), number
