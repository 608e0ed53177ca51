"""`serve-model` on a real port, through the `openai` client. The models are tiny, with random weights."""

import base64
import socket
import threading
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager

import openai
import pytest
import torch
import transformers
from PIL import Image

from core.errors import BadInputError, BusyError, UnavailableError
from core.settings import Settings
from model.chat import Reply
from model.install.checkpoint import checkpoint_in
from model.install.following import Follower
from model.local_mllm import LocalMllm
from model.mllm import MAX_QUESTIONS
from model.models import Models
from model.remote_mllm import RemoteMllm
from services.api.access import Access
from services.listening import Server, listen
from services.model_server.app import create_model_app
from services.model_server.hosting import model_chats, serve_models
from services.model_server.protocol import MAX_CHARACTERS
from tests.colour_tasks import picture
from tests.sequences import task_of
from tests.tiny_mllm import CPU, tiny_config, write_checkpoint, write_language_model

KEY = "a key that is long enough"
TASKS = [task_of(["abc"] * 3, name="tea"), task_of(["xy"] * 3, name="toast")]
TEMPLATE = (
    "{% for m in messages %}{{ m.role }}:{% for p in m.content %}{{ p.text or '<image>' }}{% endfor %}\n"
    "{% endfor %}assistant:"
)


def write_vlm(folder):
    tokenizer = transformers.AutoTokenizer.from_pretrained(write_language_model(folder / "words"))
    tokenizer.add_special_tokens({"additional_special_tokens": ["<image>"]})
    images = transformers.CLIPImageProcessor(size={"shortest_edge": 16}, crop_size=16)
    transformers.LlavaProcessor(
        images, tokenizer, 8, "default", chat_template=TEMPLATE, num_additional_image_tokens=1
    ).save_pretrained(folder)
    sizes = {"hidden_size": 16, "intermediate_size": 16, "num_hidden_layers": 2, "num_attention_heads": 2}
    config = transformers.LlavaConfig(
        vision_config=transformers.CLIPVisionConfig(**sizes, image_size=16, patch_size=8),
        text_config=transformers.LlamaConfig(**sizes, vocab_size=len(tokenizer), initializer_range=0.5),
        image_token_index=tokenizer.convert_tokens_to_ids("<image>"),
    )
    torch.manual_seed(0)
    model = transformers.LlavaForConditionalGeneration(config)
    model.generation_config.eos_token_id = None
    model.save_pretrained(folder)
    return str(folder)


@contextmanager
def serving(chats, port=0):
    access = Access(key=KEY)
    with listen("127.0.0.1", port, access) as listener:
        server = Server(create_model_app(chats, access), listener, Settings())
        thread = threading.Thread(target=server.run, args=([listener],))
        thread.start()
        try:
            yield f"{server.url}/v1"
        finally:
            server.should_exit = True
            thread.join()


@pytest.fixture(scope="module")
def settings(tmp_path_factory):
    folder = tmp_path_factory.mktemp("served")
    write_checkpoint(checkpoint_in(folder / "library"), tiny_config(folder), TASKS)
    return Settings(library=folder / "library", mllm=write_vlm(folder / "vlm"), device="cpu")


@pytest.fixture(scope="module")
def client(settings):
    with (
        serving(model_chats(settings, Models(settings), checkpoint_in(settings.library))) as url,
        openai.OpenAI(base_url=url, api_key=KEY, max_retries=0) as own,
    ):
        yield own


def image(colour):
    return {"type": "image_url", "image_url": {"url": data_url(picture(colour))}}


def data_url(content):
    return f"data:image/jpeg;base64,{base64.b64encode(content).decode()}"


def user(text, *colours):
    return {"role": "user", "content": [*map(image, colours), {"type": "text", "text": text}]}


def said(client, model, *messages, **options):
    return (
        client.chat.completions.create(model=model, messages=messages, **options).choices[0].message.content
    )


def test_both_models_are_listed_and_need_the_key(client, settings):
    assert [model.id for model in client.models.list()] == [settings.mllm, "stepsight"]
    with pytest.raises(openai.AuthenticationError):
        said(client.with_options(api_key="wrong"), "stepsight", user("Now?", "red"))
    with pytest.raises(openai.NotFoundError, match="stepsight"):
        said(client, "gpt", user("Hello"))


