"""The one place that builds the stores and models, and hands them on."""

import json
import os
from collections.abc import Iterable
from typing import IO, Any

from pydantic import JsonValue, TypeAdapter, ValidationError

from core.encoders import canonical_encoder
from core.jobs import IngestRequest, Job, Ticket
from core.limits import check_queue
from core.records import Text
from core.settings import Settings
from ingest.editing import Editor
from ingest.indexer import Indexer
from ingest.jobs import Jobs, Work
from ingest.progress import Progress
from ingest.replica import ReplicaIndexer
from ingest.sweeping import close_cleanly, open_for_writing
from ingest.uploads import save_uploads, settle_upload, uploaded_paths
from model.models import Models
from retrieval.runs.registry import Runs
from store.stores import open_stores


class Application:
    """The `writer` must hold the library: see services/hosting.py. Any other is a replica."""

    def __init__(self, settings: Settings, models: Models | None = None, writer: bool = True) -> None:
        self.settings, self.is_writer = settings, writer
        self.stores = open_stores(settings, writer)
        self.models = models or Models(settings)
        library = self.stores.library
        works: dict[str, Work] = {
            "ingest": self._ingest,
            "reindex": self._reindex,
            "train summarizer": self._train_summarizer,
        }
        self.jobs = Jobs(library.queue, library.jobs, works, self._settle)
        if writer:
            # In this order: the sweep spares an upload that a ticket names, even that of a job that has ended.
            self.jobs.take_over()
            open_for_writing(library)
            self.indexer = Indexer(self.stores, self.models, self.jobs.erase)
        else:
            self.indexer = ReplicaIndexer(self.stores, self.models)
        self.editor = Editor(self.stores, self.indexer)
        self.runs = Runs(self.stores, self.models, settings)

    def ingest(self, request: IngestRequest) -> Job:
        if encoder := request.encoder or self.settings.encoder:
            self.stores.library.check_encoder(canonical_encoder(encoder))
        return self.jobs.submit(
            "ingest", dict(request) | {"encoder": encoder, "task": _task_name(request.task)}
        )

    def upload(self, files: Iterable[tuple[str, IO[bytes]]], task: str | None, approved: bool = False) -> Job:
        """Ingests (name, content) pairs."""
        check_queue(len(self.jobs.open()))
        upload = save_uploads(self.stores.library, files)
        request = {"task": _task_name(task), "encoder": self.settings.encoder, "approved": approved}
        try:
            return self.jobs.submit("ingest", request | {"upload": upload})
        except BaseException:
            settle_upload(self.stores.library, upload)
            raise

    def reindex(self) -> Job:
        return self.jobs.submit("reindex")

    def close(self) -> None:
        self.jobs.close()
        self.runs.close()
        with self.indexer.lock:
            self.stores.close()
        if self.is_writer:
            close_cleanly(self.stores.library)

    def _ingest(self, request: dict[str, Any], progress: Progress) -> None:
        from ingest.pipeline import Ingestion

        library = self.stores.library
        if upload := request.pop("upload", None):
            request["paths"] = [str(path) for path in uploaded_paths(library, upload)]
            progress.hidden_prefix = f"{library.uploads / upload}{os.sep}"
        Ingestion(self.stores, self.models, self.indexer, IngestRequest(**request), progress).run(
            self.settings
        )

    def _settle(self, ticket: Ticket, job: Job) -> None:
        if job.kind == "ingest" and (upload := json.loads(ticket.request).get("upload")):
            settle_upload(self.stores.library, upload, job.files)

    def _reindex(self, _: None, progress: Progress) -> JsonValue:
        self.indexer.rebuild(lambda share: progress.report(share, "Rebuilding the indexes"))
        self.indexer.infer_again()
        return {
            "graph": "Neo4j" if self.settings.neo4j_uri else "Ladybug",
            "vectors": "Qdrant" if self.settings.qdrant_url else "Qdrant Edge",
            "videos": self.stores.graph.count("Video"),
            "documents": self.stores.graph.count("Document"),
            "tasks": self.stores.graph.count("Task"),
        }

    def _train_summarizer(self, _: None, progress: Progress) -> JsonValue:
        from ingest.summarizer_training import train_library_summarizer

        self.indexer.catch_up()
        return train_library_summarizer(self.stores, self.models, progress.report).model_dump(mode="json")


def _task_name(task: str | None) -> str | None:
    """A blank task is none."""
    try:
        return TypeAdapter(Text).validate_python(task)
    except ValidationError:
        return None
