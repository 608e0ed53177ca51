import json
import shutil

import pytest

from core.errors import BadInputError
from ingest.readers.annotations import read_annotations


def read(path, content=None):
    if content is not None:
        path.write_text(json.dumps(content))
    return [
        (a.video, a.task, [(s.step, s.start_seconds, s.end_seconds) for s in a.segments])
        for a in read_annotations(path)
    ]


@pytest.fixture
def crosstask(tmp_path):
    release = tmp_path / "release"
    (release / "annotations").mkdir(parents=True)
    (release / "tasks_primary.txt").write_text("7\nMake Tea\nhttp://example.org\n2\nboil water,steep\n\n")
    (release / "annotations" / "7_-a_b.csv").write_text("2,8.5,9\n1,1,2\n2,3,4\n")
    return release


def test_coin_is_read(tmp_path):
    entry = {"class": "MakeTea", "recipe_type": 4, "annotation": [{"segment": [6.0, 9.0], "label": "boil"}]}
    assert read(tmp_path / "COIN.json", {"database": {"-a": entry}}) == [("-a", "MakeTea", [("boil", 6, 9)])]


def test_youcook2_takes_dish_names_from_the_file_beside_it(tmp_path):
    entry = {"duration": 20.5, "recipe_type": "101", "annotations": [{"segment": [1, 2], "sentence": "fry"}]}
    assert read(tmp_path / "y.json", {"database": {"a": entry}}) == [("a", "recipe 101", [("fry", 1, 2)])]
    (tmp_path / "label_foodtype.csv").write_text("101,fried eggs\r\n102,soup\r\n")
    [annotation] = read_annotations(tmp_path / "y.json")
    assert (annotation.task, annotation.duration_seconds) == ("fried eggs", 20.5)


def test_captaincook_loses_skipped_steps_and_doubled_verbs(tmp_path):
    steps = [("Coat -Coat a 6-oz. cup", 1, 2), ("Cut-Cut it", -1, -1), ("Add-1 egg", 3, 4)]
    entries = [{"description": text, "start_time": start, "end_time": end} for text, start, end in steps]
    assert read(tmp_path / "c.json", {"1_7": {"activity_name": "Egg", "steps": entries}}) == [
        ("1_7", "Egg", [("Coat a 6-oz. cup", 1, 2), ("Add 1 egg", 3, 4)])
    ]


def test_crosstask_reads_the_same_unpacked_and_zipped(crosstask, tmp_path):
    shutil.make_archive(str(tmp_path / "release"), "zip", tmp_path, "release")
    expected = [("-a_b", "Make Tea", [("steep", 8.5, 9), ("boil water", 1, 2), ("steep", 3, 4)])]
    assert read(crosstask / "tasks_primary.txt") == read(tmp_path / "release.zip") == expected


def test_a_wrong_crosstask_row_is_named(crosstask):
    (crosstask / "annotations" / "7_c.csv").write_text("1,1,2\n0,3,4\n")
    with pytest.raises(BadInputError, match=r"7_c\.csv, line 2: the task has no step 0"):
        read(crosstask / "tasks_primary.txt")


@pytest.mark.parametrize(
    ("name", "content", "cause"),
    [
        ("a.json", {"steps": {"0": "START"}, "edges": []}, "not COIN's"),
        ("a.json", {"database": {"v": {"annotation": [{"label": "x"}]}}}, "Video v: annotation.0.segment"),
        (
            "a.json",
            {"database": {"v": {"annotation": [{"label": "x", "segment": [5, 1]}]}}},
            "before its start",
        ),
        ("a.zip", "text", "not a readable .zip"),
        ("a.xlsx", "text", "not a whole .xlsx"),
    ],
)
def test_a_wrong_file_is_refused_with_the_cause(tmp_path, name, content, cause):
    with pytest.raises(BadInputError, match=cause):
        read(tmp_path / name, content)


@pytest.mark.parametrize(
    ("file", "counts"),
    [
        ("crosstask/tasks_primary.txt", (2750, 18, 20919)),
        ("youcook2/youcookii_annotations_trainval.json", (1790, 89, 13829)),
        ("captaincook4d/annotation_json/complete_step_annotations.json", (384, 24, 5413)),
    ],
)
def test_the_published_files_are_read_whole(real_data, file, counts):
    found = read(real_data / file)
    assert (len(found), len({task for _, task, _ in found}), sum(len(s) for *_, s in found)) == counts
