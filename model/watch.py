"""From the tracker's belief to advice: what comes next, and warnings that are given once and only when sure."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import lru_cache

from core.mistakes import Mistake, find_mistakes
from core.prediction import Prediction, predict
from core.routine import Routine
from model.tracker import Estimate

# A warning needs the task and every step it rests on to be this sure, for this long.
SURE_OF_TASK = 0.95
SURE_OF_STEP = 0.88
HOLD_SECONDS = 2.0
# "3 of 4 videos" falls short of this; a document, or 2 of 2, does not.
SURE_OF_RULE = 0.7
PATHS_KEPT = 64


@dataclass(frozen=True)
class Advice:
    """`warnings` are the sure mistakes that were not given before."""

    prediction: Prediction | None
    warnings: tuple[Mistake, ...] = ()


def sureness(mistake: Mistake, done: Mapping[str, float]) -> float:
    """The chance that the weakest of the observations behind a mistake is right."""
    seen = done[mistake.step]
    other = done[mistake.other] if mistake.other else 1.0
    if mistake.kind == "wrong_step":
        # Its other step is either the one that was due or one of another method that was done.
        other = max(other, 1 - other)
    return min(1 - seen if mistake.kind == "missing_step" else seen, other)


def final_mistakes(routine: Routine, steps: Sequence[str]) -> list[Mistake]:
    """Of a finished sequence: every missing step, and the other mistakes where their rule is firm."""
    found = find_mistakes(routine, steps, finished=True)
    return [m for m in found if m.kind == "missing_step" or m.confidence >= SURE_OF_RULE]


def subjects(mistake: Mistake) -> set[str]:
    """The steps a mistake is about. A step skipped and then done late is one mistake, and so is a swap."""
    return {mistake.step} if mistake.kind == "missing_step" else {mistake.step, mistake.other or mistake.step}


class Watch:
    """Follows one stream's estimates. `routines` are by task id."""

    def __init__(self, routines: Mapping[str, Routine]) -> None:
        @lru_cache(PATHS_KEPT)
        def judge(task: str, path: tuple[str, ...]) -> tuple[Prediction, list[Mistake]]:
            firm = [m for m in find_mistakes(routines[task], path) if m.confidence >= SURE_OF_RULE]
            return predict(routines[task], path), firm

        self._judge = judge
        self._since: dict[tuple[str, str], float] = {}
        self._warned: set[str] = set()

    def advise(self, estimate: Estimate, foreseen: Prediction | None = None) -> Advice:
        """`foreseen` is a model's prediction, to be given in place of the graph's."""
        if estimate.task is None:
            self._since = {}
            return Advice(None)
        path = estimate.path
        prediction, mistakes = self._judge(estimate.task.id, path)
        if estimate.confidence < SURE_OF_STEP:
            # The path ends with the current step even when that is a guess.
            mistakes = [m for m in mistakes if (m.kind, m.index) != ("wrong_step", len(path) - 1)]
        sure = [m for m in mistakes if sureness(m, estimate.done) >= SURE_OF_STEP]
        if estimate.task_confidence < SURE_OF_TASK:
            sure = []
        self._since = {(m.kind, m.step): self._since.get((m.kind, m.step), estimate.time) for m in sure}
        standing = (m for m in sure if estimate.time - self._since[m.kind, m.step] >= HOLD_SECONDS)
        return Advice(foreseen or prediction, tuple(m for m in standing if self.is_news(m)))

    def is_news(self, mistake: Mistake) -> bool:
        """True the first time it is asked about a mistake's steps."""
        if subjects(mistake) & self._warned:
            return False
        self._warned |= subjects(mistake)
        return True
