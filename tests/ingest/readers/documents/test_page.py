import gzip
import json
import socket

import pytest

from benchmarks import pages
from core.errors import BadInputError

LIST = "<ol><li>Lift the wheel.</li><li>Undo the nut.</li></ol>"


def page(body="", head="", **stated):
    markup = json.dumps({"@context": "https://schema.org", **stated}).replace("</", "<\\/")
    script = f'<script type="application/ld+json">{markup}</script>' if stated else ""
    return f"<!doctype html><html><head>{head}{script}</head><body>{body}</body></html>"


def recipe(instructions, **more):
    return page(**{"@type": "Recipe"}, name="Toast", recipeInstructions=instructions, **more)


def step(text, **more):
    return {"@type": "HowToStep", "text": text, **more}


def section(name, *steps):
    return {"@type": "HowToSection", "name": name, "itemListElement": list(steps)}


def texts(document):
    return [instruction.text for instruction in document.instructions]


def test_names_of_a_recipes_sections_and_steps_are_no_steps(read):
    instructions = [
        section("Bread", step("Cut a slice.", name="Step 1"), step("Grill it.", name="Brown the bread")),
        section("Topping", step("Butter it.")),
        section("Recipe notes", step("Keeps for a day.")),
    ]
    document = read("a.html", recipe(instructions, recipeIngredient=["1 loaf"], tool=[{"name": "Knife"}]))
    assert [(step.section, step.title, step.text) for step in document.instructions] == [
        ("Bread", None, "Cut a slice."),
        ("Bread", "Brown the bread", "Grill it."),
        ("Topping", None, "Butter it."),
    ]
    assert (document.title, document.ingredients, document.tools) == ("Toast", ("1 loaf",), ("Knife",))


@pytest.mark.parametrize(
    "instructions",
    [
        ["Cut &amp; trim.", "Grill it."],
        "Cut & trim.\nGrill it.",
        "1. Cut & trim. 2. Grill it.",
        "1. Cut & trim.\n2. Grill it.",
        "<ol><li>Cut &amp; trim.</li><li>Grill it.</li></ol>",
        [step("Cut &amp;amp; <b>trim</b>."), step("Grill it.<script>alert(1)</script>")],
    ],
)
def test_a_recipes_steps_are_clean_however_they_are_stated(read, instructions):
    assert texts(read("a.html", recipe(instructions))) == ["Cut & trim.", "Grill it."]


def test_a_recipes_named_methods_are_alternatives(read):
    steps = ["Rub the pork.", "Oven method: Roast it.", "Slow cooker method: Stew it.", "Shred it."]
    methods = [step.method for step in read("a.html", recipe(steps)).instructions]
    assert methods == [None, "Oven method", "Slow cooker method", None]


def test_less_than_and_greater_than_signs_survive_cleaning(read):
    said = "Keep it < 60 C and > 40 C."
    assert texts(read("a.html", recipe([step(said)]))) == [said]


@pytest.mark.parametrize(("word", "methods"), [("Method", ["By hand", "By machine"]), ("Part", [None, None])])
def test_the_pages_headings_tell_methods_from_parts(read, word, methods):
    body = f"""<h3><span>{word} 1 of 2:</span><span>By hand</span></h3><b>Soak the shirt.</b> Use cold water.
        <h3><span>{word} 2 of 2:</span><span>By machine</span></h3>
        <h2>Things You'll Need</h2><ul><li>Soap</li></ul>"""
    steps = [
        section(
            "By hand", step("Soak the shirt. Use cold water."), {"@type": "HowToTip", "text": "Be gentle."}
        ),
        section("By machine", step("Load the drum.")),
    ]
    document = read("a.html", page(body, **{"@type": "HowTo"}, name="Wash a shirt", step=steps))
    assert [step.label for step in document.instructions] == ["Soak the shirt", "Load the drum."]
    assert [step.method for step in document.instructions] == methods
    assert document.tools == ("Soap",)


