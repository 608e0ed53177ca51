import shutil

import pytest

from core.errors import UnavailableError
from core.jobs import IngestRequest
from retrieval.catalogue import graph_view
from retrieval.search import search
from tests.conftest import run_ingest
from tests.footage import write_video


@pytest.fixture
def folder(tmp_path):
    write_video(tmp_path / "videos" / "a.mp4", [("red", 2), ("blue", 3)])
    (tmp_path / "videos" / "steps.csv").write_text(
        "video,task,step,start,end\na,paint,prime,0,2\na,paint,coat,2,5\n"
    )
    return tmp_path / "videos"


def answers(app):
    app.indexer.catch_up()
    [result] = search(app.stores, app.models, "blue").results
    return result.video, result.moments[0].start, graph_view(app.stores, "paint")


@pytest.mark.parametrize("damage", ["delete", "garble", "delete vectors"])
def test_a_lost_index_is_rebuilt_without_the_video(open_app, folder, tmp_path, damage):
    app = open_app()
    run_ingest(app, folder)
    before = answers(app)
    app.close()
    shutil.rmtree(folder)
    index = tmp_path / "library" / "index"
    if damage == "garble":
        for path in filter(lambda path: path.is_file(), index.rglob("*")):
            path.write_bytes(b"garbage\xff")
    else:
        shutil.rmtree(index if damage == "delete" else index / "vectors" / "frames")
    assert answers(open_app()) == before


def test_a_change_that_the_graph_missed_is_finished_later(app, folder, monkeypatch):
    def fail(update):
        raise UnavailableError("Neo4j can't be reached.")

    app.indexer.catch_up()
    with monkeypatch.context() as patch:
        patch.setattr(app.stores.graph, "apply", fail)
        job = app.jobs.get(app.ingest(IngestRequest(paths=(str(folder),))).id, wait_seconds=60)
        assert (job.state, job.error) == ("failed", "Neo4j can't be reached.")
        assert search(app.stores, app.models, "blue").results == []
    assert answers(app)[:2] == ("a", 2)


def test_a_library_moves_to_neo4j_and_back_without_encoding(open_app, folder, neo4j_server):
    embedded = open_app()
    run_ingest(embedded, folder)
    before = answers(embedded)
    embedded.close()

    served = open_app(**neo4j_server)
    job = served.jobs.get(served.reindex().id, wait_seconds=120)
    assert (job.result["graph"], job.result["videos"]) == ("Neo4j", 1)
    assert (answers(served), served.models.encoder.images_encoded) == (before, 0)
    served.editor.rename_step("paint", "coat", "top coat")
    renamed = answers(served)
    served.stores.graph.clear()
    served.close()
    assert answers(open_app()) == renamed != before


@pytest.mark.parametrize("qdrant", ["front", "server"])
def test_a_library_moves_to_qdrant_without_encoding(open_app, folder, request, qdrant):
    server = request.getfixturevalue(f"qdrant_{qdrant}")
    settings = server if qdrant == "server" else {"qdrant_url": server.url}
    embedded = open_app()
    run_ingest(embedded, folder)
    before = answers(embedded)
    embedded.close()

    moved = open_app(**settings)
    assert moved.jobs.get(moved.reindex().id, wait_seconds=120).state == "done"
    assert (answers(moved), moved.models.encoder.images_encoded) == (before, 0)
    moved.stores.vectors.clear()
