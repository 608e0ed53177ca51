"""What is mined depends on what the library holds, and not on how it came to hold it."""

from contextlib import closing
from itertools import count
from random import Random

import pytest
from hypothesis import example, given, settings
from hypothesis import strategies as st

from core.settings import Settings
from tests.conftest import run_ingest
from tests.faults.story import open_application
from tests.input.server import HEADER
from tests.paintshop import api_of

NAMES = ["boil water", "Boil  Water", "add leaves", "pour milk", "stir", "serve"]
# A file is a video's rows, or a document; each is a list of steps.
FILES = st.tuples(
    st.sampled_from(["csv", "csv", "md"]), st.lists(st.sampled_from(NAMES), min_size=2, max_size=5)
)


@pytest.fixture
def app(tmp_path):
    with closing(open_application(Settings(library=tmp_path / "library"))) as app:
        yield app


def write(folder, task, number, kind, steps):
    path = folder / f"{task} {number}.{kind}"
    if kind == "csv":
        path.write_text(
            HEADER + "".join(f"{path.stem},,{step},{at},{at + 1}\n" for at, step in enumerate(steps))
        )
    else:
        # With its own title, it is no copy of a document that an earlier example left.
        path.write_text(
            f"# {path.stem}\n\n" + "".join(f"{at + 1}. {step}\n" for at, step in enumerate(steps))
        )
    return path


def test_any_ingest_order_gives_one_graph_and_adding_then_removing_changes_nothing(app, tmp_path, long):
    api, numbers = api_of(app), count()

    def learned(task):
        graph = api.get(f"/v1/tasks/{task}/graph").raise_for_status().json()
        return graph, api.post("/v1/predict", json={"task": task}).raise_for_status().json()

    def remove(path):
        kind = "videos" if path.suffix == ".csv" else "documents"
        api.delete(f"/v1/{kind}/{path.stem}").raise_for_status()

    @settings(max_examples=25 if long else 1, deadline=None, derandomize=True)
    @example([("csv", NAMES[:0:-1]), ("csv", NAMES[::2]), ("md", NAMES[1:]), ("csv", NAMES[1:4])], Random(1))
    @given(st.lists(FILES, min_size=3, max_size=4), st.randoms(use_true_random=True))
    def ingest(files, random):
        task = f"task{next(numbers)}"
        extra, *paths = (write(tmp_path, task, number, *file) for number, file in enumerate(files))
        run_ingest(app, *paths, task=task)
        together = learned(task)
        run_ingest(app, extra, task=task)
        remove(extra)
        assert learned(task) == together
        for path in paths:
            remove(path)
        for path in random.sample(paths, len(paths)):
            run_ingest(app, path, task=task)
        assert learned(task) == together

    ingest()
