"""A text file's text, whatever its encoding."""

from pathlib import Path

from charset_normalizer import from_path

from core.errors import BadInputError

# Short Western files are otherwise taken for rarer code pages.
ENCODINGS = ["utf_8", "utf_16", "utf_32", "cp1252", "cp1251", "cp1250", "cp932", "gb18030", "cp949", "big5"]


def read_text(path: Path) -> str:
    match = from_path(path, cp_isolation=ENCODINGS).best()
    if match is None:
        raise BadInputError("This is not a text file.")
    return str(match)
