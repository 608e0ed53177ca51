import json
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest
from typer.testing import CliRunner

from core.settings import Settings
from ingest import points
from services.cli.doctor import commands
from services.doctor.surroundings import check_disk, check_models
from tests.conftest import run_ingest
from tests.footage import write_video
from tests.paintshop import answers, ended, problems, upload, write_paintshop

MINE = "WHERE n.stepsight_key STARTS WITH $prefix"
# What an analyst might do, and what the doctor then says. The last four leave every count as it was.
TAMPERING = [
    (f"MATCH (n:Video) {MINE} AND n.name = 'door' DETACH DELETE n", "lacks 4 elements, of the video 'door'"),
    (
        f"MATCH (n:Step)-[r:NEXT]->(o:Step) {MINE} CREATE (n)-[:NEXT {{count: r.count, probability: 1.0}}]->(o)",
        "has 1 element that the library does not",
    ),
    (f"MATCH (n:Step)-[r:NEXT]->(:Step) {MINE} SET r.count = 9", "in 1 element, of the task 'paint'"),
    (f"MATCH (n:Segment) {MINE} AND n.end_seconds = 5.0 SET n.end_seconds = 5.01", "of the video 'wall'"),
    (f"MATCH (n:Instruction) {MINE} SET n.text = 'sand'", "2 elements, of the document 'guide'"),
    (f"MATCH (n:Task) {MINE} SET n.library = 'other'", "lacks 1 element, of the task 'paint'"),
]


@pytest.fixture
def shop(tmp_path):
    return write_paintshop(tmp_path / "videos")


@pytest.fixture
def doctor(tmp_path):
    """Runs the command, and gives its exit status and each part's check."""

    def run(folder=tmp_path / "library"):
        result = CliRunner().invoke(
            commands, ["doctor", "--json", "--library", str(folder)], catch_exceptions=False
        )
        return result.exit_code, {check["part"]: check for check in json.loads(result.stdout)["checks"]}

    return run


@pytest.mark.parametrize("engine", ["ladybug", "neo4j"])
def test_drift_in_the_graph_is_found_by_content_and_reindexing_mends_it(open_app, shop, request, engine):
    app = open_app(**request.getfixturevalue("neo4j_server") if engine == "neo4j" else {})
    run_ingest(app, shop)
    graph = app.stores.graph.engine
    for statement, said in TAMPERING:
        assert problems(app, "graph") == []
        graph.write([(statement, {"prefix": f"{graph.index_id}:"})])
        [problem] = problems(app, "graph")
        assert said in problem
        app.indexer.rebuild()
    assert problems(app) == []
    graph.clear()


@pytest.mark.parametrize("store", ["edge", "qdrant"])
def test_drift_in_the_vectors_is_found_by_content(open_app, shop, request, store):
    app = open_app(qdrant_url=request.getfixturevalue("qdrant_front").url if store == "qdrant" else None)
    run_ingest(app, shop)
    wall = app.stores.find_video("wall")
    first, *rest = points.speech_points(app.stores, app.models, wall)
    for held, said in (
        ([], "lacks 1 point, of the video 'wall'"),
        ([first, replace(first, position=9)], "has 1 point that the library does not"),
        ([replace(first, vector=np.roll(first.vector, 1))], "differs from the library in 1 point"),
        ([replace(first, details=first.details | {"start": 0.5})], "differs"),
        ([replace(first, task="other")], "differs"),
    ):
        app.stores.vectors.replace("texts", [wall.id], [*held, *rest])
        [problem] = problems(app, "vectors")
        assert said in problem
    app.stores.vectors.replace("texts", [wall.id], [first, *rest])
    assert problems(app) == []


