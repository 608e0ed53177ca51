"""A text file's text, whatever its encoding, and the JSON in it."""

import json
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import chardet
from pydantic import ValidationError

from core.errors import BadInputError
from core.limits import MAX_TEXT_FILE_BYTES, check_size
from ingest.readers.signatures import check_start

# What editors and spreadsheets save today. With rarer code pages in the running, short files are misread.
ENCODINGS = [
    *("utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be", "utf-32"),
    *("cp1250", "cp1251", "cp1252", "cp1253", "cp1254", "cp1255", "cp1256"),
    *("cp932", "cp949", "gb18030", "big5"),
]


def read_text(path: Path) -> str:
    check_size(path.stat().st_size, MAX_TEXT_FILE_BYTES, "The file")
    check_start(path, path.suffix.lower())
    content = path.read_bytes()
    found = chardet.detect(
        content, max_bytes=len(content) + 1, include_encodings=ENCODINGS, compat_names=False
    )
    if found["encoding"] is None:
        raise BadInputError("This is not a text file.")
    return content.decode(found["encoding"], errors="replace")


def read_json(path: Path) -> Any:
    text = read_text(path)
    if not text.strip():
        raise BadInputError("The file is empty.")
    try:
        return json.loads(text)
    except json.JSONDecodeError as error:
        raise BadInputError(f"Line {error.lineno}: broken or cut-off JSON ({error.msg}).") from error
    except (RecursionError, ValueError) as error:
        raise BadInputError("The JSON is nested too deeply, or holds a number too long to read.") from error


@contextmanager
def located(place: str) -> Iterator[None]:
    """Turns a value that a record refuses into an error that says where in the file it stands."""
    try:
        yield
    except ValidationError as error:
        first = error.errors()[0]
        field = ".".join(map(str, first["loc"]))
        cause = first["msg"].removeprefix("Value error, ")
        raise BadInputError(f"{place}: {f'{field}: ' if field else ''}{cause}.") from error
    except ValueError as error:
        raise BadInputError(f"{place}: {error}.") from error
