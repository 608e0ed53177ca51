"""What a file's first bytes say that it is, where its name says otherwise."""

import re
from pathlib import Path

from core.errors import BadInputError

_PAGES = (".html", ".htm", ".html.gz", ".htm.gz")
# How a file begins, the suffixes that may begin so, and what it is.
SIGNATURES = (
    (rb"\s*%PDF-", (".pdf",), "a PDF. Give it the extension .pdf"),
    (
        rb"PK\x03\x04",
        (".docx", ".xlsx", ".zip", ".npz"),
        "a ZIP archive. If it is a Word document or an Excel workbook, give it the extension .docx or .xlsx",
    ),
    (rb"\x1f\x8b", (".html.gz", ".htm.gz"), "compressed with gzip. Unpack it"),
    (
        rb"\xd0\xcf\x11\xe0",
        (),
        "a password-protected Office file or an old .doc or .xls. Save it as .docx or .xlsx without a password",
    ),
    (rb"\{\\rtf", (), "RTF. Save it as .docx or plain text"),
    (rb"\x89PNG|\xff\xd8\xff|GIF8[79]a|II\*\x00", (), "a picture. Run OCR on it and save the text"),
    (
        rb"(?s)\0\0..ftyp|\x1a\x45\xdf\xa3|RIFF....AVI ",
        (),
        "a video. Give it its own extension, such as .mp4",
    ),
    (rb"(?i)(\xef\xbb\xbf)?\s*<(!doctype html|html)", _PAGES, "a web page. Give it the extension .html"),
)


def check_start(path: Path, suffix: str) -> None:
    """Refuses a file that is empty, or of another kind than `suffix`."""
    with path.open("rb") as file:
        start = file.read(1024)
    if not start:
        raise BadInputError("The file is empty.")
    for signature, suffixes, description in SIGNATURES:
        if suffix not in suffixes and re.match(signature, start):
            raise BadInputError(f"The file is named {suffix} but is {description}.")
