"""The queries in docs/neo4j, on a real Neo4j that holds two libraries with the same task, and a stranger's nodes."""

import re
import uuid
from contextlib import ExitStack, closing
from pathlib import Path

import neo4j
import pytest

from core.settings import Settings
from services.application import Application
from store.graph.engine import NODES, RELATIONSHIPS
from tests.conftest import run_ingest
from tests.footage import ColourModels

DOCS = Path(__file__).parents[2] / "docs"
# The server may hold other libraries, and Browser's parameters are text like any other.
TASK = f'Tea "{uuid.uuid4().hex[:8]}" }}) //'
USUAL = ["Boil", "Steep", "Pour", "Serve"]
KITCHEN = {
    **{f"usual{number:02}": USUAL for number in range(12)},
    "twice": ["Boil", "Steep", "Steep", "Pour", "Serve"],
    "sweet1": ["Boil", "Steep", "Pour", "Sweeten", "Serve"],
    "sweet2": ["Boil", "Steep", "Pour", "Sweeten", "Serve"],
    "rushed": ["Boil", "Pour", "Serve"],
    "muddled": ["Pour", "Boil", "Steep", "Serve"],
}
OFFICE = {"usual00": ["Boil", "Rinse the pot"], "second": ["Boil", "Rinse the pot"]}
GUIDE = ["Boil", "Steep", "Pour", "Serve", "Rinse the pot"]


def fill(app, folder, videos, guide):
    folder.mkdir()
    rows = (f"{video},{step},{i},{i + 1}" for video, steps in videos.items() for i, step in enumerate(steps))
    (folder / "steps.csv").write_text("\n".join(["video,step,start,end", *rows]))
    if guide:
        (folder / "guide.md").write_text("# Tea\n\n" + "".join(f"1. {step}\n" for step in guide))
    job = run_ingest(app, folder, task=TASK)
    assert {outcome.status for outcome in job.files} == {"added"}


@pytest.fixture(scope="module")
def query(neo4j_server, tmp_path_factory):
    folder = tmp_path_factory.mktemp("analysts")
    with ExitStack() as stack:
        for name, videos, guide in (("kitchen", KITCHEN, GUIDE), ("office", OFFICE, None)):
            settings = Settings(library=folder / name, **neo4j_server)
            app = stack.enter_context(closing(Application(settings, ColourModels(settings))))
            stack.callback(app.stores.graph.clear)
            fill(app, folder / f"{name}-files", videos, guide)
        auth = neo4j_server["neo4j_user"], neo4j_server["neo4j_password"]
        driver = stack.enter_context(neo4j.GraphDatabase.driver(neo4j_server["neo4j_uri"], auth=auth))
        driver.execute_query(
            "CREATE (:Library {name: 'town', library: $task}), "
            "(:Task {name: $task, library: $task, videos: 9})-[:HAS_STEP]->(:Step {library: $task, videos: 1})",
            task=TASK,
        )
        stack.callback(driver.execute_query, "MATCH (n {library: $task}) DETACH DELETE n", task=TASK)

        def query(name, library=""):
            text = (DOCS / "neo4j" / f"{name}.cypher").read_text()
            found = driver.execute_query(text, task=TASK.upper(), library=library, routing_="r")
            return [tuple(record) for record in found.records]

        yield query


def test_tasks_are_listed_by_library_and_its_id_picks_one(query):
    rows = [row for row in query("tasks") if row[2] == TASK]
    assert [(row[0], *row[3:]) for row in rows] == [("kitchen", 17, 6), ("office", 2, 2)]
    assert {row[0] for row in query("commonest-paths", rows[1][1])} == {"office"}


def test_a_tasks_graph_has_its_steps_and_edges_alone(query):
    rows = query("task-graph", "office")
    edges = {(step["name"], edge.type, other["name"], edge["count"]) for step, edge, other in rows if edge}
    assert edges == {("Boil", "NEXT", "Rinse the pot", 2), ("Rinse the pot", "REQUIRES", "Boil", None)}
    both = query("task-graph")
    assert len({step for step, _, _ in both}) == 6 + 2
    assert all(step["library"] == other["library"] for step, _, other in both if other)


def test_commonest_paths(query):
    assert query("commonest-paths") == [
        ("kitchen", 13, USUAL, ["twice", "usual00", "usual01"]),
        ("kitchen", 2, KITCHEN["sweet1"], ["sweet1", "sweet2"]),
        ("office", 2, OFFICE["second"], ["second", "usual00"]),
        ("kitchen", 1, KITCHEN["rushed"], ["rushed"]),
        ("kitchen", 1, KITCHEN["muddled"], ["muddled"]),
    ]


def test_commonest_stretches(query):
    assert query("commonest-stretches")[:3] == [
        ("kitchen", 15, ["Boil", "Steep", "Pour"]),
        ("kitchen", 13, ["Steep", "Pour", "Serve"]),
        ("kitchen", 2, ["Pour", "Sweeten", "Serve"]),
    ]


def test_steps_most_often_skipped(query):
    assert query("skipped-steps") == [
        ("kitchen", "Rinse the pot", 17, 17, 100, True, True),
        ("kitchen", "Sweeten", 15, 17, 88, True, False),
        ("kitchen", "Steep", 1, 17, 6, False, True),
    ]


def test_videos_that_deviate(query):
    assert query("deviating-videos") == [
        ("kitchen", "muddled", [], ["Pour before Boil", "Pour before Steep"]),
        ("kitchen", "rushed", ["Steep"], []),
    ]


def test_an_instruction_that_only_another_library_shows_is_unshown(query):
    assert query("unshown-instructions") == [("kitchen", "guide", 5, "Rinse the pot")]
    assert query("unshown-instructions", "office") == []


def test_the_page_links_every_file_and_every_query_is_tested():
    page, tests = (DOCS / "neo4j.md").read_text(), Path(__file__).read_text()
    files = list((DOCS / "neo4j").iterdir())
    assert set(re.findall(r"\]\(neo4j/([^)]+)\)", page)) == {file.name for file in files}
    assert all(f'query("{file.stem}"' in tests for file in files if file.suffix == ".cypher")


def test_the_style_sheet_covers_every_label_and_shows_properties_that_exist():
    sheet = (DOCS / "neo4j" / "stepsight.grass").read_text()
    captions = dict(re.findall(r"\.(\w+) \{[^}]*caption: '\{(\w+)\}'", sheet))
    assert captions.keys() >= NODES.keys()
    for kind, name in captions.items():
        assert name == "name" or f"{name} " in (NODES | RELATIONSHIPS)[kind]
