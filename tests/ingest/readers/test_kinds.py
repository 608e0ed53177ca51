from collections import Counter

import pytest

from ingest.readers.kinds import classify


def check(folder, files):
    for name, (content, _) in files.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_text(content)
    kinds = classify([folder / name for name in files])
    assert {name: kinds[folder / name] for name in files} == {name: kind for name, (_, kind) in files.items()}


def test_a_users_folder_is_sorted_by_kind(tmp_path):
    files = {
        "monday.MP4": ("", "video"),
        "._monday.MP4": ("", "companion"),
        "tuesday.npz": ("", "features"),
        "monday.en.vtt": ("", "captions"),
        "monday.info.json": ("", "info"),
        "talk.json": ('{"segments": [{"start": 0, "end": 1, "text": "Hi"}]}', "captions"),
        "labels.csv": ("Video;Step;Start;End\n", "annotations"),
        "coin_small.json": ('{"database": {"a": {"annotation": [{"segment": [1, 2]}]}}}', "annotations"),
        "readme.txt": ("", "document"),
        "page.html.gz": ("", "document"),
        "prices.csv": ("item,price\n", "other"),
        "package.json": ('{"name": "x"}', "other"),
        "photos.zip": ("", "other"),
    }
    check(tmp_path, files)


def test_a_broken_file_keeps_its_kind_so_that_its_error_is_shown(tmp_path):
    files = {
        "Steps.csv": ("", "annotations"),
        "labels.csv": ("video,step,start\n", "annotations"),
        "monday.mp4": ("", "video"),
        "monday.json": ("", "captions"),
        "talk.json": ('{"text": "Hi", "segments": [{"start": 0, "en', "captions"),
    }
    check(tmp_path, files)


def test_whispers_plain_transcript_is_no_document(tmp_path):
    files = {"a.vtt": ("", "captions"), "a.srt": ("", "captions"), "a.txt": ("", "companion")}
    files |= {"a.json": ('{"segments": [{"start": 0, "text": ""}]}', "captions")}
    check(tmp_path, files | {"b.vtt": ("", "captions"), "b.txt": ("", "document")})


def test_the_rest_of_a_release_is_passed_over(tmp_path):
    files = {
        "tasks_primary.txt": ("", "annotations"),
        "readme.txt": ("", "companion"),
        "annotations/7_a.csv": ("1,2,3", "companion"),
        "my_recipe.txt": ("", "document"),
    }
    check(tmp_path, files)


@pytest.mark.parametrize(
    ("folder", "counts"),
    [
        ("crosstask", {"annotations": 1, "companion": 2754}),
        ("captaincook4d", {"annotations": 1, "features": 114, "companion": 28}),
        ("handwash", {"annotations": 1, "video": 10}),
        ("subtitles", {"captions": 9, "info": 2}),
    ],
)
def test_published_folders_are_sorted_as_they_lie(real_data, folder, counts):
    files = [path for path in (real_data / folder).rglob("*") if path.is_file()]
    assert Counter(classify(files).values()) == counts
