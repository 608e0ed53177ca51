import os

import pytest

from tests.ingest.test_pipeline import HEADER, film, held, statuses, steps


def table(path, rows, header=HEADER):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(header + rows)
    return path


def messages(job):
    return " ".join(outcome.message or "" for outcome in job.files)


@pytest.mark.parametrize("rows_first", [True, False])
@pytest.mark.parametrize(
    ("row", "file"),
    [
        ("Monday", "videos/monday.mp4"),
        ("monday", "make_tea/monday.mp4"),
        ("dQ-4w9WgXcZ", "coin videos/dQ-4w9WgXcZ.mp4"),
    ],
)
def test_rows_and_their_video_join_though_case_or_folder_differ(app, ingest, tmp_path, row, file, rows_first):
    paths = [film(tmp_path / file).parent, table(tmp_path / "sheets/steps.csv", f"{row},make tea,boil,0,2\n")]
    for path in paths[:: -1 if rows_first else 1]:
        ingest(path)
    [(name, *facts)] = held(app)
    assert (facts, steps(app, name)) == (["make tea", "pixels"], ["boil"])


def test_a_common_name_in_another_task_is_not_joined_but_the_user_is_told_how(app, ingest, tmp_path):
    ingest(video := film(tmp_path / "kitchen/monday.mp4").parent)
    job = ingest(table(tmp_path / "sheets/steps.csv", "monday,make tea,boil,0,2\n"))
    assert len(held(app)) == 2
    assert "--task 'make tea'" in messages(job)
    ingest(video, task="make tea")
    assert (held(app), steps(app, "monday")) == ([("monday", "make tea", "pixels")], ["boil"])


def test_an_id_in_another_case_does_not_take_the_file(app, ingest, tmp_path):
    film(tmp_path / "videos/aBcD.mp4")
    ingest(table(tmp_path / "videos/steps.csv", "AbcD,tea,pour,0,2\naBcD,tea,boil,0,2\n").parent)
    assert held(app) == [("AbcD", "tea", ""), ("aBcD", "tea", "pixels")]
    assert [steps(app, "AbcD"), steps(app, "aBcD")] == [["pour"], ["boil"]]


def test_rows_told_apart_by_folder_never_take_each_others_place(app, ingest, tmp_path):
    film(tmp_path / "videos/cam1/a.mp4")
    rows = table(tmp_path / "videos/steps.csv", "cam2/a,tea,pour,0,2\ncam1/a.mp4,tea,boil,0,2\n")
    assert "'cam2/a' is absent" in messages(ingest(rows.parent))
    assert steps(app, "a") == ["boil"]
    film(tmp_path / "videos/cam2/a.mp4", "green")
    ingest(rows.parent)
    assert sorted(steps(app, video.id) for video in app.stores.graph.videos()) == [["boil"], ["pour"]]
    assert statuses(ingest(rows)) == {"steps.csv": "unchanged"}


def test_rows_told_apart_by_extension_go_to_their_own_files(app, ingest, tmp_path):
    film(tmp_path / "videos/tea/a.mp4")
    rows = table(tmp_path / "videos/steps.csv", "a.mov,tea,pour,0,2\na.mp4,tea,boil,0,2\n")
    assert "'a.mov' is absent" in messages(ingest(rows.parent))
    assert steps(app, "a") == ["boil"]


@pytest.mark.parametrize(("header", "task"), [(HEADER, "{},"), ("video,step,start,end\n", "")])
def test_a_task_folders_rows_leave_other_tasks_videos_alone(app, ingest, tmp_path, header, task):
    film(tmp_path / "videos/soup/tuesday.mp4", "green")
    film(tmp_path / "videos/tea/monday.mp4")
    for name, step in (("soup", "stir"), ("tea", "boil")):
        table(tmp_path / "videos" / name / "steps.csv", f"monday,{task.format(name)}{step},0,2\n", header)
    ingest(tmp_path / "videos")
    assert held(app)[:2] == [("monday", "soup", ""), ("monday", "tea", "pixels")]
    assert [steps(app, "soup/monday"), steps(app, "tea/monday")] == [["stir"], ["boil"]]


def test_of_two_tables_for_one_video_steps_csv_is_used_and_the_other_named(app, ingest, tmp_path):
    table(tmp_path / "videos/old.csv", "a,tea,pour,0,2\n")
    folder = table(tmp_path / "videos/steps.csv", "a,tea,boil,0,2\n").parent
    assert statuses(ingest(folder)) == {"old.csv": "skipped", "steps.csv": "added"}
    assert statuses(ingest(folder))["steps.csv"] == "unchanged"
    assert steps(app, "a") == ["boil"]


def test_an_absent_video_follows_its_rows_to_another_length_and_task(app, ingest, tmp_path):
    for row in ("a,taa,boil,0,500\n", "a,taa,boil,0,5\n", "a,tea,boil,0,5\n"):
        ingest(table(tmp_path / "steps.csv", row))
    assert [(video.task, video.duration) for video in app.stores.graph.videos()] == [("tea", 5)]


