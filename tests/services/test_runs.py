import base64
import threading
from concurrent.futures import ThreadPoolExecutor

import pytest
from fastapi.testclient import TestClient

from core.settings import Settings
from services.api.access import Access
from services.api.app import create_app
from services.application import Application
from tests.colour_tasks import SECONDS, picture, send, write_takes
from tests.conftest import run_ingest
from tests.footage import ColourModels, write_video

WEBSOCKET = "ws://localhost/v1/runs/{}/stream"


@pytest.fixture(scope="module")
def served(tmp_path_factory):
    folder = tmp_path_factory.mktemp("runs")
    settings = Settings(library=folder / "library", max_runs=3)
    app = Application(settings, models=ColourModels(settings))
    run_ingest(app, write_takes(folder / "videos"))
    yield app
    app.close()


@pytest.fixture
def client(served):
    yield TestClient(create_app(served, Access(token="token")), base_url="http://localhost")
    served.runs.expire(0)


@pytest.fixture
def slow(served, monkeypatch):
    """Holds the encoder: `entered` is set when a frame reaches it, and it goes on once `go` is."""
    entered, go, encode = threading.Event(), threading.Event(), served.models.encoder.encode_images

    def held(images):
        entered.set()
        assert go.wait(60)
        return encode(images)

    monkeypatch.setattr(served.models.encoder, "encode_images", held)
    return entered, go


def start(client, **body):
    return client.post("/v1/runs", json=body).json()["id"]


def until(condition):
    pause = threading.Event()
    assert any(condition() or pause.wait(0.01) for _ in range(6000))


def test_a_run_names_the_task_the_step_and_the_next(client):
    updates = send(client, start(client), ["black", "red", "green"])
    assert (updates[0]["task"], updates[0]["step"]) == (None, None)
    last = updates[-1]
    assert (last["time"], last["task"], last["step"]) == (14, "tea", "add the tea leaves")
    assert last["next"][0]["step"] == "pour the milk"
    assert last["done"] == ["boil the water", "add the tea leaves"]
    assert last["confidence"] > 0.8


def test_a_skipped_step_is_warned_of_once_and_is_in_the_saved_report(client, served):
    run = start(client, task="TEA")
    updates = send(client, run, ["red", "blue", "blue"], first=1_700_000_000)
    assert [(m["kind"], m["step"]) for u in updates for m in u["mistakes"]] == [
        ("missing_step", "add the tea leaves")
    ]
    assert client.get(f"/v1/runs/{run}/report").status_code == 409
    report = client.post(f"/v1/runs/{run}/finish").json()
    assert [(s["step"], s["start"] - 1_700_000_000) for s in report["steps"]] == [
        ("boil the water", 0),
        ("pour the milk", 5),
    ]
    assert (
        [m["step"] for m in report["mistakes"]]
        == [m["step"] for m in report["warnings"]]
        == ["add the tea leaves"]
    )
    assert served.stores.library.reports.get(run).model_dump(mode="json") == report
    assert (
        client.post(f"/v1/runs/{run}/finish").json() == client.get(f"/v1/runs/{run}/report").json() == report
    )
    assert client.post(f"/v1/runs/{run}/frames", content=picture("red")).status_code == 409
    assert client.delete(f"/v1/runs/{run}").json()["id"] == run
    assert client.get(f"/v1/runs/{run}").status_code == 404


def test_runs_do_not_see_each_other(client):
    alone = send(client, start(client), ["red", "green"])
    runs = start(client), start(client)
    together = []
    for at, (own, other) in enumerate([("red", "white"), ("green", "yellow")]):
        together += send(client, runs[0], [own], at * SECONDS)
        last = send(client, runs[1], [other], at * SECONDS)[-1]
    assert (together, last["task"]) == (alone, "toast")


def test_runs_are_bounded_and_an_expired_one_leaves_its_report(client, served):
    used, unused, _ = (start(client) for _ in range(3))
    send(client, used, ["red"])
    assert client.post("/v1/runs").status_code == 429
    served.runs.expire(3600)
    assert client.get(f"/v1/runs/{used}").json()["state"] == "open"
    served.runs.expire(0)
    assert client.get(f"/v1/runs/{used}/report").json()["steps"][0]["step"] == "boil the water"
    assert client.get(f"/v1/runs/{unused}").status_code == 404
    assert client.post("/v1/runs").status_code == 201


def test_a_frame_may_be_bytes_json_or_a_form(client):
    path, red = f"/v1/runs/{start(client)}/frames", picture("red", "PNG")
    answers = [
        client.post(path, content=red),
        client.post(
            path, json={"time": 100, "image": "data:image/png;base64," + base64.b64encode(red).decode()}
        ),
        client.post(path, files={"file": ("a.png", red)}, data={"time": "101"}),
        client.post(path, json={"time": 102, "features": [5, 0, 0, 0, 0, 0, 0]}),
    ]
    assert [answer.json()["time"] for answer in answers] == [0, 100, 101, 102]
    assert answers[-1].json()["step"] == "boil the water"


