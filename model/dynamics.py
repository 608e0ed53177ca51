"""How a task unfolds in time: how long its steps and pauses last, and what may start once what is done."""

from collections.abc import Sequence
from dataclasses import dataclass, fields
from itertools import pairwise

import numpy as np

from core.records import Vectors
from core.task import Task
from model.prototypes import PHASES

USUAL_STEP_SECONDS = 20.0
USUAL_PAUSE_SECONDS = 10.0
MIN_PAUSE_SECONDS = 2.0
MIN_PAUSING = 0.1
UNSEEN_TRANSITION = 1.0
UNSEEN_ORDER = 0.5
UNSEEN_REPEAT = 0.01
LATE_SHARE = 0.5
MIN_HURRY = 0.03


@dataclass(frozen=True)
class Dynamics:
    """For K steps, padding included. Row K stands for "not started", and phase PHASES for the pause after a step.

    `rates` (PHASES + 1, K + 1): how often, per second, a phase is left.
    `hurry` (K + 1,): the chance that leaving an early phase ends the step.
    `pausing` (K + 1,): the chance of a pause after the step.
    `follows` (K + 1, K): the weight of each step as the next.
    `repeats` (K,): what is left of that weight once the step is done.
    `early` (K, K): the cost of starting the column's step while the row's is still to do.
    `real` (K,): 0 for padding.
    """

    rates: Vectors
    hurry: Vectors
    pausing: Vectors
    follows: Vectors
    repeats: Vectors
    early: Vectors
    real: Vectors


def stack(tasks: Sequence[Dynamics]) -> Dynamics:
    """Tasks of one width as one, with a leading axis over them."""
    return Dynamics(*(np.stack([getattr(task, field.name) for task in tasks]) for field in fields(Dynamics)))


def learn_dynamics(task: Task, width: int) -> Dynamics:
    numbers = {step: number for number, step in enumerate(task.steps)}
    real = np.arange(width) < len(numbers)
    orders = [video.steps for video in task.demonstrations if video.spans]
    orders += [order for procedure in task.procedures for order in procedure.orders if order]
    follows, before = np.zeros((width + 1, width)), np.zeros((width, width))
    shown, done = np.zeros((2, width))
    for order in orders:
        path = [numbers[step] for step in order]
        np.add.at(follows, ([width, *path[:-1]], path), 1)
        np.add.at(done, path, 1)
        firsts = list(dict.fromkeys(path))
        shown[firsts] += 1
        before[np.ix_(firsts, firsts)] += np.triu(np.ones((len(firsts), len(firsts))), 1)
    # The share of orders in which the column's step comes first; at a half or more, starting it is free.
    first = (before.T + UNSEEN_ORDER) / (before + before.T + 2 * UNSEEN_ORDER)
    early = -np.log(np.minimum(2 * first, 1))
    for rule in task.rules:
        if not rule.holds:
            early[numbers[rule.needs], numbers[rule.step]] = 0
    seconds, timed = _step_seconds(task, numbers, width)
    pausing, pause_seconds, lead_in_seconds = _pauses(task)
    rates = np.empty((PHASES + 1, width + 1))
    rates[:PHASES] = PHASES / seconds
    rates[PHASES] = [*[1 / pause_seconds] * width, 1 / lead_in_seconds]
    parts = (
        rates,
        MIN_HURRY + 0.5 / (1 + timed) ** 2,
        np.full(width + 1, pausing),
        (follows + UNSEEN_TRANSITION) * real,
        np.minimum(UNSEEN_REPEAT + (done - shown) / (shown + 1), 1),
        early,
        real,
    )
    return Dynamics(*(np.asarray(part, np.float32) for part in parts))


def _step_seconds(task: Task, numbers: dict[str, int], width: int) -> tuple[np.ndarray, np.ndarray]:
    """Each step's mean length, drawn towards the task's, and the number of spans it rests on."""
    logs, counts = np.zeros((2, width + 1))
    for span in (span for video in task.demonstrations for span in video.spans):
        if span.end_seconds > span.start_seconds:
            logs[numbers[span.step]] += np.log(max(span.end_seconds - span.start_seconds, 1))
            counts[numbers[span.step]] += 1
    usual = (logs.sum() + np.log(USUAL_STEP_SECONDS)) / (counts.sum() + 1)
    # A log-normal's mean lies above its median by exp(sigma ** 2 / 2); sigma is about 0.5.
    return 1.13 * np.exp((logs + usual) / (counts + 1)), counts


def _pauses(task: Task) -> tuple[float, float, float]:
    """The chance of a pause between steps, its length, and the wait before the first step."""
    videos = [video.spans for video in task.demonstrations if video.spans]
    gaps = [after.start_seconds - span.end_seconds for spans in videos for span, after in pairwise(spans)]
    pauses = [USUAL_PAUSE_SECONDS, *(gap for gap in gaps if gap > MIN_PAUSE_SECONDS)]
    lead_ins = [USUAL_PAUSE_SECONDS, *(spans[0].start_seconds for spans in videos)]
    # Edited videos never wait, but a person in front of a camera does.
    pause, lead_in = (max(float(np.mean(waits)), USUAL_PAUSE_SECONDS) for waits in (pauses, lead_ins))
    return max(len(pauses) / (len(gaps) + 2), MIN_PAUSING), pause, lead_in
