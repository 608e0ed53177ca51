"""What comes next and what went wrong, by each engine."""

from collections.abc import Sequence
from typing import TYPE_CHECKING, Protocol

from core.engines import Engine
from core.mistakes import Mistake, find_mistakes, usual_order
from core.prediction import Prediction, predict
from core.routine import Routine
from model.models import Models

if TYPE_CHECKING:
    from model.install.stream import Sight


class Adviser(Protocol):
    def predict(self, routine: Routine, history: Sequence[str], horizon: int) -> Prediction: ...

    def check(self, routine: Routine, steps: Sequence[str], finished: bool) -> tuple[list[Mistake], bool]:
        """The mistakes, and whether the order is a usual one."""


class GraphAdviser:
    def predict(self, routine: Routine, history: Sequence[str], horizon: int) -> Prediction:
        return predict(routine, history, horizon)

    def check(self, routine: Routine, steps: Sequence[str], finished: bool) -> tuple[list[Mistake], bool]:
        return find_mistakes(routine, steps, finished), usual_order(routine, steps)


def adviser_for(engine: Engine, models: Models, sight: Sight | None = None) -> Adviser:
    """`sight` is what the model has seen of a run. Without one it goes by the steps alone."""
    if engine == Engine.GRAPH:
        return GraphAdviser()
    network = sight.network if sight else models.trained.network()

    from model.install.answers import ModelAdviser
    from model.install.fusion import WEIGHTS
    from model.install.stream import sight_of

    return ModelAdviser(sight or sight_of(network), WEIGHTS[engine])
