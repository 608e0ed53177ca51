"""Summaries of YouCook2's videos from speech alone: F1, and the steps that a short summary covers."""

import argparse
import math
import time
from collections.abc import Callable, Sequence
from dataclasses import replace
from pathlib import Path

import numpy as np
from sklearn.linear_model import LogisticRegression
from sklearn.preprocessing import StandardScaler

from benchmarks.youcook2 import CookingVideo, load_videos
from core.cuts import (
    CUT_SECONDS,
    Array,
    Cut,
    covered,
    middles,
    shorten_steps,
    summary_f1,
    total_seconds,
    without_overlap,
)
from core.records import Vectors
from core.settings import Settings
from model.aligner import Footage, align
from model.models import Models
from model.step_texts import Encode, StepTexts, embed_steps
from model.summarizer.cues import position, smooth
from model.summarizer.default import default_importance
from model.summarizer.moments import Moments, read_moments
from model.summarizer.saved import Verdict
from model.summarizer.summary import choose_cuts, untrained_cuts
from model.summarizer.training import Example, judge, train_summarizer

FRAME_SECONDS, BUDGET, COVERED_SECONDS = 1.5, 0.25, 3.0


Summarizer = Callable[[Example, float], Sequence[Cut]]


def remembered(encode: Encode) -> Encode:
    known: dict[tuple[str, ...], Vectors] = {}

    def recall(texts: Sequence[str]) -> Vectors:
        if (key := tuple(texts)) not in known:
            known[key] = encode(key)
        return known[key]

    return recall


def read_case(video: CookingVideo, encode: Encode) -> Example:
    footage = Footage(
        video.duration_seconds, None, video.speech, encode([said.text for said in video.speech])
    )
    recipes = [embed_steps([i.text for i in recipe.instructions], encode) for recipe in video.recipes]
    things = [ingredient for recipe in video.recipes for ingredient in recipe.ingredients]
    return Example(
        read_moments(footage, recipes, things, encode),
        [Cut(s.start_seconds, s.end_seconds) for s in video.segments],
        [] if video.training or not recipes else placed_steps(footage, recipes),
    )


def placed_steps(footage: Footage, recipes: Sequence[StepTexts]) -> list[Cut]:
    """The steps of the best fitting recipe, where the aligner puts them."""
    best, recipe = max(((align(footage, recipe), recipe) for recipe in recipes), key=lambda pair: pair[0].fit)
    placed = zip(best.placements, recipe.texts, strict=True)
    steps = [Cut(at.start_seconds, at.end_seconds, text) for at, text in placed if at]
    return without_overlap(steps, footage.duration_seconds)


def ignorant(case: Example) -> Example:
    return Example(replace(case.moments, knowledge=None), case.steps)


def by_importance(importance: Callable[[Moments], Array]) -> Summarizer:
    return lambda case, seconds: choose_cuts(case.moments, importance(case.moments), seconds)


def evenly_spaced(case: Example, seconds: float) -> list[Cut]:
    """As many cuts as the product makes, of the same length; with no budget, everything."""
    duration = case.moments.duration_seconds
    seconds = min(seconds, duration)
    count = max(1, int(seconds / CUT_SECONDS))
    return [Cut(at - seconds / count / 2, at + seconds / count / 2) for at in middles(duration, count)]


def logistic(cases: Sequence[Example], speech: bool, recipe: bool) -> Summarizer:
    def features(moments: Moments) -> Array:
        columns = [position(moments)]
        if speech and moments.speech is not None:
            columns.append(smooth(moments.speech, 2))
        if recipe:
            known = moments.knowledge
            columns.append(smooth(known.said.max(axis=1), 2) if known else 0 * moments.times)
        return np.column_stack(columns)

    rows = np.concatenate([features(case.moments)[::2] for case in cases])
    labels = np.concatenate([covered(case.steps, case.moments.times)[::2] for case in cases])
    weights = np.concatenate([np.full(len(c.moments.times[::2]), 200 / len(c.moments.times)) for c in cases])
    # The 384 numbers of a sentence vector are held back ten times as hard as the few others.
    scale = np.ones(rows.shape[1])
    scale[position(cases[0].moments).shape[1] :][: 384 * speech] = 0.1
    scaler = StandardScaler().fit(rows)
    fitted = LogisticRegression(alpha=50, max_iter=500).fit(scaler.transform(rows) * scale, labels, weights)
    return by_importance(
        lambda moments: fitted.predict_proba(scaler.transform(features(moments)) * scale)[:, 1]
    )


