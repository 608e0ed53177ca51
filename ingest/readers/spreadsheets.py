"""The rows of a CSV, TSV or Excel file, as text."""

import csv
import datetime
import io
import zipfile
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from core.errors import BadInputError
from ingest.readers.text import read_text

MAX_WORKBOOK_BYTES = 256 * 2**20

Row = tuple[int, list[str]]


def readings(path: Path) -> list[tuple[str, Iterator[Row]]]:
    """(separator, numbered rows) for each separator a text file may have, or for each sheet, with none."""
    if path.suffix.lower() == ".xlsx":
        return [("", rows) for rows in _sheets(path)]
    text = read_text(path)
    return [(separator, _text_rows(text, separator)) for separator in ",;\t|"]


def _text_rows(text: str, separator: str) -> Iterator[Row]:
    reader = csv.reader(io.StringIO(text, newline=None), delimiter=separator, skipinitialspace=True)
    line = 1
    try:
        for cells in reader:
            yield line, [cell.replace("\0", " ").strip() for cell in cells]
            line = reader.line_num + 1
    except csv.Error as error:
        raise BadInputError(f"Line {line}: {error}. Is a closing quote missing?") from error


def _sheets(path: Path) -> list[Iterator[Row]]:
    import openpyxl

    try:
        with zipfile.ZipFile(path) as archive:
            if sum(member.file_size for member in archive.infolist()) > MAX_WORKBOOK_BYTES:
                raise BadInputError(f"The workbook unpacks to more than {MAX_WORKBOOK_BYTES >> 20} MB.")
        workbook = openpyxl.load_workbook(io.BytesIO(path.read_bytes()), read_only=True, data_only=True)
        return [
            enumerate([[_cell_text(cell) for cell in row] for row in sheet.iter_rows(max_col=64)], start=1)
            for sheet in workbook.worksheets
        ]
    except (zipfile.BadZipFile, KeyError, OSError, SyntaxError, TypeError, ValueError) as error:
        raise BadInputError(f"This is not a readable .xlsx workbook ({error}).") from error


def _cell_text(cell: Any) -> str:
    value = cell.value
    if isinstance(value, datetime.time):
        value = datetime.datetime.combine(datetime.date.min, value) - datetime.datetime.min
    if isinstance(value, datetime.timedelta):
        # A spreadsheet takes a typed 1:05 for hours and minutes, and shows it without seconds.
        return f"{value.total_seconds() / (1 if 's' in cell.number_format.lower() else 60):f}"
    return "" if value is None else str(value).strip()
