"""Reads a saved page, Markdown, plain text, PDF or DOCX file into ordered instructions.

Each format becomes blocks (`blocks`), the blocks become lists (`lists`) and the lists a procedure
(`outline`). A page with schema.org markup is read from that instead (`schema`).
"""

from importlib import import_module
from pathlib import Path

from core.errors import BadInputError
from core.limits import MAX_DOCUMENT_BYTES, check_size
from core.records import DocumentContent
from ingest.readers.confined import confined
from ingest.readers.signatures import check_start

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


def document_suffix(path: Path) -> str | None:
    """The suffix that makes `path` a document, if it has one."""
    return next((suffix for suffix in READERS if path.name.lower().endswith(suffix)), None)


def read_document(path: Path) -> DocumentContent:
    suffix = document_suffix(path)
    if suffix is None:
        raise BadInputError(f"This is not a kind of document that can be read: {', '.join(READERS)}.")
    check_size(path.stat().st_size, MAX_DOCUMENT_BYTES, "The file")
    check_start(path, suffix)
    return confined(parse_document, path)


def parse_document(path: Path) -> DocumentContent:
    """In this process, with no cap on memory or time."""
    suffix = document_suffix(path) or ""
    name = path.name[: -len(suffix)].strip() or path.name
    content: DocumentContent = import_module(f"{__name__}.{READERS[suffix]}").read(path, name)
    return content
