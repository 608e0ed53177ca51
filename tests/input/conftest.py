import pytest

from tests.input.server import serving, sound_files


@pytest.fixture(scope="session")
def server(tmp_path_factory):
    with serving(tmp_path_factory.mktemp("server")) as served:
        yield served


@pytest.fixture(scope="session")
def sound(tmp_path_factory):
    return sound_files(tmp_path_factory.mktemp("sound"))
