"""Two tasks whose steps are told apart by made-up features."""

import numpy as np

from core.records import Frames
from core.task import Demonstration, Span, Task
from model.install.paths import Paths, sampled
from model.install.training import Lessons
from model.sentences import unit_rows

WIDTH = 16
SECONDS = 6
ORDERS = {"tea": ["abcde", "abcde", "acbde", "abcde"], "toast": ["xy", "xy", "xy"]}
NAMES = {
    "a": "boil the water",
    "b": 'add the "best" leaves',
    "c": "warm the pot",
    "d": "pour",
    "e": "serve it",
    "x": "toast the bread",
    "y": "spread the butter",
}


def film(order, seed, noise=0.1):
    looks = np.eye(WIDTH)[[list(NAMES).index(step) for step in order for _ in range(SECONDS)]]
    vectors = unit_rows(looks + noise * np.random.default_rng(seed).standard_normal(looks.shape))
    return Frames(np.arange(len(looks), dtype=float), vectors)


def spans(order):
    return tuple(Span(step, at * SECONDS, (at + 1) * SECONDS) for at, step in enumerate(order))


TASKS = [
    Task(
        name,
        f"make {name}",
        {step: NAMES[step] for step in sorted(orders[0])},
        tuple(Demonstration(f"{name}{n}", SECONDS * len(o), spans(o)) for n, o in enumerate(orders)),
    )
    for name, orders in ORDERS.items()
]
VIDEOS = [video for task in TASKS for video in task.demonstrations]
FRAMES = {video.video_id: film(video.steps, seed) for seed, video in enumerate(VIDEOS)}


def make_paths(tasks=TASKS, frames=FRAMES):
    return Paths(tasks, frames.get, lambda names: np.eye(len(names), 32, dtype=np.float32))


def make_lessons():
    return Lessons(make_paths(), lambda video: sampled(FRAMES[video], 1.0), FRAMES.__contains__)
