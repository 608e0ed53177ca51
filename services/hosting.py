"""Serves a library: until stopped for `serve`, or in a thread for the length of one command."""

import json
import logging
import secrets
import signal
import socket
import threading
from collections.abc import Iterator, Sequence
from contextlib import closing, contextmanager, suppress
from dataclasses import asdict
from pathlib import Path

import uvicorn

from core.encoders import canonical_encoder
from core.errors import BadInputError, StepsightError, UnavailableError
from core.jobs import IngestRequest
from core.settings import Settings
from services.api.access import Access, is_loopback
from services.api.app import create_app
from services.application import Application
from services.holding import ADDRESS, Address, wait_for_guests
from store.files import replacing

log = logging.getLogger(__name__)


def serve(settings: Settings, paths: Sequence[Path], host: str, port: int) -> None:
    key = settings.api_key.get_secret_value() if settings.api_key else None
    if key is None and not is_loopback(host):
        raise BadInputError(f"On {host}, others could reach the library. Set STEPSIGHT_API_KEY first.")
    with _listen(host, port) as listener, closing(Application(settings)) as application:
        if settings.encoder:
            application.stores.library.check_encoder(canonical_encoder(settings.encoder))
        with _announced(application, listener, key) as (server, address):
            log.info("Serving %s at %s", settings.library, address.url)
            job = application.ingest(IngestRequest(paths=tuple(map(str, paths)))).id if paths else None
            preparing = threading.Thread(target=_prepare, args=(application, job))
            preparing.start()
            # Once it has stopped, uvicorn raises the signal again; by default that would skip closing the stores.
            signal.signal(signal.SIGTERM, signal.default_int_handler)
            with suppress(KeyboardInterrupt):
                server.run([listener])
            application.jobs.close()
            preparing.join()


@contextmanager
def hosted(settings: Settings) -> Iterator[Address]:
    """A server that only stepsight commands can use."""
    with (
        _listen("127.0.0.1", 0) as listener,
        closing(Application(settings)) as application,
        _announced(application, listener, secrets.token_urlsafe()) as (server, address),
    ):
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


def _listen(host: str, port: int) -> socket.socket:
    family = socket.AF_INET6 if ":" in host else socket.AF_INET
    try:
        listener = socket.create_server((host, port), family=family, backlog=2048)
    except OSError as error:
        raise UnavailableError(
            f"Can't listen on {host}:{port}: {error.strerror}. Try another --port."
        ) from error
    listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
    return listener


@contextmanager
def _announced(
    application: Application, listener: socket.socket, key: str | None
) -> Iterator[tuple[uvicorn.Server, Address]]:
    host, port = listener.getsockname()[:2]
    host = {"0.0.0.0": "127.0.0.1", "::": "::1"}.get(host, host)
    address = Address(f"http://{f'[{host}]' if ':' in host else host}:{port}", secrets.token_urlsafe())
    app = create_app(application, Access(address.token, key))
    config = uvicorn.Config(app, log_config=None, access_log=False, timeout_graceful_shutdown=5)
    path = application.settings.library / ADDRESS
    with replacing(path, mode=0o600) as file:
        file.write(json.dumps(asdict(address)).encode())
    try:
        yield uvicorn.Server(config), address
    finally:
        path.unlink(missing_ok=True)


def _prepare(application: Application, job_id: str | None) -> None:
    """Logs how the first ingest goes, then loads what the first search would otherwise wait for."""
    while job_id:
        job = application.jobs.get(job_id, wait_seconds=10)
        if job.ended:
            for outcome in job.files:
                if outcome.status == "failed":
                    log.warning("%s: %s", outcome.file, outcome.message)
            log.info("Ingest %s. %s", job.state, job.error or f"Files: {len(job.files)}.")
            if job.state == "cancelled":
                return
            break
        log.info("Ingesting: %.0f%% (%s)", 100 * job.progress, job.activity)
    try:
        application.indexer.catch_up()
        if encoder := application.stores.frame_encoder:
            application.models.frame_encoder(encoder)
    except StepsightError as error:
        log.warning("%s", error)
