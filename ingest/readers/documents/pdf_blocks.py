"""A PDF's lines and tables as blocks. Size tells a heading, and spacing where a paragraph ends."""

import re
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import groupby

from ingest.readers.documents.blocks import Block
from ingest.readers.documents.pdf_lines import MARGIN, Line, Word, columns_of, lines_of, running_lines
from ingest.readers.documents.tables import cell_of, is_step_header, table_blocks

Box = tuple[float, float, float, float]  # left, top, right, bottom
Grid = list[list[Box | None]]
_POINTS_PER_CHARACTER = 5


@dataclass(frozen=True)
class Sheet:
    """One page. `grids` are its ruled tables, as rows of cells; a merged cell leaves None."""

    number: int
    width: float
    height: float
    words: list[Word]
    grids: list[Grid]
    has_picture: bool


@dataclass
class _Table:
    """`lines` are the same words as `rows`, for a table that turns out to be only a frame."""

    rows: list[list[Block]]
    lines: list[list[Line]]
    edges: tuple[float, ...] = ()  # where the later columns of a table without rules start


def sheet_blocks(sheets: Sequence[Sheet], hyphenates: bool) -> list[Block]:
    sizes = Counter(round(word.size) for sheet in sheets for word in sheet.words for _ in word.text)
    body_size = max(sizes, key=sizes.__getitem__, default=0)
    pages = [(lines_of(sheet.words, sheet.number), sheet.height) for sheet in sheets]
    # A title that heads every page is still the title on the first.
    running = {line for line in running_lines(pages) if line.page > 1 or line.main.size < 1.25 * body_size}
    parts: list[_Table | list[Line]] = []
    for sheet, (lines, _) in zip(sheets, pages, strict=True):
        edges = parts[-1].edges if parts and isinstance(parts[-1], _Table) else ()
        for at, part in enumerate(_parts(sheet, lines, running, edges)):
            last = parts[-1] if parts and at == 0 else None
            if isinstance(last, _Table) and isinstance(part, _Table) and _width(last) == _width(part):
                last.rows += part.rows
                last.lines += part.lines
            else:
                parts.append(part)
    blocks: list[Block] = []
    before = None
    for part in parts:
        if isinstance(part, _Table) and (listed := table_blocks(part.rows)) is not None:
            blocks += listed
            before = None
            continue
        for run in part.lines if isinstance(part, _Table) else [part]:
            for line, block in zip(run, _run_blocks(run, before, body_size), strict=True):
                if block.kind == "heading" and block.follows:
                    blocks[-1] = replace(blocks[-1], text=f"{blocks[-1].text} {block.text}")
                else:
                    blocks.append(block)
                before = line
    known = {word.text.casefold().strip(".,;:") for sheet in sheets for word in sheet.words}
    return list(_mend_words(blocks, known, hyphenates))


def _width(table: _Table) -> int:
    return max(map(len, table.rows))


def _parts(
    sheet: Sheet, lines: list[Line], running: set[Line], edges: tuple[float, ...]
) -> Iterator[_Table | list[Line]]:
    """The page's tables and runs of lines, from the top down. `edges` are those of a table left open."""
    boxes = [_around(grid) for grid in sheet.grids]
    # A step table's header row also recurs at the top of each page.
    body = [box for box in boxes if box[3] > MARGIN * sheet.height and box[1] < (1 - MARGIN) * sheet.height]
    kept = [line for line in lines if line not in running or any(_inside(line.main, box) for box in body)]

    def grid_of(line: Line) -> int | None:
        return next(
            (at for at, box in enumerate(boxes) if all(_inside(word, box) for word in line.words)), None
        )

    for at, group in groupby(kept, grid_of):
        run = list(group)
        if at is None:
            yield from _unruled(run, sheet.width, edges)
            edges = ()
            continue
        words = [word for line in run for word in line.words]
        cells = [
            [lines_of((word for word in words if box and _inside(word, box)), sheet.number) for box in row]
            for row in sheet.grids[at]
        ]
        yield _table(cells)


def _table(cells: list[list[list[Line]]]) -> _Table:
    def text(line: Line) -> Block:
        return Block("paragraph", line.text, lead=line.lead, page=line.page, follows=True)

    rows = [[cell_of([text(line) for line in cell]) for cell in row] for row in cells]
    return _Table(rows, [cell for row in cells for cell in row if cell])


