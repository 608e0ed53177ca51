"""A PDF's lines and tables as blocks. Size tells a heading, and spacing where a paragraph ends."""

import re
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import replace

from ingest.readers.documents.blocks import Block
from ingest.readers.documents.pdf_lines import Line, lines_of, running_lines
from ingest.readers.documents.pdf_tables import Sheet, Table, parts_of
from ingest.readers.documents.tables import table_blocks

_POINTS_PER_CHARACTER = 5


def sheet_blocks(sheets: Sequence[Sheet], hyphenates: bool) -> list[Block]:
    sizes = Counter(round(word.size) for sheet in sheets for word in sheet.words for _ in word.text)
    body_size = max(sizes, key=sizes.__getitem__, default=0)
    pages = [(lines_of(sheet.words, sheet.number), sheet.height) for sheet in sheets]
    # A title that heads every page is still the title on the first.
    running = {line for line in running_lines(pages) if line.page > 1 or line.main.size < 1.25 * body_size}
    parts: list[Table | list[Line]] = []
    for sheet, (lines, _) in zip(sheets, pages, strict=True):
        edges = parts[-1].edges if parts and isinstance(parts[-1], Table) else ()
        for at, part in enumerate(parts_of(sheet, lines, running, edges)):
            last = parts[-1] if parts and at == 0 else None
            if isinstance(last, Table) and isinstance(part, Table) and last.width == part.width:
                last.rows += part.rows
                last.lines += part.lines
            else:
                parts.append(part)
    blocks: list[Block] = []
    before = None
    for part in parts:
        if isinstance(part, Table) and (listed := table_blocks(part.rows)) is not None:
            blocks += listed
            before = None
            continue
        for run in part.lines if isinstance(part, Table) else [part]:
            for line, block in zip(run, _run_blocks(run, before, body_size), strict=True):
                if block.kind == "heading" and block.follows:
                    blocks[-1] = replace(blocks[-1], text=f"{blocks[-1].text} {block.text}")
                else:
                    blocks.append(block)
                before = line
    known = {word.text.casefold().strip(".,;:") for sheet in sheets for word in sheet.words}
    return list(_mend_words(blocks, known, hyphenates))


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
        if joined and block.follows and re.search(r"\w[-\u2010\xad]$", joined[-1].text[-2:]):
            joined[-1] = replace(joined[-1], text=f"{joined[-1].text}\n{block.text}")
        else:
            joined.append(block)
    return (replace(block, text=re.sub(r"(\w+)([-\u2010\xad])\n(\w+)", mend, block.text)) for block in joined)
