"""steps.csv: a row for each step of a video, as spreadsheets save it."""

import csv
import datetime
import io
import posixpath
import re
import zipfile
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import islice
from pathlib import Path
from typing import Any

from core.errors import BadInputError
from core.media import video_name
from core.names import name_key
from core.records import Segment
from ingest.readers.annotation import Annotation
from ingest.readers.text import located, read_text
from ingest.readers.times import decimal_marks, parse_seconds

TABLE_SUFFIXES = (".csv", ".tsv", ".xlsx")
HEADER_WITHIN_ROWS = 50
MAX_WORKBOOK_BYTES = 256 * 2**20
# Each column's headings, best first, in lower case and without spaces or punctuation.
HEADINGS = {
    "video": ("video", "videoname", "videofile", "filename", "file", "videoid", "videos", "clip"),
    "task": ("task", "taskname", "tasks", "activity", "procedure"),
    "step": ("stepname", "step", "steps", "label", "action"),
    "start": ("start", "starttime", "begin", "from"),
    "end": ("end", "endtime", "stop", "to"),
}
REQUIRED = ("video", "step", "start", "end")
_SECONDS = re.compile(r"(?<=[\W_])(?:in )?(?:s|secs?|seconds|(?:h+:)?m+:s+)\W*$")

Row = tuple[int, list[str]]


@dataclass(frozen=True)
class _Table:
    columns: dict[str, int]
    header: list[str]
    rows: Iterator[Row]
    separator: str


def is_steps_table(path: Path) -> bool:
    """Whether the header has most of the columns, so that the file was meant as one."""
    return len(_table(path).columns.keys() & REQUIRED) >= len(REQUIRED) - 1


def read_steps_table(path: Path) -> list[Annotation]:
    table = _table(path)
    if not table.header:
        raise BadInputError("The file is empty.")
    if missing := [column for column in REQUIRED if column not in table.columns]:
        raise BadInputError(
            f"No column is headed {' or '.join(missing)}. The header must be video,task,step,start,end, "
            "in any order; task is optional, and times are seconds or h:mm:ss."
        )
    rows = list(_named_rows(table))
    if not rows:
        raise BadInputError("There are no rows below the header.")
    marks = decimal_marks(row[column] for _, row in rows for column in ("start", "end"))
    marks = marks or ({".", ","} if table.separator == ";" else {"."})
    tasks: dict[str, dict[str, str]] = defaultdict(dict)
    files: dict[str, dict[str, str]] = defaultdict(dict)
    for _, row in rows:
        name = video_name(row["video"])
        if row["task"]:
            tasks[name].setdefault(name_key(row["task"]), row["task"])
        if name != row["video"]:
            files[name].setdefault(row["video"].lower(), row["video"])
    videos: dict[tuple[str, str], list[Segment]] = defaultdict(list)
    for line, row in rows:
        name = video_name(row["video"])
        with located(f"Line {line}"):
            if not name:
                raise ValueError("the video is blank; name it on every row")
            task = tasks[name].get(name_key(row["task"])) or _only(tasks[name], f"the task of {name!r}")
            file = files[name].get(row["video"].lower()) or _only(files[name], f"the video {name!r}")
            videos[file or name, task].extend(_segments(row, marks))
    return [
        Annotation(video=video, task=task or None, segments=tuple(segments))
        for (video, task), segments in videos.items()
    ]


def _only(candidates: dict[str, str], what: str) -> str:
    if len(candidates) > 1:
        raise ValueError(f"{what} could be {' or '.join(map(repr, candidates.values()))}; say which")
    return next(iter(candidates.values()), "")


def _segments(row: dict[str, str], marks: set[str]) -> list[Segment]:
    """A row with neither step nor times only gives its video a task."""
    blank = [column for column in ("step", "start", "end") if not row[column]]
    if len(blank) == 3:
        return []
    if blank:
        raise ValueError(f"the {blank[0]} is blank")
    start, end = parse_seconds(row["start"], marks), parse_seconds(row["end"], marks)
    return [Segment(step=row["step"], start_seconds=start, end_seconds=end)]


def _named_rows(table: _Table) -> Iterator[tuple[int, dict[str, str]]]:
    for line, cells in table.rows:
        if _columns(cells[: len(table.header)]) == table.columns:
            continue  # The header again, where two files were joined.
        if table.separator and any(cells[len(table.header) :]):
            raise BadInputError(
                f"Line {line}: more cells than the header has. "
                f"Put quotes around a step or a time that contains {table.separator!r}."
            )
        row = dict.fromkeys(HEADINGS, "")
        row |= {column: cells[at] for column, at in table.columns.items() if at < len(cells)}
        if any(row.values()):
            row["video"] = row["video"] and posixpath.normpath(row["video"].replace("\\", "/"))
            yield line, row


def _columns(cells: list[str]) -> dict[str, int]:
    keys = [re.sub(r"[\W_]", "", _SECONDS.sub("", cell[:100].lower())) for cell in cells]
    return {
        column: keys.index(found[0])
        for column, headings in HEADINGS.items()
        if (found := [heading for heading in headings if heading in keys])
    }


def _table(path: Path) -> _Table:
    """Of the sheets, or of the possible separators, the one under which a header shows best."""
    if path.suffix.lower() == ".xlsx":
        readings = [("", rows) for rows in _sheets(path)]
    else:
        text = read_text(path)
        readings = [(separator, _text_rows(text, separator)) for separator in ",;\t|"]
    best = _Table({}, [], iter(()), "")
    for separator, rows in readings:
        for _, cells in islice((row for row in rows if any(row[1])), HEADER_WITHIN_ROWS):
            table = _Table(_columns(cells), cells, rows, separator)
            if table.columns.keys() >= set(REQUIRED):
                return table
            if not best.header or len(table.columns) > len(best.columns):
                best = table
    return best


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
