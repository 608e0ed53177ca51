"""Ingest on a real Ray cluster of one node."""

import os
import secrets
import signal
import socket
import subprocess
import sys
import tempfile
from contextlib import closing, suppress
from pathlib import Path

import pytest

from core.jobs import IngestRequest
from core.settings import Settings
from ingest.cluster import worker_plan
from services.application import Application
from tests.conftest import run_ingest
from tests.faults.story import QuickModels, open_application, state_of, write_files
from tests.paintshop import eventually


class MortalModels(QuickModels):
    """The worker that first gets to a second video is killed in the middle of it."""

    def frame_encoder(self, name):
        fuse = Path(os.environ.get("TEST_FUSE", "none"))
        if self.encoder.images_encoded and fuse.exists():
            fuse.unlink()
            os.kill(os.getpid(), signal.SIGKILL)
        return self.encoder


@pytest.fixture(scope="module")
def cluster():
    """Its address, and the file that makes a worker die."""
    with socket.create_server(("127.0.0.1", 0)) as listener:
        port = listener.getsockname()[1]
    # Ray's sockets need a short path.
    with tempfile.TemporaryDirectory(prefix="ray", ignore_cleanup_errors=True) as folder:
        fuse = Path(folder) / "fuse"
        command = [
            sys.executable,
            "-m",
            "ray.scripts.scripts",
            "start",
            "--head",
            "--block",
            f"--port={port}",
        ]
        command += ["--node-ip-address=127.0.0.1", "--num-cpus=4", "--object-store-memory=100000000"]
        command += ["--include-dashboard=false", "--disable-usage-stats", f"--temp-dir={folder}"]
        values = {"TEST_FUSE": str(fuse), "PYTHONPATH": str(Path(__file__).parents[2])}
        values |= {"RAY_AUTH_MODE": "token", "RAY_AUTH_TOKEN": secrets.token_hex()}
        # As on macOS: a cluster that keeps to loopback.
        values |= {"RAY_ENABLE_WINDOWS_OR_OSX_CLUSTER": "0", "PYTHONUNBUFFERED": "1"}
        # Without a launcher's file in its home, Ray asks the clouds' metadata addresses where it runs.
        (Path(folder) / "ray_bootstrap_config.yaml").write_text("provider: {type: local}")
        log = Path(folder) / "log"
        with log.open("w") as output, pytest.MonkeyPatch.context() as patch:
            for name, value in values.items():
                patch.setenv(name, value)
            head = subprocess.Popen(
                command,
                stdout=output,
                stderr=subprocess.STDOUT,
                start_new_session=True,
                env=os.environ | {"HOME": folder},
            )
            try:
                eventually(lambda: "Ray runtime started" in log.read_text() or head.poll() is not None)
                assert head.poll() is None, log.read_text()
                patch.delenv("TEST_FUSE")
                yield f"127.0.0.1:{port}", fuse
            finally:
                with suppress(ProcessLookupError):
                    os.killpg(head.pid, signal.SIGKILL)
                head.wait()


def test_ray_gives_the_library_of_a_local_ingest_though_a_worker_is_killed(cluster, tmp_path):
    address, fuse = cluster
    write_files(tmp_path)
    (tmp_path / "videos" / "paint" / "broken.mp4").write_bytes(b"")
    with closing(open_application(Settings(library=tmp_path / "local"))) as app:
        local = run_ingest(app, tmp_path / "videos").files, state_of(app)
    fuse.touch()
    settings = Settings(library=tmp_path / "spread")
    with closing(Application(settings, MortalModels(settings))) as app:
        assert (run_ingest(app, tmp_path / "videos", ray=address).files, state_of(app)) == local
        assert app.models.encoder.images_encoded == 0
    assert not fuse.exists()
    assert [outcome.status for outcome in local[0]].count("failed") == 1


def test_a_cluster_that_is_not_there_fails_the_job(app, tmp_path):
    write_files(tmp_path)
    with socket.socket() as unused:
        unused.bind(("127.0.0.1", 0))
        address = f"127.0.0.1:{unused.getsockname()[1]}"
        job = app.jobs.get(
            app.ingest(IngestRequest(paths=(str(tmp_path / "okapi.mp4"),), ray=address)).id, 120
        )
    assert job.error.startswith(f"Ray can't be reached at {address}")


@pytest.mark.parametrize(
    ("nodes", "plan"),
    [
        ([{"CPU": 8}, {"CPU": 5}, {}], (6, {"num_cpus": 2})),
        ([{"CPU": 1}, {"CPU": 1}], (2, {"num_cpus": 1})),
        ([{"CPU": 64}, {"CPU": 16, "GPU": 2}, {"CPU": 2, "GPU": 1}], (10, {"num_cpus": 1, "num_gpus": 0.25})),
    ],
)
def test_workers_go_where_the_gpus_are(nodes, plan):
    assert worker_plan(nodes) == plan
