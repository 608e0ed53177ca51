"""`kill -9` at seeded points of ingest, correction, reindex and removal; at 100 of them with `--long`."""

import itertools
import multiprocessing
import os
import random
import signal
import sys
import time
from contextlib import closing

import pytest

from core.jobs import IngestRequest
from core.settings import Settings
from tests.faults.story import ACTS, JOBS, finish_jobs, open_application, state_of, write_files

PRELOADED = ["tests.faults.test_kills", "ingest.pipeline", "store.graph.ladybug", "store.graph.neo4j"]
# A kill follows a touch of a file by up to this, and so also lands inside the databases' own code.
MOST_DELAY_SECONDS = 0.03


def perform(settings, folder, act, fatal, delayed, pipe):
    """Does `act`, or with None recovers, and dies at its touch of a library's file number `fatal`."""
    import ingest.pipeline

    ingest.pipeline.FILING_VIDEOS = 2
    touches = itertools.count()

    def watch(event, arguments):
        touched = event in ("open", "os.rename", "os.remove") and str(settings.library) in str(arguments[0])
        if touched and next(touches) == fatal:
            pipe.send("due")
            if not delayed:
                os.kill(os.getpid(), signal.SIGKILL)

    if act is None:
        sys.addaudithook(watch)
    app = open_application(settings)
    app.indexer.catch_up()
    if act:
        sys.addaudithook(watch)
        ACTS[act](app, folder)
        pipe.send("accepted")
    finish_jobs(app)
    pipe.send(next(touches))
    if fatal is None:
        app.close()
    else:
        os.kill(os.getpid(), signal.SIGKILL)


def in_child(settings, folder, act, fatal=None, delay=0.0):
    """Returns what the child said before it ended."""
    context = multiprocessing.get_context("forkserver")
    context.set_forkserver_preload(PRELOADED)
    listening, pipe = context.Pipe(duplex=False)
    child = context.Process(target=perform, args=(settings, folder, act, fatal, delay > 0, pipe))
    child.start()
    pipe.close()
    said = []
    with listening, pytest.raises(EOFError):  # noqa: PT012
        while listening.poll(180):
            said.append(listening.recv())
            if said[-1] == "due":
                time.sleep(delay)
                child.kill()
    child.join()
    assert child.exitcode == (0 if fatal is None else -signal.SIGKILL)
    return said


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    folder = tmp_path_factory.mktemp("files")
    write_files(folder)
    return folder


@pytest.fixture(scope="module")
def undisturbed(folder, tmp_path_factory):
    """For each act, how often it touches a file and the library that it leaves."""
    settings, found = Settings(library=tmp_path_factory.mktemp("undisturbed")), {}
    for act in ACTS:
        touches = in_child(settings, folder, act)[-1]
        with closing(open_application(settings)) as app:
            found[act] = touches, state_of(app)
    assert len(found["move"][1]["videos"]) == 7
    assert not any(found[act][1].values())
    return found


def assert_only_whole_videos(seen, whole):
    for video in seen["videos"]:
        assert f"videos/{video.id}.json" in seen["records"]
        assert (f"arrays/{video.id}/frames.npz" in seen["frames"]) == (video.content == "pixels")
        for kind, counted in (("points", lambda p: video.id in p), ("clips", marked_in(video))):  # noqa: B023
            assert sum(map(counted, seen[kind])) == sum(map(counted, whole[kind]))


def marked_in(video):
    return lambda clip: clip.video_id == video.id and clip.source == "annotation"


@pytest.mark.parametrize("stores", ["embedded", "neo4j"])
def test_a_kill_at_any_point_leaves_the_library_of_an_undisturbed_run(
    stores, folder, undisturbed, tmp_path, long, request
):
    server = request.getfixturevalue("neo4j_server") if stores == "neo4j" else {}
    settings, chance = Settings(library=tmp_path / "library", **server), random.Random(stores)
    before = undisturbed[next(reversed(ACTS))][1]
    # Removals are most of a round, and jobs take the longest, so a job's recovery is killed as well.
    for act in itertools.islice(itertools.cycle(ACTS), 100 if long else 9):
        touches, after = undisturbed[act]
        delay = chance.choice([0, chance.uniform(0, MOST_DELAY_SECONDS)])
        accepted = "accepted" in in_child(settings, folder, act, chance.randrange(touches), delay)
        if act in JOBS:
            in_child(settings, folder, None, chance.randrange(touches), delay)
        with closing(open_application(settings)) as app:
            if act in JOBS:
                assert_only_whole_videos(state_of(app), after)
                finish_jobs(app)
            if (state := state_of(app)) != after:
                assert not accepted, f"{act} was accepted and is lost: {differences(state, after)}"
                assert state == before, f"{act} is half done"
                ACTS[act](app, folder)
                finish_jobs(app)
                assert state_of(app) == after
        before = after
    with closing(open_application(settings)) as app:
        app.stores.graph.clear()


def differences(a, b):
    return {part: (a[part], b[part]) for part in a if a[part] != b[part]}


def crash_on_zebra(settings, folder):
    import ingest.extraction

    embed = ingest.extraction.embed_video

    def embed_or_die(path, *rest):
        if path.stem == "zebra":
            time.sleep(0.5)
            os.kill(os.getpid(), signal.SIGKILL)
        return embed(path, *rest)

    ingest.extraction.embed_video = embed_or_die
    with closing(open_application(settings)) as app:
        if not app.jobs.open():
            app.ingest(IngestRequest(paths=(str(folder / "videos"),)))
        app.jobs.resume()
        app.jobs.get(app.jobs.open()[0].id, 120)


def test_a_file_that_kills_the_process_is_given_up_and_the_rest_goes_in(folder, tmp_path):
    settings, context = Settings(library=tmp_path / "library"), multiprocessing.get_context("forkserver")
    context.set_forkserver_preload(PRELOADED)
    for _ in range(8):
        child = context.Process(target=crash_on_zebra, args=(settings, folder))
        child.start()
        child.join()
        if child.exitcode == 0:
            break
    with closing(open_application(settings)) as app:
        [job] = app.jobs.latest(5)
        [failure] = [outcome for outcome in job.files if outcome.status == "failed"]
        assert (job.state, app.stores.graph.count("Video")) == ("done", 5)
        assert failure.file.endswith("zebra.mp4")
        assert "crashed 3 times while on this file" in failure.message
