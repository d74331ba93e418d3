"""Excel workbooks. Each sheet is read as a table."""

import csv
import io
import warnings
from collections.abc import Iterable
from datetime import datetime, time
from pathlib import Path
from typing import Any

from xslot.errors import UserError
from xslot.files.zips import check_zip
from xslot.formats import tables
from xslot.formats.data_file import DataFile

SUFFIXES = (".xlsx", ".xlsm")
_MAX_COLUMNS = 256
_MAX_ROWS = 1 << 20  # As in Excel, though a file can claim more.
_ROWS_OF_A_NOTE = 5  # A longer sheet with several columns may be data.


def read_workbook(path: Path) -> list[DataFile]:
    """Gives a file for each sheet that has a header. Of several, each is named `BOOK/SHEET`."""
    sheets = filled_sheets(path)
    files = list(filter(tables.matches, sheets))
    if not files:
        raise UserError(f"{path}: no sheet has a header with a column named text.")
    for sheet in sheets:
        if any(sheet is each for each in files):
            tables.parse(sheet)
            continue
        files[0].left_out.append(sheet.path)
        if sum('","' in line for line in sheet.head) > _ROWS_OF_A_NOTE:
            files[0].unread[f"annotations of the sheet {sheet.path.name}"] = 1
    if len(files) == 1:
        files[0].path = path
    return files


def filled_sheets(path: Path) -> list[DataFile]:
    sheets = [DataFile(path / name, lines, format="table") for name, lines in _sheets(path)]
    return [sheet for sheet in sheets if sheet.head]


def write_workbook(path: Path, rows: Iterable[Iterable[str]]) -> None:
    """Writes one sheet, in which every cell is text, and so never a formula."""
    import openpyxl
    from openpyxl.cell import WriteOnlyCell
    from openpyxl.cell.cell import ILLEGAL_CHARACTERS_RE

    book = openpyxl.Workbook(write_only=True)
    sheet = book.create_sheet()
    for row in rows:
        cells = [WriteOnlyCell(sheet, ILLEGAL_CHARACTERS_RE.sub(" ", each)) for each in row]
        for cell in cells:
            cell.data_type = "s"
        sheet.append(cells)
    book.save(path)


def _sheets(path: Path) -> list[tuple[str, list[str]]]:
    import openpyxl  # Slow to import.

    check_zip(path)
    try:
        with warnings.catch_warnings(action="ignore"), path.open("rb") as file:
            sheets = []
            for sheet in openpyxl.load_workbook(file, read_only=True, data_only=True).worksheets:
                sheet.reset_dimensions()  # Some programs declare too few rows.
                rows = sheet.iter_rows(max_row=_MAX_ROWS, max_col=_MAX_COLUMNS, values_only=True)
                sheets.append((sheet.title, _lines(rows)))
            return sheets
    except Exception as error:  # openpyxl lets those of zipfile and its XML parser through.
        raise UserError(f"{path}: the workbook could not be read ({error}).") from error


def _lines(rows: Iterable[tuple[Any, ...]]) -> list[str]:
    """Writes each row as one line of CSV, so that line numbers are row numbers."""
    filled = [
        row[: max((place + 1 for place, cell in enumerate(row) if cell is not None), default=0)]
        for row in rows
    ]
    width, lines = max(map(len, filled), default=0), []
    for row in filled:
        line = io.StringIO()
        csv.writer(line, quoting=csv.QUOTE_ALL, lineterminator="").writerow(map(_text, row))
        lines.append(line.getvalue() + "," * (width - len(row)) if row else "")
    return lines


def _text(cell: Any) -> str:
    if isinstance(cell, datetime) and cell.time() == time():
        return cell.date().isoformat()
    return "" if cell is None else str(cell)
