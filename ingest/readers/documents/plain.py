"""Plain text."""

import re
from collections.abc import Iterator
from pathlib import Path

from core.records import DocumentContent
from ingest.readers.documents.blocks import Block
from ingest.readers.documents.outline import read_outline
from ingest.readers.text import read_text

_RULE = re.compile(r"\s*([-=_~*#])\1{2,}\s*")


def read(path: Path, name: str) -> DocumentContent:
    return read_outline(_blocks(read_text(path).expandtabs(4).splitlines())).content(name)


def _blocks(lines: list[str]) -> Iterator[Block]:
    follows = False
    for line, below in zip(lines, [*lines[1:], ""], strict=False):
        text = line.strip()
        if not text or _RULE.fullmatch(line):
            follows = False
        elif hashes := re.match(r"(#{1,6})\s+", text):
            yield Block("heading", text[hashes.end() :], rank=len(hashes[1]))
        elif not follows and _RULE.fullmatch(below) and not text.endswith("."):
            yield Block("heading", text, rank=1 if "=" in below else 2)
        else:
            yield Block("paragraph", text, indent=len(line) - len(line.lstrip()), follows=follows)
            follows = True
