"""Reads a table of steps, or of parts or tools, as the list that it stands for."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import replace

from ingest.readers.documents.blocks import Block, is_short, one_line
from ingest.readers.documents.headings import LABEL_RANK
from ingest.readers.documents.vocabulary import CALLOUT, STEP_WORD, role_of

Row = Sequence[Block]

_NUMBER = re.compile(rf"(?:{STEP_WORD}|op)?\s*#?(?:\d+\.)*(\d{{1,4}})[a-z]?[.):]?", re.I)
_COLUMNS = {
    "number": rf"#|(({STEP_WORD}|op|operation|item|seq)\.? ?)?(#|no\.?|nr\.?|n°|number)|seq\.?|sequence|op\.?",
    "record": r"rev(ision|\.)?|version|issue|date|author|changes?|approved( by)?|problem|symptom|fault|term",
    "amount": r"qty\.?|quantity|amount|menge|anzahl",
    "tools": r"(required )?(tools?|equipment|werkzeuge?)( (needed|required|used))?",
    "ingredients": r"(part|material|ingredient|component|item)s?( (name|no\.?|number))?",
    "action": (
        rf"(work |job |major |important |task |process )?({STEP_WORD}s?|actions?|instructions?|tasks?|operations?"
        r"|activity|procedure|directions?)( (description|details?|to (take|perform)))?|what( to do)?|how( to)?"
        r"|tätigkeit|arbeitsschritt|anweisung|acción|opération"
    ),
    "detail": r"descriptions?( of .*)?|details?|beschreibung|descripción",
    "ignored": r"pictures?|photos?|images?|figures?|initials?|sign.*|done|ok|tips?|comments?",
}


def table_blocks(rows: Sequence[Row]) -> list[Block] | None:
    """The table's steps, parts or tools, or None if it lists none. A cell is a paragraph block."""
    rows = [row for row in rows if any(cell.text.strip() for cell in row)]
    for at, row in enumerate(rows[:6]):
        kinds = [_column_kind(cell.text) for cell in row]
        if len(row) > 1 and any(kinds) and all(is_short(one_line(cell.text)) for cell in row):
            if not any(_NUMBER.fullmatch(cell.text.strip()) for cell in row):
                if (blocks := _read_under(row, kinds, rows[at + 1 :])) is not None:
                    return [*_captions(rows[:at]), *blocks]
    numbered = [row for row in rows if len(row) > 1 and _NUMBER.fullmatch(row[0].text.strip())]
    worded = [row for row in numbered if any(len(cell.text.split()) > 1 for cell in row[1:])]
    if len(worded) < max(2, len(numbered) / 2) or not _counts_up(numbered):
        return None
    first = rows.index(numbered[0])
    if any(len(_filled(row)) > 1 for row in rows[:first]):
        return None  # numbered rows under a header that names no action: a ranking, a price list
    columns = range(1, max(map(len, numbered)))
    action = max(columns, key=lambda at: sum(len(_cell(row, at)) for row in numbered))
    return list(_steps(rows, None, 0, [action], []))


def _column_kind(header: str) -> str | None:
    name = one_line(header).casefold().rstrip(":")
    parts = [name, *re.split(r" ?[/(] ?", name)[:1]]
    return next(
        (kind for kind, words in _COLUMNS.items() for part in parts if re.fullmatch(words, part)), None
    )


