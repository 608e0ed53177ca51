"""Finds the lists in a run of blocks: numbers typed as text, lines that wrap, and what lies inside what."""

import re
from collections.abc import Iterable, Iterator
from dataclasses import replace

from ingest.readers.documents.blocks import Block, is_short
from ingest.readers.documents.vocabulary import CALLOUT, STEP_WORD, is_method, is_part, role_of

_SPELLED = ("one", "two", "three", "four", "five", "six", "seven", "eight", "nine", "ten", "eleven", "twelve")
# A spelled number needs a mark after it: "Step one foot forward" has none.
_STEP_NUMBER = rf"\d{{1,3}}|(?i:{'|'.join(_SPELLED)})(?=\s*(?:[:.)\u2013\u2014-]|$))"
# Word's bullets are letters of the Symbol and Wingdings fonts, which PDFs keep in the private use area.
_MARKERS = {
    "step": rf"(?i:{STEP_WORD})\s*#?(?P<n>{_STEP_NUMBER})(?:\.\d+)*(?: of \d+)?"
    r"(?:\s*[:.)\u2013\u2014-]\s*|\s+|$)",
    "decimal": r"(?:\d{1,2}\.)+(?P<n>\d{1,2})[.)]?\s+",
    "arabic": r"[(#]?(?P<n>\d{1,3})(?:\.?\)\s*|[.\uff0e](?!\d)-?\s*|:\s+|、|\s*[\u2013\u2014-]\s+(?!\d))",
    "bare": r"#?(?P<n>\d{1,3})\s+",
    "box": r"(?:[-*+]\s+)?(?:\[[ xX]?\]|[☐☑☒□])\s*",
    "letter": r"\(?(?P<n>[a-zA-Z]|[ivx]{2,4})[.)]\s+",
    "bullet": r"[-*+\u2013\u2014]\s+|[•◦▪▫‣●○■·・▢➢►✓\ue000-\uf8ff]\s*|-(?=[^\W\d])",
}
_PATTERNS = {style: re.compile(pattern) for style, pattern in _MARKERS.items()}
_ROMAN = ("i", "ii", "iii", "iv", "v", "vi", "vii", "viii", "ix", "x")
# Right-aligned numbers start a character or so apart.
_SAME_INDENT = 1.5
# Only this many characters of a block decide how it goes on; copying more for each line would be quadratic.
_OPENING = 2000


def find_lists(blocks: Iterable[Block]) -> list[Block]:
    return list(_nest(_join_lines(_read_markers(list(blocks)))))


def style_of(marker: str) -> str:
    """Items of one list share a style; "3.1" and "3.1.1" do not."""
    style = next((style for style, pattern in _PATTERNS.items() if pattern.fullmatch(marker)), "")
    return f"{style}{len(re.findall(r'[0-9]+', marker))}" if style == "decimal" else style


def _marked(block: Block) -> Block | None:
    """The block without the number or bullet that it seems to start with."""
    for style, pattern in _PATTERNS.items():
        if not (match := pattern.match(block.text)):
            continue
        text, count = block.text[match.end() :], match.groupdict().get("n", "").lower()
        if style in ("bare", "decimal") and text[:1].islower():
            return None  # an amount: "2 eggs", "1.5 litres"
        if style == "step" and text[:1].islower() and match[0].strip()[-1].isdigit():
            return None  # a reference: "step 3 until it is clean"
        if match[0].startswith("(") and not text:
            return None  # an equation's number
        number: int | None
        if count.isdigit():
            number = int(count)
        elif count in _SPELLED:
            number = _SPELLED.index(count) + 1
        elif count in _ROMAN[1:4] + _ROMAN[5:9]:
            number = _ROMAN.index(count) + 1
        else:
            number = ord(count[0]) - ord("a") + 1 if count else None
        lead = block.lead.removeprefix(match[0].strip()).strip()
        marked = replace(block, text=text, lead=lead, number=number, marker=match[0], follows=False)
        if block.kind == "heading":
            return marked if count else None
        return replace(marked, kind="bullet" if style == "bullet" else "numbered")
    return None


def _read_markers(blocks: list[Block]) -> Iterator[Block]:
    """Takes a typed number for an item's only where the count bears it out. "200. Then" may just wrap."""
    marked = [None if block.is_item or block.is_code else _marked(block) for block in blocks]
    styles = [style_of(item.marker) if item else "" for item in marked]
    upcoming: dict[str, int | None] = {}
    nexts = []
    for item, style in zip(reversed(marked), reversed(styles), strict=True):
        nexts.append(upcoming.get(style))
        upcoming[style] = item.number if item else None
    last: dict[str, int] = {}
    before = None
    for block, item, style, following in zip(blocks, marked, styles, reversed(nexts), strict=True):
        if block.kind == "bullet" and (box := _PATTERNS["box"].match(block.text)):
            block = replace(block, kind="numbered", text=block.text[box.end() :], marker=box[0])
        elif item and item.number is not None:
            if _is_counted(item, last.get(style), following, before if block.follows else None):
                last[style] = item.number
                block = item
        elif item:
            block = item
        wraps = block.follows and block.kind == "paragraph"
        # An item's later lines count as part of it.
        before = replace(before, text=block.text) if before and wraps else block
        yield block


