"""Picks the title, steps, ingredients and tools out of a document's blocks."""

import re
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field, replace

from core.errors import BadInputError
from core.limits import MAX_DOCUMENT_STEPS, MAX_STEP_TEXT, MAX_TEXT, check_count
from core.records import DocumentContent, Instruction
from ingest.readers.documents.blocks import Block, is_short, one_line, with_detail
from ingest.readers.documents.headings import LABEL_RANK, settle_headings
from ingest.readers.documents.lists import find_lists, style_of
from ingest.readers.documents.naming import instruction_of, with_opening_titles, without_lone_method
from ingest.readers.documents.vocabulary import CALLOUT, TIP, Role, is_method, is_part, role_of

NO_STEPS = (
    "No steps were found. Steps are read from a numbered list, a table of steps, headings such as "
    '"Step 1", or the text under a heading such as "Instructions".'
)
# Pasted text and exported PDFs carry these, and one before a number would hide its step.
_INVISIBLE = re.compile(r"\x1b\[[\d;]*m|[\x00-\x08\x0e-\x1f\xad\u200b\u200e\u200f\ufeff]")
_PAGE_LINE = re.compile(r"\W*page \d+( of \d+)?\W*", re.I)
_SOURCE = re.compile(
    r"\W*(?:source|url|(?:originally )?(?:published|adapted|taken) (?:at|from|on))\W+(https?://[^\s>)]+)",
    re.I,
)


@dataclass
class Passage:
    """The blocks between one heading and the next, with the headings they lie under."""

    headings: tuple[Block, ...]
    blocks: list[Block] = field(default_factory=list)

    @property
    def role(self) -> Role | None:
        roles = [role for heading in self.headings if (role := role_of(heading.text))]
        return roles[-1] if roles else None

    @property
    def holds_steps(self) -> bool:
        return self.role in (None, "steps")


@dataclass(frozen=True)
class Outline:
    title: str | None
    instructions: tuple[Instruction, ...]
    ingredients: tuple[str, ...]
    tools: tuple[str, ...]
    source: str | None

    def content(self, name: str) -> DocumentContent:
        """`name` stands in for a title that the document lacks."""
        if not self.instructions:
            raise BadInputError(NO_STEPS)
        check_count(len(self.instructions), MAX_DOCUMENT_STEPS, "steps")
        check_count(
            max(len(step.text) for step in self.instructions), MAX_STEP_TEXT, "characters in one step"
        )
        title = self.title if self.title and len(self.title) <= MAX_TEXT else name
        return DocumentContent(**vars(self) | {"title": title})


def read_outline(blocks: Iterable[Block], cluttered: bool = False) -> Outline:
    """Of a `cluttered` document, as web pages are, other lists are left out if one is headed as the steps."""
    written = (block for block in map(_visible, blocks) if block.text.strip() or block.rank >= LABEL_RANK)
    found = settle_headings(find_lists(block for block in written if not _PAGE_LINE.fullmatch(block.text)))
    title = _title(found)
    # The title ends whatever stood above it, such as a letterhead.
    passages = _passages([Block("heading", "") if block is title else block for block in found])
    how_to = title is not None and title.text.casefold().startswith("how to")
    sources = (match[1].rstrip(".,") for block in found if (match := _SOURCE.match(block.text)))
    return Outline(
        title=one_line(title.text).rstrip(": ") if title else None,
        instructions=without_lone_method(with_opening_titles(_instructions(passages, how_to, cluttered))),
        ingredients=_listed(passages, "ingredients"),
        tools=_listed(passages, "tools"),
        source=next(sources, None),
    )


def _visible(block: Block) -> Block:
    if not _INVISIBLE.search(block.text):
        return block
    return replace(block, text=_INVISIBLE.sub("", block.text).strip(), lead=_INVISIBLE.sub("", block.lead))


def _title(blocks: list[Block]) -> Block | None:
    headings = [block for block in blocks if block.kind == "heading" and block.text]
    if stated := [heading for heading in headings if heading.rank == 0]:
        return stated[0]
    top = min(
        (heading for heading in headings if heading.rank < LABEL_RANK), key=lambda h: h.rank, default=None
    )
    for block in filter(None, (top, *blocks[:1])):
        if block.is_item or block.number is not None or not block.text:
            continue
        if role_of(block.text) or is_method(block.text) or is_part(block.text):
            continue
        at = blocks.index(block)
        if any(other.kind == "numbered" for other in blocks[:at]):
            continue
        peers = [h for h in headings if h.rank == block.rank < LABEL_RANK and not role_of(h.text)]
        heads_list = any(other.kind == "numbered" for other in blocks[at + 1 : at + 2])
        if (block.kind == "heading" or is_short(block.text)) and not (len(peers) > 1 and heads_list):
            return block
    return None


