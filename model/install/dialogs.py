"""Training dialogs, made from the graph and the videos' steps (InsTALL §4.3 and §4.4)."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from random import Random

from core.task import Demonstration, Span, Task
from model.install import prompts
from model.install.distractors import Distractors
from model.install.paths import Paths
from model.install.prompts import HORIZON, NO, NO_STEP, YES, Hint, Kind, hint_text, named, question

MOST_CHOICES = 6
MISTAKES_PER_VIDEO = 3
# The share of questions about the present that get no hint. With one always there, the model hardly looks.
UNHINTED = 0.25


@dataclass(frozen=True)
class Turn:
    """The model sees the frames before `seconds`, or none, then reads `context` and `question`."""

    seconds: float | None
    context: str
    question: str
    answer: str


@dataclass(frozen=True)
class Dialog:
    """`steps` names those that the question offers or lists, and `index` is the place of a wrong one."""

    kind: Kind
    task: str
    video_id: str
    turns: tuple[Turn, ...]
    steps: tuple[str, ...] = ()
    index: int | None = None


def make_dialogs(
    paths: Paths, filmed: Callable[[str], bool], graph: bool, seed: str, only: Sequence[Task] = ()
) -> Iterator[Dialog]:
    """Video by video. Another seed gives other moments and distractors; `graph` changes only the prompts."""
    names = [name for task in paths.tasks.values() for name in task.steps.values()]
    for task in only or paths.tasks.values():
        distractors = Distractors(task, names)
        for video in (video for video in task.demonstrations if video.spans):
            script = _Script(task, video, paths, distractors, graph, Random(f"{seed} {video.video_id}"))
            yield from script.watching() if filmed(video.video_id) else ()
            yield from script.telling(filmed(video.video_id))
            yield from script.mistakes()


def step_at(spans: Sequence[Span], seconds: float) -> str | None:
    """Where steps overlap, the one that began last."""
    return next((s.step for s in reversed(spans) if s.start_seconds <= seconds < s.end_seconds), None)


@dataclass(frozen=True)
class _Script:
    task: Task
    video: Demonstration
    paths: Paths
    distractors: Distractors
    graph: bool
    draw: Random

    def watching(self) -> Iterator[Dialog]:
        """Questions about the frames so far."""
        spans = self.video.spans
        end = max(self.video.duration_seconds, *(span.end_seconds for span in spans))
        turns = []
        for part in range(len(spans)):
            seconds = (part + self.draw.random()) * end / len(spans)
            step = step_at(spans, seconds)
            answer = named(self.task.steps[step]) if step else NO_STEP
            turns.append(Turn(seconds, self._tracked(seconds, UNHINTED), question("stream"), answer))
        yield Dialog("stream", self.task.name, self.video.video_id, tuple(turns))
        yield self._dialog("tr", Turn(end, self._tracked(end), question("tr"), named(self.task.name)))
        for at, span in enumerate(spans):
            if span.start_seconds:
                yield from self._ahead(at, span.start_seconds, self._tracked(span.start_seconds))
            until = min([span.end_seconds, *(later.start_seconds for later in spans[at + 1 : at + 2])])
            if until > span.start_seconds:
                seconds = self.draw.uniform(min(span.start_seconds + 1, until), until)
                context = self._tracked(seconds, UNHINTED)
                yield self._dialog(
                    "ar", Turn(seconds, context, question("ar"), named(self.task.steps[span.step]))
                )
                yield self._dialog("tr", Turn(seconds, context, question("tr"), named(self.task.name)))
                yield from self._choices(at, seconds, context)

    def telling(self, filmed: bool) -> Iterator[Dialog]:
        """Questions with no frames, after a list of the steps done, as `predict` asks them."""
        fold, steps = self.paths.folds[self.video.video_id], self.video.steps
        for at in self.draw.sample(range(len(steps)), min(2, len(steps))) if filmed else range(len(steps)):
            context = hint_text(self.paths.history_hint(fold, self.task.id, steps[:at], self.graph))
            yield from self._ahead(at, None, context)
            yield from () if filmed else self._choices(at, None, context)

    def mistakes(self) -> Iterator[Dialog]:
        steps = self.video.steps
        if len(steps) < 2:
            return
        yield self._checking("wrong_step", steps, NO_STEP)
        for _ in range(MISTAKES_PER_VIDEO):
            if replaced := self.distractors.replaced(steps, self.draw):
                changed, index = replaced
                answer = prompts.wrong_step_answer(self._names(changed), index)
                yield self._checking("wrong_step", changed, answer, index)
            if shuffled := self.distractors.shuffled(steps, self.draw):
                yield self._checking("wrong_order", shuffled, NO)
                yield self._checking("wrong_order", steps, YES)

    def _ahead(self, at: int, seconds: float | None, context: str) -> Iterator[Dialog]:
        future = self._names(self.video.steps[at : at + HORIZON])
        yield self._dialog("ap", Turn(seconds, context, question("ap"), named(future[0])))
        yield self._dialog("pp", Turn(seconds, context, question("pp"), named(*future)))
        yield self._dialog("pp+", Turn(seconds, context, question("pp+", self.task.name), named(*future)))

    def _choices(self, at: int, seconds: float | None, context: str) -> Iterator[Dialog]:
        step = self.video.steps[at]
        right = named(self.task.steps[step])

        def offer(kind: Kind, steps: Sequence[str], answer: str) -> Dialog:
            names = self._names(steps)
            return self._dialog(kind, Turn(seconds, context, prompts.choice_question(names), answer), names)

        if stranger := self.distractors.negative(step, self.draw):
            yield offer("negative", [stranger], f"{NO}, you should do{right} instead.")
        if at:
            others = [
                other for other in self.distractors.successors(self.video.steps[at - 1]) if other != step
            ]
            offered = [step, *self.draw.sample(others, min(len(others), MOST_CHOICES - 1))]
            # Half offer the right step alone, or every "Should I" would be answered with a no.
            offered = self.draw.choice([[step], self.draw.sample(offered, len(offered))])
            yield offer("choice", offered, f"{YES}, please do{right}.")

    def _checking(self, kind: Kind, steps: Sequence[str], answer: str, index: int | None = None) -> Dialog:
        routine = self.paths.routine(self.paths.folds[self.video.video_id], self.task.id)
        asked = prompts.mistake_question(kind, routine, steps, self.graph)
        return self._dialog(kind, Turn(None, "", asked, answer), self._names(steps), index)

    def _tracked(self, seconds: float, unhinted: float = 0.0) -> str:
        hinted = self.graph and Random(seconds).random() >= unhinted
        return hint_text(self.paths.hint(self.video.video_id, seconds) if hinted else Hint())

    def _names(self, steps: Sequence[str]) -> tuple[str, ...]:
        return tuple(self.task.steps.get(step, step) for step in steps)

    def _dialog(
        self, kind: Kind, turn: Turn, steps: tuple[str, ...] = (), index: int | None = None
    ) -> Dialog:
        return Dialog(kind, self.task.name, self.video.video_id, (turn,), steps, index)
