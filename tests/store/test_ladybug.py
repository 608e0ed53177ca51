import pytest

from store.graph import ladybug
from store.graph.contents import stored_elements
from store.graph.ladybug import LadybugEngine
from tests.paintshop import eventually

ADD = "UNWIND $names AS name CREATE (:Task {stepsight_key: 'x:' + name, library: 'x', id: name, name: name})"
KEPT = ["", "NULL", 'a, "b"\n水']


def holding_a_deleted_name(folder):
    engine = LadybugEngine(folder, "x")
    engine.write([(ADD, {"names": [*KEPT, "confidential"]})])
    engine.read("CHECKPOINT", {})
    engine.write([("MATCH (n:Task {name: 'confidential'}) DELETE n", {})])
    assert has_traces(folder)
    return engine


def has_traces(folder):
    return any(b"confidential" in path.read_bytes() for path in folder.rglob("*") if path.is_file())


@pytest.mark.parametrize("name", ["plain", 'Jo\'s [new] "видео" *?\\; x'])
def test_erasing_leaves_no_trace_in_the_files_and_the_rest_as_it_was(tmp_path, name):
    engine = holding_a_deleted_name(tmp_path / name)
    before = dict(stored_elements(engine))
    engine.erase()
    assert (has_traces(tmp_path), dict(stored_elements(engine)), len(before)) == (False, before, len(KEPT))
    engine.write([(ADD, {"names": ["more"]})])
    engine.close()


@pytest.mark.parametrize("then", ["wait", "close", "crash"])
def test_a_large_graph_is_erased_later_whatever_happens(tmp_path, monkeypatch, then):
    monkeypatch.setattr(ladybug, "ERASE_AT_ONCE_BYTES", 0)
    engine = holding_a_deleted_name(tmp_path)
    if then == "wait":
        monkeypatch.setattr(ladybug, "ERASE_AFTER_SECONDS", 0)
    engine.erase()
    if then == "close":
        engine.close()
    elif then == "crash":
        engine._disconnect()
        monkeypatch.setattr(ladybug, "ERASE_AFTER_SECONDS", 0)
        engine = LadybugEngine(tmp_path, "x")
    eventually(lambda: not (tmp_path / ladybug.ERASING).exists())
    engine.close()
    assert not has_traces(tmp_path)


def test_ever_new_queries_do_not_fill_the_buffer(tmp_path, monkeypatch):
    monkeypatch.setattr(ladybug, "BUFFER_BYTES", 256 << 20)
    engine = LadybugEngine(tmp_path, "x")
    engine.write([(ADD, {"names": [f"{n:03}" for n in range(300)]})])
    for offset in range(300):
        page = (
            f"MATCH (n:Task) WHERE n.library = $x RETURN n.id AS id ORDER BY n.name, id SKIP {offset} LIMIT 1"
        )
        assert engine.read(page, {"x": "x"}) == [{"id": f"{offset:03}"}]
    engine.close()
