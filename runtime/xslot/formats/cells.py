"""Splits delimited text, as programs write it and as spreadsheets save it again."""

import csv
import re
from collections.abc import Iterator

from xslot.errors import RowError
from xslot.formats.data_file import DataFile

DELIMITERS = "\t,;|"
_MAX_LINES_IN_A_CELL = 50
_FORMULA = re.compile(r"'*\s*[=+\-@＝＋－＠]")


def split_words(text: str) -> list[str]:
    """Splits on runs of ASCII spaces alone, as tokens can hold no-break spaces."""
    return [word for word in text.replace("\t", " ").split(" ") if word]


def split_cells(lines: list[str], delimiter: str) -> tuple[list[str], int]:
    """Gives the cells of the row that starts at `lines[0]`, and the number of lines it takes."""
    if '"' in lines[0]:
        reader = csv.reader(
            (f"{line}\n" for line in lines), delimiter=delimiter, strict=True, skipinitialspace=True
        )
        try:
            cells = next(reader)
            if not _are_rows(lines[: reader.line_num], delimiter, len(cells)):
                return cells, reader.line_num
            raise csv.Error("one opens a cell that would take in the rows below")
        except csv.Error as error:
            if delimiter != "\t":  # In tab-separated files, quotes are often plain text.
                raise RowError(f"its quotes do not pair up ({error})") from None
    return lines[0].split(delimiter), 1


def _are_rows(lines: list[str], delimiter: str, width: int) -> bool:
    """Tells whether what seems one row is several whole ones, joined by stray quotes."""
    filled = [line for line in lines if line.strip()]
    least = 2 if delimiter == "\t" else 3  # A cell of two lines may well hold a comma.
    is_whole = all(line.count(delimiter) >= width - 1 for line in filled)
    return width > 1 and len(filled) >= least and is_whole


def cell_rows(file: DataFile, delimiter: str, after: int = 0) -> Iterator[tuple[int, list[str]]]:
    """Yields the numbered rows below line `after`. Those with broken quotes are recorded as bad."""
    for number, _ in file.filled_lines():
        if number > after:
            cells = None
            with file.row(number):
                lines = file.lines[number - 1 : number + _MAX_LINES_IN_A_CELL]
                cells, taken = split_cells(lines, delimiter)
                after = number + taken - 1
            if cells is not None:
                yield number, cells


def as_text(cell: str) -> str:
    """Puts an apostrophe before a cell that a spreadsheet would run as a formula."""
    return f"'{cell}" if _FORMULA.match(cell) else cell


def unguarded(cell: str) -> str:
    """Undoes `as_text`."""
    return cell[1:] if cell.startswith("'") and _FORMULA.match(cell) else cell
