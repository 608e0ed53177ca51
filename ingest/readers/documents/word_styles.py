"""What a DOCX paragraph inherits from its styles, and the number that Word would draw before it."""

import re
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

from docx.document import Document
from docx.opc.constants import RELATIONSHIP_TYPE

from ingest.readers.documents.vocabulary import STEP_WORD

Element = Any
W = "{http://schemas.openxmlformats.org/wordprocessingml/2006/main}"
_TWIPS_PER_LEVEL = 360


@dataclass(frozen=True)
class Count:
    """A list item's number (None for a bullet), and a marker of the same style as the one Word draws."""

    number: int | None
    marker: str


def value(element: Element, path: str, attribute: str = "val") -> str | None:
    found = element.find("/".join(W + tag for tag in path.split("/")))
    return None if found is None else str(found.get(W + attribute, ""))


def children(holder: Element, *tags: str) -> Iterator[Element]:
    """The children with one of `tags`, looking through content controls."""
    for child in holder:
        if child.tag in (f"{W}sdt", f"{W}sdtContent", f"{W}customXml"):
            yield from children(child, *tags)
        elif str(child.tag).removeprefix(W) in tags:
            yield child


class Styles:
    def __init__(self, document: Document) -> None:
        self._styles = {
            style.get(f"{W}styleId"): style for style in children(document.styles.element, "style")
        }
        relations = [r for r in document.part.rels.values() if r.reltype == RELATIONSHIP_TYPE.NUMBERING]
        numbering: Element = getattr(relations[0].target_part, "element", ()) if relations else ()
        self._lists = {found.get(f"{W}numId"): found for found in children(numbering, "num")}
        self._abstracts = {
            found.get(f"{W}abstractNumId"): found for found in children(numbering, "abstractNum")
        }
        self._counts: dict[Element, dict[int, int]] = defaultdict(dict)
        self._begun: set[tuple[str | None, int]] = set()

    def name(self, paragraph: Element) -> str:
        style = self._styles.get(value(paragraph, "pPr/pStyle"))
        return "" if style is None else (value(style, "name") or "").casefold()

    def rank(self, paragraph: Element) -> int | None:
        """The paragraph's rank, if it is a heading."""
        if (name := self.name(paragraph)) == "title":
            return 0
        if named := re.fullmatch(r"heading (\d)", name):
            return int(named[1])
        level = _number(self._inherited(paragraph, "pPr/outlineLvl"), 9)
        return level + 1 if level < 9 else None

    def is_on(self, run: Element, paragraph: Element, look: str) -> bool:
        styles = (value(run, "rPr/rStyle"), value(paragraph, "pPr/pStyle"))
        holders = (run, *(style for own in styles for style in self._lineage(own)))
        return _first(holders, f"rPr/{look}") not in (None, "0", "false", "off")

    def indent_twips(self, paragraph: Element) -> int:
        """Where the paragraph's first line starts. A list's level outweighs its paragraph style."""
        _, depth, level = self._level(paragraph)
        holders = (
            paragraph,
            *([] if level is None else [level]),
            *self._lineage(value(paragraph, "pPr/pStyle")),
        )
        left = _first(holders, "pPr/ind", "left") or _first(holders, "pPr/ind", "start")
        hanging = _first(holders, "pPr/ind", "hanging")
        return _number(left, depth * _TWIPS_PER_LEVEL) - _number(hanging, 0)

    def count(self, paragraph: Element) -> Count | None:
        """Call once for each paragraph, in order."""
        list_id, depth, level = self._level(paragraph)
        if level is None or (form := value(level, "numFmt") or "decimal") == "none":
            return None
        pattern = value(level, "lvlText") or ""
        if form == "bullet":
            return Count(None, "")
        # Lists that share a definition count on from each other, unless one says where it starts.
        counts = self._counts[level.getparent()]
        overrides = [
            o for o in children(self._lists[list_id], "lvlOverride") if o.get(f"{W}ilvl") == str(depth)
        ]
        restart = _first(overrides, "startOverride") if (list_id, depth) not in self._begun else None
        self._begun.add((list_id, depth))
        number = _number(restart, counts.get(depth, _number(value(level, "start"), 1) - 1) + 1)
        for deeper in [other for other in counts if other > depth]:
            del counts[deeper]
        counts[depth] = number
        if re.match(STEP_WORD, pattern, re.I):
            return Count(number, "Step 1: ")
        if "Letter" in form or form == "lowerRoman":
            return Count(number, "a. ")
        return Count(number, "1." * (pattern.count("%") - 1) + "1. ")

    def _level(self, paragraph: Element) -> tuple[str | None, int, Element | None]:
        list_id = self._inherited(paragraph, "pPr/numPr/numId")
        abstract = self._abstract(list_id)
        if abstract is None:
            return None, 0, None
        if linked := value(abstract, "numStyleLink"):
            abstract = self._abstract(_first(tuple(self._lineage(linked)), "pPr/numPr/numId"))
        levels = [] if abstract is None else list(children(abstract, "lvl"))
        style = value(paragraph, "pPr/pStyle")
        tied = next((at for at, level in enumerate(levels) if style and value(level, "pStyle") == style), 0)
        depth = _number(self._inherited(paragraph, "pPr/numPr/ilvl"), tied)
        return list_id, depth, levels[min(depth, len(levels) - 1)] if levels else None

    def _abstract(self, list_id: str | None) -> Element | None:
        found = self._lists.get(list_id)
        return None if found is None else self._abstracts.get(value(found, "abstractNumId"))

    def _inherited(self, paragraph: Element, path: str) -> str | None:
        return _first((paragraph, *self._lineage(value(paragraph, "pPr/pStyle"))), path)

    def _lineage(self, style_id: str | None) -> Iterator[Element]:
        seen = set()
        while style_id in self._styles and style_id not in seen:
            seen.add(style_id)
            yield self._styles[style_id]
            style_id = value(self._styles[style_id], "basedOn")


def _first(holders: Any, path: str, attribute: str = "val") -> str | None:
    values = (value(holder, path, attribute) for holder in holders)
    return next((found for found in values if found is not None and (found or attribute == "val")), None)


def _number(text: str | None, default: int) -> int:
    return int(text) if text and re.fullmatch(r"-?\d+", text) else default
