"""Markdown, with the title and source of its YAML front matter."""

import re
from dataclasses import replace
from pathlib import Path

import yaml
from markdown_it import MarkdownIt

from core.limits import MAX_NESTING
from core.records import DocumentContent
from ingest.readers.documents.blocks import Block
from ingest.readers.documents.markup import clean, html_blocks, parse_html
from ingest.readers.documents.outline import read_outline
from ingest.readers.documents.page import web_address
from ingest.readers.text import read_text

_FRONT_MATTER = re.compile(r"\s*---[ \t]*\n(\w[\w -]*:.*?)\n(?:---|\.\.\.)[ \t]*\n", re.S)


def read(path: Path, name: str) -> DocumentContent:
    # A no-break space, which a Mac types when Option is still held from "#", would undo a heading.
    text = "\n".join(read_text(path).replace("\xa0", " ").replace("\0", "").splitlines())
    facts: dict[str, str] = {}
    if front := _FRONT_MATTER.match(text):
        facts, text = _facts(front[1]), text[front.end() :]
    # Past `maxNesting` it drops the rest of the text, so that lies beyond what `parse_html` refuses.
    parser = MarkdownIt("commonmark", {"breaks": True, "maxNesting": MAX_NESTING + 1})
    html = parser.enable(["table", "strikethrough"]).render(text)
    blocks = list(html_blocks(clean(parse_html(f"<body>{html}"))))
    if title := facts.get("title"):
        blocks = [Block("heading", title), *(b for b in blocks if (b.kind, b.text) != ("heading", title))]
    outline = read_outline(blocks)
    source = web_address(facts.get("source") or facts.get("url"))
    return replace(outline, source=source or outline.source).content(name)


def _facts(front_matter: str) -> dict[str, str]:
    try:
        facts = yaml.load(front_matter, Loader=yaml.BaseLoader)
    except yaml.YAMLError:
        # "title: Soup: the quick way" is not YAML, and is what people type.
        facts = dict(re.findall(r"(?m)^(\w+):[ \t]*(.+)$", front_matter))
    pairs = facts.items() if isinstance(facts, dict) else ()
    return {key.casefold(): value.strip() for key, value in pairs if isinstance(value, str)}
