"""PDF: its pages' words and ruled tables, and the reasons that a file can't be read."""

import logging
import re
from pathlib import Path
from typing import Any

import pdfplumber
from pdfminer.pdfdocument import PDFEncryptionError
from pdfplumber.page import Page
from pdfplumber.utils.text import extract_words

from core.errors import BadInputError
from core.limits import MAX_PAGES, check_count
from core.records import DocumentContent
from ingest.readers.documents.outline import read_outline
from ingest.readers.documents.pdf_blocks import sheet_blocks
from ingest.readers.documents.pdf_lines import Word
from ingest.readers.documents.pdf_tables import Sheet

# pdfminer warns of every oddity in a font, which nobody can act on.
logging.getLogger("pdfminer").setLevel(logging.ERROR)
_UNMAPPED = re.compile(r"\(cid:\d+\)")


def read(path: Path, name: str) -> DocumentContent:
    raw = path.read_bytes()
    if b"%PDF-" not in raw[:1024]:
        raise BadInputError("The file is named .pdf but is not a PDF.")
    if b"%%EOF" not in raw.rstrip(b"\0 \r\n")[-2048:]:
        raise BadInputError("The PDF is cut short. Copy or download it again.")
    try:
        with pdfplumber.open(path) as pdf:
            check_count(len(pdf.pages), MAX_PAGES, "pages")
            sheets = [_sheet(page) for page in pdf.pages]
            hyphenates = "TeX" in f"{pdf.metadata.get('Producer')} {pdf.metadata.get('Creator')}"
    except BadInputError:
        raise
    except Exception as error:  # The parser meets damage with errors of any kind.
        if error.args and isinstance(error.args[0], PDFEncryptionError):
            raise BadInputError("The PDF is encrypted. Save a copy without its password.") from error
        raise BadInputError("The PDF is damaged. Export it again.") from error
    outline = read_outline(sheet_blocks(sheets, hyphenates))
    if not outline.instructions:
        words = [word.text for sheet in sheets for word in sheet.words]
        # A scanner may stamp a line of text on each page.
        if any(sheet.has_picture for sheet in sheets) and len(words) <= 10 * len(sheets):
            raise BadInputError(
                "The PDF is a scan: its pages are pictures without text. Run OCR on it first."
            )
        if sum("•" in word for word in words) > len(words) / 2:
            raise BadInputError("The PDF's fonts do not say which letters they draw. Run OCR on it first.")
    return outline.content(name)


def _sheet(page: Page) -> Sheet:
    # Some programs make type bold by drawing it twice.
    letters = {
        (char["text"], round(char["x0"]), round(char["top"])): char for char in page.chars if _is_level(char)
    }
    found = extract_words(list(letters.values()), x_tolerance_ratio=0.15, extra_attrs=["fontname", "size"])
    words = [
        Word(
            _UNMAPPED.sub("•", word["text"]),
            word["x0"],
            word["x1"],
            word["top"],
            word["bottom"],
            word["bottom"] - word["top"],
            bool(re.search(r"bold|black|heavy|demi|cmbx", str(word["fontname"]), re.I)),
        )
        for word in found
    ]
    grids = [[row.cells for row in table.rows] for table in page.find_tables()]
    sheet = Sheet(page.page_number, page.width, page.height, words, grids, bool(page.images))
    page.close()
    return sheet


def _is_level(drawn: dict[str, Any]) -> bool:
    """A watermark runs across the page at a slant."""
    return bool(abs(drawn["matrix"][1]) <= 0.1 * abs(drawn["matrix"][0]))
