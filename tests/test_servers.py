import pytest

from tests import servers


@pytest.fixture(autouse=True)
def no_docker(monkeypatch):
    monkeypatch.setattr(servers, "docker_runs", lambda: False)


@pytest.mark.parametrize(
    ("required", "outcome"),
    [
        ("", pytest.skip.Exception),
        ("qdrant", pytest.skip.Exception),
        ("Qdrant, Neo4j", pytest.fail.Exception),
    ],
)
def test_a_missing_server_skips_unless_it_is_required(monkeypatch, required, outcome):
    monkeypatch.setenv("STEPSIGHT_TEST_REQUIRE", required)
    with pytest.raises((pytest.skip.Exception, pytest.fail.Exception), match="URI is not set") as stopped:
        servers.image_to_start("neo4j", "STEPSIGHT_TEST_NEO4J_URI")
    assert stopped.type is outcome


def test_a_misspelt_required_server_is_an_error(monkeypatch):
    monkeypatch.setenv("STEPSIGHT_TEST_REQUIRE", "noe4j")
    with pytest.raises(pytest.UsageError, match="noe4j"):
        servers.required_servers()
