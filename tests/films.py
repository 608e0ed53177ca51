"""Videos written as strings: a letter is a step of STEP_SECONDS, and a dot as long with no step."""

import numpy as np

from core.records import Frames
from core.routine import Routine
from core.task import Demonstration, Span, Task
from model.recogniser import learn_recogniser
from model.repertoire import Repertoire
from model.sentences import unit_rows

STEP_SECONDS = 8
WIDTH = 96


def look(name):
    return unit_rows(np.random.default_rng(list(name.encode())).standard_normal(WIDTH))


def film(script, seed=0, kitchen=1.0):
    """Each seed is another kitchen, which shifts every frame by `kitchen` times as much as a step does."""
    random = np.random.default_rng(seed)
    looks = np.repeat([look(step) for step in script], STEP_SECONDS, axis=0)
    noise = unit_rows(random.standard_normal(looks.shape))
    return Frames(
        np.arange(len(looks), dtype=float), unit_rows(looks + kitchen * look(f"k{seed}") + 0.5 * noise)
    )


def spans_of(script, source="annotation"):
    times = range(0, STEP_SECONDS * len(script), STEP_SECONDS)
    return tuple(
        Span(step, at, at + STEP_SECONDS, source)
        for step, at in zip(script, times, strict=True)
        if step != "."
    )


def embed(texts):
    return np.array([look(f"name {text}") for text in texts])


def library(source="annotation", **scripts):
    """Keywords are tasks, each a list of scripts. Returns the repertoire and the routines."""
    tasks, frames = [], {}
    for name, videos in scripts.items():
        shown = []
        for script in videos:
            video = f"v{len(frames)}"
            frames[video] = film(script, seed=100 + len(frames))
            shown.append(Demonstration(video, STEP_SECONDS * len(script), spans_of(script, source)))
        tasks.append(
            Task(
                name,
                name,
                {step: step.upper() for step in sorted(set("".join(videos)) - {"."})},
                tuple(shown),
            )
        )
    return Repertoire(tasks, learn_recogniser(tasks, frames.get, embed, None)), {
        t.id: Routine(t) for t in tasks
    }


def told(estimates):
    """The script that the estimates spell, read near the end of each step."""
    return "".join(estimate.step or "." for estimate in estimates[STEP_SECONDS - 2 :: STEP_SECONDS])
