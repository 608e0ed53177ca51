import json
from pathlib import Path

import pytest

from core.errors import BadInputError
from ingest.readers.chapters import container_chapters, read_info


def info(folder, content):
    (folder / "a.info.json").write_text(json.dumps(content))
    return read_info(folder / "a.info.json")


def timed(chapters):
    return [(c.step, c.start_seconds, c.end_seconds, c.source) for c in chapters]


@pytest.mark.parametrize(
    ("title", "steps"),
    [
        *[
            (title, [])
            for title in ("Intro", "1. Introduction", "OUTRO 👋", "Sponsor", "Thanks for watching!")
        ],
        *[
            (title, [])
            for title in ("<Untitled Chapter 1>", "Chapter 01", "00:05:00.000", "Intro & overview")
        ],
        ("[SponsorBlock]: Sponsor", []),
        ("Step 2: Tamp", ["Tamp"]),
        ("3) Pour", ["Pour"]),
        *[(title, [title]) for title in ("Introduce the yeast", "End of the cable", "2 eggs", "1.5 l water")],
        ("Step 2", ["Step 2"]),
    ],
)
def test_only_chapters_that_are_steps_are_kept(tmp_path, title, steps):
    found = info(tmp_path, {"chapters": [{"start_time": 0, "end_time": 5, "title": title}]})
    assert [chapter.step for chapter in found.chapters] == steps


def test_a_chapter_without_an_end_lasts_until_the_next(tmp_path):
    chapters = [{"start_time": at, "title": title} for at, title in [(9, "Pour"), (0, "Grind"), (5, "Ad")]]
    found = info(tmp_path, {"title": "Latte", "duration": 20, "chapters": chapters})
    assert (found.title, found.duration_seconds) == ("Latte", 20)
    assert timed(found.chapters) == [("Grind", 0, 5, "chapter"), ("Pour", 9, 20, "chapter")]


def test_other_json_is_refused(tmp_path):
    with pytest.raises(BadInputError, match="not yt-dlp's"):
        info(tmp_path, [1])


@pytest.mark.parametrize("file", ["captioned.mkv", "captioned.mp4"])
def test_chapters_are_read_from_the_video_file(file):
    chapters = container_chapters(Path(__file__).parent / "files" / file)
    assert timed(chapters) == [("Grind", 1, 3, "chapter"), ("Pour", 3, 5, "chapter")]


def test_a_title_that_is_not_utf8_is_still_read(tmp_path):
    content = (Path(__file__).parent / "files" / "captioned.mkv").read_bytes()
    (tmp_path / "a.mkv").write_bytes(content.replace(b"Grind", b"Gr\xefnd"))
    assert [chapter.step for chapter in container_chapters(tmp_path / "a.mkv")] == ["Gr\ufffdnd", "Pour"]


def test_real_info_files_are_read(real_data):
    with_chapters = read_info(real_data / "subtitles" / "ytdlp_chapters.info.json")
    without = read_info(real_data / "subtitles" / "ytdlp_no_chapters.info.json")
    assert [chapter.step for chapter in with_chapters.chapters] == [f"Part {n}" for n in range(1, 7)]
    assert (without.duration_seconds, without.chapters) == (968, ())
