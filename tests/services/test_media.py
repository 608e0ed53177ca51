from tests.colour_tasks import write_takes
from tests.footage import write_video


def test_a_step_lists_its_clips_a_page_at_a_time_with_those_that_play_first(api, ingest, tmp_path):
    folder = write_takes(tmp_path / "videos")
    (folder / "tea2.mp4").unlink()
    ingest(folder)
    step = api.get("/v1/tasks/tea/steps/pour the milk?offset=1").json()
    assert (step["name"], step["total"], step["instructions"]) == ("pour the milk", 3, [])
    assert [(clip["video"], clip["start"], bool(clip["url"])) for clip in step["clips"]] == [
        ("tea4", 14, True),
        ("tea2", 12, False),
    ]
    assert api.get("/v1/videos/tea2/playback").status_code == 404
    assert api.get("/v1/videos/tea2/stream.m3u8").status_code == 404


def test_playback_offers_the_file_only_if_browsers_play_it(api, ingest, tmp_path):
    ingest(
        write_video(tmp_path / "new.mp4", [("red", 2)]),
        write_video(tmp_path / "old.avi", [("blue", 2)], "mpeg4"),
    )
    new, old = (api.get(f"/v1/videos/{name}/playback").json() for name in ("new", "old"))
    assert api.get(new["file"], headers={"Range": "bytes=4-7"}).content == b"ftyp"
    assert old["file"] is None
    assert api.get(old["stream"]).text.splitlines()[-2:] == ["stream/0.ts", "#EXT-X-ENDLIST"]
    assert api.get("/v1/videos/old/stream/0.ts").headers["content-type"] == "video/mp2t"
    assert api.get("/v1/videos/old/stream/1.ts").status_code == 404
