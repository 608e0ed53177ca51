"""Prints for people. Text from files and models is never taken for markup or terminal codes."""

import json
import re
import sys
from collections.abc import Iterable, Sequence
from typing import Any

CONTROL = re.compile(r"[\x00-\x08\x0b-\x1f\x7f-\x9f]")
# Rich takes 0.3 ms a row, so a longer table goes through it only if it has to be wrapped.
LONG_TABLE_ROWS = 100


def plain(value: object) -> str:
    return "" if value is None else CONTROL.sub("", str(value))


def say(text: object = "", error: bool = False, newline: bool = True) -> None:
    print(plain(text), end="\n" if newline else "", file=sys.stderr if error else sys.stdout, flush=True)


def print_json(data: Any) -> None:
    say(json.dumps(data))


def print_table(headers: Sequence[str], rows: Iterable[Sequence[object]]) -> None:
    from rich.cells import cell_len, set_cell_size
    from rich.console import Console
    from rich.table import Column, Table

    console = Console(markup=False, highlight=False, emoji=False)
    if not console.is_terminal:
        console.width = 10_000
    cells = [[plain(value) for value in row] for row in rows]
    if len(cells) > LONG_TABLE_ROWS and all(cell.isprintable() for row in cells for cell in row):
        widths = [max(map(cell_len, column)) for column in zip(headers, *cells, strict=True)]
        if sum(widths) + 2 * (len(widths) - 1) <= console.width:
            padded = (map(set_cell_size, row, widths, strict=True) for row in [headers, *cells])
            print("\n".join("  ".join(row).rstrip() for row in padded))
            return
    table = Table(*(Column(header, overflow="fold") for header in headers), box=None, pad_edge=False)
    for row in cells:
        table.add_row(*row)
    with console.capture() as captured:
        console.print(table)
    print("\n".join(line.rstrip() for line in captured.get().splitlines()))
