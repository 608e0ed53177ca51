"""Lets a request at the indexes only while they are whole."""

from collections.abc import AsyncIterator

from starlette.concurrency import run_in_threadpool
from starlette.requests import HTTPConnection

from services.application import Application


async def readable_application(connection: HTTPConnection) -> AsyncIterator[Application]:
    app: Application = connection.app.state.application
    while True:
        if not app.indexer.is_current:
            await run_in_threadpool(app.indexer.prepare_for_reading)
        if connection.scope["type"] == "websocket":
            yield app
            return
        # Joined first and checked second: a rebuild that begins in between then waits for this request.
        with app.indexer.readers.joined():
            if app.indexer.is_readable:
                yield app
                return
