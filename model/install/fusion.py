"""Model and tracker together: a weighted product of their chances."""

from collections.abc import Mapping
from dataclasses import dataclass

from core.engines import Engine

# Neither side can rule a candidate out alone.
DOUBT = 1e-4


@dataclass(frozen=True)
class Weights:
    """The model's share in each kind of answer."""

    task: float
    step: float
    next: float
    order: float


WEIGHTS = {Engine.MODEL: Weights(1, 1, 1, 1), Engine.BOTH: Weights(task=0.3, step=0.3, next=0.5, order=0.3)}


def fuse[K](tracker: Mapping[K, float], model: Mapping[K, float], weight: float) -> dict[K, float]:
    """p ∝ tracker ** (1 - weight) * model ** weight, over the model's candidates. At 1 it is the model alone."""
    product = {
        key: (tracker.get(key, 0.0) + DOUBT) ** (1 - weight) * (chance + DOUBT) ** weight
        for key, chance in model.items()
    }
    total = sum(product.values())
    return {key: value / total for key, value in product.items()}


def likeliest[K](chances: Mapping[K, float]) -> K:
    return max(chances, key=chances.__getitem__)
