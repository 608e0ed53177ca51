"""Reads a saved page, Markdown, plain text, PDF or DOCX file into ordered instructions.

Each format becomes blocks (`blocks`), the blocks become lists (`lists`) and the lists a procedure
(`outline`). A page with schema.org markup is read from that instead (`schema`).
"""

import re
from importlib import import_module
from pathlib import Path

from core.errors import BadInputError
from core.records import DocumentContent

# Modules by name, so that a parser is imported only when a file of its format is met.
READERS = {
    ".html.gz": "page",
    ".htm.gz": "page",
    ".html": "page",
    ".htm": "page",
    ".md": "markdown",
    ".markdown": "markdown",
    ".txt": "plain",
    ".pdf": "pdf",
    ".docx": "word",
}
DOCUMENT_SUFFIXES = tuple(READERS)

# How a file begins, the suffixes that may begin so, and what it is.
SIGNATURES = (
    (rb"\s*%PDF-", (".pdf",), "a PDF. Give it the extension .pdf"),
    (rb"PK\x03\x04", (".docx",), "a ZIP archive. If it is a Word document, give it the extension .docx"),
    (rb"\x1f\x8b", (".html.gz", ".htm.gz"), "compressed with gzip. Unpack it"),
    (
        rb"\xd0\xcf\x11\xe0",
        (),
        "a password-protected Office file or an old .doc. Save it as .docx without a password",
    ),
    (rb"\{\\rtf", (), "RTF. Save it as .docx or plain text"),
    (rb"\x89PNG|\xff\xd8\xff|GIF8[79]a|II\*\x00", (), "a picture. Run OCR on it and save the text"),
    (
        rb"(?i)(\xef\xbb\xbf)?\s*<(!doctype html|html)",
        (".html", ".htm", ".html.gz", ".htm.gz"),
        "a web page. Give it the extension .html",
    ),
)


def document_suffix(path: Path) -> str | None:
    """The suffix that makes `path` a document, if it has one."""
    return next((suffix for suffix in READERS if path.name.lower().endswith(suffix)), None)


def read_document(path: Path) -> DocumentContent:
    suffix = document_suffix(path)
    if suffix is None:
        raise BadInputError(f"This is not a kind of document that can be read: {', '.join(READERS)}.")
    with path.open("rb") as file:
        start = file.read(1024)
    if not start:
        raise BadInputError("The file is empty.")
    for signature, suffixes, description in SIGNATURES:
        if suffix not in suffixes and re.match(signature, start):
            raise BadInputError(f"The file is named {suffix} but is {description}.")
    name = path.name[: -len(suffix)].strip() or path.name
    content: DocumentContent = import_module(f"{__name__}.{READERS[suffix]}").read(path, name)
    return content
