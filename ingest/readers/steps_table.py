"""steps.csv: a row for each step of a video, as spreadsheets save it."""

import posixpath
import re
import unicodedata
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import islice
from pathlib import Path

from core.errors import BadInputError
from core.limits import MAX_ROWS, check_count
from core.media import video_name
from core.names import name_key
from core.records import Segment
from ingest.readers.annotation import Annotation, bounded_segment
from ingest.readers.spreadsheets import Row, readings
from ingest.readers.text import located
from ingest.readers.times import decimal_marks, parse_seconds

TABLE_SUFFIXES = (".csv", ".tsv", ".xlsx")
HEADER_WITHIN_ROWS = 50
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


@dataclass(frozen=True)
class _Table:
    columns: dict[str, int]
    header: list[str]
    rows: Iterator[Row]
    separator: str


def is_steps_table(path: Path) -> bool:
    """Whether the header has most of the columns, so that the file was meant as one."""
    return len(_table(path, HEADER_WITHIN_ROWS).columns.keys() & REQUIRED) >= len(REQUIRED) - 1


def read_steps_table(path: Path) -> list[Annotation]:
    table = _table(path, HEADER_WITHIN_ROWS + MAX_ROWS + 1)
    if not table.header:
        raise BadInputError("The file is empty.")
    if missing := [column for column in REQUIRED if column not in table.columns]:
        raise BadInputError(
            f"No column is headed {' or '.join(missing)}. The header must be video,task,step,start,end, "
            "in any order; task is optional, and times are seconds or h:mm:ss."
        )
    rows = list(islice(_named_rows(table), MAX_ROWS + 1))
    check_count(len(rows), MAX_ROWS, "rows")
    if not rows:
        raise BadInputError("There are no rows below the header.")
    marks = decimal_marks(row[column] for _, row in rows for column in ("start", "end"))
    marks = marks or ({".", ","} if table.separator == ";" else {"."})
    tasks: dict[str, dict[str, str]] = defaultdict(dict)
    files: dict[str, dict[str, str]] = defaultdict(dict)
    names: dict[str, str] = {}
    for _, row in rows:
        name = names.setdefault(_video_key(row["video"]), video_name(row["video"]))
        if row["task"]:
            tasks[name].setdefault(name_key(row["task"]), row["task"])
        if video_name(row["video"]) != row["video"]:
            files[name].setdefault(name_key(row["video"]), row["video"])
    videos: dict[tuple[str, str], list[Segment]] = defaultdict(list)
    for line, row in rows:
        name = names[_video_key(row["video"])]
        with located(f"Line {line}"):
            if not name:
                raise ValueError("the video is blank; name it on every row")
            task = tasks[name].get(name_key(row["task"])) or _only(tasks[name], f"the task of {name!r}")
            file = files[name].get(name_key(row["video"])) or _only(files[name], f"the video {name!r}")
            videos[file or name, task].extend(_segments(row, marks))
    return [_annotation(video, task, segments) for (video, task), segments in videos.items()]


def _annotation(video: str, task: str, segments: list[Segment]) -> Annotation:
    with located(f"Video {video[:80]!r}"):
        return Annotation(video=video, task=task or None, segments=tuple(segments))


def _video_key(video: str) -> str:
    """Monday and MONDAY are monday, but YouTube ids such as aBcD and AbcD are told apart by their case."""
    name = unicodedata.normalize("NFKC", video_name(video))
    return name.lower() if name in (name.upper(), name.title(), name.capitalize()) else name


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
    return [bounded_segment(row["step"], start, end)]


def _named_rows(table: _Table) -> Iterator[tuple[int, dict[str, str]]]:
    for line, cells in table.rows:
        if not any(cells):
            continue
        if not _is_time(cells, table) and _columns(cells[: len(table.header)]) == table.columns:
            continue  # The header again, where two files were joined.
        if table.separator and any(cells[len(table.header) :]):
            raise BadInputError(
                f"Line {line}: more cells than the header has. "
                f"Put quotes around a step or a time that contains {table.separator!r}."
            )
        row = dict.fromkeys(HEADINGS, "")
        row |= {column: cells[at] for column, at in table.columns.items() if at < len(cells)}
        if any(text for column, text in row.items() if column != "video") and not _is_remark(row):
            row["video"] = row["video"] and posixpath.normpath(row["video"].replace("\\", "/"))
            yield line, row


def _is_remark(row: dict[str, str]) -> bool:
    """A row of units below the header, or of sums below the last row."""
    if row["step"] or row["task"]:
        return False
    units = not row["video"] and not re.search(r"[1-9]", row["start"] + row["end"])
    return units or name_key(row["video"]).rstrip(":") in ("total", "totals", "sum", "grand total")


def _is_time(cells: list[str], table: _Table) -> bool:
    """Spares nearly every row the slow comparison with the header."""
    at = table.columns["start"]
    return at < len(cells) and cells[at][:1].isdigit()


def _columns(cells: list[str]) -> dict[str, int]:
    keys = [re.sub(r"[\W_]", "", _SECONDS.sub("", cell[:100].lower())) for cell in cells]
    return {
        column: keys.index(found[0])
        for column, headings in HEADINGS.items()
        if (found := [heading for heading in headings if heading in keys])
    }


def _table(path: Path, most_rows: int) -> _Table:
    """Of the sheets, or of the possible separators, the one under which a header shows best."""
    best = _Table({}, [], iter(()), "")
    for separator, rows in readings(path, most_rows):
        for _, cells in islice((row for row in rows if any(row[1])), HEADER_WITHIN_ROWS):
            table = _Table(_columns(cells), cells, rows, separator)
            if table.columns.keys() >= set(REQUIRED):
                return table
            if not best.header or len(table.columns) > len(best.columns):
                best = table
    return best
