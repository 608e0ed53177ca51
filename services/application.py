"""The one place that builds the stores and models, and hands them on."""

import os
from pathlib import Path

from pydantic import JsonValue, TypeAdapter, ValidationError

from core.encoders import canonical_encoder
from core.jobs import IngestRequest, Job
from core.records import Text
from core.settings import Settings
from ingest.editing import Editor
from ingest.indexer import Indexer
from ingest.jobs import Jobs, Progress
from ingest.uploads import discard_unused
from model.models import Models
from retrieval.runs.registry import Runs
from store.stores import open_stores


class Application:
    """The caller must hold the library: see services/hosting.py."""

    def __init__(self, settings: Settings, models: Models | None = None) -> None:
        self.settings = settings
        self.stores = open_stores(settings)
        self.models = models or Models(settings)
        self.indexer = Indexer(self.stores, self.models)
        self.editor = Editor(self.stores, self.indexer)
        self.jobs = Jobs(self.stores.library.jobs)
        self.runs = Runs(self.stores, self.models, settings)

    def ingest(self, request: IngestRequest, uploaded: bool = False) -> Job:
        encoder = request.encoder or self.settings.encoder
        request = request.model_copy(update={"encoder": encoder, "task": _task_name(request.task)})
        library, paths = self.stores.library, [Path(path) for path in request.paths]

        def work(progress: Progress) -> None:
            from ingest.pipeline import Ingestion

            try:
                ingestion = Ingestion(self.stores, self.models, self.indexer, request, progress)
                ingestion.run(self.settings.frames_per_second)
            finally:
                if uploaded and self.indexer.is_current:
                    discard_unused(library, paths, progress.files)

        if request.encoder and not uploaded:
            library.check_encoder(canonical_encoder(request.encoder))
        # A caller knows an upload by its name, and need not learn where the library lies.
        return self.jobs.submit(
            "ingest", work, hidden_prefix=f"{paths[0].parent}{os.sep}" if uploaded else ""
        )

    def reindex(self) -> Job:
        def work(progress: Progress) -> JsonValue:
            self.indexer.rebuild(lambda share: progress.report(share, "Rebuilding the indexes"))
            return {
                "graph": "Neo4j" if self.settings.neo4j_uri else "Ladybug",
                "vectors": "Qdrant" if self.settings.qdrant_url else "Qdrant Edge",
                "videos": self.stores.graph.count("Video"),
                "documents": self.stores.graph.count("Document"),
                "tasks": self.stores.graph.count("Task"),
            }

        return self.jobs.submit("reindex", work)

    def close(self) -> None:
        self.jobs.close()
        self.runs.close()
        with self.indexer.lock:
            self.stores.close()


def _task_name(task: str | None) -> str | None:
    """A blank task is none."""
    try:
        return TypeAdapter(Text).validate_python(task)
    except ValidationError:
        return None
