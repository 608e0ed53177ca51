"""After a removal, no file of the library holds the video's name, id or words."""

from contextlib import closing

import pytest

from core.settings import Settings
from tests.faults.story import ACTS, finish_jobs, open_application, write_files


def files_holding(library, *texts):
    files = (path for path in library.rglob("*") if path.is_file())
    return sorted(
        str(path.relative_to(library))
        for path in files
        if any(text in str(path) or text.encode() in path.read_bytes() for text in texts)
    )


@pytest.fixture
def settings(tmp_path):
    write_files(tmp_path)
    settings = Settings(library=tmp_path / "library")
    with closing(open_application(settings)) as app:
        for act in ("ingest", "upload", "retime"):
            ACTS[act](app, tmp_path)
            finish_jobs(app)
    return settings


@pytest.mark.parametrize(
    ("kind", "name", "words"),
    [
        ("video", "okapi", ["first the white ground"]),
        ("video", "tuesday", []),
        ("document", "card", ["Brush the white ground", "Rule the black lines"]),
    ],
)
def test_no_file_of_the_library_tells_of_what_was_removed(settings, kind, name, words):
    with closing(open_application(settings)) as app:
        app.indexer.catch_up()
        record = getattr(app.stores, f"find_{kind}")(name)
        traces = [record.id, f"{name}.", *([name] if kind == "video" else []), *words]
        assert len(files_holding(settings.library, *traces)) >= 4
        getattr(app.editor, f"remove_{kind}")(name)
    assert files_holding(settings.library, *traces) == []


def test_a_recogniser_forgets_a_removed_video(settings):
    with closing(open_application(settings)) as app:
        app.indexer.catch_up()
        stripes = app.stores.find_task("stripes").id
        assert stripes in app.runs.learner.current(None).repertoire.members
        for act in ("remove card", "remove okapi", "remove zebra"):
            ACTS[act](app, None)
        assert stripes not in app.runs.learner.current(None).repertoire.members
