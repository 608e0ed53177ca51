import os
from contextlib import ExitStack, closing
from pathlib import Path

import pytest
from fastapi.testclient import TestClient

from core.jobs import IngestRequest
from core.settings import Settings
from services.api.access import Access
from services.api.app import create_app
from services.application import Application
from tests.footage import ColourModels

pytest_plugins = ["tests.servers"]


def pytest_addoption(parser):
    parser.addoption("--long", action="store_true", help="Run the seeded tests at their full length.")


@pytest.fixture(scope="session")
def long(request):
    return request.config.getoption("--long")


@pytest.fixture(scope="session", autouse=True)
def no_settings_from_outside():
    """No test may reach the library or the servers of whoever runs it."""
    with pytest.MonkeyPatch.context() as patch:
        for name in list(os.environ):
            if name.startswith("STEPSIGHT_") and not name.startswith("STEPSIGHT_TEST_"):
                patch.delenv(name)
        yield


@pytest.fixture(scope="session")
def real_data():
    folder = os.environ.get("STEPSIGHT_TEST_DATA")
    if not folder:
        pytest.skip("STEPSIGHT_TEST_DATA is not set")
    return Path(folder).resolve()


@pytest.fixture
def open_app(tmp_path):
    """Opens the test's library with the colour encoder. Keywords are settings."""
    with ExitStack() as stack:

        def open_app(**values):
            settings = Settings(**{"library": tmp_path / "library"} | values)
            return stack.enter_context(closing(Application(settings, models=ColourModels(settings))))

        yield open_app


@pytest.fixture
def app(open_app):
    return open_app()


@pytest.fixture
def api(app):
    return TestClient(create_app(app, Access(token="token")), base_url="http://localhost")


@pytest.fixture
def ingest(app):
    """Ingests paths and returns the ended job."""
    return lambda *paths, **options: run_ingest(app, *paths, **options)


def run_ingest(app, *paths, **options):
    job = app.ingest(IngestRequest(paths=tuple(map(str, paths)), **options))
    job = app.jobs.get(job.id, wait_seconds=180)
    assert job.state == "done", job.error
    return job
