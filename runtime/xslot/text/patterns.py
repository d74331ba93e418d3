"""Users' regular expressions."""

import math

import regex

from xslot.errors import RowError

_MAX_LENGTH = 100_000  # With its counted repeats written out, as compiling does.


def compile_pattern(pattern: str) -> regex.Pattern[str]:
    """Compiles it to ignore case, as models see text in lower case."""
    of_groups = math.prod(max(int(n), 1) for n in regex.findall(r"[)}]\s*\{(\d{1,10})", pattern))
    longest = max(map(int, regex.findall(r"\{(\d{1,10})", pattern)), default=1)
    if max(of_groups * longest, len(pattern)) > _MAX_LENGTH:
        raise RowError(f"the regex stands for over {_MAX_LENGTH:,} characters")
    try:
        return regex.compile(pattern, regex.IGNORECASE)
    except (regex.error, RecursionError, ValueError, KeyError, OverflowError) as error:
        raise RowError(f"the regex is not valid: {error}") from None
