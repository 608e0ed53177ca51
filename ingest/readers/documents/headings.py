"""Settles which blocks are headings. Documents type headings as list items, and steps as headings."""

from collections.abc import Iterator
from dataclasses import replace

from ingest.readers.documents.blocks import Block, is_short, one_line
from ingest.readers.documents.lists import is_label, style_of
from ingest.readers.documents.vocabulary import CALLOUT, CAPTION, is_method, is_part, role_of

# Ranks below every real heading: a numbered clause, a known word such as "Tools", then any other label.
CLAUSE_RANK = 100
LABEL_RANK = 200


def settle_headings(blocks: list[Block]) -> list[Block]:
    blocks = [block for block in blocks if not (block.kind == "paragraph" and CAPTION.match(block.text))]
    return list(_headings_as_steps(list(_labels_as_headings(list(_clauses_as_headings(blocks))))))


def _clauses_as_headings(blocks: list[Block]) -> Iterator[Block]:
    """In "1. Purpose, 2. Procedure, 2.1 Stop the pump" only the last is a step."""
    named = [
        b for b in blocks if b.kind == "numbered" and b.depth == 0 and role_of(b.text.partition("\n")[0])
    ]
    # One item called "Review" or "Take notes" is a step like its neighbours.
    names = [block.text.partition("\n")[0] for block in named]
    has_clauses = len(set(map(role_of, names))) > 1
    is_report = any(name.casefold() in ("introduction", "abstract") for name in names)
    lifted: list[int] = []
    for index, block in enumerate(blocks):
        if block.kind == "heading":
            lifted = []
        elif block.is_item:
            lifted = [depth for depth in lifted if depth < block.depth]
        depth = max(block.depth - len(lifted), 0)
        name, _, rest = block.text.partition("\n")
        candidate = block.kind == "numbered" and depth == 0 and is_short(name)
        if candidate and (
            is_report or (has_clauses and role_of(name)) or _heads_steps(block, blocks[index + 1 : index + 4])
        ):
            lifted.append(block.depth)
            yield replace(block, kind="heading", text=name, rank=CLAUSE_RANK + block.depth, depth=0)
            if rest:
                yield Block("paragraph", rest, page=block.page)
        else:
            yield replace(block, depth=depth)


def _heads_steps(item: Block, after: list[Block]) -> bool:
    """Lettered points are details of one step; numbered ones are steps themselves."""
    below = next((other for other in after if other.kind != "paragraph"), None)
    if below is None or below.kind != "numbered" or "\n" in item.text:
        return False
    if role_of(item.text) == "steps":
        return below.depth > item.depth or below.number == 1
    if below.depth > item.depth:
        return style_of(below.marker) != "letter" and (item.is_bold or not item.text.endswith(":"))
    return item.is_bold and not below.is_bold and below.number == 1


def _labels_as_headings(blocks: list[Block]) -> Iterator[Block]:
    """Makes headings of "Ingredients:", of a line in bold, and of a few words just above a list."""
    for block, after in zip(blocks, [*blocks[1:], None], strict=False):
        if block.kind != "paragraph" or block.is_code or (block.depth and not is_label(block.text)):
            yield block
            continue
        name, _, rest = block.text.partition(":")
        above_list = after is not None and after.is_item and after.depth == 0
        if rest.strip() and is_short(name) and role_of(name) in ("tools", "ingredients"):
            yield Block("heading", name, rank=LABEL_RANK, page=block.page)
            yield replace(block, text=rest.strip(), lead="")
            yield Block("heading", "", rank=LABEL_RANK, page=block.page)
        elif is_label(block.text) and not (block.depth and CALLOUT.match(block.text)):
            rank = LABEL_RANK + (is_method(block.text) or is_part(block.text))
            yield replace(block, kind="heading", rank=rank, depth=0)
        elif is_short(block.text) and not CALLOUT.match(block.text):
            named = block.is_bold or block.text.isupper() or (above_list and not rest.strip())
            yield replace(block, kind="heading", rank=LABEL_RANK + 2) if named else block
        else:
            yield block


def _headings_as_steps(blocks: list[Block]) -> Iterator[Block]:
    """A heading such as "Step 2: Sand the edge" is a step, unless steps of its own are listed below it."""
    numbered = [block for block in blocks if block.kind == "heading" and block.number is not None]
    # Beside "1. Introduction", numbered headings are chapters, except those below "3. Procedure".
    has_chapters = any(role_of(block.text) == "aside" for block in numbered)
    procedure = None
    owner = None
    for index, block in enumerate(blocks):
        is_detail = block.kind == "heading" and owner and block.rank > max(owner.rank, LABEL_RANK - 1)
        if is_detail and role_of(block.text) not in ("steps", "tools", "ingredients"):
            block = replace(block, kind="paragraph")
        if block.kind != "heading":
            yield replace(block, depth=block.depth + 1) if owner else block
            continue
        owner = None
        called_step = style_of(block.marker) == "step"
        if procedure is None or block.rank <= procedure.rank:
            procedure = block if role_of(block.text) == "steps" else None
        plain = block.number is not None and not role_of(block.text) and (procedure or not has_chapters)
        if (called_step or plain) and not _has_steps_below(block, blocks, index + 1):
            owner = block
            yield Block("heading", "", rank=block.rank, page=block.page)
            block = replace(block, kind="numbered", lead=one_line(block.text))
        yield block


def _has_steps_below(heading: Block, blocks: list[Block], start: int) -> bool:
    for index in range(start, len(blocks)):
        block = blocks[index]
        if block.kind == "heading" and (block.rank <= heading.rank or role_of(block.text) == "aside"):
            return False
        if block.kind == "numbered" or (block.kind == "heading" and block.number is not None):
            return True
    return False
