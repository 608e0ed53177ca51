"""The `engine` option, with a model of random weights: whatever it chooses must lie on the graph."""

import json
from contextlib import closing
from dataclasses import replace
from functools import partial

import pytest
from fastapi.testclient import TestClient

from core.settings import Settings
from model.chat import Conversation, Message, Picture, Reply
from model.install import answers, following
from model.install.checkpoint import checkpoint_in
from retrieval.runs.frames import open_image
from services.api.access import Access
from services.api.app import create_app
from services.application import Application
from services.model_server.hosting import model_chats
from tests.colour_tasks import STEPS, picture, send, write_takes
from tests.conftest import run_ingest
from tests.footage import ColourModels
from tests.tiny_mllm import tiny_config, write_checkpoint

BOIL, LEAVES, MILK = TEA = [STEPS[colour] for colour in ("red", "green", "blue")]
CALLS = {
    "/v1/predict": {"history": [BOIL]},
    "/v1/check": {"steps": TEA},
    "/v1/runs": {"task": "tea"},
    "/v1/ask": {"question": "What comes after boil the water?"},
}


@pytest.fixture(scope="module")
def served(tmp_path_factory):
    folder = tmp_path_factory.mktemp("engines")
    settings = Settings(library=folder / "library")
    with closing(Application(settings, models=ColourModels(settings))) as app:
        run_ingest(app, write_takes(folder / "videos"))
        yield app


@pytest.fixture(scope="module")
def config(tmp_path_factory):
    return tiny_config(tmp_path_factory.mktemp("model"))


@pytest.fixture
def train(served, config):
    """Writes the library's checkpoint, for the tasks as `change` leaves them."""
    path = checkpoint_in(served.settings.library)
    tasks = [served.stores.routine(task.id).task for task in served.stores.graph.tasks()]
    yield lambda change=lambda task: task: write_checkpoint(path, config, [*filter(None, map(change, tasks))])
    path.unlink(missing_ok=True)
    served.runs.expire(0)


@pytest.fixture
def client(served):
    return TestClient(create_app(served, Access(token="token")), base_url="http://localhost")


def post(client, path, **fields):
    response = client.post(path, json=fields)
    assert response.is_success, response.text
    return response.json()


@pytest.mark.parametrize("path", CALLS)
def test_with_no_trained_model_the_error_says_how_to_get_one_and_the_default_works(client, train, path):
    response = client.post(path, json=CALLS[path] | {"engine": "model"})
    assert (response.status_code, "stepsight train mllm" in response.json()["detail"]) == (409, True)
    assert client.post(path, json=CALLS[path]).is_success


@pytest.mark.parametrize("path", CALLS)
def test_a_model_older_than_a_step_is_refused_until_it_is_trained_again(client, train, path):
    train(
        lambda task: replace(
            task, steps={step: name.replace("milk", "cream") for step, name in task.steps.items()}
        )
    )
    response = client.post(path, json=CALLS[path] | {"engine": "both"})
    assert (response.status_code, 'not trained on "tea"' in response.json()["detail"]) == (409, True)
    train()
    assert client.post(path, json=CALLS[path] | {"engine": "both"}).is_success


def test_the_model_moves_the_chances_but_not_the_plan_that_the_rules_fix(client, train):
    train()
    found = {e: post(client, "/v1/predict", history=[BOIL], engine=e) for e in ("graph", "model", "both")}
    assert [own["plan"][:2] for own in found.values()] == [[LEAVES, MILK]] * 3
    chances = [next(s["probability"] for s in own["next"] if s["step"] == LEAVES) for own in found.values()]
    assert chances[0] > chances[2] > chances[1]
    answer = post(client, "/v1/ask", **CALLS["/v1/ask"], engine="model")
    assert (answer["origin"], answer["citations"][0]["step"]) == ("model", LEAVES)


def test_check_gives_the_models_suspect_its_place_among_all_the_steps(client, train, monkeypatch):
    train()
    monkeypatch.setattr(answers, "wrong_step_chances", lambda *_: {0: 0.1, 1: 0.8, None: 0.1})
    steps = ["sing", BOIL, MILK, LEAVES]
    found = {e: post(client, "/v1/check", steps=steps, engine=e)["mistakes"] for e in ("model", "both")}
    kinds = {engine: [(m["kind"], m["index"]) for m in mistakes] for engine, mistakes in found.items()}
    assert kinds == {
        "model": [("wrong_step", 0), ("wrong_step", 2)],
        "both": [("wrong_step", 0), ("out_of_order", 2)],
    }


def test_a_clear_picture_outweighs_a_random_model_and_the_run_can_be_asked(client, train):
    train()
    run = post(client, "/v1/runs", engine="both")
    last = send(client, run["id"], ["red", "green"])[-1]
    assert (run["engine"], last["task"], last["done"], last["plan"][0]) == ("both", "tea", TEA[:2], MILK)
    assert f'next is "{MILK}"' in post(client, "/v1/ask", question="What next?", run=run["id"])["answer"]
    assert [step["step"] for step in post(client, f"/v1/runs/{run['id']}/finish")["steps"]] == TEA[:2]


def test_over_the_websocket_the_model_alone_says_the_step(client, train, monkeypatch):
    train()
    monkeypatch.setattr(
        following, "which_step", lambda _, __, task: {s: float(n == MILK) for s, n in task.steps.items()}
    )
    run = post(client, "/v1/runs", task="tea", engine="model")["id"]
    with client.websocket_connect(f"ws://localhost/v1/runs/{run}/stream") as socket:
        socket.send_text(json.dumps({"features": [1, 0, 0, 0, 0, 0, 0]}))
        assert "trained on pictures" in socket.receive_json()["detail"]
        socket.send_bytes(picture("red"))
        assert socket.receive_json()["step"] == MILK


def test_a_task_that_came_after_training_is_left_to_the_tracker(client, train):
    train(lambda task: task if task.name == "tea" else None)
    both, graph = (post(client, "/v1/runs", engine=engine)["id"] for engine in ("both", "graph"))
    assert send(client, both, ["white"])[-1] == send(client, graph, ["white"])[-1]
    assert STEPS["yellow"] in post(client, "/v1/ask", question="What next?", run=both)["answer"]


def test_the_librarys_served_model_has_the_tracker_beside_it(served, train):
    train()
    chat = model_chats(served.settings, served.models)["stepsight"]()
    frames = [Picture(partial(open_image, picture(c), 32), c.encode()) for c in ["red"] * 3 + ["green"] * 3]
    said = []
    for question in ("Which task is this?", "What am I doing?", "What next?"):
        pieces = []
        chat.answer(Conversation([Message("user", [*frames, question])], 100), Reply(pieces.append))
        said.append("".join(pieces))
    assert said == ["tea", LEAVES, MILK]
