"""A full disk."""

import os
import resource
import shutil
import subprocess
from contextlib import closing, contextmanager
from itertools import count
from random import Random

import pytest

from core.errors import UnavailableError
from core.settings import Settings
from services.application import Application
from store.graph.ladybug import LadybugEngine
from tests.conftest import run_ingest
from tests.footage import ColourModels, write_video
from tests.paintshop import answers, api_of, ended, eventually, problems, upload, video_names, write_paintshop


@pytest.fixture
def disk(tmp_path):
    """A real file system of 160 MB."""
    (folder := tmp_path / "disk").mkdir()
    mount = ["mount", "-t", "tmpfs", "-o", "size=160m", "tmpfs", folder]
    if not shutil.which("mount") or subprocess.run(mount, capture_output=True).returncode:
        pytest.skip("This user may not mount a tmpfs")
    yield folder
    subprocess.run(["umount", "--lazy", folder], check=True)


def fill(disk, leaving=0):
    with (disk / "filler").open("wb") as file:
        os.posix_fallocate(file.fileno(), 0, shutil.disk_usage(disk).free - leaving)


def opened(disk):
    settings = Settings(library=disk / "library")
    return closing(Application(settings, ColourModels(settings)))


def is_about_the_disk(text):
    return "disk is full" in text or "No space left" in text


def test_a_full_disk_refuses_additions_and_still_answers_and_removes(disk, tmp_path):
    clip = write_video(tmp_path / "gate.mp4", [("white", 2)])
    with opened(disk) as app:
        run_ingest(app, write_paintshop(tmp_path / "videos"))
        api = api_of(app)
        before = answers(api)
        for leaving in (0, 40 << 20):
            fill(disk, leaving)
            refused = upload(api, clip)
            assert (refused.status_code, is_about_the_disk(refused.text)) == (503, True)
            assert answers(api) == before
            assert is_about_the_disk(api.get("/readyz").raise_for_status().json()["warnings"][0])
            assert is_about_the_disk(problems(app, "disk")[0])
        api.delete("/v1/videos/door").raise_for_status()
        fill(disk)
    with pytest.raises(UnavailableError, match="disk is full"), opened(disk):
        pass
    (disk / "filler").unlink()
    with opened(disk) as app:
        assert problems(app) == []
        api = api_of(app)
        assert ended(api, upload(api, clip))["state"] == "done"
        assert video_names(api) == ["gate", "wall"]


def test_a_disk_that_fills_at_any_write_loses_nothing(disk, tmp_path, monkeypatch, long):
    monkeypatch.setattr("ingest.jobs.RETRY_SECONDS", 0.02)
    flush, filler, wanted = os.fsync, disk / "filler", {"door", "wall"}
    with opened(disk) as app:
        app.jobs.resume()
        run_ingest(app, write_paintshop(tmp_path / "videos"))
        api = api_of(app)
        for at in range(40) if long else Random(3).sample(range(36), 4):
            writes = count()

            def filling(descriptor, writes=writes, at=at):
                flush(descriptor)
                if next(writes) == at:
                    fill(disk)

            clip = write_video(tmp_path / f"clip{at}.mp4", [("white", 1 + at / 5)])
            with monkeypatch.context() as patch:
                patch.setattr(os, "fsync", filling)
                accepted = upload(api, clip)
                eventually(lambda: all(is_about_the_disk(job.activity or "") for job in app.jobs.open()))
                assert set(video_names(api)) >= wanted, at
                assert api.get("/v1/search?q=blue").json()["results"][0]["video"] == "wall", at
            filler.unlink(missing_ok=True)
            if accepted.is_success:
                job = ended(api, accepted)
                assert job["state"] == "done", (at, job["error"])
                wanted.add(clip.stem)
            else:
                assert (accepted.status_code, is_about_the_disk(accepted.text)) == (503, True), at
            assert (set(video_names(api)), problems(app)) == (wanted, []), at
    with opened(disk) as app:
        assert problems(app) == []


@contextmanager
def no_file_beyond(size_bytes):
    limits = resource.getrlimit(resource.RLIMIT_FSIZE)
    resource.setrlimit(resource.RLIMIT_FSIZE, (size_bytes, limits[1]))
    try:
        yield
    finally:
        resource.setrlimit(resource.RLIMIT_FSIZE, limits)


def test_ladybug_goes_on_after_a_write_that_ran_out_of_space_halfway(tmp_path):
    def add(prefix, number):
        keys = [f"{prefix}{n}" for n in range(number)]
        engine.write([("UNWIND $keys AS key CREATE (:Task {stepsight_key: key})", {"keys": keys})])

    def total():
        return engine.read("MATCH (n:Task) RETURN count(n) AS n", {})[0]["n"]

    with closing(LadybugEngine(tmp_path, "index")) as engine:
        add("a", 10)
        with no_file_beyond(200_000), pytest.raises(UnavailableError, match="disk is not full"):
            add("b", 10_000)
        assert total() == 10
        engine.revision()
        add("c", 5)
    with closing(LadybugEngine(tmp_path, "index")) as engine:
        assert total() == 15
