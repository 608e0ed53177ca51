import shutil

import numpy as np
import pytest

from core.errors import ConflictError
from tests.conftest import run_ingest
from tests.footage import write_video

HEADER = "video,task,step,start,end\n"
CAPTIONS = "WEBVTT\n\n00:00.000 --> 00:02.000\n{}\n"


@pytest.fixture
def folder(tmp_path):
    (tmp_path / "videos").mkdir()
    return tmp_path / "videos"


def film(path, colour="red", seconds=4):
    return write_video(path, [(colour, seconds)])


def held(app):
    return sorted((video.name, video.task or "", video.content or "") for video in app.stores.graph.videos())


def steps(app, reference):
    video = app.stores.find_video(reference)
    task = app.stores.routine(video.task_id).task
    return [task.steps[clip.step_id] for clip in app.stores.graph.clips_of_videos([video.id])]


def statuses(job):
    return {outcome.file.rpartition("/")[2]: outcome.status for outcome in job.files}


def test_a_folder_names_the_task_and_a_file_outside_one_has_none(app, ingest, folder):
    film(folder / "make tea" / "day 2" / "lesson.1.mp4")
    film(folder / "make tea" / "lesson.2.mp4", "green")
    film(folder / "чай 茶.MP4", "blue")
    ingest(folder)
    assert held(app) == [
        ("lesson.1", "make tea", "pixels"),
        ("lesson.2", "make tea", "pixels"),
        ("чай 茶", "", "pixels"),
    ]


def test_a_task_folder_or_a_file_in_it_can_be_given_by_itself(app, ingest, folder):
    ingest(film(folder / "tea" / "a.mp4").parent)
    (folder / "tea" / "b.en.vtt").write_text(CAPTIONS.format("hello"))
    ingest(film(folder / "tea" / "b.mp4", "green"))
    assert held(app) == [("a", "tea", "pixels"), ("b", "tea", "pixels")]
    assert app.stores.find_video("b").speech[0].text == "hello"


def test_a_folder_of_documents_is_no_task(app, ingest, tmp_path):
    (tmp_path / "from grandma").mkdir()
    for dish in ("Soup", "Pie"):
        (tmp_path / "from grandma" / f"{dish}.md").write_text(f"# {dish}\n\n1. Cook the {dish}.\n2. Serve.\n")
    ingest(tmp_path / "from grandma")
    assert [task.name for task in app.stores.graph.tasks()] == ["Pie", "Soup"]


def test_a_folders_own_annotations_name_the_task_of_its_other_videos(app, ingest, tmp_path):
    film(tmp_path / "sink cam" / "a.mp4")
    film(tmp_path / "sink cam" / "b.mp4", "green")
    (tmp_path / "sink cam" / "steps.csv").write_text(HEADER + "a,wash hands,rub,0,2\n")
    ingest(tmp_path / "sink cam")
    assert held(app) == [("a", "wash hands", "pixels"), ("b", "wash hands", "pixels")]


def test_the_same_name_in_two_folders_is_two_videos_each_with_its_own_steps(app, ingest, folder):
    film(folder / "tea" / "monday.mp4")
    film(folder / "coffee" / "monday.mp4", "green")
    (folder / "steps.csv").write_text(
        HEADER + "monday,tea,steep,0,2\nmonday.mp4,coffee,grind,0,2\nmonday,soup,stir,0,2\n"
    )
    ingest(folder)
    assert held(app) == [("monday", "coffee", "pixels"), ("monday", "soup", ""), ("monday", "tea", "pixels")]
    assert [steps(app, f"{task}/monday") for task in ("tea", "coffee", "soup")] == [
        ["steep"],
        ["grind"],
        ["stir"],
    ]
    with pytest.raises(ConflictError, match=r"3 videos are called 'monday'.*tea/monday"):
        app.stores.find_video("monday")


def test_a_row_that_could_mean_two_files_is_reported_with_both(ingest, folder):
    film(folder / "a" / "monday.mp4")
    film(folder / "b" / "monday.mp4", "green")
    (folder / "steps.csv").write_text(HEADER + "monday,tea,steep,0,2\n")
    [failure] = [outcome for outcome in ingest(folder).files if outcome.status == "failed"]
    assert "a/monday.mp4" in failure.message
    assert "b/monday.mp4" in failure.message


def test_ingesting_again_changes_nothing_and_encodes_nothing(app, ingest, folder):
    film(folder / "tea" / "a.mp4")
    shutil.copy(folder / "tea" / "a.mp4", folder / "copy.mp4")
    (folder / "tea" / "a.vtt").write_text(CAPTIONS.format("hello"))
    (folder / "tea" / "card.md").write_text("# Tea\n\n1. Boil water.\n2. Steep the tea.\n")
    (folder / "steps.csv").write_text(HEADER + "a,make tea,boil,0,2\nabsent,make tea,boil,0,2\n")
    ingest(folder)
    before = app.stores.library.revision(), app.models.encoder.images_encoded
    assert set(statuses(ingest(folder)).values()) == {"unchanged"}
    assert (app.stores.library.revision(), app.models.encoder.images_encoded) == before
    assert [task for _, task, _ in held(app)] == ["make tea", "make tea"]


