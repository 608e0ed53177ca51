from dataclasses import replace
from itertools import pairwise
from typing import get_args

import pytest

from core.task import Demonstration, Task
from model.install.dialogs import make_dialogs
from model.install.prompts import Kind, named
from tests.model.install.kitchen import FRAMES, NAMES, ORDERS, SECONDS, TASKS, VIDEOS, film, make_paths, spans

STEPS = {video.video_id: [NAMES[step] for step in video.steps] for video in VIDEOS}
RECORDED = {tuple(steps) for steps in STEPS.values()}
EDGES = {pair for steps in RECORDED for pair in pairwise(steps)}


@pytest.fixture(scope="module")
def dialogs():
    paths = make_paths()
    return [dialog for seed in "012" for dialog in make_dialogs(paths, FRAMES.__contains__, True, seed)]


def of(dialogs, kind):
    found = [dialog for dialog in dialogs if dialog.kind == kind]
    assert found
    return found


def place(turn):
    return int(turn.seconds // SECONDS)


def apart(step, other):
    return step != other and not {(step, other), (other, step)} & EDGES


def test_every_kind_is_made(dialogs):
    assert {dialog.kind for dialog in dialogs} == set(get_args(Kind))


def test_answers_are_what_the_video_shows_and_goes_on_to(dialogs):
    for kind, ahead in {"stream": 1, "ar": 1, "ap": 1, "pp": 5, "pp+": 5}.items():
        for dialog in of(dialogs, kind):
            for turn in (turn for turn in dialog.turns if turn.seconds is not None):
                assert turn.answer == named(*STEPS[dialog.video_id][place(turn) :][:ahead])
                assert (dialog.task in turn.question) == (kind == "pp+")


def test_a_negative_is_no_neighbour_of_the_right_step(dialogs):
    for dialog in of(dialogs, "negative"):
        right = STEPS[dialog.video_id][place(dialog.turns[0])]
        assert apart(right, *dialog.steps)
        assert dialog.turns[0].answer == f" No, you should do{named(right)} instead."


def test_choices_are_steps_seen_after_the_last_one(dialogs):
    for dialog in of(dialogs, "choice"):
        steps, at = STEPS[dialog.video_id], place(dialog.turns[0])
        assert steps[at] in dialog.steps
        assert all((steps[at - 1], offered) in EDGES for offered in dialog.steps)
    assert any(len(dialog.steps) > 1 for dialog in of(dialogs, "choice"))


def test_a_wrong_step_replaces_one_step_with_no_neighbour_of_it(dialogs):
    for dialog in of(dialogs, "wrong_step"):
        steps = STEPS[dialog.video_id]
        changed = [at for at, pair in enumerate(zip(steps, dialog.steps, strict=True)) if pair[0] != pair[1]]
        assert changed == ([] if dialog.index is None else [dialog.index])
        assert all(apart(steps[at], dialog.steps[at]) for at in changed)


def test_a_shuffle_is_no_videos_order(dialogs):
    for dialog in of(dialogs, "wrong_order"):
        assert sorted(dialog.steps) == sorted(STEPS[dialog.video_id])
        assert (dialog.steps in RECORDED) == (dialog.turns[0].answer == " Yes")


def test_a_task_with_no_wrong_way_gives_no_mistakes():
    videos = tuple(Demonstration(order, 12, spans(order)) for order in ("xy", "yx"))
    task = Task("t", "toast", {step: NAMES[step] for step in "xy"}, videos)
    made = list(make_dialogs(make_paths([task], {}), lambda _: False, True, "0"))
    assert {dialog.kind for dialog in made} == {"ap", "pp", "pp+", "choice", "wrong_step"}
    assert all(dialog.index is None for dialog in made)


def test_without_the_graph_only_the_prompts_differ():
    both = (list(make_dialogs(make_paths(), FRAMES.__contains__, graph, "0")) for graph in (True, False))
    for hinted, bare in zip(*both, strict=True):
        assert [(t.seconds, t.answer) for t in hinted.turns] == [(t.seconds, t.answer) for t in bare.turns]
        assert all(turn.context == "\n" for turn in bare.turns if turn.seconds is not None)


def test_a_videos_hint_owes_nothing_to_its_own_labels_or_later_frames():
    tea, toast = TASKS
    mislabelled = replace(tea.demonstrations[0], spans=spans("edcba"))
    tasks = [replace(tea, demonstrations=(mislabelled, *tea.demonstrations[1:])), toast]
    seen = make_paths().hint("tea0", 3 * SECONDS)
    assert seen.path == tuple(NAMES[step] for step in ORDERS["tea"][0][:3])
    assert make_paths(tasks, FRAMES | {"tea0": film("abcxy", 0)}).hint("tea0", 3 * SECONDS) == seen
