"""What every graph engine and every vector store must do alike."""

import numpy as np
import pytest

from core.mining import mine_graph
from core.records import Document, Instruction, Segment, StoredFile, Video
from core.task import gather_task
from store.graph.updates import GraphUpdate
from store.vectors.store import Point


def video(name, steps, task="tea"):
    segments = [
        Segment(step=step, start_seconds=10 * n, end_seconds=10 * n + 7.5) for n, step in enumerate(steps)
    ]
    return Video(id=f"v{name}", name=name, task=task, duration_seconds=60, segments=segments)


VIDEOS = [video("a", "ABCD"), video("b", "ABCD"), video("c", "ABCD"), video("d", "ACBBD")]
DOCUMENT = Document(
    id="d1",
    name="card",
    title="Tea",
    task="tea",
    file=StoredFile(path="/card.pdf", size_bytes=1, modified_ns=1),
    instructions=[Instruction(text="A"), Instruction(text="Do B well.", title="B", page=2)],
)


def write(graph, videos, documents=(), dropped=()):
    task, update = gather_task(videos, documents), GraphUpdate()
    update.drop("Video", dropped)
    update.put_graph(mine_graph(task))
    for record, shown in zip(sorted(videos, key=lambda v: v.id), task.demonstrations, strict=True):
        update.put_video(record, shown.spans, task.steps)
    for document in documents:
        update.put_document(document, task)
    graph.apply(update)
    return task, {name: step for step, name in task.steps.items()}


def test_a_graph_reads_back_as_it_was_mined_however_often_it_is_written(open_graph):
    graph = open_graph()
    for _ in range(2):
        task, _ = write(graph, VIDEOS, [DOCUMENT])
    mined, stored = mine_graph(task), graph.task_graph(task.id)
    assert stored.steps == mined.steps
    assert set(stored.transitions) == set(mined.transitions)
    assert set(stored.prerequisites) == set(mined.prerequisites) != set()
    assert [(i.text, i.page) for i in graph.instructions(task.id)] == [("A", None), ("Do B well.", 2)]
    assert len(graph.clips_of_videos([v.id for v in VIDEOS])) == 17


def test_paths_are_simple_and_likeliest_first(open_graph):
    graph = open_graph()
    task, ids = write(graph, VIDEOS)

    def paths(step, hops, forward, among=None):
        return ["".join(task.steps[s] for s in path) for path in graph.paths(ids[step], hops, forward, among)]

    assert paths("A", 3, True) == ["ABCD", "ACBD"]
    assert paths("D", 1, False) == ["CD", "BD"]
    assert paths("D", 1, True) == []
    assert paths("A", 3, True, mine_graph(gather_task(VIDEOS[3:])).transitions) == ["ACBD"]


def test_clips_carry_their_times(open_graph):
    graph = open_graph()
    _, ids = write(graph, VIDEOS)
    clips = graph.clips_of_steps([ids["C"]])
    assert [(c.video, c.start, c.end) for c in clips] == [*((n, 20, 27.5) for n in "abc"), ("d", 10, 17.5)]
    assert graph.clips_of_steps([]) == []


def test_removal_leaves_nothing_of_a_video_or_a_task(open_graph):
    graph = open_graph()
    task, ids = write(graph, [*VIDEOS[:1], video("e", "AE")])
    write(graph, VIDEOS[:1], dropped=["ve"])
    assert [step.name for step in graph.task_graph(task.id).steps] == list("ABCD")
    assert [clip.video for clip in graph.clips_of_steps([ids["A"], ids["E"]])] == ["a"]
    update = GraphUpdate()
    update.drop("Video", ["va"])
    update.drop("Task", [task.id])
    graph.apply(update)
    left = "MATCH (n) WHERE n.library = $id RETURN count(n) AS n"
    assert graph.engine.read(left, {"id": graph.engine.index_id}) == [{"n": 0}]


def test_videos_are_paged_and_found_by_name(open_graph):
    graph = open_graph()
    task, _ = write(graph, VIDEOS)
    update = GraphUpdate()
    update.put_video(video("Loose", "", task=None), (), {})
    graph.apply(update)
    assert [(v.name, v.task) for v in graph.videos(2, 0)] == [("Loose", None), ("a", "tea")]
    assert [v.name for v in graph.videos(10, 3, task.id)] == ["d"]
    assert (graph.count("Video"), graph.count("Video", task.id), graph.count("Document")) == (5, 4, 0)
    assert graph.ids_named("Video", ["LOOSE", "b", "nobody"]) == ["vLoose", "vb"]
    assert list(graph.videos_by_id(["vc", "gone"])) == ["vc"]


