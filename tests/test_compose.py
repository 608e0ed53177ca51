import re

import pytest
import yaml

from core.settings import Settings
from tests.servers import COMPOSE_FILE

TEXT = COMPOSE_FILE.read_text()
SERVICES = yaml.safe_load(TEXT)["services"]


def test_neo4j_is_the_version_that_the_script_runs():
    script = (COMPOSE_FILE.parent / "scripts" / "neo4j").read_text()
    (version,) = re.findall(r"SERVER_VERSION=(\S+)", script)
    assert SERVICES["neo4j"]["image"] == f"neo4j:{version}-community"


def test_every_port_is_published_on_loopback_by_default():
    ports = [port for service in SERVICES.values() for port in service.get("ports", [])]
    hosts = {re.sub(r"\$\{\w+:-(.*)\}", r"\1", port).split(":")[0] for port in ports}
    assert hosts == {"127.0.0.1"}


@pytest.mark.parametrize(
    "secret", ["STEPSIGHT_API_KEY", "STEPSIGHT_NEO4J_PASSWORD", "STEPSIGHT_QDRANT_KEY", "STEPSIGHT_MLLM_KEY"]
)
def test_compose_demands_each_secret_and_has_no_default(secret):
    assert set(re.findall(rf"\$\{{{secret}(:?[-?])", TEXT)) == {":?"}


@pytest.mark.parametrize("service", [name for name in SERVICES if not name.startswith("test")])
def test_no_service_starts_without_a_secret(service):
    assert any(re.search(r"_(KEY|PASSWORD):\?", value) for value in SERVICES[service]["environment"].values())


@pytest.mark.parametrize("service", ["api", "model"])
def test_stepsight_is_given_only_settings_that_exist(service):
    given = {name for name in SERVICES[service]["environment"] if name.startswith("STEPSIGHT_")}
    assert given <= {f"STEPSIGHT_{field.upper()}" for field in Settings.model_fields}
