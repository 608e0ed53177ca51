"""Steps with their graph context, beside neo4j-graphrag's QdrantNeo4jRetriever giving the same.

Both search the same vectors in Qdrant Edge, so neither pays for a Qdrant server. The Neo4j server is the one
that the tests use.
"""

import os
import shutil
from collections.abc import Iterator
from contextlib import closing
from functools import partial
from pathlib import Path
from typing import Any

import neo4j
import numpy as np
from neo4j_graphrag.retrievers import QdrantNeo4jRetriever
from pydantic import SecretStr
from qdrant_client import QdrantClient
from qdrant_client.http.models import QueryResponse, ScoredPoint

from benchmarks.libraries import ingest
from benchmarks.speed.row import Bench, Comparison, median_ms
from benchmarks.youcook2 import load_videos
from core.records import Vectors
from core.settings import Settings
from retrieval.search import STEPS
from retrieval.step_results import CLIPS, NEIGHBOURS, StepResult, step_results
from services.application import Application
from store.graph.engine import KEY
from store.graph.store import GraphStore
from store.stores import Stores
from store.vectors.store import VectorStore

QUERIES = 100
WHERE = {"kind": ["step"]}
PEER = "neo4j-graphrag on Neo4j"
_NEIGHBOURS = (
    "COLLECT {{ MATCH (node){link}(o:Step) RETURN {{step: o.name, probability: r.probability}} "
    f"ORDER BY r.probability DESC, o.name LIMIT {NEIGHBOURS} }}}}"
)
RETRIEVAL = f"""
MATCH (task:Task)-[:HAS_STEP]->(node)
RETURN node.name AS step, node.id AS step_id, task.name AS task, task.id AS task_id, score,
    {_NEIGHBOURS.format(link="<-[r:NEXT]-")} AS previous,
    {_NEIGHBOURS.format(link="-[r:NEXT]->")} AS next,
    COLLECT {{ MATCH (node)-[:REQUIRES]->(o:Step) RETURN o.name ORDER BY o.name }} AS requires,
    COLLECT {{
        MATCH (node)<-[:SHOWS]-(g:Segment)<-[:HAS_SEGMENT]-(v:Video)
        RETURN {{video: v.name, video_id: v.id, start: g.start_seconds, end: g.end_seconds, url: null}}
        ORDER BY v.content = 'pixels' DESC, g.confidence DESC, v.name, v.id, g.position LIMIT {CLIPS}
    }} AS clips
"""


class _EdgeClient(QdrantClient):
    def __init__(self, stores: Stores) -> None:
        super().__init__(":memory:")
        self._stores = stores

    def query_points(self, *_: Any, query: list[float], limit: int, **__: Any) -> QueryResponse:  # type: ignore[override]
        hits = self._stores.vectors.search("texts", np.array(query, np.float32), limit, WHERE)
        index = self._stores.graph.engine.index_id
        points = [
            ScoredPoint(
                id=0, version=0, score=round(hit.score, 4), payload={"id": f"{index}:{hit.payload['id']}"}
            )
            for hit in hits
        ]
        return QueryResponse(points=points)


def measure(bench: Bench) -> Iterator[Comparison]:
    if not (uri := os.environ.get("STEPSIGHT_TEST_NEO4J_URI")):
        raise SystemExit("Set STEPSIGHT_TEST_NEO4J_URI and STEPSIGHT_TEST_NEO4J_PASSWORD: see docs/speed.md.")
    password = os.environ.get("STEPSIGHT_TEST_NEO4J_PASSWORD", "")
    library = bench.cached("crosstask", partial(_fill, bench.data))
    here, there = (shutil.copytree(library, bench.scratch / name) for name in ("embedded", "neo4j"))
    on_server = Settings(library=there, neo4j_uri=uri, neo4j_password=SecretStr(password))
    with (
        closing(Application(Settings(library=here))) as embedded,
        closing(Application(on_server)) as served,
        neo4j.GraphDatabase.driver(uri, auth=("neo4j", password)) as driver,
    ):
        try:
            for app in (embedded, served):
                app.indexer.catch_up()
            texts = [segment.step for video in load_videos(bench.data) for segment in video.segments]
            encoder = embedded.models.sentence_encoder(embedded.stores.sentence_encoder)
            queries = encoder.encode(texts[:: len(texts) // (3 * QUERIES)][: 3 * QUERIES])
            retriever = QdrantNeo4jRetriever(
                driver,
                _EdgeClient(served.stores),
                "texts",
                KEY,
                retrieval_query=RETRIEVAL,
                neo4j_database="neo4j",
                node_label_neo4j="Step",
            )
            graphs = {"Neo4j": served.stores.graph, "Ladybug": embedded.stores.graph}
            yield from _compare(queries, retriever, served.stores.vectors, graphs)
        finally:
            served.stores.graph.clear()


def _compare(
    queries: Vectors, retriever: QdrantNeo4jRetriever, vectors: VectorStore, graphs: dict[str, GraphStore]
) -> Iterator[Comparison]:
    def peer(query: Vectors) -> list[neo4j.Record]:
        return list(retriever.get_search_results(query.tolist(), top_k=STEPS).records)

    def own(graph: GraphStore, query: Vectors) -> list[StepResult]:
        return step_results(graph, vectors.search("texts", query, STEPS, WHERE))

    def own_anew(graph: GraphStore, query: Vectors) -> list[StepResult]:
        graph.forget()
        return own(graph, query)

    # Other queries than the timed ones warm the server's compiler and caches, and Stepsight's.
    for query in queries[QUERIES:]:
        theirs = {record["step_id"]: StepResult(**record.data()) for record in peer(query)}
        for name, graph in graphs.items():
            if theirs != (ours := {result.step_id: result for result in own(graph, query)}):
                raise SystemExit(f"On {name} the answer is {ours}, and neo4j-graphrag's is {theirs}.")
    for case, find in {"": own, ", first after a write": own_anew}.items():
        baseline, *times = median_ms(queries[:QUERIES], peer, *(partial(find, g) for g in graphs.values()))
        for name, time in zip(graphs, times, strict=True):
            what = f"Search with graph context, on {name}{case}"
            yield Comparison(what, time, "ms", PEER, baseline, "" if case else "2x")


def _fill(data: Path, library: Path) -> None:
    with closing(Application(Settings(library=library))) as app:
        ingest(app, data / "crosstask")