def _read_under(header: Row, kinds: list[str | None], body: Sequence[Row]) -> list[Block] | None:
    full = [row for row in body if len(_filled(row)) > 1]
    counted = (
        at
        for at, kind in enumerate(kinds)
        if kind != "amount"
        and full
        and sum(bool(_NUMBER.fullmatch(_cell(row, at))) for row in full) > len(full) / 2
    )
    number = next((at for at in counted if at == 0 or kinds[at] in ("number", "action")), None)
    if number is None and kinds[0] in ("number", "action") and not any(_cell(row, 0) for row in full):
        number = 0
    actions = [at for at, kind in enumerate(kinds) if kind == "action" and at != number]
    called_steps = bool(actions) or (number is not None and kinds[number] == "action")
    if (
        "record" in kinds
        and not any(re.match(STEP_WORD, cell.text, re.I) for cell in header)
        and (kinds[0] == "record" or not called_steps)
    ):
        return []
    supplies = "amount" in kinds or "ingredients" in kinds or kinds[0] == "tools"
    if called_steps or (number is not None and "detail" in kinds and not supplies):
        actions += [at for at, kind in enumerate(kinds) if kind == "detail"]
        others = [at for at, kind in enumerate(kinds) if at not in (number, *actions) and kind != "ignored"]
        actions = actions or others[:1]
        others = [at for at in others if at not in actions]
        tools = [_cell(row, at) for row in full for at in others if kinds[at] == "tools"]
        names = dict.fromkeys(name for cell in tools for name in re.split(r"[,;] ", one_line(cell)))
        return [*_steps(body, header, number, actions, others), *_list("Tools", [*filter(_says_much, names)])]
    if not supplies:
        return None
    order = sorted((at for at in range(len(kinds)) if at != number), key=lambda at: kinds[at] != "amount")
    entries = [" ".join(_cell(row, at) for at in order) for row in full if not _repeats(row, header)]
    if (
        "tools" in kinds
        or "ingredients" in kinds
        and not re.match(r"(?i)item", header[kinds.index("ingredients")].text)
    ):
        return _list("Tools" if "tools" in kinds else "Ingredients", entries)
    return [Block("bullet", entry) for entry in entries]


def _steps(
    rows: Sequence[Row], header: Row | None, number: int | None, actions: list[int], others: list[int]
) -> Iterator[Block]:
    """Other columns, such as a torque or a key point, follow the action under their header's name."""
    counted = number is not None and any(_NUMBER.fullmatch(_cell(row, number)) for row in rows)
    for row in rows:
        filled = _filled(row)
        count = _NUMBER.fullmatch(_cell(row, number)) if number is not None else None
        if header and _repeats(row, header):
            continue
        if len(filled) == 1 and not count and (len(row) == 1 or (counted and filled[0] is row[0])):
            yield from _captions([row])
            continue
        texts = [text for at in actions if (text := _cell(row, at))]
        notes = [
            f"{header[at].text}: {_cell(row, at)}" for at in others if header and _says_much(_cell(row, at))
        ]
        parts = [*texts, *notes]
        if not parts:
            continue
        text = "\n".join([*(part + "." * part[-1].isalnum() for part in parts[:-1]), parts[-1]])
        first = row[actions[0]] if actions[0] < len(row) else filled[0]
        if counted and not count:
            # The rest of a row that a page break cut, or a further line of the same step.
            yield Block(
                "paragraph", text, indent=0 if CALLOUT.match(text) else 4, page=first.page, follows=True
            )
        elif texts:
            lead = first.lead or (texts[0] if len(parts) > 1 and len(texts[0]) <= 100 else "")
            yield Block("numbered", text, lead=lead, page=first.page, number=int(count[1]) if count else None)


def _captions(rows: Sequence[Row]) -> Iterator[Block]:
    """A row of one cell names the section below it, or is a remark."""
    for row in rows:
        if len(filled := _filled(row)) == 1:
            text = one_line(filled[0].text)
            heading = is_short(text) and not CALLOUT.match(text)
            rank = LABEL_RANK + (0 if role_of(text) else 2)
            yield replace(filled[0], kind="heading" if heading else "paragraph", text=text, rank=rank)


def _list(name: str, entries: Sequence[str]) -> list[Block]:
    rank = LABEL_RANK + 3
    items = [Block("bullet", entry) for entry in entries]
    return [Block("heading", name, rank=rank), *items, Block("heading", "", rank=rank)] if items else []


def _cell(row: Row, at: int) -> str:
    return row[at].text.strip() if at < len(row) else ""


def _filled(row: Row) -> list[Block]:
    return [cell for cell in row if cell.text.strip()]


def _says_much(cell: str) -> bool:
    return any(letter.isalnum() for letter in cell) and cell.casefold() not in ("n/a", "none")


def _repeats(row: Row, header: Row) -> bool:
    return [one_line(cell.text) for cell in row] == [one_line(cell.text) for cell in header]


def _counts_up(rows: Sequence[Row]) -> bool:
    numbers = [re.findall(r"\d+", row[0].text) for row in rows]
    return int(numbers[0][-1]) in (0, 1, 10) and len({tuple(number) for number in numbers}) > 1
