"""A saved web page: its schema.org markup where it has some, and otherwise its own lists."""

import gzip
import re
import zlib
from collections import Counter
from pathlib import Path
from urllib.parse import urlsplit

from lxml.html import HtmlElement
from w3lib.encoding import html_to_unicode

from core.errors import BadInputError
from core.limits import MAX_UNPACKED_BYTES, check_size
from core.records import DocumentContent, Instruction
from ingest.readers.documents.blocks import one_line
from ingest.readers.documents.markup import clean, html_blocks, parse_html
from ingest.readers.documents.outline import Outline, read_outline

# What surrounds an article, by the words that pages of every kind use in their classes and ids.
_SURROUNDINGS = re.compile(
    r"(^|[\s_-])(comments?|commentlist|reviews?|sidebar|breadcrumbs?|ads?|advert\w*|sponsor\w*|promo\w*|related"
    r"|share|sharing|social|newsletter|cookie-?(banner|notice|consent)|toc|footnotes?|references|pagination"
    r"|menu|nav|navbar|footer|tips?|editsection)($|[\s_-])",
    re.I,
)


def read(path: Path, name: str) -> DocumentContent:
    from ingest.readers.documents.schema import read_schema

    html = _decode(path)
    root = parse_html(html)
    source = _own_address(root, html)
    article = _article(root)
    shown = read_outline(html_blocks(article), cluttered=True)
    stated = read_schema(html, source or _most_linked_site(root), article)
    if stated is None and _is_cut_short(html):
        raise BadInputError("The page is cut short. Save it again.")
    found = stated or shown
    # Markup may list only the first group of ingredients.
    shown_whole = shown.ingredients[: len(found.ingredients)] == found.ingredients
    heading = next((one_line(element.text_content()) for element in root.iter("h1")), "")
    return Outline(
        title=(stated and stated.title)
        or heading
        or one_line(root.findtext(".//title") or "")
        or shown.title,
        instructions=tuple(_mended(step, shown.instructions) for step in found.instructions),
        ingredients=shown.ingredients if shown_whole else found.ingredients,
        tools=found.tools or shown.tools,
        source=source or found.source,
    ).content(name)


def web_address(text: str | None) -> str | None:
    """`text`, if it is an http or https address. No other kind is safe to show as a link."""
    address = (text or "").strip()
    return address if re.fullmatch(r"https?://[\w.:-]+([/?#][^\s<>\"]*)?", address, re.I) else None


def _mended(step: Instruction, shown: tuple[Instruction, ...]) -> Instruction:
    """Markup that drops superscripts as footnotes loses the top of a fraction. The page still has it."""
    if not re.search(r"(?<!\d)\u2044", step.text):
        return step
    opening = re.sub(r"[\W\d]", "", step.text)[:40]
    twin = next((other for other in shown if re.sub(r"[\W\d]", "", other.text).startswith(opening)), step)
    return step.model_copy(update={"text": twin.text, "title": twin.title})


def _decode(path: Path) -> str:
    with path.open("rb") as file:
        packed = file.read(2) == b"\x1f\x8b"
    try:
        with gzip.open(path) if packed else path.open("rb") as file:
            raw = file.read(MAX_UNPACKED_BYTES + 1)
    except (EOFError, gzip.BadGzipFile, zlib.error) as error:
        raise BadInputError("The compressed page is cut short or damaged. Save it again.") from error
    check_size(len(raw), MAX_UNPACKED_BYTES, "The page")
    _, html = html_to_unicode(None, raw)
    return html


def _own_address(root: HtmlElement, html: str) -> str | None:
    stated = [
        *root.xpath('//link[@rel="canonical"]/@href'),
        *root.xpath('//meta[@property="og:url"]/@content'),
        # The notes that browsers and the SingleFile extension leave in a page they save.
        *re.findall(r"(?:saved from url=\(\d+\)|Page saved with SingleFile\s+url: )(\S+)", html[:2000]),
    ]
    return next(filter(None, map(web_address, stated)), None)


def _most_linked_site(root: HtmlElement) -> str | None:
    """A page that gives no address still links mostly to its own site, which tells how to read it."""
    links = filter(None, map(web_address, root.xpath("//a/@href")))
    sites = Counter(urlsplit(link).netloc for link in links)
    return f"https://{sites.most_common(1)[0][0]}/" if sites else None


def _article(root: HtmlElement) -> HtmlElement:
    """A cleaned copy of the page without its menus, comments and adverts."""
    page = clean(root)
    # A wrapper's class may mention a sidebar, so what holds the main heading always stays.
    kept = {holder for element in page.xpath("//h1|//main") for holder in (element, *element.iterancestors())}
    for element in page.xpath("//body//*"):
        names = " ".join(element.get(attribute, "") for attribute in ("class", "id", "role", "aria-label"))
        unseen = element.get("hidden") is not None or re.search(r"display:\s*none", element.get("style", ""))
        # A closed tab may hold the steps.
        hidden = unseen and element.find(".//ol") is None
        aside = element.tag in ("nav", "aside", "footer", "dialog") or _SURROUNDINGS.search(names)
        if element not in kept and (hidden or aside):
            element.drop_tree()
    for element in filter(_is_list_of_links, list(page.iter("ol"))):
        element.drop_tree()
    return page


def _is_list_of_links(element: HtmlElement) -> bool:
    linked = sum(len(one_line(link.text_content())) for link in element.iter("a"))
    return linked > 0.7 * len(one_line(element.text_content()))


def _is_cut_short(html: str) -> bool:
    """A page may leave out `</body>`, but not the end of a list, a table or a script."""
    lower = html.lower()
    if "</body" in lower or "</html" in lower:
        return False
    tags = ("ol", "ul", "table", "script", "div", "article", "main")
    return any(len(re.findall(rf"<{tag}[\s>]", lower)) > lower.count(f"</{tag}") for tag in tags)