@pytest.mark.parametrize(
    ("request_", "status", "cause"),
    [
        ({"content": b""}, 422, "not a whole JPEG"),
        ({"content": picture("red")[:-40]}, 422, "not a whole JPEG"),
        ({"content": b"x" * 17 * 2**20}, 413, "16 MB"),
        ({"json": {"features": [1, 2]}}, 422, "has 2 features, and the library's have 7"),
        ({"content": b'{"features": [NaN, 0, 0, 0, 0, 0, 0]}'}, 422, "features.0"),
        ({"json": {"image": "é"}}, 422, "not base64"),
        ({"json": {"time": 9}}, 422, "either `image` or `features`"),
        ({"files": {"file": ("a", picture("red"))}, "data": {"time": "soon"}}, 422, "time"),
        ({"content": picture("red"), "params": {"time": 4}}, 409, "must rise"),
        ({"content": picture("red"), "params": {"time": 30_000}}, 409, "at most 6 hours"),
    ],
    ids=range(10),
)
def test_a_bad_frame_names_its_fault_and_costs_the_run_nothing(client, request_, status, cause):
    run = start(client)
    send(client, run, ["red"])
    answer = client.post(f"/v1/runs/{run}/frames", **request_)
    assert (answer.status_code, cause in answer.json()["detail"]) == (status, True)
    assert send(client, run, ["green"], SECONDS)[-1]["done"] == ["boil the water", "add the tea leaves"]


def test_a_slow_server_drops_the_posted_frame_that_waits(client, served, slow):
    run, (entered, go) = start(client), slow
    with ThreadPoolExecutor(3) as pool:

        def post(time):
            return pool.submit(client.post, f"/v1/runs/{run}/frames?time={time}", content=picture("red"))

        post(0)
        assert entered.wait(60)
        second = post(1)
        until(lambda: served.runs.get(run)._newest == 2)
        third = post(2)
        assert second.result().json()["dropped"] == 1
        go.set()
        assert third.result().json()["time"] == 2
    assert client.get(f"/v1/runs/{run}").json()["frames"] == 2


def test_a_slow_websocket_answers_the_newest_frame(client, served, slow):
    run, (entered, go) = start(client), slow
    with client.websocket_connect(WEBSOCKET.format(run)) as socket:
        for time in range(10):
            socket.send_json({"time": time, "image": base64.b64encode(picture("red")).decode()})
            assert entered.wait(60)
        until(lambda: served.runs.get(run).dropped == 8)
        go.set()
        assert [socket.receive_json()["time"] for _ in range(2)] == [0, 9]


def test_a_websocket_outlives_a_bad_message_and_ends_with_the_report(client):
    with client.websocket_connect(WEBSOCKET.format(start(client, task="tea"))) as socket:
        socket.send_text("hello")
        assert socket.receive_json()["status"] == 422
        socket.send_bytes(picture("red"))
        assert socket.receive_json()["step"] == "boil the water"
        socket.send_json({"finish": True})
        assert socket.receive_json()["frames"] == 1
    with client.websocket_connect(WEBSOCKET.format("nothing")) as socket:
        assert socket.receive_json()["status"] == 404


def test_a_clip_is_recognised_from_its_own_frames(client):
    found = client.post("/v1/recognize", json={"video": "tea2", "start": 7, "end": 12}).json()
    assert (found["task"], found["step"], found["plan"]) == ("tea", "add the tea leaves", ["pour the milk"])
    assert client.post("/v1/recognize", json={"video": "tea2", "start": 99}).status_code == 422


@pytest.mark.parametrize(
    ("question", "answer"),
    [
        ("What am I doing?", 'You are on "boil the water", in "tea".'),
        ("OK, what's next?", 'After "boil the water", next is "add the tea leaves".'),
        ("Should I add the leaves now?", 'Yes, "add the tea leaves" is next.'),
        (
            "is it time to pour in some milk",
            'No, not yet. "add the tea leaves" comes before "pour the milk": 3 of 3',
        ),
        ("Should I change the tyre?", 'No, I find no such step in "tea".'),
        ("Should I boil the milk?", 'No step is called that. If you mean "boil the water"'),
        ("Can I skip the milk?", 'No, "pour the milk" is part of the task.'),
        ("Did I boil the water?", 'Yes, I saw "boil the water".'),
        ("Did I miss anything?", "No, I saw nothing missed"),
        ("Am I done?", 'Still to do: "add the tea leaves", "pour the milk".'),
    ],
)
def test_a_run_answers_from_its_path(client, question, answer):
    run = start(client)
    send(client, run, ["red"])
    found = client.post("/v1/ask", json={"question": question, "run": run}).json()
    assert (found["origin"], found["answer"][: len(answer)]) == ("run", answer)


