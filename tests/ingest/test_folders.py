import pytest

from ingest.sources import find_sources


def tasks(tmp_path, folders, root, known=()):
    for folder in folders:
        (tmp_path / folder).mkdir(parents=True)
        (tmp_path / folder / "x.mp4").touch()
    found = find_sources([tmp_path / root], features=False, is_task=lambda name: name in known)
    by_folder = {video.folder: video.folder_task for video in found.videos}
    return [by_folder[tmp_path / folder] for folder in folders]


@pytest.mark.parametrize("root", ["videos", "videos/tea"])
@pytest.mark.parametrize(
    "inner",
    [
        ["alice"],
        ["Alice Smith", "José's takes", "bob_2"],
        ["alice", "bob", "xiaoling"],
        ["P01", "subject 2", "operator B"],
        ["monday/cam1", "12 March 2026/front view", "night shift"],
    ],
)
def test_folders_of_people_days_and_cameras_are_not_tasks(tmp_path, root, inner):
    assert set(tasks(tmp_path, [f"videos/tea/{name}" for name in inner], root)) == {"tea"}


@pytest.mark.parametrize(
    ("folders", "expected"),
    [
        (["alice/tea", "alice/toast", "bob/tea"], ["tea", "toast", "tea"]),
        (["drinks/tea", "drinks/margarita"], ["tea", "margarita"]),
        (["cakes/charlotte", "cakes/sponge", "cakes/brownies"], ["charlotte", "sponge", "brownies"]),
        (["soups/alice's stew", "cakes/charlotte russe"], ["alice's stew", "charlotte russe"]),
        (["alice", "tea"], [None, "tea"]),
    ],
)
def test_the_nearest_folder_that_is_no_person_names_the_task(tmp_path, folders, expected):
    assert tasks(tmp_path, [f"videos/{folder}" for folder in folders], "videos") == expected


def test_a_name_that_is_a_task_already_stays_one(tmp_path):
    assert tasks(tmp_path, ["videos/cakes/charlotte"], "videos", known={"charlotte"}) == ["charlotte"]
