"""A text file's text, whatever its encoding, and the JSON in it."""

import json
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from charset_normalizer import from_path
from pydantic import ValidationError

from core.errors import BadInputError

# Short Western files are otherwise taken for rarer code pages.
ENCODINGS = ["utf_8", "utf_16", "utf_32", "cp1252", "cp1251", "cp1250", "cp932", "gb18030", "cp949", "big5"]


def read_text(path: Path) -> str:
    match = from_path(path, cp_isolation=ENCODINGS).best()
    if match is None:
        raise BadInputError("This is not a text file.")
    return str(match)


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
