"""However a file is damaged, its reader gives a result or a cause."""

from contextlib import suppress

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from core.errors import BadInputError
from ingest.readers.annotations import read_annotations
from ingest.readers.captions import read_captions
from ingest.readers.chapters import read_info
from ingest.readers.documents import read_document
from ingest.readers.features import read_features
from ingest.readers.kinds import classify
from store.media import FrameSampler, open_media
from tests.input.server import unzipped, zipped


def read_frames(path):
    with open_media(path) as container:
        return list(FrameSampler(container, 1, 32))


READERS = {
    **dict.fromkeys(["steps.csv", "steps.xlsx", "COIN.json", "a.zip"], read_annotations),
    **dict.fromkeys(["a.vtt", "a.srt", "a.json"], read_captions),
    **dict.fromkeys(["a.md", "a.txt", "a.html", "a.docx", "a.pdf"], read_document),
    "a.info.json": read_info,
    "a.npz": read_features,
    "a.mp4": read_frames,
}
# The part to damage inside an archive, whose checksums would otherwise catch everything.
PARTS = {
    "a.docx": "word/document.xml",
    "steps.xlsx": "xl/worksheets/sheet1.xml",
    "a.npz": "features.npy",
    "a.zip": "annotations/1_v.csv",
}
TOKENS = [
    "",
    "\n",
    "\n\n",
    " ",
    '"',
    ",",
    "-",
    "0",
    "9" * 12,
    "e999",
    "²",
    "\\ud800",
    "<",
    "&#0;",
    "[",
    "1. ",
    "#",
]
EDITS = st.lists(
    st.tuples(
        st.integers(0, 9999),
        st.integers(0, 3) | st.integers(0, 300),
        st.sampled_from(TOKENS).map(str.encode) | st.binary(max_size=3),
    ),
    min_size=1,
    max_size=4,
)


def edited(content, edits):
    for place, length, inserted in edits:
        at = place * 7919 % (len(content) + 1)
        content = content[:at] + inserted + content[at + length :]
    return content


@pytest.mark.parametrize("name", READERS)
def test_a_damaged_file_is_read_or_refused_with_a_cause(tmp_path, sound, long, name):
    @settings(max_examples=1000 if long else 25, deadline=None, derandomize=True)
    @given(EDITS, st.booleans())
    def read(edits, inside):
        if inside and name in PARTS:
            members = unzipped(sound[name])
            content = zipped(members | {PARTS[name]: edited(members[PARTS[name]], edits)})
        else:
            content = edited(sound[name], edits)
        (tmp_path / name).write_bytes(content)
        classify([tmp_path / name])
        with suppress(BadInputError):
            assert READERS[name](tmp_path / name) is not None

    read()


MARKERS = ["{}. ", "{}) ", "Step {}: "]
STEP = st.lists(st.sampled_from(["stir", "the", "crème", "5", "cups,", "&", "茶", "(hot)"]), max_size=12)


@pytest.mark.parametrize("name", ["a.txt", "a.md"])
def test_any_numbered_list_is_read_back_whole_and_in_order(tmp_path, long, name):
    @settings(max_examples=300 if long else 20, deadline=None, derandomize=True)
    @given(
        st.lists(STEP, min_size=2, max_size=12),
        st.sampled_from(MARKERS),
        st.sampled_from(["\n", "\r\n", "\n\n"]),
    )
    def read(steps, marker, ending):
        texts = [" ".join(["Add", *words, "now."]) for words in steps]
        lines = [marker.format(number) + text for number, text in enumerate(texts, start=1)]
        (tmp_path / name).write_bytes(ending.join(lines).encode("utf-8-sig"))
        assert [step.text for step in read_document(tmp_path / name).instructions] == texts

    read()
