import json

import numpy as np
import pytest

from core.records import Segment
from ingest import placing
from tests.conftest import run_ingest
from tests.footage import write_video
from tests.narration import TEA, TEA_SAID, TYRE, TYRE_SAID, write_captions, write_document

REWORDED = ["Bring the water to a boil", "Drop the tea bag into a cup", "Add the milk", "Drink it"]


def shown(app, video):
    found = app.stores.find_video(video)
    task = app.stores.routine(found.task_id).task
    return next([task.steps[step] for step in d.steps] for d in task.demonstrations if d.video_id == found.id)


def step_names(app, task):
    return sorted(app.stores.routine(app.stores.find_task(task).id).task.steps.values())


def paint(path, *colours, seconds=6):
    return write_video(path, [(colour, seconds) for colour in colours], rate=1)


@pytest.fixture
def folder(tmp_path):
    return tmp_path / "videos"


def test_videos_follow_the_document_in_their_own_order(app, api, ingest, folder):
    write_document(folder / "tea/recipe.md", "Tea", TEA)
    write_captions(folder / "tea/monday.vtt", TEA_SAID)
    write_captions(folder / "tea/tuesday.vtt", [TEA_SAID[1], TEA_SAID[0], TEA_SAID[3]])
    ingest(folder)
    assert (shown(app, "monday"), shown(app, "tuesday")) == (TEA, [TEA[1], TEA[0], TEA[3]])
    assert {segment["source"] for segment in api.get("/v1/videos/monday").json()["segments"]} == {"aligner"}


def test_silence_without_a_picture_is_no_step(app, ingest, folder):
    (folder / "coffee").mkdir(parents=True)
    cues = {"00:01.0 --> 00:03.5": "First grind the beans.", "00:04.0 --> 00:08.0": "Then tamp them, firmly."}
    cues["01:04.0 --> 01:08.0"] = "Don't rush."
    (folder / "coffee/a.vtt").write_text(
        "WEBVTT\n\n" + "\n\n".join(f"{at}\n{words}" for at, words in cues.items())
    )
    ingest(folder)
    assert len(app.stores.find_video("a").speech) == 3
    assert [name for name in step_names(app, "coffee") if name.startswith("Step")] == []


def test_a_silent_video_follows_the_method_that_it_shows(app, ingest, folder):
    paint(folder / "paint/take.mp4", "green", "yellow")
    (folder / "paint/guide.md").write_text(
        "# Paint\n\n## Method 1: Bold\n\n1. Go red\n2. Go blue\n\n## Method 2: Soft\n\n1. Go green\n2. Go yellow\n"
    )
    ingest(folder)
    assert shown(app, "take") == ["Go green", "Go yellow"]


def test_the_result_does_not_depend_on_the_order_of_ingest(open_app, tmp_path, folder):
    files = [
        write_document(folder / "one.md", "Tea", TEA),
        write_captions(folder / "monday.vtt", TEA_SAID),
        write_document(folder / "two.md", "Tea", REWORDED),
        write_captions(folder / "tuesday.vtt", TEA_SAID[:3]),
    ]
    results = []
    for name, order in [("forward", files), ("backward", files[::-1])]:
        app = open_app(library=tmp_path / name)
        for file in order:
            run_ingest(app, file, task="tea")
        results.append(list(app.stores.library.inferences))
    assert results[0] == results[1]
    assert (len(results[0][0].segments), len(results[0][0].merges)) == (2, 3)


def test_reworded_steps_join_and_stay_joined_through_corrections(app, ingest, folder):
    ingest(write_document(folder / "one.md", "Tea", TEA), task="tea", approved=True)
    ingest(write_document(folder / "two.md", "Tea", REWORDED), task="tea")
    assert step_names(app, "tea") == sorted([*TEA, "Drink it"])
    app.editor.rename_step("tea", TEA[0], "Kettle")
    app.editor.merge_step("tea", TEA[2], TEA[1])
    assert step_names(app, "tea") == sorted(["Kettle", TEA[1], TEA[3], "Drink it"])


def test_labels_that_people_keep_apart_are_never_joined(app, ingest, folder):
    write_document(folder / "eggs/recipe.md", "Eggs", ["Whisk eggs", "Serve them"])
    (folder / "steps.csv").write_text(
        "video,task,step,start,end\na,eggs,whisk the eggs,0,5\nb,eggs,whisk the egg,0,5\n"
    )
    ingest(folder)
    assert step_names(app, "eggs") == ["Serve them", "whisk the egg", "whisk the eggs"]