@pytest.mark.parametrize("trained", [True, False])
def test_a_stream_adds_up_to_the_whole_answer_with_its_usage(client, settings, trained):
    asked = {
        "model": "stepsight" if trained else settings.mllm,
        "messages": [user("Why?", "red")],
        "max_tokens": 12,
    }
    whole = client.chat.completions.create(**asked)
    *chunks, last = client.chat.completions.create(
        **asked, stream=True, stream_options={"include_usage": True}
    )
    assert "".join(c.choices[0].delta.content or "" for c in chunks) == whole.choices[0].message.content != ""
    assert chunks[-1].choices[0].finish_reason == whole.choices[0].finish_reason == "length"
    assert (last.usage, whole.usage.completion_tokens) == (whole.usage, 12)


def test_the_pretrained_model_sees_images_and_answers_as_it_does_in_process(client, settings):
    red, blue = (
        said(client, settings.mllm, user("<image> What?", c), max_tokens=12) for c in ("red", "blue")
    )
    assert red != blue
    frames = [Image.new("RGB", (40, 30), "white")]
    remote, local = RemoteMllm(str(client.base_url), settings.mllm, KEY, 60), LocalMllm(settings.mllm, CPU)
    assert "".join(remote.stream("What?", frames)) == "".join(local.stream("What?", frames)) != ""


def test_the_model_in_the_process_gives_up_on_an_answer_that_does_not_come(settings, monkeypatch):
    mllm = LocalMllm(settings.mllm, CPU, patience_seconds=0.01)
    monkeypatch.setattr(mllm, "answer", lambda conversation, reply: reply.stopped.wait(60))
    with pytest.raises(BusyError, match="too busy"):
        list(mllm.stream("What?", []))


def test_the_trained_model_names_only_what_its_graph_has(client):
    frames = ("red", "green", "blue")
    assert said(client, "stepsight", user("Which task is this?", *frames)) in ("tea", "toast")
    assert said(client, "stepsight", user("What am I doing?", *frames), extra_body={"task": "Toast"}) in (
        "X",
        "Y",
        "None",
    )
    plan = said(client, "stepsight", {"role": "user", "content": "What is left?"}, extra_body={"task": "tea"})
    assert plan == "A\nB\nC"


def test_a_conversation_that_goes_on_pays_only_for_its_new_frames(client, monkeypatch):
    first = [user("Now?", "white", "yellow", "black")]
    answer = said(client, "stepsight", *first)
    times, update = [], Follower.update
    monkeypatch.setattr(
        Follower, "update", lambda own, time, *rest: times.append(time) or update(own, time, *rest)
    )
    longer = [*first, {"role": "assistant", "content": answer}, user("Why?", "red")]
    cached = said(client, "stepsight", *longer, max_tokens=1)
    assert len(times) == 1
    # The first conversation is no longer kept, and is followed again to the same end.
    assert (said(client, "stepsight", *first), len(times)) == (answer, 4)
    assert said(client, "stepsight", *longer, max_tokens=1) == cached


def test_no_image_url_is_fetched(client, settings, tmp_path):
    (tmp_path / "own.jpg").write_bytes(picture("red"))
    with socket.create_server(("127.0.0.1", 0)) as listener:
        for url in (f"http://127.0.0.1:{listener.getsockname()[1]}/a.jpg", (tmp_path / "own.jpg").as_uri()):
            with pytest.raises(openai.UnprocessableEntityError, match="fetches no URL"):
                said(
                    client,
                    settings.mllm,
                    {"role": "user", "content": [{"type": "image_url", "image_url": {"url": url}}]},
                )
        listener.setblocking(False)
        with pytest.raises(BlockingIOError):
            listener.accept()


