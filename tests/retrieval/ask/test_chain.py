"""`ask` through REST, with an OpenAI-compatible server of the test's own as the MLLM."""

import json
import threading
from contextlib import closing
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import pytest
from fastapi.testclient import TestClient

from core.errors import BusyError
from core.settings import Settings
from retrieval.ask.order import OrderAnswers
from services.api.access import Access
from services.api.app import create_app
from services.application import Application
from tests.conftest import run_ingest
from tests.footage import ColourModels, write_video

RECIPE = """# Masala chai

## Ingredients

- 2 cups milk
- 4 cardamom pods

## Steps

1. Crush the cardamom in a mortar.
2. Simmer the milk for 5 minutes in a saucepan.
3. Strain into cups.
"""
ORDERS = {"wall": "sand prime paint", "b": "sand prime paint", "c": "sand prime paint", "d": "sand paint"}


class ScriptedModel(BaseHTTPRequestHandler):
    def do_POST(self):
        self.server.requests.append(json.loads(self.rfile.read(int(self.headers["Content-Length"]))))
        self.send_response(self.server.status)
        self.send_header("Content-Type", "text/event-stream")
        self.end_headers()
        chunks = (
            {"choices": [{"index": 0, "delta": {"content": f"{word} "}}]} for word in self.server.says.split()
        )
        self.wfile.write("".join(f"data: {json.dumps(chunk)}\n\n" for chunk in chunks).encode())

    def log_message(self, *arguments):
        pass


@pytest.fixture(scope="module")
def server():
    with ThreadingHTTPServer(("127.0.0.1", 0), ScriptedModel) as server:
        threading.Thread(target=server.serve_forever, daemon=True).start()
        yield server
        server.shutdown()


@pytest.fixture
def model(server):
    server.says, server.status, server.requests = "", 200, []
    return server


@pytest.fixture(scope="module")
def client(server, tmp_path_factory):
    folder = tmp_path_factory.mktemp("videos", numbered=False)
    write_video(folder / "wall.mp4", [("white", 2), ("red", 2), ("blue", 2)])
    write_video(folder / "lawn.mp4", [("black", 2), ("green", 2)])
    (folder / "wall.vtt").write_text("WEBVTT\n\n00:02.000 --> 00:04.000\nLet the primer dry for 2 hours.\n")
    (folder / "chai.md").write_text(RECIPE)
    rows = [
        f"{video},decorate a wall,{step},{2 * n},{2 * n + 2}"
        for video, order in ORDERS.items()
        for n, step in enumerate(order.split())
    ]
    (folder / "steps.csv").write_text("\n".join(["video,task,step,start,end", *rows]))
    settings = Settings(
        library=tmp_path_factory.mktemp("library"),
        mllm="scripted",
        mllm_url=f"http://127.0.0.1:{server.server_port}/v1",
    )
    with closing(Application(settings, models=ColourModels(settings))) as app:
        run_ingest(app, folder)
        yield TestClient(create_app(app, Access(token="token")), base_url="http://localhost")


@pytest.fixture
def ask(client, model):
    def ask(question, **fields):
        response = client.post("/v1/ask", json={"question": question, **fields})
        assert response.status_code == 200, response.text
        return response.json()

    return ask


def test_order_comes_from_the_graph_with_a_clip_that_plays(ask, model):
    model.says = "Next you varnish."
    answer = ask("What comes after sand?")
    assert 'comes "prime" (3 of 4 times) [1]' in answer["answer"]
    cited = answer["citations"][0]
    assert (cited["video"], cited["step"], cited["url"][-6:]) == ("wall", "prime", "#t=2,4")
    assert answer["context"]["paths_from"] == [["sand", "prime", "paint"]]
    assert model.requests == []


@pytest.mark.parametrize(
    ("question", "expected"),
    [
        ("what do I do before priming the wall?", '"sand"'),
        ("What comes after paint?", "is the last step"),
        ("How do I start the masala chai?", "Crush the cardamom"),
        ("what comes after step 2 of masala chai", "Strain into cups"),
        ("How do I decorate a wall?", "1. sand [1]\n2. prime [2]\n3. paint [3]"),
        ("What ingredients do I need for masala chai?", "2 cups milk; 4 cardamom pods"),
        ("What tools do I need for masala chai?", "mortar [1], saucepan [2]"),
        ("When do I prime the wall?", '"prime" is step 2 of 3 [1]. 3 of 4 videos do it'),
        ("Show me how to prime", "wall at 0:02-0:04"),
        ("show me something green", "lawn at 0:02-0:04"),
    ],
)
def test_questions_of_order_supplies_and_place_are_answered(ask, question, expected):
    assert expected in ask(question)["answer"]


