"""Markdown and plain text."""

import subprocess
import sys

import pytest

from core.errors import BadInputError

STEPS = ["Boil the water.", "Warm the pot.", "Pour it over the leaves."]
both = pytest.mark.parametrize("name", ["tea.txt", "tea.md"])


def texts(document):
    return [instruction.text for instruction in document.instructions]


@both
@pytest.mark.parametrize("gap", ["\n", "\n\n", "\r\n"])
@pytest.mark.parametrize(
    "marker",
    [
        *("{}. ", "{}) ", "{}.", "({}) ", "{} - ", "{}: ", "{}.\t", "{} ", "1. ", "1.{} "),
        *("Step {}: ", "STEP {} - ", "Step {}\n", "- [ ] ", "☐ ", "\u200b{}.\u200b "),
    ],
)
def test_steps_are_the_same_however_they_are_numbered(read, name, marker, gap):
    document = read(name, gap.join(["Tea\n", *(marker.format(n) + step for n, step in enumerate(STEPS, 1))]))
    assert (document.title, texts(document)) == ("Tea", STEPS)


@both
@pytest.mark.parametrize("heading", ["{}:", "{}", "## {}", "{}\n-----"])
@pytest.mark.parametrize("bullet", ["- ", "• ", ""])
@pytest.mark.parametrize("case", [str.title, str.upper, str.lower])
def test_ingredients_and_tools_are_no_steps(read, name, heading, bullet, case):
    parts = {
        "ingredients": ["2 spoons of tea", "1.5 litres water", "Milk"],
        "tools needed": ["Kettle", "Teapot"],
        "directions": STEPS,
        "tips": ["Use soft water.", "Never boil it twice."],
    }
    text = "\n\n".join(
        "\n".join([heading.format(case(title)), *(bullet + line for line in lines)])
        for title, lines in parts.items()
    )
    document = read(name, text)
    assert document.title == "tea"
    assert texts(document) == STEPS
    assert list(document.ingredients) == parts["ingredients"]
    assert list(document.tools) == parts["tools needed"]


@both
def test_a_list_on_one_line_is_split_at_its_commas(read, name):
    document = read(name, "Tea\nTools: kettle, pot (warm, dry)\n1. Boil the water.\n2. Warm the pot.")
    assert (document.title, document.tools) == ("Tea", ("kettle", "pot (warm, dry)"))
    assert texts(document) == STEPS[:2]


@both
@pytest.mark.parametrize("heading", ["## Tools", "Tools:"])
def test_steps_need_no_heading_to_follow_the_tools(read, name, heading):
    document = read(name, f"{heading}\n- Kettle\n\n1. Boil the water.\n2. Warm the pot.")
    assert (document.tools, texts(document)) == (("Kettle",), STEPS[:2])


def test_amounts_that_happen_to_count_up_stay_in_the_ingredients(read):
    document = read("cake.txt", "Ingredients\n1 Egg\n2 Apples\nSugar\n\n1. Mix them.\n2. Bake it.")
    assert document.ingredients == ("1 Egg", "2 Apples", "Sugar")
    assert texts(document) == ["Mix them.", "Bake it."]


@pytest.mark.parametrize("indent", ["", "   "])
def test_a_wrapped_line_that_starts_with_a_number_is_no_step(read, indent):
    lines = [
        "1. Set the oven to",
        "180. Then wait",
        "2.5 minutes.",
        "2. Repeat",
        "step 1 twice.",
        "3. Serve.",
    ]
    text = "\n".join(line if at in (0, 3, 5) else indent + line for at, line in enumerate(lines))
    assert texts(read("a.txt", text)) == [
        "Set the oven to 180. Then wait 2.5 minutes.",
        "Repeat step 1 twice.",
        "Serve.",
    ]


@both
def test_details_stay_with_their_step_and_tips_go(read, name):
    text = """
        1. Open the case:
           a. Undo the clip
           b. Lift the lid
        2. Take out the fan
           - Hold it by the rim.

        Tip: a magnet keeps the screws.

        WARNING:

        The blades are sharp.

        3. Close the case.

        Thanks for reading.
    """
    assert texts(read(name, text)) == [
        "Open the case: Undo the clip. Lift the lid",
        "Take out the fan. Hold it by the rim.",
        "Close the case.",
    ]