@pytest.mark.parametrize("stream", [False, True])
@pytest.mark.parametrize(
    ("trained", "content", "options", "cause"),
    [
        (True, [{"type": "image_url", "image_url": {"url": data_url(b"words")}}], {}, "not a whole JPEG"),
        (True, [{"type": "image_url", "image_url": {"url": "data:image/png;base64,a"}}], {}, "base64"),
        (True, [{"type": "features", "features": [1.0]}], {}, "trained on pictures"),
        (True, "What next?", {}, "name the `task`"),
        (True, "What next?", {"extra_body": {"task": "teas"}}, "not trained on a task"),
        (False, [{"type": "text", "text": "a" * MAX_CHARACTERS}] * 2, {}, "characters"),
        (False, "z" * 3000, {}, "context is 2,048"),
        (False, [image("red")] * 33, {}, "at most 32 images"),
        (False, "Hello", {"n": 2}, "n: "),
        (False, "Hello", {"response_format": {"type": "json_object"}}, "response_format"),
    ],
    ids=range(10),
)
def test_a_request_that_cannot_be_honoured_is_told_why(
    client, settings, trained, content, options, cause, stream
):
    with pytest.raises(openai.APIStatusError, match=cause) as refusal:
        said(
            client,
            "stepsight" if trained else settings.mllm,
            {"role": "user", "content": content},
            stream=stream,
            **options,
        )
    assert refusal.value.status_code in (404, 422)


def test_an_image_past_the_limit_is_refused(client):
    part = {"type": "image_url", "image_url": {"url": data_url(bytes(17 * 2**20))}}
    with pytest.raises(openai.APIStatusError, match="limit of 16 MB") as refusal:
        said(client, "stepsight", {"role": "user", "content": [part]})
    assert refusal.value.status_code == 413


def test_off_loopback_it_does_not_start_without_a_key(settings):
    with pytest.raises(BadInputError, match="STEPSIGHT_MLLM_KEY"):
        serve_models(settings, None, "0.0.0.0", 0)


def test_a_reply_holds_back_half_a_character_and_what_may_become_a_stop():
    pieces = []
    reply = Reply(pieces.append, ["END"])
    for byte in "é ENd END more".encode():
        if not reply.stopped.is_set():
            reply.add(byte, lambda tokens: bytes(tokens).decode(errors="replace"))
    reply.end()
    assert pieces == ["é", " ", "ENd", " "]


class Stalling:
    """Says nothing until `going` is set."""

    def __init__(self):
        self.going, self.asked, self.abandoned = (threading.Event() for _ in range(3))

    def answer(self, conversation, reply):
        self.asked.set()
        while not self.going.wait(0.01):
            if reply.stopped.is_set():
                return self.abandoned.set()
        return reply.say("Here.")


def test_a_stalled_or_absent_mllm_is_named_and_recovers_without_a_restart():
    chat = Stalling()
    with serving({"m": lambda: chat}) as url:
        mllm = RemoteMllm(url, "m", KEY, timeout_seconds=1.5)
        with pytest.raises(UnavailableError, match=r"MLLM said nothing for 1\.5 s"):
            list(mllm.stream("?", []))
        assert chat.abandoned.wait(30)
        chat.asked.clear()
        with ThreadPoolExecutor() as pool:
            trial = pool.submit(lambda: list(mllm.stream("?", [])))
            assert chat.asked.wait(30)
            with pytest.raises(UnavailableError, match="MLLM said nothing") as refusal:
                list(mllm.stream("?", []))
            chat.going.set()
            assert (refusal.value.__cause__, trial.result()) == (None, ["Here."])
    with pytest.raises(UnavailableError, match="MLLM can't be reached"):
        list(mllm.stream("?", []))
    with serving({"m": lambda: chat}, port=int(url.split(":")[2].removesuffix("/v1"))):
        assert list(mllm.stream("?", [])) == ["Here."]


def test_questions_past_the_limit_are_turned_away_and_the_rest_are_answered():
    chat = Stalling()
    with serving({"m": lambda: chat}) as url, ThreadPoolExecutor(MAX_QUESTIONS + 1) as pool:
        mllm = RemoteMllm(url, "m", KEY, timeout_seconds=60)
        asked = [pool.submit(lambda: list(mllm.stream("?", []))) for _ in range(MAX_QUESTIONS + 1)]
        while not any(question.done() for question in asked):
            time.sleep(0.01)
        chat.going.set()
        faults = [type(question.exception()) for question in asked if question.exception()]
    assert faults == [BusyError]
