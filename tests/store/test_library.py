import numpy as np
import pytest

from core.errors import ConflictError, UnavailableError
from core.records import Video
from store.files import replacing
from store.library import Library


def test_a_folder_of_other_files_is_refused_untouched(tmp_path):
    (tmp_path / "holiday.mp4").write_text("mine")
    with pytest.raises(ConflictError, match="holds other files"):
        Library(tmp_path, "sentences")
    assert [path.name for path in tmp_path.iterdir()] == ["holiday.mp4"]


def test_a_newer_format_is_refused_untouched(tmp_path):
    (tmp_path / "library.json").write_text('{"format": 2, "new": true}')
    with pytest.raises(ConflictError, match="format 2"):
        Library(tmp_path, "sentences")
    assert (tmp_path / "library.json").read_text() == '{"format": 2, "new": true}'


def test_a_failed_write_leaves_the_old_file(tmp_path):
    def write_half():
        with replacing(tmp_path / "record.json") as file:
            file.write(b"ne")
            raise OSError(28, "No space left on device")

    (tmp_path / "record.json").write_text("old")
    with pytest.raises(UnavailableError, match="No space left"):
        write_half()
    assert [(path.name, path.read_text()) for path in tmp_path.iterdir()] == [("record.json", "old")]


def test_an_id_cannot_lead_out_of_its_shelf(tmp_path):
    library = Library(tmp_path, "sentences")
    library.videos.put("a1", Video(id="a1", name="a"))
    assert library.videos.get("a1").name == "a"
    assert library.videos.get("../library") is None


def test_a_text_is_encoded_once(tmp_path):
    library, calls = Library(tmp_path, "sentences"), []

    def encode(texts):
        calls.append(texts)
        return np.array([[len(text)] for text in texts], np.float32)

    asked = (["a"], ["a"], ["bb", "a", "bb"])
    results = [library.text_vectors("a1", "speech", texts, encode).tolist() for texts in asked]
    assert (results, calls) == ([[[1]], [[1]], [[2], [1], [2]]], [["a"], ["bb"]])
