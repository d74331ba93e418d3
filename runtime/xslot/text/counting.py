"""The ways in which tools count a span's offsets."""

from itertools import accumulate
from typing import NamedTuple


class Counting(NamedTuple):
    utf16: bool = False  # An emoji counts twice, as in JavaScript and C#.
    inclusive: bool = False  # The end is the last character, not the one after it.

    def bounds(self, text: str, start: int, end: int) -> tuple[int, int]:
        """Gives offsets in code points. If one lies inside a character, both are -1."""
        end += self.inclusive
        if not self.utf16 or text.isascii() or max(text) <= "\uffff":
            return start, end
        units = accumulate((1 + (character > "\uffff") for character in text), initial=0)
        places = {unit: place for place, unit in enumerate(units)}
        return (places[start], places[end]) if start in places and end in places else (-1, -1)

    def __str__(self) -> str:
        unit = "UTF-16 units" if self.utf16 else "characters"
        return f"{unit}, with {'inclusive' if self.inclusive else 'exclusive'} ends"


CODE_POINTS = Counting()
COUNTINGS = [Counting(utf16, inclusive) for inclusive in (False, True) for utf16 in (False, True)]
