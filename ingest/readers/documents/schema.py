"""Steps that a page states for machines: a schema.org HowTo, or a recipe as recipe-scrapers reads it."""

import html as entities
import re
from collections.abc import Callable, Iterator
from dataclasses import replace
from typing import Any

import extruct
from lxml.html import HtmlElement
from recipe_scrapers import AbstractScraper, scrape_html, scraper_exists_for

from core.names import name_key
from core.records import Instruction
from ingest.readers.documents.blocks import is_short, one_line
from ingest.readers.documents.markup import plain_text
from ingest.readers.documents.naming import title_of, without_lone_method
from ingest.readers.documents.outline import Outline
from ingest.readers.documents.vocabulary import STEP_WORD, is_method, role_of, section_name

# With an address that it has no reader for, recipe-scrapers reads the schema.org markup.
_ANY_SITE = "https://page.invalid/"
# It takes "< 60 C and >" for a tag, so those signs pass through it as private characters.
_HIDE_ANGLES, _SHOW_ANGLES = str.maketrans("<>", "\ue03c\ue03e"), str.maketrans("\ue03c\ue03e", "<>")


def read_schema(html: str, address: str | None, article: HtmlElement) -> Outline | None:
    """`address` only chooses recipe-scrapers' reader for the site; nothing is fetched."""
    is_known = _attempt(lambda: scraper_exists_for(address or _ANY_SITE))
    recipe = _read_recipe(html, address) if address and is_known else None
    recipe = recipe or _read_recipe(html, _ANY_SITE)
    how_to = _read_how_to(html, article) if "HowTo" in html else None
    if how_to and recipe:
        # The how-to has more structure, unless it is only a digest of the recipe or about something else.
        names = sorted((name_key(how_to.title or ""), name_key(recipe.title or "")), key=len)
        if names[0] not in names[1] or len(how_to.instructions) < len(recipe.instructions):
            return recipe
        return replace(how_to, ingredients=recipe.ingredients or how_to.ingredients)
    return how_to or recipe


def _read_recipe(html: str, address: str) -> Outline | None:
    scraper = _attempt(lambda: scrape_html(html, address, supported_only=False))
    if not isinstance(scraper, AbstractScraper):
        return None
    # recipe-scrapers strips tags but keeps what is inside them, a script's code included.
    data = scraper.schema.data
    for key in data.keys() & {"name", "recipeInstructions", "recipeIngredient"}:
        data[key] = _cleaned(data[key], _HIDE_ANGLES)
    lines = _texts(_attempt(scraper.instructions_list))
    instructions = without_lone_method(
        list(_recipe_steps(_split_count(lines), data.get("recipeInstructions")))
    )
    if not instructions:
        return None
    return Outline(
        title=next(iter(_texts(_attempt(scraper.title))), None),
        instructions=instructions,
        ingredients=_texts(_attempt(scraper.ingredients)),
        tools=_texts(_attempt(scraper.equipment)) or _texts(data.get("tool")),
        source=None,
    )


def _attempt(read: Callable[[], object]) -> object:
    """A site's reader fails with any kind of exception on a page whose layout has changed."""
    try:
        return read()
    except Exception:
        return None


def _cleaned(value: Any, angles: dict[int, int]) -> Any:
    if isinstance(value, dict):
        return {key: _cleaned(inner, angles) for key, inner in value.items()}
    if isinstance(value, list):
        return [_cleaned(inner, angles) for inner in value]
    return plain_text(entities.unescape(value)).translate(angles) if isinstance(value, str) else value


def _split_count(lines: tuple[str, ...]) -> tuple[str, ...]:
    """Drops the numbers of "1. Chop. 2. Fry.", and splits it where a page gives its steps as one string."""
    if not lines or not all(line.startswith(f"{number}. ") for number, line in enumerate(lines, start=1)):
        return lines
    if len(lines) > 1:
        return tuple(line.partition(" ")[2] for line in lines)
    steps: list[str] = []
    rest = lines[0][3:]
    while cut := re.search(rf"(?<=[.!?)])\s*{len(steps) + 2}\. ", rest):
        steps.append(rest[: cut.start()])
        rest = rest[cut.end() :]
    return (*steps, rest)