def _unruled(lines: list[Line], width: float, edges: tuple[float, ...]) -> Iterator[_Table | list[Line]]:
    """A table without rules is known by its header, whose words also mark where its columns start."""
    at, carried = 0, bool(edges)
    if not carried:
        headers = (at for at, line in enumerate(lines) if is_step_header([p.text for p in line.pieces()]))
        at = next(headers, len(lines))
        yield from columns_of(lines[:at], width)
        if at == len(lines):
            return
        edges = tuple(piece.left - piece.main.size / 2 for piece in lines[at].pieces()[1:])
    rows: list[list[list[Line]]] = []
    end = at
    for line in lines[at:]:
        if any(piece.left < edges[0] < piece.right - 2 * piece.main.size for piece in line.pieces()):
            break
        if line.left < edges[0] or not rows or is_step_header([cell[0].text for cell in rows[-1] if cell]):
            rows.append([[] for _ in range(len(edges) + 1)])
        for column, words in groupby(line.words, lambda word: sum(word.left >= edge for edge in edges)):
            rows[-1][column].append(Line(tuple(words), line.page))
        end += 1
    if rows:
        yield _Table(_table(rows).rows, [lines[at:end]], edges)
    if rows or carried:
        yield from _unruled(lines[end:], width, ())
    else:
        yield lines[at:]


def _run_blocks(run: list[Line], before: Line | None, body_size: float) -> Iterator[Block]:
    """A block for each line of one column."""
    left, right = min(line.left for line in run), max(line.right for line in run)
    # Indents are measured from the page's edge, except in a column that starts far from it.
    origin = left - 72 if left > 200 else 0
    for line in run:
        size = line.main.size
        heading = size > 1.12 * body_size and len(line.text) < 120 and not line.text.endswith(".")
        follows = False
        if before and abs(before.main.size - size) < 0.6:
            gap = line.main.top - before.main.bottom
            turned = line.page != before.page or gap < -size
            unfinished = not before.text.endswith((*".!?:",))
            full = before.right + size + line.words[0].right - line.left > right
            if heading:
                follows = not turned and gap < 0.6 * size and full and not line.text[0].isdigit()
            elif unfinished and (line.text[0].islower() or before.text.endswith(",")):
                follows = turned or gap < 1.6 * size
            elif turned:
                follows = unfinished and line.lead != line.text and len(before.text) > 40
            else:
                bold_ends = before.lead == before.text and not line.lead
                follows = gap < 0.7 * size and full and not bold_ends
        yield Block(
            "heading" if heading else "paragraph",
            line.text,
            rank=max(80 - round(size), 1),
            indent=(line.left - origin) / _POINTS_PER_CHARACTER,
            lead=line.lead,
            page=line.page,
            follows=follows,
        )
        before = line


def _mend_words(blocks: list[Block], known: set[str], hyphenates: bool) -> Iterator[Block]:
    """Joins a word that was broken at a line's end. The hyphen goes if the word is known without it."""

    def mend(match: re.Match[str]) -> str:
        start, hyphen, end = match.groups()
        whole = hyphen == "\xad" or f"{start}{end}".casefold() in known
        guessed = hyphenates and end.islower() and f"{start}-{end}".casefold() not in known
        return f"{start}{end}" if whole or guessed else f"{start}-{end}"

    joined: list[Block] = []
    for block in blocks:
        if joined and block.follows and re.search(r"\w[-\u2010\xad]$", joined[-1].text):
            joined[-1] = replace(joined[-1], text=f"{joined[-1].text}\n{block.text}")
        else:
            joined.append(block)
    return (replace(block, text=re.sub(r"(\w+)([-\u2010\xad])\n(\w+)", mend, block.text)) for block in joined)


def _around(grid: Grid) -> Box:
    lefts, tops, rights, bottoms = zip(*(box for row in grid for box in row if box), strict=True)
    return min(lefts), min(tops), max(rights), max(bottoms)


def _inside(word: Word, box: Box) -> bool:
    return box[0] <= (word.left + word.right) / 2 < box[2] and box[1] <= (word.top + word.bottom) / 2 < box[3]
