import json
import subprocess
import sys
import time
from typing import get_args

import pytest
from filelock import FileLock
from typer.testing import CliRunner

from core.errors import BadInputError, ConflictError, NotFoundError
from model.install.checkpoint import checkpoint_in, load_checkpoint, read_header
from model.install.encoder import GridEncoder
from model.install.prompts import Kind
from services.cli.main import app as cli
from services.holding import take_library
from tests.colour_tasks import write_takes
from tests.tiny_mllm import CPU, tiny_config

PROGRAM = "from services.cli.main import main; main()"


@pytest.fixture
def library(app, ingest, tmp_path):
    """Held throughout, as by a server."""
    ingest(write_takes(tmp_path / "takes"))
    lock = take_library(app.settings.library)
    yield app.settings.library
    lock.release()


@pytest.fixture(scope="module")
def train(tmp_path_factory):
    tiny = tiny_config(tmp_path_factory.mktemp("tiny"))
    return ["train", "mllm", "--language-model", tiny.language_model, "--encoder", tiny.encoder, "--json"]


def run(*arguments):
    return CliRunner().invoke(cli, list(map(str, arguments)), catch_exceptions=False)


def test_dialogs_are_json_lines_of_every_kind(library):
    dialogs = list(map(json.loads, run("dialogs", "--library", library).stdout.splitlines()))
    assert {dialog["kind"] for dialog in dialogs} == set(get_args(Kind))
    toast = list(map(json.loads, run("dialogs", "--task", "Toast", "--library", library).stdout.splitlines()))
    assert toast == [dialog for dialog in dialogs if dialog["video"] in ("toast2", "toast3")]
    with pytest.raises(NotFoundError, match="coffee"):
        run("dialogs", "--task", "coffee", "--library", library)


def test_training_shows_its_loss_and_encodes_frames_once(library, train, tmp_path, monkeypatch):
    (tmp_path / "takes" / "tea2.mp4").unlink()
    result = run(*train, "--epochs", 1, "--aggregator", "flatten", "--library", library)
    assert "loss" in result.stderr
    assert json.loads(result.stdout).items() >= {"videos": 5, "videos_with_frames": 4}.items()
    assert load_checkpoint(checkpoint_in(library), CPU).config.aggregator == "flatten"
    monkeypatch.delattr(GridEncoder, "encode")
    run(*train, "--epochs", 1, "--no-graph", "--library", library)
    assert not read_header(checkpoint_in(library)).config.graph


def test_a_library_without_frames_trains_on_the_order_of_steps(app, ingest, train, tmp_path):
    (tmp_path / "steps.csv").write_text("video,task,step,start,end\none,tea,boil,0,5\none,tea,pour,5,9")
    ingest(tmp_path / "steps.csv")
    trained = json.loads(run(*train, "--epochs", 20, "--library", app.settings.library).stdout)
    assert trained["videos_with_frames"] == 0
    assert trained["last_loss"] < trained["first_loss"]


def test_nothing_to_learn_from_is_said_and_starts_no_library(app, train, tmp_path):
    with pytest.raises(ConflictError, match="no library"):
        run(*train, "--library", tmp_path / "none")
    assert not (tmp_path / "none").exists()
    with pytest.raises(ConflictError, match="has steps"):
        run(*train, "--library", app.settings.library)


def test_an_output_that_is_a_folder_or_in_use_is_refused(library, train, tmp_path):
    with pytest.raises(BadInputError, match="is a folder"):
        run(*train, "--library", library, "--output", tmp_path)
    with FileLock(tmp_path / ".mine.lock"), pytest.raises(ConflictError, match="Another command"):
        run(*train, "--library", library, "--output", tmp_path / "mine")


def test_a_killed_training_is_finished_by_two_processes_under_the_launcher(library, train):
    command = [sys.executable, "-c", PROGRAM, *train, "--epochs", "6", "--library", str(library)]
    progress = library / "models" / "mllm.safetensors.progress"
    with subprocess.Popen(command) as process:
        while not progress.exists() and process.poll() is None:
            time.sleep(0.01)
        process.kill()
    assert not checkpoint_in(library).exists()
    launcher = [sys.executable, "-m", "torch.distributed.run", "--standalone", "--local-addr=127.0.0.1"]
    launched = [*launcher, "--nproc-per-node=2", "--no-python", *command]
    trained = json.loads(subprocess.run(launched, stdout=subprocess.PIPE, check=True, timeout=600).stdout)
    assert trained["processes"] == 2
    assert 0 < trained["resumed_steps"] < trained["steps"]
    assert trained["last_loss"] < trained["first_loss"]
    assert not progress.exists()
    assert load_checkpoint(checkpoint_in(library), CPU).tasks
