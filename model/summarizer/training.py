"""Trains the summariser on videos whose steps people marked. It is small, and runs on a CPU."""

import math
from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass

import numpy as np
import torch
from scipy import stats
from torch import nn

from core.cuts import Array, Cut, covered, summary_f1
from model.summarizer.moments import Moments
from model.summarizer.network import GroundedSummarizer, Inputs
from model.summarizer.saved import FEWEST_VIDEOS, Design, Verdict
from model.summarizer.summary import trained_cuts, untrained_cuts
from model.summarizer.terms import learn_vocabulary
from model.summarizer.trained import TrainedSummarizer, all_cues, network_inputs, new_network

# Each member leaves out a different fifth of the videos, so that every video also tests the model.
MEMBERS = 5
# Epochs times moments: training takes as long for a large library as for a middling one.
TRAINING_MOMENTS = 300_000
# With more, a few dozen videos are learned by heart.
MOST_EPOCHS = 6
LEARNING_RATE, WEIGHT_DECAY = 3e-3, 1.0


@dataclass(frozen=True)
class Example:
    """`steps` are the truth, and `inferred` those that the video would get if nobody had marked it."""

    moments: Moments
    steps: Sequence[Cut]
    inferred: Sequence[Cut] = ()


def train_summarizer(
    examples: Sequence[Example], seed: int = 0, on_progress: Callable[[float], None] = lambda share: None
) -> tuple[TrainedSummarizer, list[Array]]:
    """The summariser, and each example's importance by the one member that never saw its steps.

    `on_progress` is given the share done, and may raise to cancel.
    """
    design = _design([example.moments for example in examples])
    videos = [
        (network_inputs(e.moments, design), torch.from_numpy(covered(e.steps, e.moments.times)).float())
        for e in examples
    ]
    epochs = min(TRAINING_MOMENTS / sum(len(labels) for _, labels in videos), MOST_EPOCHS)
    random, networks = np.random.default_rng(seed), nn.ModuleList()
    held_out: dict[int, Array] = {}
    folds = random.permutation(len(examples)) % design.members
    with _one_seeded_thread(seed):
        for member in range(design.members):
            own = np.flatnonzero(folds != member)
            order = np.concatenate([random.permutation(own) for _ in range(math.ceil(epochs))])
            network = new_network(design)
            for done in _fit(network, [videos[i] for i in order[: round(epochs * len(own))]]):
                on_progress((member + done) / design.members)
            networks.append(network.eval())
            alone = TrainedSummarizer(design, networks[-1:])
            held_out |= {i: alone.importance(e.moments) for i, e in enumerate(examples) if folds[i] == member}
    return TrainedSummarizer(design, networks), [held_out[index] for index in sorted(held_out)]


def judge(examples: Sequence[Example], held_out: Sequence[Array]) -> tuple[Verdict, ...]:
    """For each kind of video, whether the model beats the untrained default beyond chance (a paired t-test at 5%)."""
    scores = defaultdict(list)
    for example, importance in zip(examples, held_out, strict=True):
        moments = example.moments
        summaries = (
            trained_cuts(moments, importance, math.inf, example.inferred),
            untrained_cuts(moments, math.inf, example.inferred),
        )
        scores[moments.kind].append([summary_f1(cuts, example.steps, moments.times) for cuts in summaries])
    verdicts = []
    for kind, pairs in sorted(scores.items()):
        trained, untrained = np.array(pairs).T
        gains = trained - untrained
        used = len(gains) >= FEWEST_VIDEOS and gains.mean() > stats.t.ppf(0.95, len(gains) - 1) * stats.sem(
            gains
        )
        verdicts.append(
            Verdict(
                kind=kind,
                videos=len(gains),
                trained_f1=round(trained.mean(), 4),
                untrained_f1=round(untrained.mean(), 4),
                used=bool(used),
            )
        )
    return tuple(verdicts)


@contextmanager
def _one_seeded_thread(seed: int) -> Iterator[None]:
    """On tensors this small, more threads only wait for each other."""
    threads = torch.get_num_threads()
    torch.set_num_threads(1)
    try:
        with torch.random.fork_rng(devices=[]):
            torch.default_generator.manual_seed(seed)
            yield
    finally:
        torch.set_num_threads(threads)


def _fit(network: GroundedSummarizer, videos: Sequence[tuple[Inputs, torch.Tensor]]) -> Iterator[float]:
    """One update for each video; yields the share done."""
    optimizer = torch.optim.AdamW(network.parameters(), LEARNING_RATE, weight_decay=WEIGHT_DECAY, fused=True)
    for update, (inputs, labels) in enumerate(videos):
        optimizer.param_groups[0]["lr"] = LEARNING_RATE * (1 - update / len(videos))
        loss = nn.functional.binary_cross_entropy_with_logits(network(inputs), labels)  # Eq. 4
        optimizer.zero_grad()
        loss.backward()  # type: ignore[no-untyped-call]
        optimizer.step()
        yield (update + 1) / len(videos)


def _design(videos: Sequence[Moments]) -> Design:
    cues = np.concatenate([all_cues(video) for video in videos])
    deviations = cues.std(axis=0)
    common_words, vocabulary = learn_vocabulary(videos)
    return Design(
        members=MEMBERS,
        frame_size=max((v.frames.shape[1] for v in videos if v.frames is not None), default=0),
        speech_size=max((v.speech.shape[1] for v in videos if v.speech is not None), default=0),
        knowledge_size=max((v.knowledge.sentences.shape[1] for v in videos if v.knowledge), default=0),
        common_words=common_words,
        vocabulary=vocabulary,
        cue_means=tuple(cues.mean(axis=0)),
        # A cue that never varied taught nothing, so it is shut out.
        cue_deviations=tuple(np.where(deviations > 1e-6, deviations, 1e9)),
    )
