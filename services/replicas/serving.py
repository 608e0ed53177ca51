"""Serves a library that another server holds."""

import logging
from contextlib import closing

from core.errors import BadInputError, NotFoundError
from core.settings import Settings
from services.api.access import access_of
from services.api.app import create_app
from services.application import Application
from services.listening import Server, listen, tls_context
from services.logs import start_logging
from services.replicas.directory import listed, shares_stores

log = logging.getLogger(__name__)


def serve_replica(settings: Settings, host: str, port: int) -> None:
    if not shares_stores(settings):
        raise BadInputError(
            "Replicas share their stores. Set STEPSIGHT_NEO4J_URI and STEPSIGHT_QDRANT_URL, as on the first server."
        )
    if not (settings.library / "library.json").exists():
        raise NotFoundError(f"There is no library in {settings.library}. Start the first server on it.")
    start_logging(settings)
    access, tls = access_of(settings), tls_context(settings)
    with listen(host, port, access) as listener, closing(Application(settings, writer=False)) as application:
        server = Server(create_app(application, access), listener, settings, tls)
        with listed(settings, server.url, writer=False):
            log.info("Serving %s at %s, as a replica", settings.library, server.url)
            server.run_until_signalled()
    log.info("Stopped.")
