from tests.footage import write_video
from tests.narration import TEA, TEA_SAID, TYRE, TYRE_SAID, write_captions, write_document

CHAT = ["The match ended in a draw.", "Rain is due on Friday.", "Shares fell sharply at noon."]


def tasks(api):
    return {video["name"]: video["task"] for video in api.get("/v1/videos").json()["videos"]}


def test_a_loose_video_joins_the_task_it_clearly_matches_and_no_other(api, ingest, tmp_path):
    folder = tmp_path / "videos"
    write_document(folder / "make tea/recipe.md", "Make tea", TEA)
    for task in ("change a tyre", "fix a car", "garage work"):
        write_document(folder / task / "manual.md", "Change a tyre", [*TYRE, f"Sign for: {task}"])
    write_captions(folder / "monday.vtt", ["Today we make tea.", *TEA_SAID])
    write_captions(folder / "news.vtt", CHAT)
    write_captions(folder / "any of three.vtt", TYRE_SAID)
    job = ingest(folder)
    assert tasks(api) == {"monday": "make tea", "news": None, "any of three": None}
    outcome = next(outcome for outcome in job.files if outcome.file.endswith("monday.vtt"))
    assert outcome.message == "It matches the task 'make tea'."
    assert len(api.get(f"/v1/videos/{outcome.id}").json()["segments"]) == 4
    assert {outcome.status for outcome in ingest(folder).files} == {"unchanged"}


def test_a_document_that_comes_later_claims_a_loose_video(api, ingest, tmp_path):
    ingest(write_captions(tmp_path / "monday.vtt", ["Today we make tea.", *TEA_SAID]))
    ingest(write_document(tmp_path / "manual.md", "Change a tyre", TYRE))
    assert tasks(api) == {"monday": None}
    ingest(write_document(tmp_path / "recipe.md", "Make tea", TEA))
    assert tasks(api) == {"monday": "Make tea"}


def test_a_silent_video_is_matched_by_its_name_or_by_the_tasks_videos(api, ingest, tmp_path):
    folder = tmp_path / "videos"
    for name, colours, seconds in [
        ("paint a door/one", ["red", "green", "blue"], 6),
        ("paint a door/two", ["red", "green", "blue"], 7),
        ("like", ["red", "green", "blue"], 8),
        ("unlike", ["yellow", "white", "black"], 8),
        ("how_to_paint_a_door", ["white"], 2),
    ]:
        write_video(folder / f"{name}.mp4", [(colour, seconds) for colour in colours], rate=1)
    ingest(folder)
    assert [name for name, task in tasks(api).items() if task != "paint a door"] == ["unlike"]
