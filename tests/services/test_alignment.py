import json

import pytest
from typer.testing import CliRunner

from services.cli.main import app as command
from tests.narration import SECONDS, TEA, TEA_SAID, TYRE, write_captions, write_document


@pytest.fixture
def folder(tmp_path):
    folder = tmp_path / "videos"
    write_captions(folder / "kitchen/monday.vtt", TEA_SAID)
    write_document(folder / "kitchen/manual.md", "Change a tyre", TYRE)
    write_document(folder / "kitchen/recipe.md", "Make tea", TEA)
    (folder / "steps.csv").write_text("video,task,step,start,end\nunseen,other,a,0,5\n")
    return folder


def lines(found):
    return [step["peak"] and int(step["peak"] // SECONDS) for step in found["steps"]]


def test_steps_come_back_in_the_order_given_with_the_attention(api, ingest, folder):
    ingest(folder)
    steps = [TEA[2], TYRE[1], TEA[0], TEA[1]]
    found = api.post("/v1/align", json={"video": "monday", "steps": steps}).json()
    assert [step["text"] for step in found["steps"]] == steps
    assert lines(found) == [2, None, 0, 1]
    assert [found["steps"][1][field] for field in ("start", "end", "peak")] == [None] * 3
    assert [len(row) for row in found["attention"]] == [len(found["times"])] * 4
    assert max(found["attention"][2][:SECONDS]) > 0.5 > max(found["attention"][2][SECONDS:])


def test_the_document_is_named_described_or_chosen(api, ingest, folder):
    ingest(folder)
    for choice in [{"document": "recipe.md"}, {"query": "a cup of tea"}, {}]:
        found = api.post("/v1/align", json={"video": "monday", **choice}).json()
        assert (found["document"], lines(found)) == ("recipe", [0, 1, 2, 3])
    assert lines(api.post("/v1/align", json={"video": "monday", "document": "manual"}).json()) == [None] * 3


def test_a_request_that_cannot_be_met_says_why(api, ingest, folder):
    ingest(folder)
    for body, status, cause in [
        ({"steps": []}, 422, "steps"),
        ({"steps": [" "]}, 422, "blank"),
        ({"steps": TEA, "document": "recipe"}, 422, "only one"),
        ({"document": "nothing"}, 404, "no document"),
        ({"query": "quantum chromodynamics"}, 404, "No document is about"),
        ({"video": "nothing"}, 404, "no video"),
        ({"video": "unseen"}, 409, "no speech"),
    ]:
        response = api.post("/v1/align", json={"video": "monday"} | body)
        assert (response.status_code, cause in response.json()["detail"]) == (status, True), body


def test_the_command_takes_a_name_or_a_file_that_was_never_ingested(folder, tmp_path):
    def run(*arguments):
        done = CliRunner().invoke(command, [*map(str, arguments), "--library", str(tmp_path / "library")])
        assert done.exit_code == 0, done.exception
        return done.stdout

    run("ingest", folder)
    assert lines(json.loads(run("align", "monday", "recipe", "--json"))) == [0, 1, 2, 3]
    printed = run("align", "monday", write_document(tmp_path / "new.md", "Tea", [TEA[0], TYRE[1]]))
    assert ["not shown" in line for line in printed.splitlines()[2:]] == [False, True]
