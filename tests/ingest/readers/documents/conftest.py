from textwrap import dedent

import pytest

from ingest.readers.documents import read_document


@pytest.fixture
def read(tmp_path):
    """Saves text or bytes under a name, and reads the file as a document."""

    def save_and_read(name, content):
        path = tmp_path / name
        path.write_bytes(dedent(content).encode() if isinstance(content, str) else content)
        return read_document(path)

    return save_and_read
