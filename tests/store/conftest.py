import uuid

import pytest
from qdrant_client import QdrantClient

from store.graph.ladybug import LadybugEngine
from store.graph.neo4j import Neo4jEngine
from store.graph.store import GraphStore
from store.vectors.edge import EdgeVectors
from store.vectors.qdrant import QdrantVectors


@pytest.fixture(params=["ladybug", "neo4j"])
def open_graph(request, tmp_path):
    """Opens the graph of a new library; on a server, beside the others."""
    opened = []

    def open_graph():
        library = uuid.uuid4().hex[:16]
        if request.param == "ladybug":
            engine = LadybugEngine(tmp_path / library)
        else:
            server = request.getfixturevalue("neo4j_server")
            engine = Neo4jEngine(
                server["neo4j_uri"], (server["neo4j_user"], server["neo4j_password"]), "neo4j"
            )
        opened.append(GraphStore(engine, library))
        return opened[-1], library

    yield open_graph
    for graph in opened:
        graph.clear()
        graph.close()


@pytest.fixture(params=["edge", "qdrant-local", "qdrant-server"])
def open_vectors(request, tmp_path):
    """Opens the vectors of a new library; through qdrant-client, beside the others."""
    opened = []
    if request.param == "qdrant-server":
        client = QdrantClient(request.getfixturevalue("qdrant_server")["qdrant_url"])
    else:
        client = QdrantClient(":memory:")

    def open_vectors():
        library = uuid.uuid4().hex[:16]
        opened.append(
            EdgeVectors(tmp_path / library) if request.param == "edge" else QdrantVectors(client, library)
        )
        return opened[-1]

    yield open_vectors
    for vectors in opened:
        vectors.clear()
    client.close()
