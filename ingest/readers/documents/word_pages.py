"""The page that each DOCX paragraph starts on, as far as the file tells."""

import math

from ingest.readers.documents.word_styles import Element, W, value

_RENDERED = f"{W}lastRenderedPageBreak"
_EXTENT = "{http://schemas.openxmlformats.org/drawingml/2006/wordprocessingDrawing}extent"
_EMU_PER_LINE = 200_000
_LINES_PER_PAGE = 36
_CHARACTERS_PER_LINE = 85


def find_pages(body: Element) -> dict[Element, int | None]:
    """Word notes where it broke pages. Other programs record only the breaks that the writer asked for, so
    from the first page that may have overflowed the page is unknown."""
    rendered = next(body.iter(_RENDERED), None) is not None
    pages: dict[Element, int | None] = {}
    page, lines, known, blank = 1, 0.0, True, True
    broken_row = None
    for paragraph in body.iter(f"{W}p"):
        row = next(paragraph.iterancestors(f"{W}tr"), None)
        if not blank and value(paragraph, "pPr/pageBreakBefore") in ("", "1", "true"):
            page, lines, blank = page + 1, 0, True
        for part in paragraph.iter(f"{W}t", f"{W}br", _RENDERED, _EXTENT):
            if part.tag in (f"{W}t", _EXTENT):
                pages.setdefault(paragraph, page if known else None)
                lines += int(part.get("cy", 0)) / _EMU_PER_LINE
                blank = False
            elif part.get(f"{W}type") == "page":
                page, lines, blank = page + 1, 0, True
            # Word repeats its note after an asked-for break, and in each cell of a row.
            elif part.tag == _RENDERED and not blank and (row is None or row is not broken_row):
                page, broken_row = page + 1, row
        pages.setdefault(paragraph, page if known else None)
        cells = 1 if row is None else max(len(row.findall(f"{W}tc")), 1)
        length = sum(len(text.text or "") for text in paragraph.iter(f"{W}t"))
        lines += max(math.ceil(length * cells / _CHARACTERS_PER_LINE), 1) / cells
        known = known and (rendered or lines < _LINES_PER_PAGE)
        if (section := paragraph.find(f"{W}pPr/{W}sectPr")) is not None and _next_starts_page(section):
            page, lines, blank = page + 1, 0, True
    return pages


def _next_starts_page(section: Element) -> bool:
    """How a section starts is recorded at its own end."""
    following = section.xpath("following::*[local-name()='sectPr'][1]")
    return bool(following) and value(following[0], "type") not in ("continuous", "nextColumn")
