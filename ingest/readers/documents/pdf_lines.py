"""A PDF page's words as lines in reading order, without running headers and footers."""

import re
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import takewhile

from ingest.readers.documents.tables import is_step_header
from ingest.readers.documents.vocabulary import STEP_WORD

# The share of a page's height, at the top and at the bottom, where a running header or footer may lie.
MARGIN = 0.15
_PAGE_NUMBER = re.compile(
    r"\b(Page|PAGE|Seite|Página) \d+( ?(of|OF|von|de|sur|/) ?\d+|$)|^\W*\d+( ?(of|/) ?\d+)?\W*$"
)
_ITEM = re.compile(rf"({STEP_WORD}\s*\d+|\d+(\.\d+)*[.)](\s|$)|\d+\.\d+(\s|$))", re.I)


@dataclass(frozen=True)
class Word:
    """Places and sizes are in points, from the top left of the page."""

    text: str
    left: float
    right: float
    top: float
    bottom: float
    size: float
    bold: bool


@dataclass(frozen=True)
class Line:
    words: tuple[Word, ...]
    page: int

    @cached_property
    def text(self) -> str:
        return _spaced(self.words)

    @property
    def lead(self) -> str:
        numbered = bool(_ITEM.fullmatch(self.words[0].text))
        bold = tuple(takewhile(lambda word: word.bold, self.words[numbered:]))
        return _spaced(self.words[:numbered] + bold) if bold else ""

    @property
    def left(self) -> float:
        return self.words[0].left

    @property
    def right(self) -> float:
        return self.words[-1].right

    @cached_property
    def main(self) -> Word:
        """The word whose size and height stand for the line's, as a bullet's or an exponent's would not."""
        return max(self.words, key=lambda word: sum(map(str.isalpha, word.text)))

    @property
    def is_step_header(self) -> bool:
        return is_step_header([piece.text for piece in self.pieces()])

    def pieces(self) -> list[Line]:
        """The line cut at gaps wider than any between words."""
        cuts = [
            at
            for at, word in enumerate(self.words)
            if at == 0 or word.left - self.words[at - 1].right > 0.8 * self.main.size
        ]
        return [
            Line(self.words[start:end], self.page) for start, end in zip(cuts, [*cuts[1:], None], strict=True)
        ]


def _spaced(words: Sequence[Word]) -> str:
    """A change of font in mid-word, as before a colon, is no space."""
    pairs = zip((None, *words), words, strict=False)
    return "".join(" " * bool(a and b.left - a.right > 0.1 * min(a.size, b.size)) + b.text for a, b in pairs)


def lines_of(words: Iterable[Word], page: int) -> list[Line]:
    rows: list[list[Word]] = []
    for word in sorted(words, key=lambda word: word.top + word.bottom):
        first = rows[-1][0] if rows else None
        if first and min(first.bottom, word.bottom) - max(first.top, word.top) > 0.5 * min(
            first.size, word.size
        ):
            rows[-1].append(word)
        else:
            rows.append([word])
    return [Line(tuple(sorted(row, key=lambda word: word.left)), page) for row in rows]


def running_lines(pages: Sequence[tuple[Sequence[Line], float]]) -> set[Line]:
    """The lines at the pages' edges that recur or give the page's number. Each page comes with its height."""
    margins = [
        margin
        for lines, height in pages
        for margin in (
            [line for line in lines if line.main.bottom < MARGIN * height],
            [line for line in reversed(lines) if line.main.top > (1 - MARGIN) * height],
        )
    ]
    seen = Counter(form for margin in margins for line in margin for form in set(_forms(line)))
    # Left and right pages may differ, and a first page often has none.
    often = max(2, (len(pages) - 1) // 2)

    def runs(line: Line) -> bool:
        if _ITEM.match(line.text) or line.is_step_header:
            return False
        return bool(_PAGE_NUMBER.search(line.text)) or any(seen[form] >= often for form in _forms(line))

    return {line for margin in margins for line in takewhile(runs, margin)}


def _forms(line: Line) -> Iterator[tuple[int, str]]:
    """The line's height with its text: as it is, and with each number in turn taken for the page's."""
    height = round(line.main.top / 3)
    yield height, line.text
    for number in re.finditer(r"\d{1,4}", line.text):
        yield (
            height,
            f"{line.text[: number.start()]}<{int(number[0]) - line.page}>{line.text[number.end() :]}",
        )


def columns_of(lines: list[Line], width: float) -> list[list[Line]]:
    """The lines in runs to be read one after another. A second column is one that holds a list of its own."""
    pieces = [piece for line in lines for piece in line.pieces()]
    starts = [piece.left for piece in pieces if _ITEM.match(piece.text) and 0.25 < piece.left / width < 0.75]
    for start in sorted(set(starts)):
        edge = min(piece.left for piece in pieces if piece.left > start - 0.06 * width) - 1
        clear = [not any(piece.left < edge < piece.right for piece in line.pieces()) for line in lines]
        at = next(at for at, line in enumerate(lines) if any(piece.left == start for piece in line.pieces()))
        first = at - len(list(takewhile(bool, reversed(clear[:at]))))
        last = at + len(list(takewhile(bool, clear[at:])))
        words = [word for line in lines[first:last] for word in line.words]
        left = lines_of((word for word in words if word.left < edge), lines[0].page)
        right = lines_of((word for word in words if word.left >= edge), lines[0].page)
        worded = sum(
            any(map(str.isalpha, _ITEM.sub("", line.text)[4:])) for line in right if _ITEM.match(line.text)
        )
        if clear[at] and len(left) > 1 and worded and len(right) > 1:
            runs = [lines[:first], left, *columns_of(right, width), *columns_of(lines[last:], width)]
            return [run for run in runs if run]
    return [lines] if lines else []