def _passages(blocks: list[Block]) -> list[Passage]:
    passages = [Passage(())]
    last_step: tuple[Passage, Block] | None = None
    for block in blocks:
        here = passages[-1]
        if block.kind == "heading":
            above = [heading for heading in here.headings if heading.rank < block.rank]
            passages.append(Passage((*above, block) if block.text else tuple(above)))
            continue
        if block.kind == "numbered" and block.depth == 0:
            if not here.holds_steps and (headings := _resumed(block, here, last_step)) is not None:
                passages.append(here := Passage(headings))
            if here.holds_steps:
                last_step = here, block
        here.blocks.append(block)
    return passages


def _resumed(item: Block, here: Passage, last_step: tuple[Passage, Block] | None) -> tuple[Block, ...] | None:
    """The headings that `item` lies under, if it is a step and "Tools" or "Warning" ended unmarked."""
    if any(block.kind == "numbered" and not _is_amount(block) for block in here.blocks):
        return None
    heading = here.headings[-1]
    is_label = heading.rank >= LABEL_RANK
    if is_label and last_step and last_step[1].number and item.number == last_step[1].number + 1:
        return last_step[0].headings
    has_own_text = is_label and (not role_of(heading.text) or (here.blocks and last_step is None))
    has_own_list = here.role != "aside" and any(block.kind == "bullet" for block in here.blocks)
    if _is_amount(item) or not (has_own_text or has_own_list):
        return None
    return tuple(other for other in here.headings if role_of(other.text) in (None, "steps"))


def _instructions(passages: list[Passage], how_to: bool, cluttered: bool) -> list[Instruction]:
    possible = [passage for passage in passages if passage.holds_steps]
    headed = [passage for passage in possible if passage.role or any(map(_is_division, passage.headings))]
    numbered = [(passage, step) for passage in possible for step in _items(passage.blocks, "numbered")]
    steps = [(passage, step) for passage in headed for step in _items(passage.blocks, "numbered")]
    if not steps:
        steps = [(p, step) for p in headed for step in _items(p.blocks, "bullet") or _paragraphs(p.blocks)]
        if len(numbered) > 1 and not (cluttered and len(steps) > len(numbered)):
            steps = numbered
    elif not cluttered:
        steps = numbered
    if not steps and how_to:
        steps = [(passage, step) for passage in possible for step in _items(passage.blocks, "bullet")]
    return [instruction_of(step, passage.headings) for passage, step in steps if one_line(step.text)]


def _is_division(heading: Block) -> bool:
    return is_method(heading.text) or is_part(heading.text)


def _items(blocks: list[Block], kind: str) -> list[Block]:
    """The outermost items of one kind, each with the text that belongs to it."""
    items: list[Block] = []
    between: list[str] = []
    for block in blocks:
        if block.kind == kind and block.depth == 0:
            if CALLOUT.match(block.text) and (kind == "bullet" or TIP.match(block.text)):
                continue
            if between and block.number == (items[-1].number or 0) + 1:
                items[-1] = replace(items[-1], text="\n".join([items[-1].text, *between]))
            items.append(block)
            between = []
        elif items and not (TIP if block.depth else CALLOUT).match(block.text):
            last = items[-1]
            if len(last.text) > 2 * MAX_STEP_TEXT:
                continue  # It will be refused, if it is a step at all.
            headed = last.is_bold or (style_of(last.marker) == "step" and is_short(last.text))
            if headed or (block.depth and not between):
                lead = last.lead or (last.text if headed else "")
                items[-1] = replace(last, text=with_detail(last.text, block), lead=lead)
            else:
                between.append(block.text)
    return items


def _paragraphs(blocks: list[Block]) -> list[Block]:
    paragraphs = [block for block in blocks if block.kind == "paragraph" and not CALLOUT.match(block.text)]
    paragraphs = [block for block in paragraphs if not _SOURCE.match(block.text)]
    # A step to a line, unless the lines were only wrapped. A line apart, such as "Enjoy!", changes nothing.
    runs = [block.text.split("\n") for block in paragraphs if "\n" in block.text]
    if len(runs) != 1 or len({line[:1].islower() for line in runs[0]}) > 1:
        return paragraphs
    if len(paragraphs) > 1 and not all(line.endswith((*".!。",)) for line in runs[0]):
        return paragraphs
    return [replace(block, text=line) for block in paragraphs for line in block.text.split("\n")]


def _is_amount(block: Block) -> bool:
    """Whether an item's number may have been a quantity, as in "2 Onions"."""
    return style_of(block.marker) == "bare"


def _listed(passages: list[Passage], role: Role) -> tuple[str, ...]:
    entries = (one_line(entry) for p in passages if p.role == role for entry in _entries(p.blocks))
    return tuple(entry for entry in entries if entry)


def _entries(blocks: list[Block]) -> Iterator[str]:
    has_list = any(block.is_item and not _is_amount(block) for block in blocks)
    for block, after in zip(blocks, [*blocks[1:], None], strict=False):
        if block.is_item and not _is_amount(block):
            if not (after and after.is_item and after.depth > block.depth):
                yield block.text
        elif not has_list and not CALLOUT.match(block.text):
            text = block.marker + block.text
            alone = len(blocks) == 1 and "\n" not in text
            yield from re.split(r"[,;]\s+(?![^()]{0,200}\))", text.rstrip(".")) if alone else text.split("\n")
