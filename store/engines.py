"""Opens the graph store and the vector store that the settings name."""

from collections.abc import Callable
from functools import partial

from core.errors import BadInputError
from core.settings import Settings
from store.claims import Claim
from store.graph.store import GraphStore
from store.library import Library
from store.vectors.store import VectorStore


def open_graph(
    settings: Settings, library: Library, on_lost: Callable[[], None], writer: bool = True
) -> GraphStore:
    """`on_lost` is called, from any thread, when the store turns out not to hold the library any more."""
    if settings.neo4j_uri is None:
        from store.graph.ladybug import LadybugEngine

        return GraphStore(LadybugEngine(library.folder / "index" / "graph", library.manifest.id, on_lost))
    from store.graph.neo4j import Neo4jEngine

    password = settings.neo4j_password
    auth = (settings.neo4j_user, password.get_secret_value()) if password else None
    claim = Claim(library, "Neo4j", on_lost, writer)
    return GraphStore(Neo4jEngine(settings.neo4j_uri, auth, settings.neo4j_database, claim))


def open_vectors(
    settings: Settings, library: Library, on_lost: Callable[[], None], writer: bool = True
) -> VectorStore:
    if settings.qdrant_url is None:
        from store.vectors.edge import EdgeVectors

        return EdgeVectors(library.folder / "index" / "vectors")
    from qdrant_client import QdrantClient

    from store.vectors.qdrant import QdrantVectors

    key = settings.qdrant_key.get_secret_value() if settings.qdrant_key else None
    connect = partial(QdrantClient, settings.qdrant_url, api_key=key, timeout=60, check_compatibility=False)
    try:
        return QdrantVectors(connect, Claim(library, "Qdrant", on_lost, writer))
    except ValueError as error:
        raise BadInputError("STEPSIGHT_QDRANT_URL must look like http://localhost:6333.") from error
