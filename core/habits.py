"""The probability of each next step: a log-linear model over `core.cues`, fitted to one task.

    P(step | history) ∝ exp(weights · cues(history, step) + traits(history) · own[step])

The weights start from `PRIOR_WEIGHTS`, which serve a lone video or document. They move as far as the task's
videos warrant, each judged by a memory that lacks it, so the probabilities hold for runs not yet seen.
"""

import random
from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from core.cues import PRIOR_WEIGHTS, Memory, Progress, moments
from core.orders import Floats, Order, times_done

FOLDS = 8
ROUNDS = 8
PRIOR_PRECISION = 3.0
# Bounds on the work: recorded moments remembered, moments x steps fitted to, and steps of one order.
MAX_MOMENTS = 3000
MAX_CELLS = 100_000
MAX_ORDER_STEPS = 1000
# Only the commonest steps have weights of their own.
COMMON_STEPS = 32


class Habits:
    def __init__(self, orders: Sequence[Order], size: int) -> None:
        orders = _sample(orders, min(MAX_MOMENTS, 20 * MAX_CELLS // (size + 1)))
        self._size = size
        self._memory = Memory(orders, size)
        shown = (times_done(orders, size) > 0).sum(axis=0)
        self._common = np.append(np.argsort(-shown, kind="stable")[:COMMON_STEPS], size)
        self._weights = np.array(list(PRIOR_WEIGHTS.values()))
        self._own = np.zeros((self._traits(Progress.of([()], size)).shape[1], len(self._common)))
        if examples := self._examples(orders):
            self._fit(*(np.concatenate(parts) for parts in zip(*examples, strict=True)))

    def next_steps(self, histories: Sequence[Sequence[int]]) -> Floats:
        """(histories, steps + 1): the probability of each step and, last, of the end."""
        progress = Progress.of(histories, self._size)
        return self._probabilities(self._memory.cues(progress), self._traits(progress), np.ones(1))

    def _probabilities(self, cues: Floats, traits: Floats, possible: Floats) -> Floats:
        scores = cues @ self._weights
        scores[:, self._common] += traits @ self._own
        odds = np.exp(scores - scores.max(axis=1, keepdims=True)) * possible + 1e-12
        return np.asarray(odds / odds.sum(axis=1, keepdims=True))

    def _traits(self, progress: Progress) -> Floats:
        """Each trait's scale is the prior standard deviation of its weights."""
        common = self._common
        return np.hstack(
            [
                0.4 * (progress.last[:, None] == common),
                0.2 * (progress.before_last[:, None] == common),
                0.3 * progress.done[:, common],
                0.2 * progress.recency[:, common],
            ]
        )

    def _examples(self, orders: Sequence[Order]) -> list[tuple[Floats, ...]]:
        """For each fold of videos: cues, traits, the steps its memory knows, what came next, and its weight."""
        videos = [order for order in orders if order.kind == "video"]
        texts = [order for order in orders if order.kind != "video"]
        examples: list[tuple[Floats, ...]] = []
        cells = 0
        for fold in range(min(FOLDS, len(videos)) if len(orders) > 1 else 0):
            others = [video for place, video in enumerate(videos) if place % FOLDS != fold]
            memory = Memory(others + texts, self._size)
            progress, following, weights = moments(videos[fold::FOLDS], self._size)
            # Nothing is learned at a step that only this video has, nor just after one.
            usable = memory.known[following] & memory.known[progress.last]
            rows = np.flatnonzero(usable)
            rows = rows[:: 1 + len(rows) * (self._size + 1) // (MAX_CELLS // 2)]
            progress = Progress(**{name: part[rows] for name, part in vars(progress).items()})
            truth = (following[rows, None] == np.arange(self._size + 1)).astype(float)
            possible = np.broadcast_to(memory.known, truth.shape).astype(float)
            examples.append((memory.cues(progress), self._traits(progress), possible, truth, weights[rows]))
            cells += len(following) * (self._size + 1)
            if cells > MAX_CELLS:
                break
        return examples

    def _fit(self, cues: Floats, traits: Floats, possible: Floats, truth: Floats, weights: Floats) -> None:
        """Alternates a Newton step on the cues' weights with a step on the steps' own (Böhning's bound)."""
        prior, row_weights = self._weights.copy(), weights[:, None]
        bound = np.linalg.inv(0.5 * traits.T @ (traits * row_weights) + np.eye(traits.shape[1]))

        def loss() -> float:
            likelihoods = (self._probabilities(cues, traits, possible) * truth).sum(axis=1)
            return float(
                PRIOR_PRECISION / 2 * ((self._weights - prior) ** 2).sum() - weights @ np.log(likelihoods)
            )

        for _ in range(ROUNDS):
            expected = self._probabilities(cues, traits, possible)
            centred = (cues - expected[:, None, :] @ cues).reshape(-1, len(prior))
            gradient = (truth * row_weights).ravel() @ centred - PRIOR_PRECISION * (self._weights - prior)
            curvature = centred.T @ (centred * (expected * row_weights).reshape(-1, 1))
            step = np.linalg.solve(curvature + PRIOR_PRECISION * np.eye(len(prior)), gradient)
            start, start_loss = self._weights, loss()
            for scale in (1, 0.5, 0.25, 0.1, 0):
                self._weights = start + scale * step
                if loss() <= start_loss:
                    break
            errors = (truth - self._probabilities(cues, traits, possible)) * row_weights
            self._own += bound @ (traits.T @ errors[:, self._common] - self._own)


def _sample(orders: Sequence[Order], max_moments: int) -> list[Order]:
    """The same shuffle every time, cut to `max_moments`. Documents and people's labels are kept first."""
    orders = [replace(order, steps=order.steps[:MAX_ORDER_STEPS]) for order in orders]
    shuffled = sorted(random.Random(0).sample(orders, len(orders)), key=lambda order: -order.weight)
    lengths = np.cumsum([len(order.steps) + 1 for order in shuffled])
    return shuffled[: max(1, int((lengths <= max_moments).sum()))]