def test_chapters_of_two_videos_join_and_are_found_in_a_third(app, ingest, folder):
    write_captions(folder / "tea/plain.vtt", TEA_SAID[:3])
    for name, titles in [("one", TEA[:3]), ("two", REWORDED[:3])]:
        chapters = [{"start_time": 8 * n, "end_time": 8 * n + 8, "title": t} for n, t in enumerate(titles)]
        info = {"id": name, "title": name, "duration": 24, "chapters": chapters}
        (folder / f"tea/{name}.info.json").write_text(json.dumps(info))
    ingest(folder)
    assert len(shown(app, "plain")) == 3
    assert shown(app, "plain") == shown(app, "one") == shown(app, "two")


def test_precomputed_features_are_placed_by_what_labelled_ones_look_like(app, ingest, folder):
    random = np.random.default_rng(0)
    looks, rows = random.normal(size=(3, 32)), ["video,task,step,start,end"]
    (folder / "job").mkdir(parents=True)
    for name, order in {"a": [0, 1, 2], "b": [0, 1, 2], "new": [1, 0, 2]}.items():
        features = np.repeat(looks[order], 12, axis=0) + 0.3 * random.normal(size=(36, 32))
        np.savez(folder / f"job/{name}.npz", features=features)
        rows += [f"{name},job,s{n},{12 * n},{12 * n + 12}" for n in order if name != "new"]
    (folder / "steps.csv").write_text("\n".join(rows))
    ingest(folder, encoder="precomputed")
    assert shown(app, "new") == ["s1", "s0", "s2"]


def test_an_annotated_task_reads_no_frames(app, ingest, folder, monkeypatch):
    paint(folder / "paint/take.mp4", "red", "blue")
    (folder / "steps.csv").write_text("video,task,step,start,end\ntake,paint,a,0,6\ntake,paint,b,6,12\n")
    ingest(folder)
    read = []
    monkeypatch.setattr(app.stores.library, "frames", read.append)
    app.editor.rename_step("paint", "a", "first")
    assert (shown(app, "take"), read) == (["first", "b"], [])


def test_steps_are_discovered_and_named_from_speech(app, ingest, folder):
    write_captions(folder / "tyre/one.vtt", TYRE_SAID)
    write_captions(folder / "tyre/two.vtt", [f"And now we're going to {step.lower()}." for step in TYRE])
    ingest(folder)
    assert shown(app, "one") == shown(app, "two")
    assert [name.split()[0] for name in shown(app, "one")] == ["Loosen", "Raise", "Mount"]


def test_corrected_discovered_steps_survive_new_videos(app, ingest, folder):
    paint(folder / "paint/one.mp4", "red", "green", "blue")
    paint(folder / "paint/two.mp4", "red", "green", "blue", seconds=7)
    ingest(folder)
    assert shown(app, "one") == ["Step 1", "Step 2", "Step 3"]
    app.editor.rename_step("paint", "Step 1", "Undercoat")
    app.editor.retime("two", [Segment(step="Step 2", start_seconds=7, end_seconds=13, source="correction")])
    for seconds in (6, 8, 9):
        paint(folder / f"paint/later{seconds}.mp4", "green", "red", "blue", seconds=seconds)
    ingest(folder)
    assert shown(app, "one") == ["Undercoat", "Step 2", "Step 3"]
    assert shown(app, "later8") == ["Step 2", "Undercoat", "Step 3"]
    assert shown(app, "two") == ["Step 2"]


def test_a_persons_own_steps_replace_discovered_ones(app, ingest, folder):
    paint(folder / "paint/one.mp4", "red", "green", "blue")
    paint(folder / "paint/two.mp4", "red", "green", "blue", seconds=7)
    ingest(folder)
    names = ["prime", "coat", "seal"]
    app.editor.retime(
        "one",
        [
            Segment(step=name, start_seconds=6 * n, end_seconds=6 * n + 6, source="correction")
            for n, name in enumerate(names)
        ],
    )
    assert shown(app, "two") == names


def test_a_new_video_is_aligned_without_redoing_the_others(app, ingest, folder, monkeypatch):
    write_document(folder / "tea/recipe.md", "Tea", TEA)
    write_captions(folder / "tea/monday.vtt", TEA_SAID)
    ingest(folder)
    matched, match = [], placing.match_documents
    monkeypatch.setattr(
        placing, "match_documents", lambda *args: matched.append(args[2].name) or match(*args)
    )
    write_captions(folder / "tea/tuesday.vtt", TEA_SAID[:3])
    ingest(folder)
    monkeypatch.setattr(placing, "align", lambda *args: matched.append("again"))
    app.editor.rename_step("tea", TEA[0], "Kettle")
    assert (matched, shown(app, "tuesday")) == (["tuesday"], ["Kettle", *TEA[1:3]])


def test_removing_the_document_takes_its_steps_from_the_videos(app, ingest, folder):
    write_document(folder / "paint/guide.md", "Paint", ["Go red", "Go blue"])
    paint(folder / "paint/take.mp4", "red", "blue", seconds=5)
    ingest(folder)
    assert shown(app, "take") == ["Go red", "Go blue"]
    app.editor.remove_document("guide")
    assert shown(app, "take") == []