def _recipe_steps(lines: tuple[str, ...], stated: Any) -> Iterator[Instruction]:
    """recipe-scrapers gives the names of sections and steps as lines like any other."""
    sections = {_name(node) for node in _find(stated, "HowToSection")}
    titles = {_name(node) for node in _find(stated, "HowToStep") if _name(node) != _text(node.get("text"))}
    section = title = None
    for line, after in zip(lines, [*lines[1:], None], strict=False):
        if after and (
            line in sections or role_of(line) == "steps" or (is_short(line) and line.endswith(":"))
        ):
            section = line
        elif after and line in titles and title is None:
            title = line
        else:
            if not (section and role_of(section) == "aside"):
                names = (section or "", title or "", line.partition(": ")[0] if ": " in line else "")
                method = next((section_name(name) for name in names if is_method(name)), None)
                yield Instruction(text=line, title=_step_title(title), section=section, method=method)
            title = None


def _step_title(name: str | None) -> str | None:
    """A name such as "Step 3" or "Directions" would make one step of steps that differ."""
    title = re.sub(rf"(?i)^{STEP_WORD}?\s*\d+\s*([:.)-]\s*|$)", "", name or "")
    return title if title and not role_of(title) else None


def _read_how_to(html: str, article: HtmlElement) -> Outline | None:
    stated = extruct.extract(html.encode(), syntaxes=["json-ld", "microdata"], uniform=True, errors="ignore")
    headings = [one_line(" ".join(h.itertext())) for h in article.iter("h2", "h3", "h4")]
    methods = {name_key(section_name(heading)) for heading in headings if is_method(heading)}
    bold = sorted({one_line(b.text_content()) for b in article.iter("b", "strong")}, key=len, reverse=True)
    for how_to in _find(stated, "HowTo"):
        instructions = []
        for heading, name, text in _how_to_steps(how_to.get("step") or how_to.get("steps"), None):
            section = heading and section_name(heading)
            alternative = heading and section and (is_method(heading) or name_key(section) in methods)
            lead = next((words for words in bold if words and text.startswith(words)), "")
            title = title_of(text, lead) or (
                title_of(text, name) if text.startswith(name) else _step_title(name)
            )
            method = section if alternative else None
            instructions.append(Instruction(text=text, title=title, section=section, method=method))
        if instructions:
            supplies, tools = _texts(how_to.get("supply")), _texts(how_to.get("tool"))
            return Outline(_name(how_to) or None, without_lone_method(instructions), supplies, tools, None)
    return None


def _how_to_steps(node: Any, section: str | None) -> Iterator[tuple[str | None, str, str]]:
    """Each step's section, name and text."""
    if isinstance(node, list):
        for inner in node:
            yield from _how_to_steps(inner, section)
    elif isinstance(node, str):
        lines = _split_count(_texts(plain_text(node).splitlines()))
        yield from ((section, "", line) for line in lines)
    elif _is_a(node, "HowToSection") or _is_a(node, "ItemList"):
        if role_of(_name(node)) != "aside":
            yield from _how_to_steps(node.get("itemListElement") or node.get("step"), _name(node) or section)
    elif isinstance(node, dict) and "item" in node:
        yield from _how_to_steps(node["item"], section)
    elif isinstance(node, dict) and not _is_a(node, "HowToTip"):
        directions = " ".join(text for *_, text in _how_to_steps(node.get("itemListElement"), None))
        if text := _text(node.get("text")) or directions or _text(node.get("description")) or _name(node):
            yield section, "" if _name(node).endswith(("...", "…")) else _name(node), text


def _find(node: Any, kind: str) -> Iterator[dict[str, Any]]:
    if _is_a(node, kind):
        yield node
    if isinstance(node, dict | list):
        for inner in node.values() if isinstance(node, dict) else node:
            yield from _find(inner, kind)


def _is_a(node: Any, kind: str) -> bool:
    kinds = node.get("@type") if isinstance(node, dict) else None
    return any(str(own).rpartition("/")[2] == kind for own in (kinds if isinstance(kinds, list) else [kinds]))


def _name(node: dict[str, Any]) -> str:
    return _text(node.get("name"))


def _text(value: Any) -> str:
    return " ".join(_texts(value))


def _texts(value: Any) -> tuple[str, ...]:
    """The clean, non-blank strings of a value that may be one string, a named thing or a list of either."""
    if isinstance(value, list):
        return tuple(text for inner in value for text in _texts(inner))
    if isinstance(value, dict):
        amount = value.get("requiredQuantity")
        name = _name(value) or _text(value.get("text"))
        return _texts(f"{amount} {name}" if isinstance(amount, str | int | float) else name)
    text = one_line(_cleaned(value, _SHOW_ANGLES).replace("\0", " ")) if isinstance(value, str) else ""
    return (text,) if text else ()
