"""One run: a stream of frames, tracked against the library as it was when the run began."""

import threading
import time
import uuid
from dataclasses import dataclass
from datetime import UTC, datetime
from typing import TYPE_CHECKING

import numpy as np

from core.engines import Engine
from core.errors import ConflictError
from core.records import Frames
from core.reports import Report, ReportedMistake
from core.routine import Routine
from model.hindsight import review
from model.models import Models
from model.tracker import Estimate
from model.watch import SURE_OF_TASK, Watch, final_mistakes
from retrieval.runs.engines import follow_with
from retrieval.runs.frames import Embedder, Frame
from retrieval.runs.learning import Knowledge
from retrieval.runs.reports import report_of
from retrieval.runs.updates import Update, update_of

if TYPE_CHECKING:
    from model.install.stream import Sight

# Frames are kept for the report, about one a second: 6 MB an hour at 768 numbers a frame.
MAX_HOURS = 6
KEPT_APART_SECONDS = 0.9


@dataclass(frozen=True)
class Situation:
    """A run after its newest frame. `routine` is None while the task is unknown; `image` is a file's bytes.

    `sight` is what the trained model has seen, if it follows the run.
    """

    update: Update
    estimate: Estimate
    routine: Routine | None = None
    image: bytes | None = None
    ended: bool = False
    sight: Sight | None = None


class Run:
    """Safe to share between threads."""

    def __init__(self, knowledge: Knowledge, models: Models, task_id: str | None, engine: Engine) -> None:
        self.id = uuid.uuid4().hex
        self.created = datetime.now(UTC)
        self.task = knowledge.routines[task_id].task if task_id else None
        self.engine = engine
        self.embedder = Embedder(knowledge, models)
        self.situation: Situation | None = None
        self.frames = self.dropped = 0
        self.last_used = time.monotonic()
        self._knowledge = knowledge
        self._follow = follow_with(engine, knowledge, models, task_id)
        self._watch = Watch(knowledge.routines)
        self._warnings: list[ReportedMistake] = []
        self._kept: list[tuple[float, np.ndarray]] = []
        self._last_arrival = 0.0
        self._report: Report | None = None
        self._turns = threading.Condition()
        self._newest = 0
        self._busy = False

    def see(self, frame: Frame) -> Update:
        """Tracks the frame, unless a newer one comes while it waits: then it is dropped, to stay current."""
        arrival = self.last_used = time.monotonic()
        with self._turns:
            self._newest = ticket = self._newest + 1
            self._turns.notify_all()
            self._turns.wait_for(lambda: not self._busy or ticket != self._newest)
            if ticket != self._newest:
                self.drop()
                last = self.situation.update if self.situation else Update(time=frame.time or 0.0)
                return last.model_copy(update={"mistakes": (), "dropped": self.dropped})
            self._busy = True
        try:
            return self._track(frame, arrival)
        finally:
            with self._turns:
                self._busy = False
                self._turns.notify_all()

    def drop(self) -> None:
        with self._turns:
            self.dropped += 1

    def finish(self) -> Report:
        """Looks back over the whole run. No frame is taken after this."""
        with self._turns:
            self._turns.wait_for(lambda: not self._busy)
            self._report = self._report or self._look_back()
            return self._report

    def _track(self, frame: Frame, arrival: float) -> Update:
        if self._report:
            raise ConflictError("This run has ended. Start another.")
        last = self.situation.update.time if self.situation else None
        by_the_clock = 0.0 if last is None else round(last + max(arrival - self._last_arrival, 0.002), 3)
        seconds = by_the_clock if frame.time is None else frame.time
        if last is not None and seconds <= last:
            raise ConflictError(f"A frame's time must rise: {seconds} s comes after {last} s.")
        if self._kept and seconds - self._kept[0][0] > MAX_HOURS * 3600:
            raise ConflictError(
                f"A run lasts at most {MAX_HOURS} hours, and times are seconds. Start another."
            )
        vector = self.embedder.embed(frame.content)
        image = frame.content if isinstance(frame.content, bytes) else None
        # The belief counts in float32, too coarse for times since 1970.
        estimate, foreseen, sight = self._follow(
            seconds - self._kept[0][0] if self._kept else 0.0, vector, image
        )
        if not self._kept or seconds - self._kept[-1][0] >= KEPT_APART_SECONDS:
            self._kept.append((seconds, vector.astype(np.float16)))
        advice = self._watch.advise(estimate, foreseen)
        update = update_of(estimate, advice, seconds, self.dropped)
        routine = self._knowledge.routines[estimate.task.id] if estimate.task else None
        self.situation = Situation(update, estimate, routine, image, sight=sight)
        self.frames += 1
        self._last_arrival = arrival
        self._warnings += update.mistakes
        return update

    def _look_back(self) -> Report:
        report = Report(
            id=self.id,
            created=self.created,
            task=self.task.name if self.task else None,
            task_id=self.task.id if self.task else None,
            duration=0.0,
            source="tracker",
            frames=self.frames,
            dropped=self.dropped,
            warnings=tuple(self._warnings),
        )
        if self.situation is None:
            return report
        now, routine = self.situation.update, self.situation.routine
        times, vectors = zip(*self._kept, strict=True)
        report = report.model_copy(update={"duration": round(times[-1] - times[0] + 1, 3)})
        if routine is None:
            return report
        frames = Frames(np.array(times) - times[0], np.array(vectors, np.float32))
        seen = review(self._knowledge.repertoire, frames, routine.task.id)
        sure = seen.mistakes(routine) if now.task_confidence >= SURE_OF_TASK else []
        # A warning stands as long as the steps seen in hindsight bear it out.
        warned = {(warning.kind, warning.step_id) for warning in self._warnings}
        mistakes = [m for m in final_mistakes(routine, seen.steps) if m in sure or (m.kind, m.step) in warned]
        report = report_of(report, routine.task, now.task_confidence, seen.spans, mistakes, times[0])
        news = [
            told for found, told in zip(mistakes, report.mistakes, strict=True) if self._watch.is_news(found)
        ]
        late = tuple(mistake.model_copy(update={"time": now.time}) for mistake in news)
        return report.model_copy(update={"warnings": report.warnings + late})