def scores(summarizer: Summarizer, case: Example) -> tuple[float, float, float]:
    """F1 with no budget; then within the budget, the share of steps covered and the precision."""
    duration = case.moments.duration_seconds
    frames = np.arange(0, duration, FRAME_SECONDS)
    # A frame at a step's very end belongs to the step: the annotations are in whole seconds.
    truth = [Cut(step.start_seconds, step.end_seconds + 1e-6) for step in case.steps]
    short = summarizer(case, BUDGET * duration)
    assert total_seconds(short) <= BUDGET * duration + 1e-6
    long_enough = [cut for cut in short if cut.seconds >= min(CUT_SECONDS, BUDGET * duration) - 0.01]
    overlaps = np.array([sum(map(step.overlap, long_enough)) for step in case.steps])
    return (
        summary_f1(summarizer(case, math.inf), truth, frames),
        float(np.mean(overlaps >= COVERED_SECONDS)),
        float(overlaps.sum() / total_seconds(short)) if short else 0.0,
    )


def show(name: str, summarizers: Sequence[Summarizer], cases: Sequence[Example], note: str = "") -> Array:
    """Prints the means over videos, and over seeds if there are several. Returns each video's F1."""
    figures = 100 * np.array([[scores(summarizer, case) for case in cases] for summarizer in summarizers])
    if len(summarizers) > 1:
        note = f"F1 by seed {', '.join(f'{f1:.1f}' for f1 in figures[..., 0].mean(axis=1))}; {note}"
    print(f"{name:<44}" + "".join(f"{x:10.1f}" for x in figures.mean(axis=(0, 1))), note, flush=True)
    return np.asarray(figures[..., 0].mean(axis=0))


def show_trained(name: str, training: Sequence[Example], test: Sequence[Example], seeds: int) -> Array:
    summarizers, started = [], time.process_time()
    verdicts: list[Verdict] = []
    for seed in range(seeds):
        trained, held_out = train_summarizer(training, seed)
        summarizers.append(by_importance(trained.importance))
        verdicts += judge(training, held_out)
    seconds = (time.process_time() - started) / seeds
    note = (
        f"held-out training videos {100 * np.mean([v.trained_f1 for v in verdicts]):.1f} "
        f"(untrained {100 * verdicts[0].untrained_f1:.1f}); {seconds:.0f} s of CPU a seed"
    )
    return show(name, summarizers, test, note)


def measure(training: Sequence[Example], test: Sequence[Example], seeds: int) -> None:
    print(f"{f'{len(test)} validation videos; budget {BUDGET}':<44}{'F1':>10}{'steps':>10}{'precision':>10}")
    show("keep everything; evenly spaced cuts", [evenly_spaced], test)
    show("position alone", [logistic(training, speech=False, recipe=False)], test)
    show("logistic with speech", [logistic(training, speech=True, recipe=False)], test)
    show("logistic with speech and recipe", [logistic(training, speech=True, recipe=True)], test)
    show("aligned recipe steps alone", [lambda case, seconds: shorten_steps(case.inferred, seconds)], test)
    unread = [ignorant(case) for case in test]
    show("untrained, no knowledge", [by_importance(default_importance)], unread)
    show("untrained", [by_importance(default_importance)], test)
    show(
        "untrained, keeping the aligned steps",
        [lambda c, seconds: untrained_cuts(c.moments, seconds, c.inferred)],
        test,
    )
    without = show_trained("trained, no knowledge", [ignorant(case) for case in training], unread, seeds)
    gains = show_trained("trained", training, test, seeds) - without
    print(
        f"F1 from knowledge: {gains.mean():+.1f}, standard error {gains.std(ddof=1) / len(gains) ** 0.5:.1f}"
    )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--data", type=Path, required=True)
    parser.add_argument("--seeds", type=int, default=1, help="how many times to train each model")
    arguments, settings = parser.parse_args(), Settings()
    encode = remembered(Models(settings).sentence_encoder(settings.sentence_encoder).encode)
    videos = load_videos(arguments.data)
    training, test = ([read_case(v, encode) for v in videos if v.training == part] for part in (True, False))
    measure(training, test, arguments.seeds)


if __name__ == "__main__":
    main()
