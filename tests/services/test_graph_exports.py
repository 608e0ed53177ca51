import csv
import re

import networkx
import pytest

from core.graph import Step
from retrieval.catalogue import GraphView, NextView
from retrieval.graph_exports import as_mermaid

TASK = 'tea "%%{init: {}}%%" <b> & \\ 茶'
HOSTILE = [
    'Say "hi"] --> x["y',
    "<img src=x onerror=alert(1)> &amp; ]]>",
    "`**bold**` _it_ $$x^2$$ fa:fa-car",
    "%%{init: {'theme': 'dark'}}%% #35; \\n",
    "Turn in direction LR",
    "end",
    "- 1. Crème brûlée 茶 🍵 \ufffe",
]


@pytest.fixture
def export(api, ingest, tmp_path):
    def export(form, videos, task="tea"):
        with (tmp_path / "steps.csv").open("w", encoding="utf-8", newline="") as file:
            rows = (
                [f"v{n}", step, i, i + 1] for n, steps in enumerate(videos) for i, step in enumerate(steps)
            )
            csv.writer(file).writerows([["video", "step", "start", "end"], *rows])
        ingest(tmp_path / "steps.csv", task=task)
        task_id = api.get("/v1/ids/task", params={"name": task}).json()["id"]
        return api.get(f"/v1/tasks/{task_id}/graph/{form}").raise_for_status().text

    return export


VIDEOS = [["boil", "steep", "pour"]] * 6 + [["boil", "steep", "sweeten", "pour"]] * 2


def test_mermaid_tells_prerequisites_and_optional_steps_apart(export):
    assert export("mermaid", VIDEOS).splitlines()[1:] == [
        '    s1["boil"]',
        '    s2["steep"]',
        '    s3(["sweeten"])',
        '    s4["pour"]',
        '    s1 ==>|"8x, 100%, required"| s2',
        '    s2 -->|"6x, 75%"| s4',
        '    s2 ==>|"2x, 25%, required"| s3',
        '    s3 ==>|"2x, 100%, required"| s4',
    ]


def test_graphml_has_the_counts_and_rules(export):
    graph = networkx.parse_graphml(export("graphml", VIDEOS), force_multigraph=True)
    graph = networkx.relabel_nodes(graph, dict(graph.nodes(data="label")))
    edges = {(a, facts["kind"], b): facts for a, b, facts in graph.edges(data=True)}
    assert edges["steep", "NEXT", "pour"] == {"kind": "NEXT", "count": 6, "probability": 0.75}
    assert edges["steep", "REQUIRES", "boil"]["support"] == 8
    assert [name for name, optional in graph.nodes(data="optional") if optional] == ["sweeten"]


def test_hostile_names_stay_text_in_graphml(export):
    graph = networkx.parse_graphml(export("graphml", [HOSTILE], TASK))
    assert [label for _, label in graph.nodes(data="label")] == [s.replace("\ufffe", " ") for s in HOSTILE]
    assert graph.graph["name"] == TASK


def test_hostile_names_stay_text_in_mermaid(export):
    chart = export("mermaid", [HOSTILE], TASK)
    labels = re.findall(r'^    s\d+\(?\["(.*)"\]\)?$', chart, re.MULTILINE)
    assert [re.sub(r"#(\d+);", lambda code: chr(int(code[1])), label) for label in labels] == HOSTILE
    assert not re.search(r'["<>&`*_$%:\\]|direction |^-', "\n".join(labels), re.MULTILINE)


def test_a_chart_past_mermaids_limit_keeps_its_commonest_arrows():
    ids = [str(number) for number in range(25)]
    graph = GraphView.model_construct(
        task="big",
        steps=[Step(id=step, name=step, videos=1, starts=0, ends=0) for step in ids],
        next=[
            NextView(source=a, to=b, from_id=a, to_id=b, count=1 + int(a), probability=0.04)
            for a in ids
            for b in ids
        ],
        requires=[],
    )
    chart = as_mermaid(graph)
    assert set(map(int, re.findall(r"(\d+)x", chart))) == set(range(6, 26))
    assert (chart.count("-->"), chart.splitlines()[-1]) == (500, "    %% The 125 rarest arrows are left out.")
