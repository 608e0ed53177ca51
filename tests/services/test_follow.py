import json

import numpy as np
import pytest
from typer.testing import CliRunner

from core.errors import BadInputError, StepsightError
from services.cli.main import app
from tests.films import STEP_SECONDS, film, spans_of


@pytest.fixture(scope="module")
def stepsight(tmp_path_factory):
    """Runs a command on a library of precomputed features."""
    folder = tmp_path_factory.mktemp("follow")
    (videos := folder / "videos").mkdir()
    rows = ["video,task,step,start,end"]
    for take in range(1, 4):
        np.savez(videos / f"take{take}.npz", features=film("abcd", take).vectors)
        rows += [f"take{take},tea,{s.step},{s.start_seconds},{s.end_seconds}" for s in spans_of("abcd")]
    (videos / "steps.csv").write_text("\n".join(rows))

    def run(*arguments):
        return CliRunner().invoke(
            app, [*map(str, arguments), "--library", str(folder / "library")], catch_exceptions=False
        )

    run("ingest", videos, "--encoder", "precomputed")
    return run


def test_a_file_gives_a_line_a_second_and_its_end_tells_what_is_missing(stepsight, tmp_path):
    np.savez(tmp_path / "new.npz", features=7 * film("abc").vectors)
    done = stepsight("follow", tmp_path / "new.npz")
    lines = [json.loads(line) for line in done.stdout.splitlines()]
    assert [line["time"] for line in lines] == list(range(3 * STEP_SECONDS))
    assert [line["step"] for line in lines[STEP_SECONDS - 1 :: STEP_SECONDS]] == ["a", "b", "c"]
    assert [(line["time"], m["step"]) for line in lines for m in line["mistakes"]] == [(23, "d")]
    run = json.loads(stepsight("runs", "--json").stdout)["runs"][0]["id"]
    assert run in done.stderr
    assert 'missing step: "d" was not done.' in stepsight("report", run).stdout


def test_a_video_is_reported_and_recognised_by_name(stepsight):
    assert "No deviations found." in stepsight("report", "take1").stdout
    assert (
        json.loads(stepsight("recognize", "take2", "--start", 8, "--end", 16, "--json").stdout)["step"] == "b"
    )


def test_a_source_that_can_not_be_followed_is_named_and_leaves_no_run(stepsight, tmp_path):
    before = stepsight("runs").stdout
    np.savez(tmp_path / "narrow.npz", features=np.ones((3, 4)))
    (tmp_path / "take.mp4").touch()
    with pytest.raises(BadInputError, match="is not a file, a camera"):
        stepsight("follow", tmp_path / "absent.mp4")
    with pytest.raises(BadInputError, match=r"can follow only a \.npz"):
        stepsight("follow", tmp_path / "take.mp4")
    with pytest.raises(StepsightError, match="has 4 features"):
        stepsight("follow", tmp_path / "narrow.npz")
    assert stepsight("runs").stdout == before
