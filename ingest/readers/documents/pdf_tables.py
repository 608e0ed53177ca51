"""Cuts a PDF page into its tables, ruled or not, and the runs of lines between them."""

from collections.abc import Iterator
from dataclasses import dataclass
from itertools import groupby, pairwise, takewhile

from ingest.readers.documents.blocks import Block
from ingest.readers.documents.pdf_lines import MARGIN, Line, Word, columns_of, lines_of
from ingest.readers.documents.tables import cell_of

Box = tuple[float, float, float, float]  # left, top, right, bottom
Grid = list[list[Box | None]]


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
class Table:
    """`lines` are the same words as `rows`, for a table that turns out to be only a frame."""

    rows: list[list[Block]]
    lines: list[list[Line]]
    edges: tuple[float, ...] = ()  # where the later columns of a table without rules start

    @property
    def width(self) -> int:
        return max(map(len, self.rows))


def parts_of(
    sheet: Sheet, lines: list[Line], running: set[Line], edges: tuple[float, ...]
) -> Iterator[Table | list[Line]]:
    """The page's tables and runs of lines, from the top down. `edges` are those of a table left open."""
    # The innermost table first, since a template may draw a frame around the page.
    grids = sorted(sheet.grids, key=lambda grid: _around(grid)[3] - _around(grid)[1])
    boxes = [_around(grid) for grid in grids]
    # A table's header row also recurs at the top of each page, but is no running header.
    body = [
        box
        for box, grid in zip(boxes, grids, strict=True)
        if box[3] > MARGIN * sheet.height
        and box[1] < (1 - MARGIN) * sheet.height
        and all(cell[3] - cell[1] < sheet.height / 2 for row in grid for cell in row if cell)
    ]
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
            for row in grids[at]
        ]
        yield _table(cells)


def _table(cells: list[list[list[Line]]]) -> Table:
    def text(line: Line) -> Block:
        return Block("paragraph", line.text, lead=line.lead, page=line.page, follows=True)

    rows = [[cell_of([text(line) for line in cell]) for cell in row] for row in cells]
    return Table(rows, [cell for row in cells for cell in row if cell])


def _unruled(lines: list[Line], width: float, edges: tuple[float, ...]) -> Iterator[Table | list[Line]]:
    """A table without rules is known by its header, whose words also mark where its columns start."""
    at, carried = 0, bool(edges)
    if not carried:
        headers = (at for at, line in enumerate(lines) if line.is_step_header)
        at = next(headers, len(lines))
        yield from columns_of(lines[:at], width)
        if at == len(lines):
            return
        edges = tuple(piece.left - piece.main.size / 2 for piece in lines[at].pieces()[1:])
    inside = list(takewhile(lambda line: not _spans(line, edges[0]), lines[at:]))
    if inside:
        rows = [_cells(row, edges) for row in _rows(inside, edges[0])]
        yield Table(_table(rows).rows, [inside], edges)
    yield from _unruled(lines[at + len(inside) :], width, ()) if inside or carried else [lines[at:]]


def _spans(line: Line, edge: float) -> bool:
    return any(piece.left < edge < piece.right - 2 * piece.main.size for piece in line.pieces())


def _rows(lines: list[Line], edge: float) -> Iterator[list[Line]]:
    """Rows are set apart by space, with the number at any height. Where they are not, a number starts one."""
    bands = [[lines[0]]]
    for above, line in pairwise(lines):
        if above.is_step_header or line.main.top - above.main.bottom > 0.5 * line.main.size:
            bands.append([])
        bands[-1].append(line)
    for band in bands:
        starts = [at for at, line in enumerate(band) if line.left < edge]
        cuts = sorted({0, *starts}) if len(starts) > 1 or len(bands) <= 2 else [0]
        yield from (band[start:end] for start, end in pairwise([*cuts, len(band)]))


def _cells(row: list[Line], edges: tuple[float, ...]) -> list[list[Line]]:
    cells: list[list[Line]] = [[] for _ in range(len(edges) + 1)]
    for line in row:
        for column, words in groupby(line.words, lambda word: sum(word.left >= edge for edge in edges)):
            cells[column].append(Line(tuple(words), line.page))
    return cells


def _around(grid: Grid) -> Box:
    lefts, tops, rights, bottoms = zip(*(box for row in grid for box in row if box), strict=True)
    return min(lefts), min(tops), max(rights), max(bottoms)


def _inside(word: Word, box: Box) -> bool:
    return box[0] <= (word.left + word.right) / 2 < box[2] and box[1] <= (word.top + word.bottom) / 2 < box[3]
