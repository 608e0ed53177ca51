"""DOCX. Word keeps a list's numbers, and a heading's rank, in styles and not in the text."""

import re
import zipfile
import zlib
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path
from typing import Any

import docx
from docx.opc.exceptions import OpcError
from lxml.etree import XMLSyntaxError

from core.errors import BadInputError
from core.limits import MAX_DOCUMENT_BYTES, MAX_UNPACKED_BYTES, TOO_DEEP
from core.records import DocumentContent
from ingest.readers.archives import check_members
from ingest.readers.documents.blocks import Block, one_line
from ingest.readers.documents.outline import read_outline
from ingest.readers.documents.tables import cell_of, table_blocks
from ingest.readers.documents.word_pages import find_pages
from ingest.readers.documents.word_styles import Element, Styles, W, children, value

_TWIPS_PER_CHARACTER = 110
_CHARACTERS = {f"{W}tab": " ", f"{W}br": "\n", f"{W}cr": "\n", f"{W}noBreakHyphen": "-"}
# Tracked deletions, and text boxes, which hold callouts and the labels of pictures.
_UNREAD = (f"{W}del", f"{W}moveFrom", f"{W}txbxContent")


def read(path: Path, name: str) -> DocumentContent:
    try:
        with zipfile.ZipFile(path) as archive:
            parts = archive.infolist()
        check_members((part for part in parts if part.filename.endswith(".xml")), MAX_UNPACKED_BYTES)
        check_members(parts, MAX_DOCUMENT_BYTES + MAX_UNPACKED_BYTES)
        document = docx.Document(str(path))
    except (zipfile.BadZipFile, zlib.error, XMLSyntaxError, EOFError, OSError) as error:
        if "Excessive depth" in str(error):
            raise BadInputError(TOO_DEEP) from error
        raise BadInputError(
            "This is not a whole DOCX file: it is cut short, damaged or of another kind."
        ) from error
    except (OpcError, KeyError, ValueError, RuntimeError) as error:
        raise BadInputError("The file is named .docx but is not a Word document.") from error
    body: Any = document.element.body
    blocks = list(_Body(Styles(document), find_pages(body)).blocks(body))
    if not any(block.text for block in blocks) and body.find(f".//{W}drawing") is not None:
        raise BadInputError("The document holds only pictures, as a scan does. Run OCR on it first.")
    return read_outline(blocks).content(name)


class _Body:
    def __init__(self, styles: Styles, pages: dict[Element, int | None]) -> None:
        self._styles = styles
        self._pages = pages

    def blocks(self, holder: Element) -> Iterator[Block]:
        for element in children(holder, "p", "tbl"):
            yield from self._paragraph(element) if element.tag == f"{W}p" else self._table(element)

    def _table(self, table: Element) -> list[Block]:
        rows = []
        for row in children(table, "tr"):
            cells: list[list[Block]] = []
            for cell in children(row, "tc"):
                span = int(value(cell, "tcPr/gridSpan") or 1)
                cells += [list(self.blocks(cell)), *([] for _ in range(min(span, 64) - 1))]
            rows.append(cells[:1] if len(list(children(row, "tc"))) == 1 else cells)
        listed = table_blocks([[cell_of(cell) for cell in row] for row in rows])
        return [block for row in rows for cell in row for block in cell] if listed is None else listed

    def _paragraph(self, paragraph: Element) -> Iterator[Block]:
        styles = self._styles
        style = styles.name(paragraph)
        if style.startswith(("toc ", "caption", "table of figures")):
            return
        text, lead = self._text(paragraph)
        count = styles.count(paragraph)
        indent = styles.indent_twips(paragraph) / _TWIPS_PER_CHARACTER
        block = Block("paragraph", text.strip(), indent=indent, lead=lead, page=self._pages[paragraph])
        if count:
            block = replace(block, number=count.number, marker=count.marker)
        if (rank := styles.rank(paragraph)) is not None:
            yield replace(block, kind="heading", text=one_line(text), rank=rank)
            return
        first, *rest = block.text.split("\n")
        kind: Any = "paragraph" if count is None else "bullet" if count.number is None else "numbered"
        yield replace(block, kind=kind, text=first.strip(), lead=lead.split("\n")[0].strip())
        for line in rest:
            yield Block("paragraph", line.strip(), indent=indent, page=block.page, follows=True)

    def _text(self, paragraph: Element) -> tuple[str, str]:
        """A paragraph's text, and as much of its start as is bold."""
        text = lead = ""
        for run in paragraph.iter(f"{W}r"):
            if next(run.iterancestors(*_UNREAD), None) is not None:
                continue
            if any(self._styles.is_on(run, paragraph, look) for look in ("vanish", "strike")):
                continue
            words = "".join(
                part.text or "" if part.tag == f"{W}t" else _CHARACTERS.get(part.tag, "") for part in run
            )
            unbroken = lead == text or re.fullmatch(r"[\d.)\s]*", text)
            text += words
            if unbroken and (not words.strip() or self._styles.is_on(run, paragraph, "b")):
                lead = text
        return text, lead.strip()
