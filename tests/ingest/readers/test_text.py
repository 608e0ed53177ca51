import pytest

from core.errors import BadInputError
from ingest.readers.text import read_json, read_text


@pytest.mark.parametrize(
    ("step", "encoding"),
    [
        *[("Sauté the jalapeño", code) for code in ("utf-8", "utf-8-sig", "utf-16", "utf-16-le", "cp1252")],
        ("crème brûlée,Préchauffer à 180 °C", "cp1252"),
        ("Smør på brød", "cp1252"),
        ("Wlać wodę i zamieszać łyżką", "cp1250"),
        ("Налить воду", "cp1251"),
        ("お湯を注ぐ", "cp932"),
        ("泡茶,倒入热水", "gb18030"),
    ],
)
def test_a_short_file_reads_the_same_in_any_usual_encoding(tmp_path, step, encoding):
    text = f"video,step,start,end\na,{step},1,2\n"
    (tmp_path / "file").write_bytes(text.encode(encoding))
    assert read_text(tmp_path / "file") == text


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        (b"", "empty"),
        (b'{\n"a": [1,', "Line 2"),
        (b"[" * 99_999, "nested"),
        (bytes(range(256)), "not a text"),
    ],
    ids=["empty", "cut", "nested", "binary"],
)
def test_unreadable_json_is_refused_with_the_cause(tmp_path, content, cause):
    (tmp_path / "file").write_bytes(content)
    with pytest.raises(BadInputError, match=cause):
        read_json(tmp_path / "file")
