"""Where uploads, removals, caches and recovery meet."""

import threading
from contextlib import closing

import pytest

from core.errors import OutageError
from core.settings import Settings
from store.files import replacing
from store.library import Library
from store.lines import in_background
from tests.conftest import run_ingest
from tests.faults.story import WordEncoder, open_application
from tests.footage import write_video
from tests.paintshop import answers, api_of, ended, problems, upload, video_names, write_paintshop


@pytest.fixture
def app(tmp_path):
    with closing(open_application(Settings(library=tmp_path / "library"))) as app:
        yield app


@pytest.fixture
def shop(app, tmp_path):
    run_ingest(app, write_paintshop(tmp_path / "videos"))
    return api_of(app)


def test_a_video_removed_just_before_its_new_upload_is_read_keeps_that_upload(app, tmp_path, monkeypatch):
    api, film = api_of(app), write_video(tmp_path / "gate.mp4", [("red", 2)])
    ended(api, upload(api, film))
    monkeypatch.setattr("ingest.pipeline.attach_annotations", lambda *_: app.editor.remove_video("gate"))
    job = ended(api, upload(api, film))
    assert app.stores.library.pixels(app.stores.find_video("gate")).read_bytes() == film.read_bytes()
    assert [(outcome["file"], outcome["status"]) for outcome in job["files"]] == [("gate.mp4", "added")]


def test_a_video_refused_at_filing_leaves_no_frames(app, tmp_path, monkeypatch):
    monkeypatch.setattr("core.limits.MAX_TASK_STEPS", 1)
    job = run_ingest(app, write_paintshop(tmp_path / "videos"))
    assert {o.status for o in job.files if o.file.endswith(".mp4")} == {"failed"}
    assert problems(app) == []


def test_an_upload_is_settled_after_a_crash_at_the_very_end_of_its_job(app, tmp_path, monkeypatch):
    library = app.stores.library
    with monkeypatch.context() as patch:
        patch.setattr(library.queue, "remove", lambda job_id: None)
        patch.setattr("services.application.settle_upload", lambda *_: None)
        patch.setattr("services.application.close_cleanly", lambda library: None)
        (captions := tmp_path / "gate.vtt").write_text("WEBVTT\n\n00:01.000 --> 00:02.000\nOil the hinge.\n")
        ended(api_of(app), upload(api_of(app), captions))
        app.close()
    with closing(open_application(app.settings)):
        assert list(library.uploads.iterdir()) == []


def test_one_videos_damaged_frames_stop_no_change_and_no_rebuild(app, shop):
    frames = app.stores.library.arrays / app.stores.find_video("door").id / "frames.npz"
    frames.write_bytes(frames.read_bytes()[:100])
    app.editor.move_video("door", "varnish")
    app.indexer.rebuild()
    assert answers(shop)[:2] == (["door", "wall"], [("wall", 2)])
    assert ["damaged" in problem for problem in problems(app, "library", deep=True)] == [True]


def test_queries_go_on_whatever_a_change_is_stuck_on(app, shop, monkeypatch):
    def fail(*_):
        raise RuntimeError("The model is out of memory.")

    monkeypatch.setattr("ingest.points.task_points", fail)
    with pytest.raises(RuntimeError):
        app.editor.rename_step("paint", "coat", "top coat")
    assert video_names(shop) == ["door", "wall"]


def test_a_change_whose_answer_was_lost_still_reaches_predictions(app, shop, monkeypatch):
    def plan():
        return shop.post("/v1/predict", json={"task": "paint", "history": []}).json()["plan"]

    def unanswered(update, apply=app.stores.graph.apply):
        apply(update)
        raise OutageError("Neo4j can't be reached.")

    assert plan() == ["prime", "coat"]
    with monkeypatch.context() as patch:
        patch.setattr(app.stores.graph, "apply", unanswered)
        with pytest.raises(OutageError):
            app.editor.rename_step("paint", "coat", "top coat")
    assert plan() == ["prime", "top coat"]


def test_an_index_found_wanting_is_not_current_while_the_rebuild_reads_the_records(app, shop, monkeypatch):
    """A request would otherwise spin on the event loop, neither waiting for the rebuild nor let in."""
    seen, ids = [], app.stores.library.videos.ids
    app.stores.graph.clear()
    monkeypatch.setattr(
        app.stores.library.videos, "ids", lambda: seen.append(app.indexer.is_current) or ids()
    )
    app.indexer.catch_up()
    assert seen == [False]


def test_a_query_that_a_rebuild_did_not_wait_for_sees_no_half_index(app, shop):
    stores, shares = app.stores, []
    looks = [lambda: stores.graph.count("Video"), lambda: len(stores.search("texts", "coat", 1, {}))]

    def look(share):
        shares.append(share)
        for late in map(in_background, looks):
            with pytest.raises(OutageError, match="being rebuilt"):
                late.result()

    app.indexer.rebuild(look)
    assert shares == [0]
    assert [in_background(look).result() for look in looks] == [2, 1]
    with pytest.raises(OutageError, match="being rebuilt"), stores.graph.curtain.looking():
        in_background(app.indexer.rebuild).result()


def test_vectors_that_a_query_is_saving_go_with_their_video(tmp_path, monkeypatch):
    library = Library(tmp_path / "library", "sentences")
    removal = threading.Thread(target=library.remove_arrays, args=["aa11"])

    def overtaken(path):
        removal.start()
        removal.join(0.2)
        return replacing(path)

    monkeypatch.setattr("store.library.replacing", overtaken)
    library.text_vectors("aa11", "speech", ["oil the hinge"], WordEncoder().encode)
    removal.join()
    assert not (library.arrays / "aa11").exists()


def test_a_replica_saves_no_vectors_for_what_the_writer_has_removed(app, shop):
    wall = app.stores.find_video("wall")
    replica = Library(app.stores.library.folder, "sentences", writer=False)

    def saved(kind):
        for owner in (wall.id, wall.task_id, "library"):
            replica.text_vectors(owner, kind, ["oil the hinge"], WordEncoder().encode)
        return {path.parent.name for path in replica.arrays.glob(f"*/{kind}.npz")}

    assert saved("first") == {wall.id, wall.task_id, "library"}
    app.editor.remove_video("wall")
    assert saved("second") == {wall.task_id, "library"}
    app.editor.remove_video("door")
    app.editor.remove_document("guide")
    assert saved("third") == {"library"}