def test_a_finished_run_still_says_what_was_missed_and_cites_a_clip(client):
    run = start(client)
    send(client, run, ["red", "green", "black"])
    client.post(f"/v1/runs/{run}/finish")
    found = client.post("/v1/ask", json={"question": "did I forget something", "run": run}).json()
    assert found["answer"].startswith('Yes. "pour the milk" was not done.')
    assert found["citations"][0]["step"] == "pour the milk"


def test_what_a_run_can_follow_changes_with_the_library(api, ingest, tmp_path):
    assert "no steps yet" in api.post("/v1/runs").json()["detail"]
    ingest(write_takes(tmp_path / "videos"))
    before = start(api)
    assert send(api, before, ["white"])[-1]["task"] == "toast"
    for name in ("toast2", "toast3"):
        api.delete(f"/v1/videos/{name}")
    assert send(api, start(api), ["white"])[-1]["task"] is None
    assert send(api, before, ["yellow"], SECONDS)[-1]["step"] == "spread the butter"


def test_a_document_alone_can_be_followed(api, ingest, tmp_path):
    (tmp_path / "flag.md").write_text("# Flag\n\n1. Paint it red\n2. Paint it blue\n")
    ingest(tmp_path / "flag.md")
    assert send(api, start(api), ["red", "blue"])[-1]["done"] == ["Paint it red", "Paint it blue"]


def test_a_video_is_reported_with_or_without_labels(api, ingest, tmp_path):
    ingest(write_takes(tmp_path / "videos"))
    ingest(write_video(tmp_path / "rushed.mp4", [("red", 6), ("blue", 6)], rate=1))
    labelled, rushed = (api.get(f"/v1/videos/{name}/report").json() for name in ("tea2", "rushed"))
    assert (labelled["source"], labelled["mistakes"], labelled["steps"][1]["start"]) == ("annotation", [], 7)
    assert [step["step"] for step in rushed["steps"]] == ["boil the water", "pour the milk"]
    assert [(m["kind"], m["step"], m["time"]) for m in rushed["mistakes"]] == [
        ("missing_step", "add the tea leaves", 6)
    ]


def test_a_heap_of_one_off_captions_is_embedded_only_when_its_task_is_given(app, ingest, tmp_path):
    rows = [
        f"v{n},{task},caption {n},0,1" for task, count in (("heap", 51), ("tea", 3)) for n in range(count)
    ]
    (tmp_path / "steps.csv").write_text("\n".join(["video,task,step,start,end", *rows]))
    ingest(tmp_path / "steps.csv")
    heap, tea = (app.stores.find_task(name).id for name in ("heap", "tea"))
    assert set(app.runs.learner.current(None).routines) == {tea}
    assert set(app.runs.learner.current(heap).routines) == {heap}


def test_an_unsaved_run_is_counted_and_reported_but_leaves_nothing_in_the_library(client, served):
    before, run = served.runs.totals(), served.runs.start("tea", saved=False).id
    send(client, run, ["red"])
    report = client.post(f"/v1/runs/{run}/finish").json()
    assert client.get(f"/v1/runs/{run}/report").json() == report
    assert (served.runs.is_unsaved(run), served.stores.library.reports.get(run)) == (True, None)
    client.delete(f"/v1/runs/{run}")
    assert not served.runs.is_unsaved(run)
    assert [served.runs.totals()[name] - before[name] for name in before] == [1, SECONDS, 0]


def test_a_step_that_was_warned_of_and_never_seen_is_missing_in_the_report(client):
    run = start(client)
    send(client, run, ["red", "blue", "blue", "blue"])
    report = client.post(f"/v1/runs/{run}/finish").json()
    assert [(m["kind"], m["step"]) for m in report["mistakes"]] == [("missing_step", "add the tea leaves")]


def test_a_step_of_one_video_alone_is_named_and_a_video_like_no_other_is_not_judged(api, ingest, tmp_path):
    orders = {"a": "wash dry", "b": "wash dry", "c": "wash sing dry", "d": "soak wipe"}
    rows = [f"{v},dishes,{s},{n},{n + 1}" for v, order in orders.items() for n, s in enumerate(order.split())]
    (tmp_path / "steps.csv").write_text("\n".join(["video,task,step,start,end", *rows]))
    ingest(tmp_path / "steps.csv")
    odd, apart = (api.get(f"/v1/videos/{name}/report").json()["mistakes"] for name in "cd")
    assert ([m["reason"] for m in odd], apart) == (['No other video or document of "dishes" has "sing".'], [])