@both
def test_steps_that_sound_like_headings_are_kept(read, name):
    steps = ["Draft the letter", "Take notes", "Review", "About ten minutes later, send it"]
    assert texts(read(name, "\n".join(f"{n}. {step}" for n, step in enumerate(steps, 1)))) == steps


@both
@pytest.mark.parametrize(("word", "methods"), [("Method", ["Stove", "Microwave"]), ("Part", [None, None])])
def test_methods_branch_and_parts_do_not(read, name, word, methods):
    text = f"# Eggs\n\n1. Beat them.\n\n## {word} 1: Stove\n1. Fry.\n\n## {word} 2: Microwave\n1. Heat."
    steps = read(name, text).instructions
    assert [step.section for step in steps] == [None, "Stove", "Microwave"]
    assert [step.method for step in steps] == [None, *methods]


@both
def test_numbered_clauses_hold_their_steps(read, name):
    text = """
        Filter change

        1. Purpose
        To keep the pump clean.

        2. Tools
        2.1 Spanner
        2.2 Tray

        3. Procedure
        3.1 Stop the pump.
        3.2 Swap the filter.

        4. References
        4.1 The maker's manual.
    """
    document = read(name, text)
    assert texts(document) == ["Stop the pump.", "Swap the filter."]
    assert document.tools == ("Spanner", "Tray")


@pytest.mark.parametrize("heading", ["## Step {}: {}", "### {}. {}", "**Step {}: {}**", "{}. **{}**"])
def test_a_step_heading_is_the_title_of_the_text_below_it(read, heading):
    text = f"{heading.format(1, 'Sand')}\n\nUse fine paper.\n\n{heading.format(2, 'Prime')}\n\nOne coat."
    steps = read("paint.md", text).instructions
    assert [(step.title, step.text) for step in steps] == [
        ("Sand", "Sand. Use fine paper."),
        ("Prime", "Prime. One coat."),
    ]


@pytest.mark.parametrize(
    ("last", "titles"),
    [
        ("Save it.", ["Sort the rows", "Add a chart", None]),
        ("Save the file under a name that you will know again. Close it.", [None, None, None]),
    ],
)
def test_short_opening_sentences_are_titles_where_every_step_has_one(read, last, titles):
    text = f"1. Sort the rows. Choose Data.\n2. Add a chart: Press F11.\n3. {last}"
    assert [step.title for step in read("a.txt", text).instructions] == titles


def test_bold_emphasis_is_no_title(read):
    steps = read("a.md", "1. **Stir** the soup.\n2. **Rest it.** Ten minutes will do.").instructions
    assert [step.title for step in steps] == [None, "Rest it"]


def test_front_matter_gives_the_title_and_source(read):
    document = read(
        "a.md", "---\ntitle: Tea: the quick way\nsource: https://example.org/tea\n---\n1. Boil.\n2. Pour."
    )
    assert (document.title, document.source) == ("Tea: the quick way", "https://example.org/tea")


def test_a_markdown_table_of_steps_keeps_its_other_columns(read):
    text = "| No. | Action | Torque |\n|---|---|---|\n| 1 | Fit the cover | - |\n| 2 | Tighten it | 12 Nm |"
    steps = read("a.md", text).instructions
    assert [step.text for step in steps] == ["Fit the cover", "Tighten it. Torque: 12 Nm"]
    assert steps[1].label == "Tighten it"


def test_code_stays_in_its_step_and_scripts_do_not(read):
    text = "1. Run:\n\n   ```\n   1. make <all>\n   ```\n2. Wait<script>alert(1)</script> until T < 5."
    assert texts(read("a.md", text)) == ["Run: 1. make <all>", "Wait until T < 5."]


@both
@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16", "cp1252"])
def test_any_usual_encoding_reads_alike(read, name, encoding):
    document = read(name, "Crème brûlée\n\n1. Heat to 90 °C.\n2. Sauté the pears.\n".encode(encoding))
    assert (document.title, texts(document)) == ("Crème brûlée", ["Heat to 90 °C.", "Sauté the pears."])


