"""The next step and the plan, from the steps done so far."""

from collections.abc import Sequence
from dataclasses import dataclass

from core.routine import Routine


@dataclass(frozen=True)
class Prediction:
    """`next` holds (step id, probability), likeliest first. With `end_probability` they sum to 1."""

    next: tuple[tuple[str, float], ...]
    end_probability: float
    plan: tuple[str, ...]
    finished: bool


def predict(routine: Routine, history: Sequence[str], horizon: int = 5) -> Prediction:
    graph = routine.graph
    left = [step.id for step in graph.steps if step.id not in history]
    weights = {step: 0.3 * 0.5**rank for rank, step in enumerate(left)}
    for transition in graph.transitions:
        if history and transition.source == history[-1] and transition.target in weights:
            weights[transition.target] += transition.probability
    total = sum(weights.values())
    ranked = sorted(((step, weight / total) for step, weight in weights.items()), key=lambda pair: -pair[1])
    return Prediction(tuple(ranked), float(not left), tuple(left[:horizon]), not left)
