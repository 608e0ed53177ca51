"""The form that every format is brought into before its steps are looked for."""

from dataclasses import dataclass
from typing import Literal


@dataclass(frozen=True)
class Block:
    """A heading, a list item or a paragraph. Line breaks inside `text` are kept.

    A heading without text only ends the lists above it, and the sections of its rank or deeper.
    """

    kind: Literal["heading", "numbered", "bullet", "paragraph"]
    text: str
    rank: float = 0  # of a heading: 0 is the document's title, and a larger rank lies deeper
    indent: float = 0  # in characters, roughly
    lead: str = ""  # the opening words, where they are bold or the document otherwise sets them apart
    page: int | None = None
    follows: bool = False  # the next line of the block before, unless it starts an item of its own
    is_code: bool = False
    number: int | None = None
    marker: str = ""  # the number or bullet, where it was typed as text
    depth: int = 0  # how many list items it lies inside; set by `lists`

    @property
    def is_item(self) -> bool:
        return self.kind in ("numbered", "bullet")

    @property
    def is_bold(self) -> bool:
        return bool(self.lead) and one_line(self.lead).rstrip(":.") == one_line(self.text).rstrip(":.")


def one_line(text: str) -> str:
    return " ".join(text.split())


def is_short(text: str) -> bool:
    """Whether `text` could be a heading: a few words on one line that do not end a sentence."""
    return (
        len(text) <= 80 and len(text.split()) <= 10 and "\n" not in text and not text.endswith((*".!,;。",))
    )


def with_detail(text: str, detail: Block) -> str:
    """`text` and then `detail`. Items and headings often lack the full stop that running text needs."""
    starts_anew = detail.is_item or (detail.text[:1].isupper() and not (detail.follows or detail.is_code))
    return f"{text}{'.' * (starts_anew and text[-1:].isalnum())}\n{detail.text}".strip()
