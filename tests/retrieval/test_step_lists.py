import pytest

from retrieval.step_lists import read_steps

TASKS = {
    "tea": ["Boil the water", "Add the LEAVES. Use two spoons", "Süßen"],
    "soup": ["Boil the water", "Add the stock", "Add salt"],
    "tyre": ["Jack up the car", "Add air"],
}


@pytest.fixture(params=["ladybug", "neo4j"])
def app(request, open_app):
    app = open_app(**(request.getfixturevalue("neo4j_server") if request.param == "neo4j" else {}))
    yield app
    app.stores.graph.clear()


@pytest.fixture
def stores(app, ingest, tmp_path):
    rows = [f"{task},{task},{step},{n},{n + 1}" for task in TASKS for n, step in enumerate(TASKS[task])]
    (tmp_path / "steps.csv").write_text("\n".join(["video,task,step,start,end", *rows]), "utf-8")
    ingest(tmp_path / "steps.csv")
    return app.stores


def test_the_task_is_told_by_its_steps_however_they_are_named(stores, app, monkeypatch):
    def task_of(*names):
        return read_steps(stores, names, None).routine.task.name

    read, routine = [], stores.routine
    monkeypatch.setattr(stores, "routine", lambda task: read.append(task) or routine(task))
    assert task_of("boil the water!", "add the leaves", "(fly).*") == "tea"
    assert stores.find_task("tyre").id not in read
    assert task_of("SÜSSEN") == "tea"
    assert task_of(*routine(stores.find_task("tyre").id).ids) == "tyre"
    app.editor.rename_step("soup", "Add the stock", "Pour in the broth")
    assert task_of("Boil the water", "Add the stock") == "soup"


def test_a_page_far_past_the_last_row_is_empty(stores):
    graph = stores.graph
    assert [task.name for task in graph.tasks(5, 2)] == ["tyre"]
    assert graph.tasks(100, 10**6) == graph.videos(100, 811837) == []
