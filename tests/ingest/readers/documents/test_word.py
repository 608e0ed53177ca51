import io
import zipfile

import docx
import pytest
from docx.oxml import parse_xml
from docx.oxml.ns import nsdecls
from PIL import Image

from core.errors import BadInputError

W = nsdecls("w")


def saved(document):
    file = io.BytesIO()
    document.save(file)
    return file.getvalue()


def texts(document):
    return [instruction.text for instruction in document.instructions]


def with_clauses(lines):
    """A document whose paragraphs Word numbers 1, 1.1, 1.1.1 and a)."""
    document = docx.Document()
    forms = [("decimal", "%1"), ("decimal", "%1.%2"), ("decimal", "%1.%2.%3"), ("lowerLetter", "%4)")]
    levels = "".join(
        f'<w:lvl w:ilvl="{at}"><w:numFmt w:val="{form}"/><w:lvlText w:val="{text}"/></w:lvl>'
        for at, (form, text) in enumerate(forms)
    )
    numbering = document.part.numbering_part.element
    numbering.insert(0, parse_xml(f'<w:abstractNum {W} w:abstractNumId="90">{levels}</w:abstractNum>'))
    numbering.append(parse_xml(f'<w:num {W} w:numId="90"><w:abstractNumId w:val="90"/></w:num>'))
    for level, text in lines:
        count = parse_xml(f'<w:numPr {W}><w:ilvl w:val="{level}"/><w:numId w:val="90"/></w:numPr>')
        document.add_paragraph(text)._p.get_or_add_pPr().append(count)
    return document


def add_table(document, rows):
    table = document.add_table(0, max(map(len, rows)))
    for row in rows:
        cells = table.add_row().cells
        if len(row) == 1:
            cells[0].merge(cells[-1])
        for cell, text in zip(cells, row, strict=False):
            cell.text = text
    return table


def test_a_list_numbered_by_its_style_is_read_with_sections_and_pages(read):
    document = docx.Document()
    document.sections[0].header.paragraphs[0].text = "1. Company rules apply"
    document.add_heading("Change the filter", 0)
    document.add_heading("Tools", 1)
    document.add_paragraph("Spanner", "List Bullet")
    document.add_heading("Removal", 1)
    first = document.add_paragraph(style="List Number")
    first.add_run("Stop the pump. ").bold = True
    first.add_run("Wait a minute.")
    document.add_paragraph("Listen for the click", "List Bullet 2")
    document.add_paragraph("Note: oil may drip.")
    document.add_page_break()
    document.add_heading("Refitting", 1)
    document.add_paragraph("Fit the filter.", "List Number")
    content = read("a.docx", saved(document))
    assert (content.title, content.tools) == ("Change the filter", ("Spanner",))
    assert [(step.section, step.title, step.text, step.page) for step in content.instructions] == [
        ("Removal", "Stop the pump", "Stop the pump. Wait a minute. Listen for the click", 1),
        ("Refitting", None, "Fit the filter.", 2),
    ]


def test_only_the_procedures_clauses_are_steps(read):
    lines = [
        *[(0, "Purpose"), (1, "To keep the pump clean."), (0, "Equipment"), (1, "Spanner")],
        *[(0, "Procedure"), (1, "Removal"), (2, "Open it:"), (3, "Undo the clip."), (2, "Pull the filter")],
        *[(0, "References"), (1, "The maker's manual.")],
    ]
    content = read("a.docx", saved(with_clauses(lines)))
    assert texts(content) == ["Open it: Undo the clip.", "Pull the filter"]
    assert (content.instructions[0].section, content.tools) == ("Removal", ("Spanner",))


def test_tables_of_steps_and_parts_are_read_and_others_are_not(read):
    document = docx.Document()
    add_table(document, [("Rev", "Description"), ("1", "First issue of this"), ("2", "Torque was changed")])
    add_table(document, [("Item", "Part", "Qty"), ("1", "M6 bolt", "4")])
    rows = [
        ("Step", "Action", "Tool", "Initials"),
        ("Cover",),
        ("1", "Fit it.", "", "AB"),
        ("2", "Bolt it.", "Key"),
    ]
    add_table(document, rows)
    content = read("a.docx", saved(document))
    assert [(step.section, step.text) for step in content.instructions] == [
        ("Cover", "Fit it."),
        ("Cover", "Bolt it. Tool: Key"),
    ]
    assert (content.ingredients, content.tools) == (("4 M6 bolt",), ("Key",))


@pytest.mark.parametrize("header", [[("Step", "Description")], []])
def test_a_table_whose_rows_word_numbers_is_read(read, header):
    document = docx.Document()
    table = add_table(document, [*header, ("", "Fit the cover."), ("", "Bolt it down.")])
    for row in table.rows[len(header) :]:
        row.cells[0].paragraphs[0].style = "List Number"
    assert texts(read("a.docx", saved(document))) == ["Fit the cover.", "Bolt it down."]


def test_tracked_changes_are_read_as_accepted(read):
    document = docx.Document()
    paragraph = document.add_paragraph("1. Tighten to ")._p
    paragraph.append(parse_xml(f"<w:del {W}><w:r><w:delText>8 Nm.</w:delText></w:r></w:del>"))
    paragraph.append(parse_xml(f"<w:ins {W}><w:r><w:t>12 Nm.</w:t></w:r></w:ins>"))
    document.add_paragraph("2. Mark it.").add_run(" Ask Sam.").font.hidden = True
    assert texts(read("a.docx", saved(document))) == ["Tighten to 12 Nm.", "Mark it."]


@pytest.mark.parametrize(("noted", "last_page"), [(True, 2), (False, None)])
def test_a_page_is_given_only_where_the_file_tells_it(read, noted, last_page):
    document = docx.Document()
    runs = [document.add_paragraph(style="List Number").add_run(f"Turn valve {n}.") for n in range(60)]
    if noted:
        runs[40]._r.insert(0, parse_xml(f"<w:lastRenderedPageBreak {W}/>"))
    steps = read("a.docx", saved(document)).instructions
    assert (steps[0].page, steps[40].page, steps[-1].page) == (1, last_page, last_page)


def test_a_cut_foreign_or_scanned_file_is_refused_with_its_reason(read):
    picture, archive, scan = io.BytesIO(), io.BytesIO(), docx.Document()
    Image.new("L", (8, 8)).save(picture, "PNG")
    scan.add_picture(picture)
    with zipfile.ZipFile(archive, "w") as other:
        other.writestr("notes.txt", "1. Boil.")
    for content, reason in (
        (saved(scan)[:4000], "cut short"),
        (archive.getvalue(), "not a Word document"),
        (saved(scan), "only pictures"),
        (saved(docx.Document()), "No steps"),
    ):
        with pytest.raises(BadInputError, match=reason):
            read("a.docx", content)
