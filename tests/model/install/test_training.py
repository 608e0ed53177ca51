import math
from itertools import islice
from random import Random

import pytest
import torch

from model.install import training
from model.install.answers import which_step, which_task
from model.install.checkpoint import checkpoint_bytes, load_checkpoint
from model.install.config import Schedule
from model.install.dialogs import Turn, make_dialogs
from model.install.fusion import likeliest
from model.install.packing import Pack, frames_before, lay_out, make_packs
from model.install.prompts import Hint, hint_text, named, question
from model.install.stream import sight_of
from model.install.training import Objective, Trainer, launch
from tests.model.install.kitchen import FRAMES, SECONDS, TASKS, WIDTH, film, make_lessons, make_paths
from tests.tiny_mllm import CPU, tiny_config

SCHEDULE = Schedule(epochs=2, batch=2, pack_turns=24, learning_rate=1e-2, projector_rate=1e-3)


@pytest.fixture(scope="module")
def config(tmp_path_factory):
    return tiny_config(tmp_path_factory.mktemp("tiny"), features=WIDTH, clip_frames=2)


@pytest.fixture(autouse=True)
def exact_arithmetic(monkeypatch):
    monkeypatch.setattr("model.install.language_model.frozen_dtype", lambda _: torch.float32)


def start(config, folder, **changes):
    return Trainer(
        launch(CPU), config, SCHEDULE.model_copy(update=changes), make_lessons(), folder / "progress"
    )


def reloaded(network, folder):
    (folder / "model").write_bytes(checkpoint_bytes(network))
    return load_checkpoint(folder / "model", CPU)


@pytest.mark.parametrize("name_tokens", [True, False])
def test_a_packed_turn_gives_what_the_reloaded_model_gives_for_it_alone(config, tmp_path, name_tokens):
    trainer = start(config.model_copy(update={"name_tokens": name_tokens}), tmp_path)
    list(islice(trainer.train(lambda _: None), 3))
    hint, frames = hint_text(Hint("make tea", ("pour",))), torch.tensor(FRAMES["tea0"].vectors)
    turns = [
        Turn(seconds, hint, question(k), named("pour")) for seconds in (None, 7, 12.5) for k in ("ar", "ap")
    ]
    no_correction = torch.zeros(WIDTH, trainer.network.names.shape[1])
    packed = lay_out(trainer.network, Pack("tea0", 2, tuple(turns)), frames, no_correction)
    together = Objective(trainer.network).logits(packed)
    network, alone, answers = reloaded(trainer.network, tmp_path), [], []
    for turn in turns:
        answer = network.vocabulary.encode(turn.answer)
        embed, end = network.language_model.get_input_embeddings(), {None: 0, 7: 7, 12.5: 13}[turn.seconds]
        words = embed(torch.tensor(network.vocabulary.encode(turn.context + turn.question) + answer))
        inputs = torch.cat(
            [embed(torch.tensor(network.opening())), network.frame_tokens(frames[2:end]), words]
        )
        alone.append(network.language_model(inputs_embeds=inputs[None]).logits[0, -len(answer) - 1 :])
        answers += [*answer, network.vocabulary.end]
    assert packed.targets[packed.targets >= 0].tolist() == answers
    assert torch.allclose(together[: len(answers)], torch.cat(alone), atol=1e-3)


@pytest.mark.parametrize(("dtype", "rounding"), [(torch.float32, 1e-3), (torch.bfloat16, 0.1)])
def test_training_as_on_a_gpu_takes_fewer_passes_to_the_same_losses(
    config, tmp_path, monkeypatch, dtype, rounding
):
    monkeypatch.setattr("model.install.language_model.frozen_dtype", lambda _: dtype)

    def losses():
        trainer, passes = start(config, tmp_path, batch=12, pack_turns=1), []
        trainer.network.projector.register_forward_hook(lambda *_: passes.append(1))
        return [report.loss for report in islice(trainer.train(lambda _: None), 4)], len(passes)

    apart, passes_apart = losses()
    monkeypatch.setitem(training.PASS_TOKENS, "cpu", 600)
    joined, passes_joined = losses()
    assert joined == pytest.approx(apart, abs=rounding)
    assert passes_joined < passes_apart / 2


def test_no_pack_sees_more_than_the_context_or_loses_a_turn(config):
    config = config.model_copy(update={"context_seconds": 8.0})
    dialogs = [d for d in make_dialogs(make_paths(), FRAMES.__contains__, False, "0") if d.kind == "ar"]
    packs = make_packs(dialogs, config, 24, Random(0))
    assert sum(len(pack.turns) for pack in packs) == len(dialogs)
    assert all(0 < frames_before(turn.seconds, config) - p.first <= 8 for p in packs for turn in p.turns)


def test_it_learns_to_name_the_task_and_steps_of_a_new_video(config, tmp_path):
    trainer = start(config.model_copy(update={"graph": False}), tmp_path, least_steps=100)
    losses = [report.loss for report in trainer.train(lambda _: None)]
    assert len(losses) >= 100
    assert losses[-1] < losses[0] / 2
    network, frames = reloaded(trainer.network, tmp_path), torch.tensor(film("acbde", 99).vectors)
    sights = [sight_of(network, frames[: SECONDS * (at + 1)]) for at in range(5)]
    said = [likeliest(which_step(sight, Hint(), TASKS[0], "ar")) for sight in sights]
    assert sum(step == true for step, true in zip(said, "acbde", strict=True)) >= 4
    assert likeliest(which_task(sights[2], Hint(), TASKS)) == "tea"


def test_a_resumed_training_ends_with_the_weights_of_an_unbroken_one(config, tmp_path, monkeypatch):
    monkeypatch.setattr(training, "SAVE_SECONDS", 0)
    monkeypatch.setattr(training, "SAVE_SHARE", math.inf)
    unbroken = start(config, tmp_path)
    steps = len(list(unbroken.train(lambda _: None)))
    list(islice(start(config, tmp_path).train((tmp_path / "progress").write_bytes), 4))
    assert start(config, tmp_path, seed=1).position.steps == 0
    resumed = start(config, tmp_path)
    assert len(list(resumed.train(lambda _: None))) == steps - 4
    for name, weight in unbroken.network.learned().items():
        assert torch.allclose(weight, resumed.network.learned()[name], atol=1e-5)
    (tmp_path / "progress").write_bytes(b"damaged")
    assert start(config, tmp_path).position.steps == 0