def _is_counted(item: Block, last: int | None, following: int | None, line_above: Block | None) -> bool:
    """`last` and `following` are the neighbouring numbers of the same style."""
    style, number = style_of(item.marker), item.number or 0
    counts_on, starts = last == number - 1, following == number + 1
    mid_sentence = line_above is not None and line_above.text[-1:] not in ".!?:)"
    hangs = line_above is not None and _hangs(item, line_above)
    if style == "letter":
        return counts_on or starts or item.marker.strip("(.) ").lower() in ("a", "i")
    if style == "bare":
        return (counts_on or (starts and number == 1)) and not hangs
    if style.startswith("decimal"):
        return counts_on or starts or (number <= 1 and not mid_sentence) or item.kind == "heading"
    if mid_sentence and hangs:
        return starts and number == 1
    # People repeat and skip numbers.
    return (
        starts or number == 1 or 0 <= number - (last or 0) <= 2 or item.kind == "heading" or style == "step"
    )


def _hangs(line: Block, above: Block) -> bool:
    """Whether `line` is set in under the text of an item."""
    return above.is_item and line.indent > above.indent + _SAME_INDENT


def is_label(text: str) -> bool:
    """Whether a line of ordinary text can only be a heading."""
    return is_short(text) and bool(role_of(text) or is_method(text) or is_part(text))


def _join_lines(blocks: Iterable[Block]) -> Iterator[Block]:
    held = None
    rest: list[str] = []
    for block in blocks:
        awaited = held is not None and bool(held.marker) and not held.text
        if held and block.kind == "paragraph" and (awaited or (block.follows and _runs_on(held, block))):
            if len(held.text) > _OPENING:
                rest.append(block.text)
                continue
            lead = f"{held.lead} {block.lead}".strip() if held.is_bold or not held.text else held.lead
            held = replace(held, text=f"{held.text}\n{block.text}".strip(), lead=lead)
            continue
        if held:
            yield replace(held, text="\n".join([held.text, *rest]))
        held, rest = block, []
    if held:
        yield replace(held, text="\n".join([held.text, *rest]))


def _runs_on(held: Block, line: Block) -> bool:
    if held.kind == "heading" or CALLOUT.match(line.text):
        return False
    if _hangs(line, held):
        return True
    if held.kind == "paragraph" and is_short(held.text) and (held.is_bold or held.text.endswith(":")):
        return False
    opens = not line.text[:1].islower() or line.text.endswith(":")
    named = is_label(line.text) or (
        is_short(line.text) and line.text.endswith(":") and line.text[0].isupper()
    )
    listed = not line.text[:1].islower() and role_of(line.text.partition(":")[0]) in ("tools", "ingredients")
    return not ((opens and named) or listed or (held.kind == "paragraph" and is_label(held.text)))


def _nest(blocks: Iterable[Block]) -> Iterator[Block]:
    """Sets each block's depth from its indent and, where the indents are equal, from its style of number."""
    open_items: list[Block] = []
    announced = False
    for block in blocks:
        if block.kind == "heading":
            open_items = []
        elif block.is_item:
            open_items = [*_parents(block, open_items), block]
            block = replace(block, depth=len(open_items) - 1)
        else:
            depth = sum(item.indent + _SAME_INDENT < block.indent for item in open_items)
            # People seldom indent a step's command, or whatever else its colon announces.
            if depth == 0 and (announced or block.is_code):
                depth = len(open_items)
            block = replace(block, depth=depth)
            if depth == 0 and not CALLOUT.match(block.text):
                open_items = [item for item in open_items if item.kind == "numbered"]
        announced = block.kind == "numbered" and block.text.endswith(":")
        yield block


def _parents(item: Block, open_items: list[Block]) -> list[Block]:
    style = style_of(item.marker)
    for depth, other in reversed(list(enumerate(open_items))):
        if (other.kind, style_of(other.marker)) != (item.kind, style):
            continue
        level = abs(item.indent - other.indent) <= _SAME_INDENT
        counts_on = bool(item.marker) and other.number is not None and item.number == other.number + 1
        if level or counts_on or style.startswith("decimal"):
            return open_items[:depth]

    def holds(other: Block) -> bool:
        if abs(item.indent - other.indent) > _SAME_INDENT:
            return other.indent < item.indent
        typed_below = bool(item.marker) and (item.kind == "bullet" or style not in ("arabic", "bare"))
        restarts = style == "arabic" and item.number == 1 and style_of(other.marker) in ("step", "letter")
        return other.kind == "numbered" and (restarts or (typed_below and style != "step"))

    return [other for other in open_items if holds(other)]