def test_a_video_is_recounted_and_reviewed_from_its_steps(ask, model):
    model.says = "The blue was skipped."
    assert (
        "0:00 sand [1]\n0:02 prime [2]\n0:04 paint [3]" in ask("What happens here?", video="wall")["answer"]
    )
    assert "no step found missing" in ask("Was anything skipped?", video="wall")["answer"]
    assert "prime" in ask("Was anything skipped?", video="d")["answer"]
    assert not ask("Why is it green?", video="lawn")["answered"]


def test_asked_about_one_video_the_graph_is_that_videos(ask):
    answer = ask("What comes after sand?", video="d")
    assert [(cited["video"], cited["step"]) for cited in answer["citations"]] == [("d", "paint")]
    assert ask("What comes after sand?", graph="retrieved")["citations"][0]["step"] == "prime"


@pytest.mark.parametrize(
    "question",
    [
        "How do I tune a violin?",
        "How much ginger goes in masala chai?",
        "How much milk do I need to decorate a wall?",
        "What comes after step 9 of masala chai?",
        "What comes after wallpapering?",
        "What comes next?",
        "What is the first step?",
        "show me something yellow",
    ],
)
def test_with_no_evidence_it_says_so(ask, question):
    answer = ask(question)
    assert (answer["answered"], answer["citations"]) == (False, [])


def test_the_model_gets_evidence_graph_and_frames_and_its_sound_words_are_used(ask, model):
    model.says = "The primer takes 2 hours to dry."
    answer = ask("How long does the primer dry?")
    assert (answer["origin"], answer["answer"]) == ("model", "The primer takes 2 hours to dry. [1]")
    assert (answer["citations"][0]["kind"], answer["citations"][0]["start"]) == ("speech", 2)
    *frames, prompt = model.requests[0]["messages"][0]["content"]
    assert frames[0]["image_url"]["url"].startswith("data:image/jpeg;base64,")
    assert "prime > paint" in prompt["text"]
    assert "Let the primer dry for 2 hours." in prompt["text"]


def test_words_that_the_evidence_does_not_bear_out_give_way_to_a_quotation(ask, model):
    model.says = "Simmer the milk for 15 minutes."
    answer = ask("How long do I simmer the milk?")
    assert answer["answer"] == 'Masala chai: "Simmer the milk for 5 minutes in a saucepan." [1]'
    assert (answer["citations"][0]["document"], answer["citations"][0]["instruction"]) == ("chai", 1)


def test_a_stream_carries_only_checked_sentences(client, model):
    model.says = "Simmer it for 5 minutes. Then add whisky."
    response = client.post("/v1/ask", json={"question": "How long do I simmer the milk?", "stream": True})
    *pieces, answer = [
        json.loads(line[5:]) for line in response.text.splitlines() if line.startswith("data:")
    ]
    assert "".join(piece["text"] for piece in pieces) == answer["answer"] == "Simmer it for 5 minutes. [1]"


@pytest.mark.parametrize(
    ("says", "answered"), [("The grass is green here.", True), ("The grass is blue here.", False)]
)
def test_a_description_must_fit_the_frames(ask, model, says, answered):
    model.says = says
    assert ask("What colour is the grass?", video="lawn")["answered"] is answered


def test_a_busy_model_gives_way_to_a_quotation(client, ask, monkeypatch):
    def busy(prompt, frames):
        raise BusyError("The MLLM is too busy to answer in time.")

    monkeypatch.setattr(client.app.state.application.models.mllm(), "stream", busy)
    assert ask("How long do I simmer the milk?")["answer"].endswith('for 5 minutes in a saucepan." [1]')
    assert (
        client.post("/v1/ask", json={"question": "What colour is the grass?", "video": "lawn"}).status_code
        == 429
    )


def test_a_failing_model_gives_503_and_the_graph_still_answers(client, ask, model):
    model.status = 500
    response = client.post("/v1/ask", json={"question": "How long do I simmer the milk?", "stream": True})
    assert (response.status_code, "MLLM" in response.json()["detail"]) == (503, True)
    assert ask("What comes after sand?")["answered"]


@pytest.mark.parametrize("question", ["How long does the primer dry?", "What is step 2 of masala chai?"])
def test_a_tasks_order_is_looked_up_once_for_a_question(ask, monkeypatch, question):
    built, build = [], OrderAnswers.__init__
    monkeypatch.setattr(OrderAnswers, "__init__", lambda *given: built.append(build(*given)))
    assert (ask(question)["answered"], len(built)) == (True, 1)
