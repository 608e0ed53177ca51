"""The rows of a CSV, TSV or Excel file, as text."""

import csv
import datetime
import io
import zipfile
from collections.abc import Iterator
from functools import partial
from itertools import islice
from pathlib import Path
from typing import Any

from core.errors import BadInputError
from core.limits import MAX_DOCUMENT_BYTES
from ingest.readers.archives import DAMAGED, check_members
from ingest.readers.confined import confined
from ingest.readers.signatures import check_start
from ingest.readers.text import read_text

MOST_COLUMNS = 64

Row = tuple[int, list[str]]


def readings(path: Path, most_rows: int) -> Iterator[tuple[str, Iterator[Row]]]:
    """(separator, numbered rows) for each separator a text file may have, or for each sheet, with none.

    A sheet is read no further than `most_rows` rows that are not empty.
    """
    if path.suffix.lower() == ".xlsx":
        check_start(path, ".xlsx")
        return (("", iter(rows)) for rows in confined(partial(read_sheets, most_rows=most_rows), path))
    text = read_text(path)
    return ((separator, _text_rows(text, separator)) for separator in ",;\t|")


def _text_rows(text: str, separator: str) -> Iterator[Row]:
    reader = csv.reader(io.StringIO(text, newline=None), delimiter=separator, skipinitialspace=True)
    line = 1
    try:
        for cells in reader:
            yield line, [cell.replace("\0", " ").strip() for cell in cells]
            line = reader.line_num + 1
    except csv.Error as error:
        raise BadInputError(f"Line {line}: {error}. Is a closing quote missing?") from error


def read_sheets(path: Path, most_rows: int) -> list[list[Row]]:
    import openpyxl

    try:
        with zipfile.ZipFile(path) as archive:
            check_members((m for m in archive.infolist() if "/media/" not in m.filename), MAX_DOCUMENT_BYTES)
        with path.open("rb") as file:
            workbook = openpyxl.load_workbook(file, read_only=True, data_only=True, keep_links=False)
            return [list(islice(_sheet_rows(sheet), most_rows)) for sheet in workbook.worksheets]
    except (*DAMAGED, LookupError, OSError, SyntaxError, TypeError, ValueError) as error:
        raise BadInputError(
            "This is not a whole .xlsx workbook: it is cut short, damaged or of another kind."
        ) from error


def _sheet_rows(sheet: Any) -> Iterator[Row]:
    sheet.reset_dimensions()  # Some programs state a wrong size, and the rows past it would be lost.
    for number, row in enumerate(sheet.iter_rows(), start=1):
        if any(cells := [_cell_text(cell) for cell in row[:MOST_COLUMNS]]):
            yield number, cells


def _cell_text(cell: Any) -> str:
    value = cell.value
    if isinstance(value, datetime.time):
        value = datetime.datetime.combine(datetime.date.min, value) - datetime.datetime.min
    if isinstance(value, datetime.timedelta):
        # A spreadsheet takes a typed 1:05 for hours and minutes, and shows it without seconds.
        return f"{value.total_seconds() / (1 if 's' in cell.number_format.lower() else 60):f}"
    return "" if value is None else str(value).strip()
