"""Chromium against a real server. A console error, or a request to another host, fails the test."""

import os
import shutil
import socket
import threading
from contextlib import ExitStack, closing, contextmanager

import pytest
import uvicorn
from playwright.sync_api import expect, sync_playwright

from core.settings import Settings
from services.api.access import Access
from services.api.app import create_app
from services.application import Application
from tests.colour_tasks import write_takes
from tests.conftest import run_ingest
from tests.footage import ColourModels, write_video

PATIENCE_MS = 60_000
CAPTIONS = """WEBVTT

00:02.000 --> 00:07.000
First we boil the water in a kettle.

00:07.000 --> 00:12.000
Now add the tea leaves.

00:12.000 --> 00:17.000
Last, pour the milk.
"""
GUIDE = "# Tea\n\n1. Boil the water.\n2. Add the tea leaves.\n3. Pour the milk.\n"
expect.set_options(timeout=PATIENCE_MS)


@pytest.fixture(scope="session")
def models():
    return ColourModels(Settings())


@pytest.fixture(scope="session")
def kitchen(tmp_path_factory, models):
    """A library of tea and toast, and an AVI that no browser plays. Tests get copies."""
    folder = tmp_path_factory.mktemp("kitchen")
    files = write_takes(folder / "videos")
    (files / "tea2.vtt").write_text(CAPTIONS)
    (files / "tea").mkdir()
    (files / "tea" / "guide.md").write_text(GUIDE)
    write_video(files / "old.avi", [("white", 12), ("yellow", 12)], codec="mpeg4")
    with (files / "steps.csv").open("a") as table:
        table.write("\nold,toast,toast the bread,0,12\nold,toast,spread the butter,13,24")
    with closing(Application(Settings(library=folder / "library"), models=models)) as app:
        run_ingest(app, files)
    return folder / "library"


@contextmanager
def serving(app, access):
    config = uvicorn.Config(create_app(app, access), log_config=None, timeout_graceful_shutdown=1)
    server = uvicorn.Server(config)
    with socket.create_server(("127.0.0.1", 0)) as listener:
        thread = threading.Thread(target=server.run, args=([listener],))
        thread.start()
        try:
            yield f"http://127.0.0.1:{listener.getsockname()[1]}"
        finally:
            server.should_exit = True
            thread.join()


@pytest.fixture(scope="module")
def browser(tmp_path_factory):
    """Its camera shows six seconds of red and six of green, over and over."""
    if not (chromium := shutil.which("chromium")):
        (pytest.fail if os.environ.get("CI") else pytest.skip)("chromium is not on the path")
    film = tmp_path_factory.mktemp("camera") / "camera.y4m"
    write_video(film, [("red", 6), ("green", 6)], codec="rawvideo")
    arguments = [
        "--disable-gpu",
        "--disable-quic",
        "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1",
        "--use-fake-ui-for-media-stream",
        "--use-fake-device-for-media-stream",
        f"--use-file-for-fake-video-capture={film}",
    ]
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=chromium, args=arguments)


@pytest.fixture
def visit(browser, models, request, tmp_path):
    """Opens the app on a server of its own. Keywords are options of the browser's context.

    The page has the server's `app`, and `refusals`: the statuses that the test means to cause.
    """
    faults, refusals = [], set()

    def note(message):
        if message.type == "error" and not any(f"status of {n}" in message.text for n in refusals):
            faults.append(f"{message.text} {message.location['url']}")

    def visit(empty=False, access=None, **options):
        if not empty:
            shutil.copytree(request.getfixturevalue("kitchen"), tmp_path / "library")
        app = stack.enter_context(closing(Application(Settings(library=tmp_path / "library"), models=models)))
        url = stack.enter_context(serving(app, access or Access()))
        context = stack.enter_context(browser.new_context(base_url=url, reduced_motion="reduce", **options))
        context.set_default_timeout(PATIENCE_MS)
        own = (f"{url}/", f"blob:{url}/", "data:")
        context.on("request", lambda sent: sent.url.startswith(own) or faults.append(sent.url))
        page = context.new_page()
        page.on("console", note)
        page.on("pageerror", lambda error: faults.append(error.stack))
        page.app, page.refusals = app, refusals
        page.goto("/")
        return page

    with ExitStack() as stack:
        yield visit
    assert faults == []


@pytest.fixture
def page(visit):
    return visit()