def test_a_how_to_in_microdata_is_read(read):
    body = """<div itemscope itemtype="https://schema.org/HowTo"><h1 itemprop="name">Sauté</h1>
        <p itemprop="tool">Pan</p>
        <div itemprop="step" itemscope itemtype="https://schema.org/HowToStep"><h2 itemprop="name">Heat</h2>
        <p itemprop="text">Get the pan to 200 °C.</p></div></div>"""
    document = read("a.html", page(body))
    assert [(step.title, step.text) for step in document.instructions] == [("Heat", "Get the pan to 200 °C.")]
    assert (document.title, document.tools) == ("Sauté", ("Pan",))


def test_a_fraction_that_the_markup_lost_is_taken_from_the_page(read):
    body = "<ol><li>Cut <sup>1</sup>\u2044<sub>4</sub> inch deep.</li><li>Salt it.</li></ol>"
    steps = [step("Cut \u20444 inch deep."), step("Salt it.")]
    assert texts(read("a.html", page(body, **{"@type": "HowTo"}, step=steps)))[0] == "Cut 1\u20444 inch deep."


def test_a_plain_page_gives_its_list_without_menus_comments_or_adverts(read):
    body = f"""<nav><ol><li>Home</li><li>Bikes</li></ol></nav>
        <div class="has-sidebar"><h1>Remove a wheel</h1><h2>Tools</h2><ul><li>Spanner</li></ul>
        <h2>At the stand</h2>{LIST}<div class="ad-slot"><ol><li>Buy this.</li><li>Buy that.</li></ol></div>
        <ol><li><a href="/a">Fix a chain</a></li><li><a href="/b">Fit a bell</a></li></ol>
        <h2>Tips</h2><ol><li>Wear gloves.</li><li>Go slowly.</li></ol></div>
        <div id="comments"><ol><li>First!</li><li>Thanks.</li></ol></div>"""
    document = read("a.htm", page(body))
    assert texts(document) == ["Lift the wheel.", "Undo the nut."]
    assert (document.title, document.tools) == ("Remove a wheel", ("Spanner",))


@pytest.mark.parametrize(
    "markup", ["{broken", '{"@type": "HowTo", "step": [null, 3, {}]}', '{"@type": "Recipe"}']
)
def test_broken_markup_leaves_the_pages_own_list(read, markup):
    head = f'<script type="application/ld+json">{markup}</script><!-- HowTo -->'
    assert texts(read("a.html", page(LIST, head))) == ["Lift the wheel.", "Undo the nut."]


@pytest.mark.parametrize(
    ("address", "source"),
    [
        ("https://example.org/wheel", "https://example.org/wheel"),
        ("javascript:x()", None),
        ("http://a:b/", "http://a:b/"),
    ],
)
def test_the_source_is_a_web_address_and_is_never_fetched(read, monkeypatch, address, source):
    monkeypatch.setattr(socket.socket, "connect", lambda *_: pytest.fail("A connection was opened."))
    assert read("a.html", page(LIST, f'<link rel="canonical" href="{address}">')).source == source


@pytest.mark.parametrize(
    ("charset", "word"), [("shift_jis", "煮る"), ("iso-8859-1", "Sauté"), ("koi8-r", "Варить")]
)
def test_the_declared_charset_is_used(read, charset, word):
    html = page(f"<ol><li>{word}</li><li>{word}!</li></ol>", f'<meta charset="{charset}">')
    assert texts(read("A.HTML.GZ", gzip.compress(html.encode(charset)))) == [word, f"{word}!"]


@pytest.mark.parametrize(
    ("name", "content", "reason"),
    [
        ("a.html", page("<h1>News</h1><p>Nothing happened.</p>"), "No steps"),
        ("a.html", "<!-- nothing -->", "No steps"),
        ("a.html", page(LIST).partition(" nut")[0], "cut short"),
        ("a.html.gz", gzip.compress(page(LIST).encode())[:-20], "cut short"),
    ],
)
def test_a_page_without_whole_steps_is_refused(read, name, content, reason):
    with pytest.raises(BadInputError, match=reason):
        read(name, content)


def test_real_articles_and_markdown_recipes_are_read_rightly(real_data):
    articles, recipes = real_data.glob("pages/wikihow/*.html.gz"), real_data.glob("pages/markdown/*.md")
    assert sum(map(pages.wikihow_is_right, articles)) == 10
    assert sum(map(pages.markdown_is_right, recipes)) == 12