def test_part_of_a_name_or_title_finds_what_the_graph_holds_now(open_graph):
    graph = open_graph()
    videos = [video(name, "A") for name in ("Straße_2", "STRASSE 1", "lane")]
    task, _ = write(graph, videos, [DOCUMENT])
    assert graph.ids_containing("Video", "strass") == ["vSTRASSE 1", "vStraße_2"]
    assert graph.ids_containing("Video", " 2  straße", task.id) == ["vStraße_2"]
    assert graph.ids_containing("Video", "lane", "another task") == graph.ids_containing("Video", ".*") == []
    assert graph.ids_containing("Document", "tea") == graph.ids_containing("Document", "CAR") == ["d1"]
    write(graph, videos[1:], [DOCUMENT], dropped=[videos[0].id])
    assert graph.ids_containing("Video", "strass") == ["vSTRASSE 1"]


@pytest.mark.parametrize(
    "name", ["x'}) DETACH DELETE n //", '{"a": 1}', "[1, 2]", "$rows `\\", "вода 水 🫖", "007"]
)
def test_names_stay_text(open_graph, name):
    graph = open_graph()
    task, _ = write(graph, [video(name, [name, "B"], task=name)])
    stored = graph.task_graph(task.id)
    assert (stored.name, stored.steps[0].name, graph.videos()[0].name) == (name, name, name)
    assert graph.ids_named("Video", [name]) == [f"v{name}"]


def test_libraries_neither_see_nor_clear_each_others_graph(open_graph):
    mine, theirs = open_graph(), open_graph()
    write(mine, VIDEOS)
    task, _ = write(theirs, VIDEOS[:1])
    update = GraphUpdate()
    update.put_revision("library", "r1")
    mine.apply(update)
    assert (mine.revision(), theirs.revision()) == ("r1", None)
    mine.clear()
    assert (mine.tasks(), mine.revision()) == ([], None)
    assert (theirs.count("Video"), theirs.task_graph(task.id).videos) == (1, 1)


def point(owner, position, vector, words="", task="t1", kind="speech"):
    return Point(owner, kind, position, task, np.array(vector, np.float32), {"text": words}, words)


POINTS = [
    point("a", 0, [1, 0], "boil the water"),
    point("a", 1, [0.6, 0.8], "pour the milk"),
    point("b", 0, [0, 1], "boiling eggs", task="t2"),
    point("c", 0, [0.8, 0.6], task=None, kind="step"),
]
EAST = np.array([1, 0], np.float32)


def found(vectors, query, limit=10, **where):
    return [
        (hit.payload["owner"], hit.payload["position"])
        for hit in vectors.search("texts", query, limit, where)
    ]


def test_vectors_are_found_nearest_first_and_filtered(open_vectors):
    vectors = open_vectors()
    assert found(vectors, EAST) == []
    vectors.replace("texts", ["a", "b", "c"], POINTS)
    assert found(vectors, EAST, 3) == [("a", 0), ("c", 0), ("a", 1)]
    assert found(vectors, EAST, task=["t2"]) == [("b", 0)]
    assert found(vectors, EAST, kind=["speech"], owner=["b", "c"]) == [("b", 0)]
    hit = vectors.search("texts", EAST, 2, {"owner": ["a"]})[1]
    assert (hit.score, hit.payload["text"]) == (pytest.approx(0.6, abs=1e-3), "pour the milk")
    assert vectors.search("frames", EAST, 5, {}) == []


def test_words_are_found_by_their_stems(open_vectors):
    vectors = open_vectors()
    vectors.replace("texts", ["a", "b", "c"], POINTS)
    assert found(vectors, "boiled egg") == [("b", 0), ("a", 0)]
    assert found(vectors, "the") == found(vectors, "sugar") == []


def test_replacing_leaves_none_of_an_owners_old_points(open_vectors):
    vectors = open_vectors()
    vectors.replace("texts", ["a", "b", "c"], POINTS)
    vectors.replace("texts", ["a", "b"], [point("a", 0, [0, 1])])
    assert found(vectors, EAST) == [("c", 0), ("a", 0)]
    assert found(vectors, "boil") == []


def test_libraries_neither_see_nor_clear_each_others_vectors(open_vectors):
    mine, theirs = open_vectors(), open_vectors()
    mine.replace("texts", ["a"], POINTS[:2])
    theirs.replace("texts", ["b"], POINTS[2:3])
    mine.put_revision("r1")
    assert (mine.revision(), theirs.revision()) == ("r1", None)
    mine.clear()
    assert (found(mine, EAST), mine.revision(), found(theirs, EAST)) == ([], None, [("b", 0)])


def test_every_point_can_be_read_back(open_vectors):
    vectors, many = open_vectors(), [point("a", n, [0.6, 0.8]) for n in range(600)]
    assert list(vectors.points("texts")) == []
    vectors.replace("texts", ["a"], many)
    payloads, dense = zip(*vectors.points("texts"), strict=True)
    assert sorted(payloads, key=lambda payload: payload["position"]) == [p.payload for p in many]
    np.testing.assert_allclose(dense, [p.vector for p in many], atol=2e-3)
