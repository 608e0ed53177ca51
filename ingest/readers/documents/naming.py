"""What a step is called, and the section and method that it belongs to."""

import re

from core.expectations import says_optional
from core.records import Instruction
from ingest.readers.documents.blocks import Block, one_line
from ingest.readers.documents.vocabulary import CALLOUT, is_method, role_of, section_name

_SHORT_SENTENCE = re.compile(r"(\S+?(?: \S+?){0,6}?)[.:!](?: (?=[A-Z])|$)")


def instruction_of(step: Block, headings: tuple[Block, ...]) -> Instruction:
    names = [one_line(heading.text) for heading in headings]
    section = next((name for name in reversed(names) if role_of(name) != "steps" or _is_stage(name)), None)
    method = next((name for name in names if is_method(name)), None)
    return Instruction(
        text=step.text,
        title=title_of(step.text, step.lead),
        section=section and section_name(section),
        method=method and section_name(method),
        page=step.page,
    )


def _is_stage(heading: str) -> bool:
    """A heading "Directions" names no section, but "Preparation" and "Directions for the sauce" may."""
    return re.search(r"^preparation\W*$| for ", heading, re.I) is not None


def title_of(text: str, lead: str) -> str | None:
    """A step's bold opening, if it stands alone; in "**Stir** the soup" it is only emphasis."""
    lead, text = one_line(lead), one_line(text)
    rest = text.removeprefix(lead).strip()
    stands_alone = lead.endswith((*".:!?",)) or rest.startswith((*".:-\u2013\u2014",)) or rest[:1].isupper()
    if not (rest and text.startswith(lead) and stands_alone) or CALLOUT.match(text):
        return None
    return _title(lead.rstrip(".:! "), rest)


def _title(opening: str, rest: str) -> str | None:
    """The name is all that the graph knows of a step, so it has to keep the step's "optional"."""
    if not opening or opening.strip("()[]").casefold() == "optional":
        return None
    marked = says_optional(rest.lstrip(".:-\u2013\u2014 ").partition(" ")[0]) and not says_optional(opening)
    return f"{opening} (optional)" if marked else opening


def with_opening_titles(instructions: list[Instruction]) -> list[Instruction]:
    """Without bold type, a document names its steps by opening each with a sentence of a few words."""
    openings = [_SHORT_SENTENCE.match(step.text) for step in instructions if not step.title]
    parts = [(opening[1], opening.string[opening.end() :]) for opening in openings if opening]
    titles = [_title(opening, rest) if rest else None for opening, rest in parts]
    named = len(set(titles) - {None})
    if len(titles) < len(instructions) or named < max(2, len(titles) * 2 / 3):
        return instructions
    return [
        step.model_copy(update={"title": title}) for step, title in zip(instructions, titles, strict=True)
    ]


def without_lone_method(instructions: list[Instruction]) -> tuple[Instruction, ...]:
    """One method alone is no alternative."""
    if len({instruction.method for instruction in instructions} - {None}) > 1:
        return tuple(instructions)
    return tuple(instruction.model_copy(update={"method": None}) for instruction in instructions)
