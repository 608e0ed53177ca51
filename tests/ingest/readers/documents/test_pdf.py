"""The files were written for these tests and saved by LibreOffice Writer, with a header and a footer."""

import io
from pathlib import Path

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
