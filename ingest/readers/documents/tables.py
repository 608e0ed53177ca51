"""Reads a table of steps, or of parts or tools, as the list that it stands for."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import replace
from functools import reduce
from itertools import zip_longest

from ingest.readers.documents.blocks import Block, is_short, one_line, with_detail
from ingest.readers.documents.headings import LABEL_RANK
from ingest.readers.documents.vocabulary import CALLOUT, STEP_WORD, role_of

Row = Sequence[Block]

_NUMBER = re.compile(rf"(?:{STEP_WORD}|op)?\s*#?(?:\d+\.)*(\d{{1,4}})[a-z]?[.):]?", re.I)
_COLUMNS = {
    "number": rf"(({STEP_WORD}|op|operation|item|seq)\.? ?)?(#|no\.?|nr\.?|n°|number)|(seq|op)\.?|sequence",
    "record": r"rev(ision|\.)?|version|issue|date|author|changes?|approved( by)?|problem|symptom|fault|term",
    "amount": r"qty\.?|quantity|amount|menge|anzahl",
    "tools": r"(required )?(tools?|equipment|werkzeuge?)( (needed|required|used))?",
    "ingredients": r"(part|material|ingredient|component)s?( (name|no\.?|number))?",
    "action": (
        rf"((work|job|major|important|task|process) )?({STEP_WORD}s?|actions?|instructions?|tasks?|activity"
        r"|operations?|procedure|directions?)( (description|details?|to (take|perform)))?"
        r"|what( to do)?|how( to)?|tätigkeit|arbeitsschritt|anweisung|acción|opération"
    ),
    "detail": r"descriptions?( of .*)?|details?|beschreibung|descripción",
    "ignored": r"pictures?|photos?|images?|figures?|initials?|sign.*|done|ok|tips?|comments?",
}
_END = Block("heading", "", rank=LABEL_RANK + 3)


def table_blocks(rows: Sequence[Row]) -> list[Block] | None:
    """The table's steps, parts or tools, or None if it lists none. A cell is a paragraph block."""
    rows = [row for row in rows if _filled(row)]
    for at, row in enumerate(rows[:6]):
        if _is_header(row):
            body = [later for later in rows[at + 1 :] if _texts(later) != _texts(row)]
            if (blocks := _read_under(row, body)) is not None:
                return [*_captions(rows[:at]), *blocks]
    numbered = [row for row in rows if len(row) > 1 and _NUMBER.fullmatch(_cell(row, 0))]
    worded = [row for row in numbered if any(len(cell.text.split()) > 1 for cell in row[1:])]
    if len(worded) < max(2, len(numbered) / 2) or not _counts_up(numbered):
        return None
    if any(len(_filled(row)) > 1 for row in rows[: rows.index(numbered[0])]):
        return []  # numbered rows under a header that names no action: a ranking, a price list
    columns = range(1, max(map(len, numbered)))
    action = max(columns, key=lambda at: sum(len(_cell(row, at)) for row in numbered))
    return list(_steps(rows, 0, [action], {}))


def cell_of(blocks: Sequence[Block]) -> Block:
    """A cell's blocks as one. A cell that holds only an automatic number holds that number."""
    filled = [block for block in blocks if block.text]
    if not filled:
        return Block("paragraph", next((str(block.number) for block in blocks if block.number), ""))
    text = reduce(with_detail, filled[1:], filled[0].text)
    return Block("paragraph", text, lead=filled[0].lead, page=filled[0].page)


def is_step_header(names: Sequence[str]) -> bool:
    kinds = [_column_kind(name) for name in names]
    return len(kinds) > 1 and kinds[0] in ("number", "action") and bool({"action", "detail"} & {*kinds[1:]})


def _column_kind(header: str) -> str | None:
    name = one_line(header).casefold().rstrip(":")
    parts = [name, *re.split(r" ?[/(] ?", name)[:1]]
    return next(
        (kind for kind, words in _COLUMNS.items() for part in parts if re.fullmatch(words, part)), None
    )


def _is_header(row: Row) -> bool:
    names = _texts(row)
    plain = all(is_short(name.rstrip(".")) and not _NUMBER.fullmatch(name) for name in names)
    return len(row) > 1 and plain and any(map(_column_kind, names))


