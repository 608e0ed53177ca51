import pytest

from core.settings import Settings
from store import engines
from store.library import Library


def opening(open_store, tmp_path, **settings):
    """Gives a function that opens the store of a new library; on a server, beside the others."""
    opened = []

    def open_new():
        library = Library(tmp_path / f"{open_store.__name__}-{len(opened)}", "sentences")
        opened.append(open_store(Settings(**settings), library, lambda: None))
        return opened[-1]

    yield open_new
    for store in opened:
        store.clear()
        store.close()


@pytest.fixture(params=["ladybug", "neo4j"])
def open_graph(request, tmp_path):
    settings = request.getfixturevalue("neo4j_server") if request.param == "neo4j" else {}
    yield from opening(engines.open_graph, tmp_path, **settings)


@pytest.fixture(params=["edge", "qdrant-front", "qdrant-server"])
def open_vectors(request, tmp_path):
    settings = {}
    if request.param == "qdrant-front":
        settings = {"qdrant_url": request.getfixturevalue("qdrant_front").url}
    elif request.param == "qdrant-server":
        settings = request.getfixturevalue("qdrant_server")
    yield from opening(engines.open_vectors, tmp_path, **settings)