def test_damage_to_any_record_or_array_is_named(app, api, ingest, shop):
    ingest(shop)
    app.editor.rename_step("paint", "coat", "top coat")
    api.post(f"/v1/runs/{api.post('/v1/runs').json()['id']}/finish")
    folder = app.stores.library.folder
    kept = [*folder.glob("[a-z]*.json"), *folder.glob("*/*.json"), *folder.glob("arrays/*/frames.npz")]
    assert {"videos", "documents", "corrections", "inferences", "reports", "jobs"} <= {
        p.parent.name for p in kept
    }
    for path in kept:
        whole = path.read_bytes()
        flipped = whole.replace(np.float16(1).tobytes(), np.float16(2).tobytes())
        for damaged in {whole[: len(whole) // 2], b"", flipped} - {whole}:
            path.write_bytes(damaged)
            [problem] = problems(app, "library")
            assert (path.relative_to(folder).as_posix() in problem, "damaged" in problem) == (True, True)
        path.write_bytes(whole)
    assert problems(app) == []


@pytest.mark.parametrize("lost", ["record", "frames"])
def test_what_is_missing_is_named_and_the_remedy_works(app, api, ingest, shop, lost):
    ingest(shop)
    before, wall, folder = answers(api), app.stores.find_video("wall").id, app.stores.library.folder
    path = Path("videos", f"{wall}.json") if lost == "record" else Path("arrays", wall, "frames.npz")
    (folder / path).unlink()
    assert any("'wall'" in problem and str(path) in problem for problem in problems(app))
    if lost == "record":
        assert ended(api, api.post("/v1/reindex"))["state"] == "done"
    ingest(shop)
    assert (answers(api), problems(app)) == (before, [])


def test_files_that_are_gone_or_changed_are_named(app, api, ingest, shop, tmp_path):
    ingest(shop)
    ended(api, upload(api, write_video(tmp_path / "gate.mp4", [("white", 2)])))
    next(app.stores.library.uploads.glob("*/gate.mp4")).unlink()
    (shop / "paint" / "guide.md").write_text("Other words.")
    door = shop / "paint" / "door.mp4"
    door.write_bytes(door.read_bytes()[::-1])
    found = api.post("/v1/doctor").json()
    [files] = [check for check in found["checks"] if check["part"] == "files"]
    assert [(f["severity"], f["problem"].split("'")[1]) for f in files["findings"]] == [
        ("fault", "gate"),
        ("warning", "guide"),
    ]
    assert not found["healthy"]
    assert sum("door.mp4, has changed" in problem for problem in problems(app, deep=True)) == 1


def test_the_command_tells_a_sound_library_from_one_that_will_not_open(
    app, ingest, shop, doctor, monkeypatch
):
    monkeypatch.setattr("services.doctor.surroundings._weights", lambda role, name: ())
    ingest(shop)
    app.close()
    status, checks = doctor()
    assert (status, checks["library"]["summary"]) == (0, "2 videos, 1 document")
    assert "points compared" in checks["vectors"]["summary"]

    with monkeypatch.context() as patch:
        patch.setenv("STEPSIGHT_MAX_RUNS", "many")
        status, checks = doctor()
    assert (status, checks["library"]["state"]) == (1, "ok")
    assert "STEPSIGHT_MAX_RUNS" in checks["opening"]["findings"][0]["problem"]

    manifest = app.stores.library.folder / "library.json"
    for damage, said in ((lambda: manifest.write_text("{"), "damaged"), (manifest.unlink, "missing")):
        damage()
        status, checks = doctor()
        assert (status, checks["graph"]["state"], "opening" in checks) == (1, "skipped", False)
        assert checks["library"]["findings"][0]["problem"] == f"library.json is {said}."


def test_models_that_are_absent_cut_short_or_out_of_reach_are_named(tmp_path, qdrant_front):
    from safetensors.numpy import save

    for name, length in (("whole", None), ("cut", -4)):
        (tmp_path / name).mkdir()
        (tmp_path / name / "model.safetensors").write_bytes(save({"w": np.ones(9)})[:length])
    qdrant_front.status = 401
    settings = Settings(
        encoder=str(tmp_path / "whole"),
        sentence_encoder="nobody/nothing",
        reranker=str(tmp_path / "cut"),
        transcriber=str(tmp_path / "gone"),
        mllm_url=qdrant_front.url,
    )
    assert [finding.problem for finding in check_models(settings, None).findings] == [
        f"The transcriber has no weights in {tmp_path / 'gone'}.",
        "The reranker's model.safetensors is damaged.",
        "The MLLM server answered 401.",
        "The sentence encoder, nobody/nothing, is not on this machine yet.",
    ]


@pytest.mark.parametrize(("free", "state"), [(1 << 20, "fault"), (1 << 30, "warning"), (1 << 40, "ok")])
def test_a_disk_is_judged_by_its_free_space(tmp_path, monkeypatch, free, state):
    monkeypatch.setattr("services.doctor.surroundings.free_bytes", lambda folder: free)
    assert check_disk(tmp_path).state == state
