import os
import signal
import subprocess
import sys
import threading

import numpy as np
import pytest

from model.sentences import unit_rows
from store.vectors import edge
from store.vectors.edge import EdgeVectors
from store.vectors.store import Point

EACH = 50


def points(owner, word="stir"):
    vectors = unit_rows(np.random.default_rng(list(f"{owner}{word}".encode())).standard_normal((EACH, 16)))
    return [
        Point(owner, "speech", n, None, v, {"text": word}, f"{word} {owner}") for n, v in enumerate(vectors)
    ]


def write(vectors, owners, revision, word="stir"):
    vectors.replace("texts", owners, [point for owner in owners for point in points(owner, word)])
    vectors.put_revision(revision)


def contents(vectors):
    return sorted((p["owner"], p["position"], p["text"]) for p, _ in vectors.points("texts"))


def expected(**words):
    return sorted((owner, n, word) for owner, word in words.items() for n in range(EACH))


def shards(folder):
    return [path.name for path in folder.glob("*/")]


@pytest.fixture
def vectors(tmp_path):
    vectors = EdgeVectors(tmp_path, optimize_points=4 * EACH)
    yield vectors
    vectors.close()


@pytest.fixture
def building(monkeypatch):
    """Holds the optimiser after its copy is made: `reached` is set then, and `go` lets it on."""
    reached, go, real = threading.Event(), threading.Event(), edge.optimize_apart

    def held(folder, stopping):
        reached.set()
        while not (go.wait(0.01) or stopping.is_set()):
            pass
        real(folder, stopping)

    monkeypatch.setattr(edge, "optimize_apart", held)
    return reached, go


def test_writes_add_up_across_restarts_until_the_index_is_optimised(vectors, tmp_path):
    write(vectors, list("bcd"), "1")
    vectors.settle()
    vectors.close()
    assert shards(tmp_path) == ["texts"]
    assert not any(tmp_path.glob("*/segments/*/vector_index*/graph.bin"))

    vectors = EdgeVectors(tmp_path, optimize_points=4 * EACH)
    write(vectors, ["e"], "2")
    vectors.settle()
    wanted = points("c")[7]
    assert vectors.search("texts", wanted.vector, 1, {})[0].payload == wanted.payload
    assert {hit.payload["owner"] for hit in vectors.search("texts", "c", 99, {})} == {"c"}
    vectors.close()
    assert len(shards(tmp_path)) == 1
    assert any(tmp_path.glob("*/segments/*/vector_index*/graph.bin"))


def test_what_is_written_or_removed_while_optimising_is_kept(vectors, building, tmp_path):
    reached, go = building
    write(vectors, list("bcde"), "1")
    assert reached.wait(60)
    vectors.replace("texts", ["b"], [])
    write(vectors, ["c", "f"], "2", "whisk")
    wanted = expected(c="whisk", d="stir", e="stir", f="whisk")
    assert contents(vectors) == wanted
    go.set()
    vectors.settle()
    assert "texts" not in shards(tmp_path)
    vectors.close()

    vectors = EdgeVectors(tmp_path)
    assert (vectors.revision(), contents(vectors)) == ("2", wanted)
    assert {hit.payload["owner"] for hit in vectors.search("texts", "whisk", 999, {})} == {"c", "f"}
    assert vectors.search("texts", points("f", "whisk")[3].vector, 1, {})[0].score == pytest.approx(
        1, abs=1e-3
    )
    vectors.close()


def test_closing_drops_the_work_and_the_next_start_takes_it_up(vectors, building, tmp_path):
    reached, go = building
    write(vectors, list("bcde"), "1")
    assert reached.wait(60)
    vectors.close()
    assert shards(tmp_path) == ["texts"]

    go.set()
    vectors = EdgeVectors(tmp_path, optimize_points=4 * EACH)
    vectors.optimize()
    vectors.settle()
    assert "texts" not in shards(tmp_path)
    assert contents(vectors) == expected(**dict.fromkeys("bcde", "stir"))
    vectors.close()


def test_clearing_while_optimising_brings_nothing_back(vectors, building):
    write(vectors, list("bcde"), "1")
    assert building[0].wait(60)
    vectors.clear()
    write(vectors, ["f"], "2")
    vectors.settle()
    assert contents(vectors) == expected(f="stir")


def test_a_failed_optimiser_leaves_the_index_as_it_was(vectors, tmp_path, monkeypatch, caplog):
    real = edge.optimize_apart

    def spoilt(folder, stopping):
        (folder / "edge_config.json").write_text("{")
        real(folder, stopping)

    monkeypatch.setattr(edge, "optimize_apart", spoilt)
    write(vectors, list("bcde"), "1")
    vectors.settle()
    assert "could not be optimised" in caplog.text
    assert shards(tmp_path) == ["texts"]
    assert contents(vectors) == expected(**dict.fromkeys("bcde", "stir"))


def holds(folder, word):
    files = (path for path in folder.rglob("*") if path.is_file())
    return any(word.encode() in path.read_bytes() for path in files)


@pytest.mark.parametrize("others", ["", "b", "bcdef"], ids=["empty", "small", "optimised"])
def test_erasing_leaves_no_byte_of_a_removed_point(vectors, tmp_path, others):
    write(vectors, ["Zq7"], "1", "Xk9w")
    write(vectors, list(others), "2")
    vectors.settle()
    write(vectors, ["Zq8"], "3", "Xk9w")
    vectors.replace("texts", ["Zq7", "Zq8"], [])
    vectors.put_revision("4")
    assert holds(tmp_path, "Xk9w")
    vectors.erase()
    vectors.settle()
    assert not holds(tmp_path, "Xk9w")
    assert (vectors.revision(), contents(vectors)) == ("4", expected(**dict.fromkeys(others, "stir")))


def test_erasing_while_optimising_reaches_the_copy_too(vectors, building, tmp_path):
    write(vectors, ["Zq7"], "1", "Xk9w")
    write(vectors, list("bcd"), "2")
    assert building[0].wait(60)
    vectors.replace("texts", ["Zq7"], [])
    vectors.erase()
    building[1].set()
    vectors.settle()
    assert not holds(tmp_path, "Xk9w")


KILLED = """
import os, signal, sys
from pathlib import Path
from store.vectors import edge, shard
from tests.store.test_optimizing import EACH, write
setattr(eval(sys.argv[2]), sys.argv[3], lambda *_: os.kill(os.getpid(), signal.SIGKILL))
vectors = edge.EdgeVectors(Path(sys.argv[1]), 4 * EACH)
write(vectors, list("bcde"), "1")
vectors.settle()
"""


@pytest.mark.skipif(os.name != "posix", reason="needs SIGKILL")
@pytest.mark.parametrize(
    "at", [("edge", "optimize_apart"), ("shard.Shard", "take_from"), ("shard.Shard", "close")], ids=str
)
def test_a_kill_while_optimising_loses_nothing_and_leaves_no_copy(tmp_path, at, request):
    killed = subprocess.run([sys.executable, "-c", KILLED, tmp_path, *at], cwd=request.config.rootpath)
    assert killed.returncode == -signal.SIGKILL
    assert len(shards(tmp_path)) == 2
    vectors = EdgeVectors(tmp_path)
    assert (vectors.revision(), contents(vectors)) == ("1", expected(**dict.fromkeys("bcde", "stir")))
    assert len(shards(tmp_path)) == 1
    vectors.close()
