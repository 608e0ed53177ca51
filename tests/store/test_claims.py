"""Libraries, and copies of one library, on the same Neo4j and Qdrant."""

import shutil
from contextlib import closing

import pytest
from qdrant_client import models

from core.errors import UnavailableError
from core.settings import Settings
from store.claims import Claim
from store.graph.neo4j import Neo4jEngine
from store.library import Library
from store.stores import open_stores
from tests.conftest import run_ingest
from tests.paintshop import answers, api_of, problems, video_names, write_paintshop


@pytest.fixture
def servers(neo4j_server, qdrant_front):
    return neo4j_server | {"qdrant_url": qdrant_front.url}


@pytest.fixture
def original(open_app, servers, tmp_path):
    app = open_app(**servers)
    run_ingest(app, write_paintshop(tmp_path / "videos"))
    return app


def faults(app):
    return [problem for problem in problems(app) if "also holds" not in problem]


def test_a_folder_keeps_its_index_when_moved_or_given_away_and_a_copy_gets_its_own(tmp_path):
    def index(name, **options):
        return Claim(Library(tmp_path / name, "sentences"), "Neo4j", **options).id

    first = index("a")
    (tmp_path / "a").rename(tmp_path / "b")
    (tmp_path / "b" / "servers" / "anchor").chmod(0o700)
    (tmp_path / "mounted").symlink_to(tmp_path / "b")
    assert index("b") == index("mounted", writer=False) == first
    shutil.copytree(tmp_path / "b", tmp_path / "copy")
    shutil.copytree(tmp_path / "b", tmp_path / "bare", ignore=shutil.ignore_patterns("servers"))
    assert len({index("b"), index("copy"), index("bare")}) == 3
    assert index("copy") == index("copy")


def test_a_copy_and_its_original_leave_each_other_and_strangers_alone(
    open_app, original, servers, qdrant_front, tmp_path
):
    graph = original.stores.graph.engine
    mark = {"mark": f"beside {graph.index_id}", "id": original.stores.library.manifest.id}
    graph.write(
        [("CREATE (:Video {name: 'theirs', library: $id, mark: $mark})-[:NEXT]->(:Task {mark: $mark})", mark)]
    )
    qdrant_front.client.create_collection("frames", models.VectorParams(size=2, distance="Cosine"))
    before = answers(api_of(original))

    shutil.copytree(tmp_path / "library", tmp_path / "copy")
    copy = open_app(**servers, library=tmp_path / "copy")
    api = api_of(copy)
    api.delete("/v1/videos/wall").raise_for_status()
    copy.indexer.rebuild()
    assert (video_names(api), faults(copy)) == (["door"], [])
    assert (answers(api_of(original)), faults(original)) == (before, [])

    # The copy is thrown away, and what it left is dropped.
    api, left = api_of(original), copy.stores.graph.engine.index_id
    assert [left in problem for problem in problems(original, "graph")] == [True]
    for index in (graph.index_id, mark["id"], "frames"):
        assert api.delete(f"/v1/indexes/{index}").status_code == 404
    for index in (left, *original.stores.vectors.other_indexes()):
        api.delete(f"/v1/indexes/{index}").raise_for_status()
    assert (answers(api), problems(original)) == (before, [])
    assert graph.read("MATCH (n {library: $id}) RETURN n", {"id": left}) == []

    graph.clear()
    original.stores.vectors.clear()
    assert graph.read("MATCH (n {mark: $mark}) RETURN count(*) AS n", mark) == [{"n": 2}]
    graph.write([("MATCH (n {mark: $mark}) DETACH DELETE n", mark)])
    assert [found.name for found in qdrant_front.client.get_collections().collections] == ["frames"]


def test_a_snapshot_that_passes_for_its_original_is_told_apart_at_the_first_change(
    open_app, original, servers, tmp_path, monkeypatch
):
    api = api_of(original)
    before = answers(api)
    shutil.copytree(tmp_path / "library", tmp_path / "clone")
    monkeypatch.setattr(Claim, "_settle", lambda claim: None)
    clone = open_app(**servers, library=tmp_path / "clone")
    api_of(clone).delete("/v1/videos/wall").raise_for_status()

    assert api.get("/v1/videos").status_code == 503
    assert (answers(api), faults(original)) == (before, [])
    assert (video_names(api_of(clone)), faults(clone)) == (["door"], [])
    for app in (original, clone):
        app.stores.graph.clear()


def test_a_replica_follows_the_writer_and_sees_nothing_of_a_rebuild(original, servers, tmp_path):
    with closing(open_stores(Settings(**servers, library=tmp_path / "library"), writer=False)) as replica:
        assert replica.graph.count("Video") == 2
        api_of(original).delete("/v1/videos/wall").raise_for_status()
        assert replica.graph.count("Video") == 1
        assert replica.vectors.revision() == original.indexer.stamp()

        def look(share):
            with pytest.raises(UnavailableError, match="being rebuilt"):
                replica.graph.count("Video")

        original.indexer.rebuild(look)
        assert replica.graph.count("Video") == 1
    original.stores.graph.clear()


def test_a_server_put_back_to_an_earlier_state_is_noticed_and_stays_this_folders(tmp_path):
    lost = []
    claim = Claim(Library(tmp_path, "sentences"), "Neo4j", lambda: lost.append(True))
    index = claim.id
    for stamp in "abc":
        claim.announce(stamp)
        claim.confirm(stamp)
    claim.verify(lambda: "c")
    with pytest.raises(UnavailableError, match="does not hold"):
        claim.verify(lambda: "b")
    claim.begin_again("b")
    assert (lost, claim.id) == ([True], index)


def test_a_commit_that_overtakes_a_read_is_not_taken_for_a_server_put_back(original, monkeypatch):
    stamp = Neo4jEngine._stamp

    def overtaken(*arguments):
        monkeypatch.setattr(Neo4jEngine, "_stamp", stamp)
        found = stamp(*arguments)
        original.editor.remove_video("wall")
        return found

    monkeypatch.setattr(Neo4jEngine, "_stamp", overtaken)
    assert original.stores.graph.count("Video") == 1
    assert not original.stores.lost.is_set()
    original.stores.graph.clear()
