"""The files in files/ were written for these tests and saved by LibreOffice Writer."""

import ctypes
import io
from pathlib import Path

import pypdfium2
import pytest
from PIL import Image

from core.errors import BadInputError
from ingest.readers.documents import read_document

FILES = Path(__file__).with_name("files")
DETAIL = (
    " Keep the hose clear of the belt guard while you do this, and check the gauge reads less than 200."
    " Then wait until the needle has come to rest, which may take 2.5 minutes in cold weather."
)


def texts(document):
    return [instruction.text for instruction in document.instructions]


@pytest.mark.parametrize("name", ["list.pdf", "list.docx"])
def test_a_list_over_three_pages_is_read_without_headers_warnings_or_revisions(name):
    document = read_document(FILES / name)
    wanted = [
        "Check the seal. " * (n % 5 == 0) + f"Turn valve V{n} shut." + DETAIL * (n % 3) for n in range(1, 25)
    ]
    wanted[3] += " Left side first. Then the right"
    assert texts(document) == wanted
    assert [step.section for step in document.instructions] == ["Removal"] * 12 + ["Refitting"] * 12
    assert document.instructions[4].title == "Check the seal"
    assert (document.title, document.tools) == ("Replace the pump filter", ("13 mm spanner", "Torque wrench"))


def test_a_step_is_cited_by_the_page_it_starts_on():
    pages = [step.page for step in read_document(FILES / "list.pdf").instructions]
    assert pages == [1] * 6 + [2] * 12 + [3] * 6


@pytest.mark.parametrize("name", ["table.pdf", "table-without-rules.pdf"])
def test_a_table_is_read_across_the_pages_that_cut_its_rows(name):
    document = read_document(FILES / name)
    assert texts(document) == [
        f"Turn valve V{n} shut." + DETAIL * (n % 3) + " Tool: Spanner" * (n % 2) for n in range(1, 9)
    ]
    assert [step.section for step in document.instructions] == ["Removal"] * 4 + ["Refitting"] * 4
    assert (document.instructions[-1].page, document.tools) == (3, ("Spanner",))


def test_two_columns_are_read_one_after_the_other():
    wanted = [f"Turn valve V{n} shut." + DETAIL * (n % 2) for n in range(1, 17)]
    assert texts(read_document(FILES / "columns.pdf")) == wanted


def test_a_scanned_locked_cut_or_damaged_file_is_refused_with_its_reason(read):
    scan = io.BytesIO()
    Image.new("L", (200, 300)).save(scan, "PDF")
    whole = (FILES / "list.pdf").read_bytes()
    for content, reason in (
        (scan.getvalue(), "scan"),
        ((FILES / "locked.pdf").read_bytes(), "encrypted"),
        (whole[: len(whole) // 2], "cut short"),
        (b"%PDF-1.4\nnothing\n%%EOF", "damaged"),
    ):
        with pytest.raises(BadInputError, match=reason):
            read("a.pdf", content)


def typeset(*pages):
    """A PDF from pages of (x, y, text) in 10-point type, with y counted from the top."""
    pdf = pypdfium2.PdfDocument.new()
    for lines in pages:
        page = pdf.new_page(595, 842)
        for x, y, text in lines:
            drawn = pypdfium2.raw.FPDFPageObj_NewTextObj(pdf, b"Helvetica", 10)
            letters = (ctypes.c_ushort * (len(text) + 1))(*map(ord, text))
            pypdfium2.raw.FPDFText_SetText(drawn, letters)
            pypdfium2.raw.FPDFPageObj_Transform(drawn, 1, 0, 0, 1, x, 842 - y)
            pypdfium2.raw.FPDFPage_InsertObject(page, drawn)
        page.gen_content()
    file = io.BytesIO()
    pdf.save(file)
    return file.getvalue()


@pytest.mark.parametrize("drop", [0, 6, 12])
def test_a_rows_number_may_stand_at_any_height(read, drop):
    lines = [(72, 200, "Step"), (130, 200, "Action"), (72, 340, "Sign this sheet when you have finished.")]
    for n in (1, 2, 3):
        y = 190 + 32 * n
        lines += [(72, y + drop, str(n)), (130, y, f"Undo bolt {n} and"), (130, y + 12, "keep it.")]
    assert texts(read("a.pdf", typeset(lines))) == [f"Undo bolt {n} and keep it." for n in (1, 2, 3)]


def test_a_step_goes_on_past_a_footer_a_header_and_a_broken_word(read):
    frame = [(72, 40, "Bike service")]
    first = [(72, 740, "1. Tighten the left-"), (72, 752, "hand nut."), (72, 764, "2. Lift the wheel and")]
    second = [(72, 100, "put it aside."), (72, 112, "3. Oil the chain.")]
    document = read(
        "a.pdf", typeset([*frame, *first, (290, 810, "- 1 -")], [*frame, *second, (290, 810, "- 2 -")])
    )
    assert [(step.text, step.page) for step in document.instructions] == [
        ("Tighten the left-hand nut.", 1),
        ("Lift the wheel and put it aside.", 1),
        ("Oil the chain.", 2),
    ]