def _read_under(header: Row, body: Sequence[Row]) -> list[Block] | None:
    names = _texts(header)
    kinds = [_column_kind(name) for name in names]
    full = [row for row in body if len(_filled(row)) > 1]
    number = _number_column(kinds, full)
    columns = [at for at, kind in enumerate(kinds) if at != number and kind != "ignored"]
    if kinds[0] == "record" or ("record" in kinds and "action" not in kinds):
        return []
    supplies = "amount" in kinds or "ingredients" in kinds or "tools" in kinds[:2]
    if "action" in kinds or (number is not None and "detail" in kinds and not supplies):
        actions = [at for at in columns if kinds[at] in ("action", "detail")] or columns[:1]
        notes = {at: names[at] for at in columns if at not in actions}
        cells = [one_line(_cell(row, at)) for row in full for at in notes if kinds[at] == "tools"]
        tools = dict.fromkeys(tool for cell in cells for tool in re.split(r"[,;] ", cell) if _says_much(tool))
        return [*_steps(body, number, actions, notes), *_list("Tools", list(tools))] if actions else None
    if not supplies:
        return None
    columns.sort(key=lambda at: kinds[at] != "amount")
    entries = [" ".join(_cell(row, at) for at in columns) for row in body if len(row) > 1]
    if "tools" in kinds or "ingredients" in kinds:
        return _list("Tools" if "tools" in kinds else "Ingredients", entries)
    return [Block("bullet", entry) for entry in entries]


def _number_column(kinds: list[str | None], rows: Sequence[Row]) -> int | None:
    for at, kind in enumerate(kinds):
        cells = [cell for row in rows if (cell := _cell(row, at))]
        counted = sum(bool(_NUMBER.fullmatch(cell)) for cell in cells) >= len(cells) / 2
        if counted and kind != "amount" and (at == 0 or (cells and kind in ("number", "action"))):
            return at
    return None


def _steps(
    rows: Sequence[Row], number: int | None, actions: list[int], notes: dict[int, str]
) -> Iterator[Block]:
    """`notes` are other columns, such as a torque or a key point; they follow the action under their name."""
    counted = number is not None and any(_NUMBER.fullmatch(_cell(row, number)) for row in rows)
    for row in _whole_rows(rows, number) if counted and number is not None else rows:
        count = _NUMBER.fullmatch(_cell(row, number)) if number is not None else None
        said = [row[at] for at in actions if _cell(row, at)]
        if not count and (counted or len(row) == 1 or not said):
            yield from _captions([row])
        elif said:
            added = [f"{name}: {_cell(row, at)}" for at, name in notes.items() if _says_much(_cell(row, at))]
            parts = [*(cell.text for cell in said[1:]), *added]
            text = reduce(with_detail, (Block("bullet", part) for part in parts), said[0].text)
            lead = said[0].lead or (said[0].text if parts and len(said[0].text) <= 100 else "")
            yield Block(
                "numbered", text, lead=lead, page=said[0].page, number=int(count[1]) if count else None
            )
    yield _END


def _whole_rows(rows: Sequence[Row], number: int) -> list[Row]:
    """A row without a number is the rest of the step above: a page break cut it, or its number spans rows."""
    whole: list[Row] = []
    for row in rows:
        rest = len(row) > 1 and not _cell(row, number) and not CALLOUT.match(_filled(row)[0].text)
        if rest and whole and _NUMBER.fullmatch(_cell(whole[-1], number)):
            pairs = zip_longest(whole[-1], row, fillvalue=Block("paragraph", ""))
            whole[-1] = [
                cell_of([above, replace(below, follows=below.page is not None)]) for above, below in pairs
            ]
        elif not rest or len(_filled(row)) == 1:
            whole.append(row)
    return whole


def _captions(rows: Sequence[Row]) -> Iterator[Block]:
    """A row of one cell names the section below it, or is a remark."""
    for row in rows:
        if len(filled := _filled(row)) == 1:
            text = one_line(filled[0].text)
            heading = is_short(text) and not CALLOUT.match(text)
            rank = LABEL_RANK + (0 if role_of(text) else 2)
            yield replace(filled[0], kind="heading" if heading else "paragraph", text=text, rank=rank)


def _list(name: str, entries: Sequence[str]) -> list[Block]:
    items = [Block("bullet", entry) for entry in entries]
    return [replace(_END, text=name), *items, _END] if items else []


def _cell(row: Row, at: int) -> str:
    return row[at].text.strip() if at < len(row) else ""


def _filled(row: Row) -> list[Block]:
    return [cell for cell in row if cell.text.strip()]


def _says_much(cell: str) -> bool:
    return any(letter.isalnum() for letter in cell) and cell.casefold() not in ("n/a", "none")


def _texts(row: Row) -> list[str]:
    return [one_line(cell.text) for cell in row]


def _counts_up(rows: Sequence[Row]) -> bool:
    numbers = [re.findall(r"\d+", row[0].text) for row in rows]
    return int(numbers[0][-1]) in (0, 1, 10) and len({tuple(number) for number in numbers}) > 1
