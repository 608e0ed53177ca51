"""Serves a library: until stopped for `serve`, or in a thread for the length of one command."""

import json
import logging
import secrets
import threading
from collections.abc import Iterator, Sequence
from contextlib import closing, contextmanager
from dataclasses import asdict
from pathlib import Path

from core.encoders import canonical_encoder
from core.errors import StepsightError
from core.jobs import IngestRequest
from core.settings import Settings
from services.api.access import Access, access_of
from services.api.app import create_app
from services.application import Application
from services.holding import ADDRESS, Address, wait_for_guests
from services.listening import Server, listen, tls_context
from services.logs import start_logging
from services.replicas.directory import listed
from store.files import replacing

log = logging.getLogger(__name__)


def serve(settings: Settings, paths: Sequence[Path], host: str, port: int) -> None:
    start_logging(settings)
    access, tls = access_of(settings), tls_context(settings)
    with listen(host, port, access) as listener, closing(Application(settings)) as application:
        if settings.encoder:
            application.stores.library.check_encoder(canonical_encoder(settings.encoder))
        server = Server(create_app(application, access), listener, settings, tls, application.jobs.stop)
        address = Address(server.url, access.token)
        with _announced(settings.library, address), listed(settings, server.url, writer=True):
            log.info("Serving %s at %s", settings.library, server.url)
            application.jobs.resume()
            job = application.ingest(IngestRequest(paths=tuple(map(str, paths)))).id if paths else None
            preparing = threading.Thread(target=_prepare, args=(application, server, job))
            preparing.start()
            try:
                server.run_until_signalled()
            finally:
                server.should_exit = True
                application.jobs.close()
                preparing.join()
    log.info("Stopped.")


@contextmanager
def hosted(settings: Settings) -> Iterator[Address]:
    """A server that only stepsight commands can use: its key is told to nobody."""
    access = Access(key=secrets.token_urlsafe())
    with listen("127.0.0.1", 0, access) as listener, closing(Application(settings)) as application:
        server = Server(create_app(application, access), listener, settings)
        with _announced(settings.library, Address(server.url, access.token)) as address:
            thread = threading.Thread(target=server.run, args=([listener],))
            thread.start()
            try:
                yield address
            finally:
                try:
                    (settings.library / ADDRESS).unlink(missing_ok=True)
                    wait_for_guests(settings.library)
                finally:
                    server.should_exit = True
                    thread.join()
        application.stores.vectors.settle()


@contextmanager
def _announced(library: Path, address: Address) -> Iterator[Address]:
    with replacing(library / ADDRESS, mode=0o600) as file:
        file.write(json.dumps(asdict(address)).encode())
    try:
        yield address
    finally:
        (library / ADDRESS).unlink(missing_ok=True)


def _prepare(application: Application, server: Server, job_id: str | None) -> None:
    """Logs how the first ingest goes, then loads what the first search or run would otherwise wait for."""
    while job_id and not server.should_exit:
        job = application.jobs.get(job_id, wait_seconds=10)
        if job.ended:
            for outcome in job.files:
                if outcome.status == "failed":
                    log.warning("%s: %s", outcome.file, outcome.message)
            log.info("Ingest %s. %s", job.state, job.error or f"Files: {len(job.files)}.")
            break
        log.info("Ingesting: %.0f%% (%s)", 100 * job.progress, job.activity)
    if server.should_exit:
        return
    try:
        application.indexer.catch_up()
        application.stores.vectors.optimize()
        if not server.should_exit and (name := application.stores.frame_encoder):
            application.models.frame_encoder(name).encode_texts(["warm"])
            application.runs.learner.prepare(name, lambda: server.should_exit)
    except StepsightError as error:
        log.warning("%s", error)
