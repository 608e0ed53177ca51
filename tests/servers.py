"""Real database servers for tests: named in the environment, else started in Docker, else skipped.

Each fixture gives the `Settings` fields that reach its server. Tests write to these servers.
`STEPSIGHT_TEST_REQUIRE=neo4j,qdrant` turns the skip into a failure.
"""

import os
import secrets
from contextlib import closing
from pathlib import Path

import pytest
import yaml

SERVERS = ("neo4j", "qdrant")
COMPOSE_FILE = Path(__file__).parents[1] / "docker-compose.yml"


def required_servers():
    names = set(os.environ.get("STEPSIGHT_TEST_REQUIRE", "").lower().replace(",", " ").split())
    if unknown := sorted(names.difference(SERVERS)):
        raise pytest.UsageError(f"STEPSIGHT_TEST_REQUIRE names {unknown[0]}; it takes {', '.join(SERVERS)}.")
    return names


def pytest_configure():
    required_servers()


def docker_runs():
    from docker.errors import DockerException
    from testcontainers.core.docker_client import DockerClient

    try:
        return DockerClient().client.ping()
    except DockerException, OSError:
        return False


def image_to_start(server, variable):
    """The image that Compose deploys, so that the tests run against the same version."""
    if not docker_runs():
        stop = pytest.fail if server in required_servers() else pytest.skip
        stop(f"No {server} server: {variable} is not set and Docker is not running")
    return yaml.safe_load(COMPOSE_FILE.read_text())["services"][server]["image"]


@pytest.fixture(scope="session")
def neo4j_server():
    def settings(uri, password):
        return {"neo4j_uri": uri, "neo4j_user": "neo4j", "neo4j_password": password}

    if uri := os.environ.get("STEPSIGHT_TEST_NEO4J_URI"):
        yield settings(uri, os.environ.get("STEPSIGHT_TEST_NEO4J_PASSWORD"))
        return
    image = image_to_start("neo4j", "STEPSIGHT_TEST_NEO4J_URI")
    from testcontainers.community.neo4j import Neo4jContainer

    container = Neo4jContainer(image, username="neo4j", password=secrets.token_hex())
    for reporting in ("dbms_usage__report", "dbms_fleet__manager", "server_fleet__discovery"):
        container.with_env(f"NEO4J_{reporting}_enabled", "false")
    with container:
        yield settings(container.get_connection_url(), container.password)


@pytest.fixture
def qdrant_front():
    """A stand-in for Qdrant, which every machine can run."""
    from tests.qdrant_front import QdrantFront

    with closing(QdrantFront()) as front:
        yield front


@pytest.fixture(scope="session")
def qdrant_server():
    if url := os.environ.get("STEPSIGHT_TEST_QDRANT_URL"):
        yield {"qdrant_url": url}
        return
    image = image_to_start("qdrant", "STEPSIGHT_TEST_QDRANT_URL")
    from testcontainers.community.qdrant import QdrantContainer

    with QdrantContainer(image).with_env("QDRANT__TELEMETRY_DISABLED", "true") as container:
        yield {"qdrant_url": f"http://{container.rest_host_address}"}