def test_a_moved_file_is_found_again_with_its_steps(app, ingest, folder):
    film(folder / "a.mp4")
    (folder / "steps.csv").write_text(HEADER + "a,tea,boil,0,2\n")
    ingest(folder)
    encoded = app.models.encoder.images_encoded
    moved = (folder / "a.mp4").rename(folder.parent / "renamed.mp4")
    assert statuses(ingest(moved)) == {"renamed.mp4": "updated"}
    assert app.stores.library.pixels(app.stores.find_video("renamed")) == moved
    assert (steps(app, "renamed"), app.models.encoder.images_encoded) == (["boil"], encoded)


def test_a_file_saved_anew_replaces_its_earlier_version(app, ingest, folder):
    for seconds, last in ((4, "Steep"), (6, "Pour")):
        film(folder / "a.mp4", seconds=seconds)
        (folder / "card.md").write_text(f"# Tea\n\n1. Boil water.\n2. {last} it.\n")
        ingest(folder)
    assert [video.duration for video in app.stores.graph.videos()] == [6]
    assert app.stores.find_document("card").instructions[1].text == "Pour it."


def test_a_labelled_video_is_kept_when_another_takes_its_path(app, ingest, folder, tmp_path):
    (tmp_path / "steps.csv").write_text(HEADER + "VID1,tea,boil,0,2\n")
    ingest(film(folder / "VID1.mp4"), tmp_path / "steps.csv")
    archived = (folder / "VID1.mp4").rename(tmp_path / "archived.mp4")
    assert "stays" in ingest(film(folder / "VID1.mp4", "green")).files[0].message
    ingest(archived)
    assert (steps(app, "archived"), len(held(app))) == (["boil"], 2)


@pytest.mark.parametrize("order", ["video steps captions", "steps captions video", "captions steps video"])
def test_a_video_its_steps_and_its_captions_join_in_any_order(app, ingest, tmp_path, order):
    paths = {"video": film(tmp_path / "1" / "a.mp4"), "steps": tmp_path / "2" / "steps.csv"}
    paths["captions"] = tmp_path / "3" / "a.en.vtt"
    for kind, text in (("steps", HEADER + "a.mp4,tea,boil,0,2\n"), ("captions", CAPTIONS.format("hello"))):
        paths[kind].parent.mkdir()
        paths[kind].write_text(text)
    for kind in order.split():
        ingest(paths[kind])
    assert held(app) == [("a", "tea", "pixels")]
    assert (steps(app, "a"), app.stores.find_video("a").speech[0].text) == (["boil"], "hello")


def test_a_bad_file_is_named_with_its_cause_and_the_rest_go_on(app, ingest, folder):
    film(folder / "good.mp4")
    (folder / "good.vtt").write_bytes(b"\x00\x01\x02\xff" * 50)
    (folder / "empty.mp4").touch()
    (folder / "page.mov").write_text("<html>Not found</html>")
    (folder / "dangling.mp4").symlink_to(folder / "nowhere.mp4")
    (folder / "photo.jpg").touch()
    job = ingest(folder)
    failed = dict.fromkeys(["good.vtt", "empty.mp4", "page.mov", "dangling.mp4"], "failed")
    assert statuses(job) == {"good.mp4": "added", "photo.jpg": "skipped", **failed}
    assert not any("Unexpected" in (outcome.message or "") for outcome in job.files)
    assert held(app) == [("good", "", "pixels")]


def test_steps_past_the_videos_end_are_reported(ingest, folder):
    film(folder / "a.mp4")
    (folder / "steps.csv").write_text(HEADER + "a,tea,boil,1:05:00,1:06:00\n")
    assert any("only 4 s long" in (outcome.message or "") for outcome in ingest(folder).files)


def test_adding_a_video_touches_only_its_task(app, ingest, folder):
    (folder / "steps.csv").write_text(HEADER + "a,tea,boil,0,2\nb,soup,stir,0,2\n")
    ingest(folder)
    soup = app.stores.routine(app.stores.find_task("soup").id)
    ingest(film(folder / "c.mp4"), task="Tea")
    assert app.stores.library.revision().tasks == (app.stores.find_task("tea").id,)
    assert app.stores.routine(soup.task.id) is soup


def test_a_library_refuses_another_encoder_and_says_how_to_switch(ingest, folder):
    ingest(film(folder / "a.mp4"))
    with pytest.raises(ConflictError, match="--library NEW_FOLDER --encoder timm/vit_base_patch16_clip"):
        ingest(folder, encoder="clip-b16")


def test_precomputed_features_stand_in_for_frames(app, ingest, open_app, folder, tmp_path):
    np.savez(folder / "a.npz", features=np.arange(1, 13).reshape(3, 4))
    np.savez(folder / "wide.npz", features=np.ones((3, 5)))
    np.savez(folder / "unnamed.npz", np.ones((3, 4)))
    film(folder / "a.mp4")
    job = ingest(folder, encoder="precomputed")
    assert statuses(job) == {"a.npz": "added", "wide.npz": "failed", "unnamed.npz": "failed"}
    video = app.stores.find_video("a")
    assert (video.duration_seconds, app.stores.library.frames(video.id).times.tolist()) == (3, [0, 1, 2])
    [refused] = run_ingest(open_app(library=tmp_path / "other"), folder / "a.npz").files
    assert "--encoder precomputed" in refused.message
