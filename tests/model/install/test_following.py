import numpy as np
import pytest
import torch

from core.engines import Engine
from core.mistakes import find_mistakes
from core.routine import Routine
from model.install import following
from model.install.answers import ModelAdviser, which_step
from model.install.checkpoint import load_checkpoint
from model.install.following import Follower
from model.install.fusion import WEIGHTS, fuse
from model.install.prompts import Hint
from model.install.stream import Stream, sight_of
from tests.sequences import task_of
from tests.tiny_mllm import CPU, tiny_config, write_checkpoint

TASK = task_of(["abcdefgh", "acbdefgh", "abcdfegh", "acbdfegh"] * 3)
ROUTINE = Routine(TASK)
FRAMES = torch.randn(40, 6, generator=torch.Generator().manual_seed(0))
ALONE = WEIGHTS[Engine.MODEL]


@pytest.fixture(scope="module", params=[True, False], ids=["name tokens", "names spelled"])
def network(request, tmp_path_factory):
    folder = tmp_path_factory.mktemp("model")
    config = tiny_config(folder, features=6, context_seconds=16, clip_frames=4, name_tokens=request.param)
    return load_checkpoint(write_checkpoint(folder / "mllm.safetensors", config, [TASK]), CPU).float()


def test_a_cached_turn_gives_the_answer_of_a_fresh_prompt_and_the_cache_is_bounded(network):
    stream, sizes = Stream(network), []
    for second, frame in enumerate(FRAMES):
        stream.add(frame)
        if second % 3:
            cached = which_step(stream.sight, Hint(), TASK)
            fresh = sight_of(network, FRAMES[second + 1 - len(stream.frames) : second + 1])
            assert cached == pytest.approx(which_step(fresh, Hint(), TASK), abs=1e-4)
        sizes.append(len(stream.frames))
    assert (max(sizes), min(sizes[16:])) == (16, 9)
    assert len(stream.sight.held[0]) <= len(network.opening()) + 4


def test_a_turn_reads_only_its_new_frame_and_its_question(network):
    stream, read = Stream(network), []
    hook = network.language_model.get_decoder().register_forward_pre_hook(
        lambda _, __, given: read.append(given["inputs_embeds"].shape[1]), with_kwargs=True
    )
    for frame in FRAMES[:16]:
        stream.add(frame)
        which_step(stream.sight, Hint(), TASK)
    hook.remove()
    assert (len(read), len(set(read[1:]))) == (16, 1)


def test_an_earlier_sight_is_untouched_by_later_frames(network):
    stream = Stream(network)
    stream.add(FRAMES[0])
    early, before = stream.sight, which_step(stream.sight, Hint(), TASK)
    for frame in FRAMES[1:9]:
        stream.add(frame)
    assert which_step(stream.sight, Hint(), TASK) != pytest.approx(before, abs=1e-4)
    assert which_step(early, Hint(), TASK) == pytest.approx(before, abs=1e-4)


def test_a_model_that_knows_nothing_still_plans_the_whole_task_in_a_right_order(network):
    prediction = ModelAdviser(sight_of(network, FRAMES), ALONE).predict(ROUTINE, [], 8)
    assert find_mistakes(ROUTINE, prediction.plan) == []
    assert (prediction.plan[0], len(prediction.plan)) == ("a", 8)
    assert sum(chance for _, chance in prediction.next) + prediction.end_probability == pytest.approx(1)


def test_the_models_own_answers_become_the_path_of_its_next_prompt(network, monkeypatch):
    script, hints = iter(["a", "a", None, "c", "b", "b"]), []

    def scripted(sight, hint, task):
        hints.append(hint.path)
        return dict.fromkeys([*task.steps, None], 0.01) | {next(script): 0.92}

    monkeypatch.setattr(following, "which_step", scripted)
    follower = Follower(network, {TASK.id: ROUTINE}, None, ALONE)
    estimates = [follower.update(float(second), FRAMES[second].numpy()) for second in range(6)]
    assert hints == [(), ("A",), ("A",), ("A",), ("A", "C"), ("A", "C", "B")]
    assert (estimates[-1].path, estimates[-1].began_seconds) == (tuple("acb"), {"a": 0, "c": 3, "b": 4})


@pytest.mark.parametrize(
    ("times", "taken"),
    [(np.arange(0, 2.7, 0.1), 3), ([0, 0.95, 2.1, 2.9], 4), ([0, 5], 6), ([0, 20_000], 10)],
    ids=["ten a second", "jitter", "a gap", "hours of gap"],
)
def test_the_model_gets_frames_at_the_rate_it_was_trained_on(network, times, taken):
    follower = Follower(network, {TASK.id: ROUTINE}, None, ALONE)
    for time in times:
        follower.update(float(time), FRAMES[0].numpy())
    assert len(follower.stream.frames) == taken


def test_fusion_follows_the_surer_side_and_keeps_to_the_models_candidates():
    assert fuse({"a": 0.55, "b": 0.45}, {"a": 0.1, "b": 0.9}, 0.3)["b"] > 0.5
    assert fuse({"a": 0.99, "b": 0.01}, {"a": 0.1, "b": 0.9}, 0.3)["a"] > 0.5
    assert fuse({"c": 1.0}, {"a": 0.1, "b": 0.9}, 1) == pytest.approx({"a": 0.1, "b": 0.9}, abs=1e-3)
