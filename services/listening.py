"""Puts an app on a port, with or without TLS, and stops it gracefully."""

import asyncio
import logging
import signal
import socket
import ssl
from collections.abc import Callable
from contextlib import suppress

import uvicorn
from fastapi import FastAPI

from core.errors import BadInputError, UnavailableError
from core.limits import MAX_FRAME_BYTES
from core.settings import Settings
from services.api.access import Access
from services.api.origins import is_loopback
from services.heap import trim_regularly

log = logging.getLogger(__name__)

SHORTEST_KEY = 16


def listen(host: str, port: int, access: Access) -> socket.socket:
    if not (is_loopback(host) or access.keys):
        raise BadInputError(f"On {host!r}, others could reach the server. Set {access.key_name} first.")
    # On loopback too: a key there may be all that stands behind a proxy.
    for right, key in access.keys.items():
        if len(key) < SHORTEST_KEY:
            raise BadInputError(
                f"{access.key_name if right == 'write' else 'STEPSIGHT_READ_KEY'} could be guessed: it needs "
                f"{SHORTEST_KEY} characters or more. Make one with `openssl rand -hex 24`."
            )
    family = socket.AF_INET6 if ":" in host else socket.AF_INET
    try:
        listener = socket.create_server((host, port), family=family, backlog=2048)
    except OSError as error:
        raise UnavailableError(
            f"Can't listen on {host}:{port}: {error.strerror}. Try another --port."
        ) from error
    listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
    return listener


def tls_context(settings: Settings) -> ssl.SSLContext | None:
    certificate, key = settings.tls_cert, settings.tls_key
    if certificate is None:
        if key is not None:
            raise BadInputError("A TLS key needs its certificate: give --tls-cert too.")
        return None
    for path in (certificate, key or certificate):
        if not path.is_file():
            raise BadInputError(f"There is no file {path}.")

    def locked() -> str:
        raise BadInputError(f"{key or certificate} has a passphrase. Remove it with `openssl pkey`.")

    context = ssl.create_default_context(ssl.Purpose.CLIENT_AUTH)
    try:
        context.load_cert_chain(certificate, key, locked)
    except ssl.SSLError as error:
        if error.reason in ("KEY_VALUES_MISMATCH", "NO_CERTIFICATE_ASSIGNED"):
            raise BadInputError(f"{key or certificate} does not hold the key of this certificate.") from error
        raise BadInputError(
            f"Can't read {certificate} as a certificate with its key. Give PEM files as --tls-cert and --tls-key."
        ) from error
    except OSError as error:
        raise BadInputError(f"Can't read the certificate or its key: {error.strerror}.") from error
    return context


class Server(uvicorn.Server):
    """`stopping` is called first when it stops, to end what open requests may be waiting for."""

    def __init__(
        self,
        app: FastAPI,
        listener: socket.socket,
        settings: Settings,
        tls: ssl.SSLContext | None = None,
        stopping: Callable[[], None] = lambda: None,
    ) -> None:
        config = uvicorn.Config(
            app,
            log_config=None,
            access_log=False,
            server_header=False,
            ws_max_size=MAX_FRAME_BYTES,
            timeout_graceful_shutdown=settings.shutdown_seconds,
            ssl_context_factory=(lambda *_: tls) if tls else None,
        )
        super().__init__(config)
        self._listener, self._stopping = listener, stopping
        host, port = listener.getsockname()[:2]
        host = {"0.0.0.0": "127.0.0.1", "::": "::1"}.get(host, host)
        self.url = f"{'https' if tls else 'http'}://{f'[{host}]' if ':' in host else host}:{port}"

    def run_until_signalled(self) -> None:
        trim_regularly()
        # Once it has stopped, uvicorn raises the signal again; by default that would skip all closing.
        signal.signal(signal.SIGTERM, signal.default_int_handler)
        with suppress(KeyboardInterrupt):
            self.run([self._listener])

    async def shutdown(self, sockets: list[socket.socket] | None = None) -> None:
        log.info("Stopping. Open requests have %d s to end.", self.config.timeout_graceful_shutdown)
        await asyncio.to_thread(self._stopping)
        await super().shutdown(sockets)
