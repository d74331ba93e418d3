"""Finds a table's header, and what each of its columns holds."""

import re
from collections.abc import Mapping
from contextlib import suppress
from itertools import islice
from typing import NamedTuple

from xslot.errors import RowError, UserError
from xslot.formats.cells import DELIMITERS, split_cells
from xslot.formats.data_file import HEAD_LINES, DataFile
from xslot.text.spans import is_tag

# For each role, groups of names. A later group counts only if no column has a name of an earlier.
ColumnNames = Mapping[str, tuple[str, ...]]
_MAX_TITLES = 3  # Above a header with only one known name


class Header(NamedTuple):
    line: int
    delimiter: str
    names: list[str]

    def columns(self, names: ColumnNames, taken: Mapping[str, int] = {}) -> dict[str, list[int]]:
        """Gives the columns that could have each role, apart from the roles and columns `taken`."""
        plain = [re.sub(r"[\W_]", "", name.lower()) for name in self.names]
        found = {role: [place] for role, place in taken.items()}
        for role, groups in names.items():
            used = {place for places in found.values() for place in places}
            for group in map(str.split, groups) if role not in found else ():
                if places := [n for n, each in enumerate(plain) if each in group and n not in used]:
                    found[role] = places
                    break
        return found

    def roles(
        self, file: DataFile, names: ColumnNames, taken: Mapping[str, int] = {}
    ) -> dict[str, int]:
        """Gives the one column of each role."""
        columns = self.columns(names, taken)
        for role, places in columns.items():
            if len(places) > 1:
                raise UserError(
                    f"{file.path}:{self.line}: several columns could hold the {role}, "
                    f"{self.names[places[0]].strip()!r} among them. Rename all but one."
                )
        return {role: places[0] for role, places in columns.items()}


def find_header(file: DataFile, names: ColumnNames) -> Header | None:
    """Finds the line that names a column of the first role, and the most other columns."""
    candidates = []
    lines = list(islice(file.filled_lines(), HEAD_LINES))
    for position, (number, line) in enumerate(lines):
        for delimiter in DELIMITERS:
            with suppress(RowError):
                header = Header(number, delimiter, split_cells([line], delimiter)[0])
                found = header.columns(names)
                if next(iter(names)) not in found or _is_token_line(header):
                    continue
                if len(found) > 1 or not _has_rows_above(header, lines[:position]):
                    candidates.append((len(found), len(header.names) > 1, -number, header))
    return max(candidates, key=lambda each: each[:3])[-1] if candidates else None


def by_role(cells: list[str], header: Header, roles: Mapping[str, int]) -> dict[str, str]:
    width = len(header.names)
    if len(cells) <= max(roles.values()) or any(cell.strip() for cell in cells[width:]):
        raise RowError(f"expected {width} columns, found {len(cells)}")
    return {role: cells[place] for role, place in roles.items()}


def _is_token_line(header: Header) -> bool:
    """Tells a line of CoNLL whose token is a word such as "text"."""
    words = [word for name in header.names for word in name.split()]
    return any(
        word in ("O", "_", "NoLabel") or (is_tag(word) and word[0] in "BI") for word in words
    )


def _has_rows_above(header: Header, above: list[tuple[int, str]]) -> bool:
    """Tells a row whose text happens to be a column's name, in a table with no header."""
    width = len(header.names)
    filled = (sum(map(bool, line.split(header.delimiter))) for _, line in above)
    if width == 1:
        return len(above) > _MAX_TITLES or any(re.search(r"\w[\t,;|]\w", line) for _, line in above)
    return len(above) > _MAX_TITLES or any(count >= width for count in filled)
