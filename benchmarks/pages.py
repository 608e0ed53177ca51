"""How many saved pages and Markdown recipes are read rightly, from the file alone.

python -m benchmarks.pages --data DIR
"""

import argparse
import gzip
import json
import re
import time
from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import Any

from core.errors import BadInputError
from core.records import Instruction
from ingest.readers.documents import parse_document


def squeezed(lines: Iterable[str]) -> list[str]:
    return ["".join(line.split()) for line in lines]


def with_headings(instructions: Sequence[Instruction]) -> list[str]:
    """The expected lists hold the names of sections and steps as lines; Stepsight keeps those as fields."""
    lines = []
    section = None
    for instruction in instructions:
        if instruction.section and instruction.section != section:
            lines.append(instruction.section)
        section = instruction.section
        if instruction.title and not instruction.text.startswith(instruction.title):
            lines.append(instruction.title)
        lines.append(instruction.text)
    return lines


def instructions_of(path: Path) -> tuple[Instruction, ...]:
    try:
        return parse_document(path).instructions
    except BadInputError:
        return ()


def expected_for(page: Path) -> dict[str, Any]:
    expected: dict[str, Any] = json.loads(
        page.with_name(page.name.replace(".html.gz", ".expected.json")).read_bytes()
    )
    return expected


def scraped(page: Path, address: str) -> list[str]:
    """The baseline: recipe-scrapers by itself."""
    from recipe_scrapers import scrape_html

    try:
        html = gzip.decompress(page.read_bytes()).decode()
        return list(scrape_html(html, address, supported_only=False).instructions_list())
    except Exception:
        return []


def wikihow_is_right(page: Path) -> bool:
    """The count of steps, and beyond it: methods branch, and parts do not."""
    expected, instructions = expected_for(page), instructions_of(page)
    methods = sum(label.startswith("Method") for label in expected["section_labels"])
    return len(instructions) == expected["step_count"] and len(
        {instruction.method for instruction in instructions} - {None}
    ) == (methods if methods > 1 else 0)


def markdown_is_right(path: Path) -> bool:
    """Against the file's own lines, which in this set are regular enough for patterns to read."""
    source = re.sub(r"\[([^]]*)\]\([^)]*\)", r"\1", path.read_text(encoding="utf-8"))
    parts = dict(re.findall(r"(?ms)^## (\w+)\n(.*?)(?=^## |\Z)", source))
    steps = re.findall(r"(?m)^\d+\. (.*(?:\n +.*)*)", parts["Directions"])
    ingredients, tools = (
        re.findall(r"(?m)^\s*[-*] (.*)$(?!\n\t)|^\t[-*] (.*)$", parts.get(name, ""))
        for name in ("Ingredients", "Equipment")
    )
    content = parse_document(path)

    def words(lines: Iterable[str]) -> list[list[str]]:
        return [re.findall(r"\w+", line) for line in lines]

    return (
        f'title: "{content.title}"' in source
        and words(instruction.text for instruction in content.instructions) == words(steps)
        and words(content.ingredients) == words(map("".join, ingredients))
        and words(content.tools) == words(map("".join, tools))
    )


def report(measure: str, results: dict[Path, bool], name_misses: bool = True) -> None:
    misses = ", ".join(path.name.split("__")[0] for path, right in results.items() if not right)
    print(f"{measure:<62}{sum(results.values()):>3} of {len(results)}  {misses if name_misses else ''}")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--data", type=Path, required=True)
    pages = parser.parse_args().data / "pages"
    recipes = {page: expected_for(page) for page in sorted((pages / "recipes").glob("*.html.gz"))}
    wanted = {page: squeezed(expected["steps"]) for page, expected in recipes.items()}

    started = time.process_time()
    read = {page: instructions_of(page) for page in recipes}
    seconds = (time.process_time() - started) / len(recipes)
    report(
        "Recipes: steps and their headings equal the expected lines",
        {page: squeezed(with_headings(read[page])) == wanted[page] for page in recipes},
    )
    report(
        "  steps alone, a heading kept as a section counting as a miss",
        {page: squeezed(step.text for step in read[page]) == wanted[page] for page in recipes},
    )
    report(
        "  recipe-scrapers, told the page's address",
        {page: squeezed(scraped(page, recipes[page]["url"])) == wanted[page] for page in recipes},
        name_misses=False,
    )
    report(
        "  recipe-scrapers, from the file alone",
        {page: squeezed(scraped(page, "https://page.invalid/")) == wanted[page] for page in recipes},
        name_misses=False,
    )
    articles = sorted((pages / "wikihow").glob("*.html.gz"))
    report("wikiHow: count of steps and of branches", {page: wikihow_is_right(page) for page in articles})
    files = sorted((pages / "markdown").glob("*.md"))
    report("Markdown: title, steps, ingredients and tools", {path: markdown_is_right(path) for path in files})
    print(f"{seconds:.2f} s of CPU a recipe page")


if __name__ == "__main__":
    main()
