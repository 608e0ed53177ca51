"""Prints for people. Text from files and models is never taken for markup or terminal codes."""

import json
import re
import sys
from collections.abc import Iterable, Sequence
from typing import Any

CONTROL = re.compile(r"[\x00-\x08\x0b-\x1f\x7f-\x9f]")


def plain(value: object) -> str:
    return "" if value is None else CONTROL.sub("", str(value))


def say(text: object = "", error: bool = False, newline: bool = True) -> None:
    print(plain(text), end="\n" if newline else "", file=sys.stderr if error else sys.stdout, flush=True)


def print_json(data: Any) -> None:
    say(json.dumps(data))


def print_table(headers: Sequence[str], rows: Iterable[Sequence[object]]) -> None:
    from rich.console import Console
    from rich.table import Column, Table

    table = Table(*(Column(header, overflow="fold") for header in headers), box=None, pad_edge=False)
    for row in rows:
        table.add_row(*map(plain, row))
    console = Console(markup=False, highlight=False, emoji=False)
    if not console.is_terminal:
        console.width = 10_000
    with console.capture() as captured:
        console.print(table)
    print("\n".join(line.rstrip() for line in captured.get().splitlines()))
