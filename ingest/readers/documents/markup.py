"""HTML as blocks or as text, with everything cleaned away that a reader would not see."""

import re
from collections.abc import Iterator
from dataclasses import replace

import lxml.html
from lxml.html import HtmlElement, defs
from lxml_html_clean import Cleaner

from core.errors import BadInputError
from core.limits import MAX_NESTING, TOO_DEEP
from ingest.readers.documents.blocks import Block, one_line
from ingest.readers.documents.tables import cell_of, table_blocks

_CLEANER = Cleaner(
    style=True,
    inline_style=False,
    forms=False,
    page_structure=False,
    safe_attrs_only=False,
    remove_unknown_tags=False,
    kill_tags=["noscript", "template", "svg", "iframe", "object", "select", "textarea", "button", "s", "del"],
)
_HEADINGS = {f"h{rank}": rank for rank in range(1, 7)}
_BLOCK_TAGS = {
    *defs.block_tags,
    *defs.list_tags,
    "article",
    "body",
    "details",
    "figure",
    "header",
    "main",
    "section",
} - {"ins"}
_LIST_INDENT = 4
# Marks that no text holds, to carry bold type and line breaks through the joining of inline elements.
_BOLD, _PLAIN, _BREAK = "\x01", "\x02", "\x03"


def parse_html(html: str) -> HtmlElement:
    # lxml parses control characters, and then fails on moving text that holds them.
    html = re.sub(r"[\x00-\x08\x0b\x0c\x0e-\x1a\x1c-\x1f]|\x1b(\[[\d;]*m)?", "", html)
    # As bytes, because lxml rejects text that has an XML declaration.
    # Without `huge_tree` it silently drops all that follows a picture of 10 MB saved inside the page.
    parser = lxml.html.HTMLParser(encoding="utf-8", huge_tree=True)
    root = lxml.html.document_fromstring(f"{html}<p></p>".encode(errors="replace"), parser=parser)
    if root.xpath("/*" * (MAX_NESTING + 1)):
        raise BadInputError(TOO_DEEP)
    return root


def clean(root: HtmlElement) -> HtmlElement:
    cleaned: HtmlElement = _CLEANER.clean_html(root)
    return cleaned


def plain_text(fragment: str) -> str:
    """The text of a string that may hold markup, a line for each of its paragraphs."""
    if "<" not in fragment and "&" not in fragment:
        return fragment.strip()
    root = clean(parse_html(f"<body>{fragment.replace(chr(10), '<br>')}"))
    return "\n".join(block.text for block in html_blocks(root))


def html_blocks(element: HtmlElement, indent: int = 0) -> Iterator[Block]:
    """The blocks inside a cleaned element."""
    run = [element.text or ""]
    number = int(start) if (start := element.get("start", "")).isdecimal() else 1
    for child in element:
        if child.tag in ("head", "figcaption"):
            pass
        elif child.tag not in _BLOCK_TAGS and next(child.iterdescendants(*_BLOCK_TAGS), None) is None:
            run.append(_inline(child))
        else:
            yield from _lines("".join(run), indent)
            run = []
            if child.tag == "li":
                yield from _item(child, indent, number if element.tag == "ol" else None)
                number += 1
            else:
                # Editors put a sub-list beside its item instead of inside it.
                beside = child.tag in ("ol", "ul") and element.tag in ("ol", "ul")
                yield from _block(child, indent + _LIST_INDENT * beside)
        run.append(child.tail or "")
    yield from _lines("".join(run), indent)


def _block(element: HtmlElement, indent: int) -> Iterator[Block]:
    if element.tag in _HEADINGS:
        text = one_line(" ".join(block.text for block in html_blocks(element))).rstrip("¶# ")
        if indent:
            yield Block("paragraph", text, indent=indent, lead=text)
        else:
            yield Block("heading", text, rank=_HEADINGS[element.tag])
    elif element.tag == "pre":
        yield Block("paragraph", one_line(element.text_content()), indent=indent, is_code=True)
    elif element.tag == "table" and not indent and element.find(".//table") is None:
        rows = [
            [cell_of(list(html_blocks(cell))) for cell in row.xpath("td|th")] for row in element.iter("tr")
        ]
        listed = table_blocks(rows)
        yield from html_blocks(element, indent) if listed is None else listed
    else:
        yield from html_blocks(element, indent)


def _item(item: HtmlElement, indent: int, number: int | None) -> Iterator[Block]:
    blocks = [block for block in html_blocks(item, indent + _LIST_INDENT) if block.text]
    # Pages draw the number themselves, in an element of its own.
    if blocks[1:] and re.fullmatch(r"(?i)(step\s*)?\d+[.:)]?", blocks[0].text):
        number = number or int(re.sub(r"\D", "", blocks[0].text))
        del blocks[0]
    if blocks and not blocks[0].is_item:
        first = replace(blocks.pop(0), indent=indent, number=number, follows=False)
        yield replace(first, kind="bullet" if number is None else "numbered")
    yield from blocks


def _inline(element: HtmlElement) -> str:
    if element.tag == "br":
        return _BREAK
    inner = (element.text or "") + "".join(_inline(child) + (child.tail or "") for child in element)
    if element.tag == "sup" and re.match(r"\s*\[", inner):
        return ""
    return f"{_BOLD}{inner}{_PLAIN}" if element.tag in ("b", "strong") else inner


def _lines(run: str, indent: int) -> Iterator[Block]:
    follows = False
    for line in run.split(_BREAK):
        bold = re.match(rf"\s*(?:[\d.)]+\s*)?(?:{_BOLD}[^{_PLAIN}]*{_PLAIN}?\s*)+", line)
        text, lead = (
            one_line(re.sub(f"[{_BOLD}{_PLAIN}]", "", part)) for part in (line, bold[0] if bold else "")
        )
        if text:
            yield Block("paragraph", text, indent=indent, lead=lead, follows=follows)
        follows = bool(text)