@both
@pytest.mark.parametrize(
    "text",
    [
        "We went to the coast.\n\nIt rained.",
        "Shopping\n\n- eggs\n- milk",
        "# Tea\n\n## Ingredients\n1. Tea\n2. Water\n\n## Comments\n1. Lovely!\n2. Too weak.",
        "# Report\n\n## 1. Introduction\nSales rose.\n\n## 2. Europe\nFlat.\n\n## 3. Asia\nUp.",
        " \n\n",
    ],
)
def test_a_file_without_steps_is_refused(read, name, text):
    with pytest.raises(BadInputError, match="No steps"):
        read(name, text)


@pytest.mark.parametrize(
    ("name", "content", "reason"),
    [
        ("a.md", b"", "empty"),
        ("a.txt", b"%PDF-1.7\n1. Boil.\n2. Pour.", "is a PDF"),
        ("a.pdf", b"<!DOCTYPE html><p>Not found", "is a web page"),
        ("a.pdf", b"1. Boil.\n2. Pour.", "not a PDF"),
        ("a.docx", b"\xd0\xcf\x11\xe0\xa1\xb1\x1a\xe1", "password-protected"),
        ("a.docx", b"{\\rtf1 Boil}", "RTF"),
        ("a.txt", bytes(range(256)) * 8, "not a text file"),
        ("a.odt", b"PK\x03\x04", "not a kind of document"),
    ],
)
def test_an_empty_or_mislabelled_file_is_refused_with_its_reason(read, name, content, reason):
    with pytest.raises(BadInputError, match=reason):
        read(name, content)


def test_importing_the_reader_imports_no_parser():
    code = "import sys, ingest.readers.documents; print({'lxml', 'docx', 'pdfplumber'} & set(sys.modules))"
    assert subprocess.check_output([sys.executable, "-c", code], text=True).strip() == "set()"


def test_a_command_that_is_not_indented_stays_with_its_step(read):
    text = "# Deploy\n\n1. Install it.\n\n```\nnpm ci\n```\n\n2. Build it:\n\n```\nTools\n```\n"
    found = [(step.text, step.section) for step in read("deploy.md", text).instructions]
    assert found == [("Install it. npm ci", None), ("Build it: Tools", None)]


@both
def test_what_a_colon_announces_stays_with_its_step(read, name):
    document = read(name, "Deploy\n\n1. Run:\n\nnpm ci\n\n2. Then run:\n\nnpm start\n")
    assert texts(document) == ["Run: npm ci", "Then run: npm start"]


@both
def test_steps_may_be_counted_in_words(read, name):
    lines = [f"Step {count}: {step}" for count, step in zip(["one", "Two", "THREE"], STEPS, strict=True)]
    assert texts(read(name, "\n".join(["Tea\n", *lines]))) == STEPS
    assert texts(read(name, "Waltz\n\nDirections\n\nStep one foot forward.")) == ["Step one foot forward."]


@both
def test_steps_typed_one_to_a_line_stay_apart_above_a_closing_line(read, name):
    document = read(name, "\n".join(["Tea\n", "Directions", *STEPS, "\nServe it hot."]))
    assert texts(document) == [*STEPS, "Serve it hot."]


def test_no_break_spaces_are_spaces_in_markdown(read):
    document = read("tea.md", "#\xa0Tea\n\n##\xa0Tips\n\n1.\xa0Relax.\n\n##\xa0Steps\n\n1.\xa0Boil it.\n")
    assert (document.title, texts(document)) == ("Tea", ["Boil it."])


def test_sections_for_operating_systems_are_alternatives(read):
    text = "# Install\n## On Windows 11\n1. Run it.\n## macOS / Linux\n1. Brew it.\n## Check\n1. Start it.\n"
    methods = [step.method for step in read("install.md", text).instructions]
    assert methods == ["On Windows 11", "macOS / Linux", None]


def test_minutes_have_no_steps(read):
    with pytest.raises(BadInputError, match="No steps"):
        read("minutes.md", "# Minutes\n## Attendees\n1. Ann\n2. Bob\n## Agenda\n1. Budget\n2. Hiring\n")


def test_an_optional_step_says_so_in_its_name_and_is_not_named_optional(read):
    text = "# Tea\n\n1. **Optional:** Add sugar.\n2. **Add milk.** (Optional) Cold is best.\n"
    labels = [step.label for step in read("tea.md", text).instructions]
    assert labels == ["Optional: Add sugar.", "Add milk (optional)"]