def test_files_that_swap_names_keep_their_own_tasks(app, ingest, tmp_path):
    a, b = film(tmp_path / "videos/a.mp4"), film(tmp_path / "videos/b.mp4", "green")
    ingest(a, task="tea")
    ingest(b, task="soup")
    spare = a.rename(tmp_path / "spare")
    b.rename(a)
    spare.rename(b)
    ingest(a.parent)
    assert held(app) == [("a", "soup", "pixels"), ("b", "tea", "pixels")]


def test_a_document_set_aside_for_a_new_one_stays(app, ingest, tmp_path):
    card = table(tmp_path / "videos/tea/card.md", "1. Boil water.\n2. Steep it.\n", "# Tea\n\n")
    ingest(tmp_path / "videos")
    card.rename(card.with_name("card-old.md"))
    table(card, "1. Boil water.\n2. Drink it.\n", "# Tea\n\n")
    ingest(tmp_path / "videos")
    last = [app.stores.find_document(name).instructions[1].text for name in ("card-old", "card")]
    assert last == ["Steep it.", "Drink it."]


def test_a_renamed_task_keeps_its_corrections(app, ingest, tmp_path):
    film(tmp_path / "videos/tea/a.mp4")
    table(tmp_path / "videos/steps.csv", "a,,boil,0,1\na,,pour,1,2\na,,fill,2,3\n")
    ingest(tmp_path / "videos")
    app.editor.rename_step("tea", "boil", "Boil water")
    app.editor.merge_step("tea", "fill", "pour")
    (tmp_path / "videos/tea").rename(tmp_path / "videos/green tea")
    ingest(tmp_path / "videos")
    assert held(app) == [("a", "green tea", "pixels")]
    assert steps(app, "a") == ["Boil water", "pour", "pour"]


def test_a_name_that_is_not_utf_8_is_ingested_and_found_again(app, ingest, tmp_path):
    path = film(tmp_path / "videos/a.mp4").rename(tmp_path / "videos" / os.fsdecode(b"caf\xe9.mp4"))
    assert [ingest(given).files[0].status for given in (path.parent, path)] == ["added", "unchanged"]
    assert app.stores.library.pixels(app.stores.find_video("caf\ufffd")) == path


def test_a_cameras_folders_and_a_blank_task_name_no_task(app, ingest, tmp_path):
    film(tmp_path / "videos/tea/DCIM/100GOPRO/a.mp4")
    (tmp_path / "videos/tea/library.json").write_text("{}")
    ingest(tmp_path / "videos", task=" ")
    assert held(app) == [("a", "tea", "pixels")]


def test_each_folders_own_table_is_about_that_folders_video(app, ingest, tmp_path):
    for folder, colour, step in [("001", "red", "boil"), ("002", "green", "pour")]:
        film(tmp_path / "videos" / folder / "video.mp4", colour)
        table(tmp_path / "videos" / folder / "steps.csv", f"video,tea,{step},0,2\n")
    ingest(tmp_path / "videos")
    by_folder = {video.file.path.split("/")[-2]: steps(app, video.id) for video in app.stores.library.videos}
    assert by_folder == {"001": ["boil"], "002": ["pour"]}


def test_a_renamed_video_counts_once_though_its_rows_and_captions_keep_the_old_name(app, ingest, tmp_path):
    video = film(tmp_path / "tea/monday.mp4")
    rows = table(tmp_path / "tea/steps.csv", "monday.mp4,tea,boil,0,2\n")
    (tmp_path / "tea/monday.vtt").write_text("WEBVTT\n\n00:00.000 --> 00:02.000\nBoil it.\n")
    ingest(video.parent)
    video = video.rename(video.with_name("first take.mp4"))
    assert "'monday' is taken for 'first take'" in messages(ingest(video.parent))
    assert held(app) == [("first take", "tea", "pixels")]
    assert set(statuses(ingest(video.parent)).values()) == {"unchanged"}

    ingest(video.rename(video.with_name("best.mp4")))
    ingest(table(rows, "Monday,tea,boil,0,2\nMonday,tea,pour,2,3\n"))
    assert (held(app), steps(app, "best")) == ([("best", "tea", "pixels")], ["boil", "pour"])


def test_an_old_name_is_another_video_once_the_new_name_has_rows_too(app, ingest, tmp_path):
    video = film(tmp_path / "tea/a.mp4")
    rows = table(tmp_path / "tea/steps.csv", "a,tea,boil,0,2\n")
    ingest(video.parent)
    video.rename(video.with_name("b.mp4"))
    ingest(table(rows, "a,tea,pour,0,2\nb,tea,boil,0,2\n").parent)
    assert [steps(app, "a"), steps(app, "b")] == [["pour"], ["boil"]]


def test_a_task_takes_no_more_different_steps_than_the_limit(app, ingest, tmp_path, monkeypatch):
    monkeypatch.setattr("core.limits.MAX_TASK_STEPS", 2)
    ingest(table(tmp_path / "steps.csv", "a,tea,boil,0,2\na,tea,pour,2,3\n"))
    job = ingest(table(tmp_path / "steps.csv", "b,tea,stir,0,2\nc,tea,boil,0,2\n"))
    assert "more than the limit of 2 different steps" in messages(job)
    assert [name for name, *_ in held(app)] == ["a", "c"]
    ingest(table(tmp_path / "steps.csv", "a,tea,boil,0,2\na,tea,stir,2,3\n"))
    assert steps(app, "a") == ["boil", "stir"]
