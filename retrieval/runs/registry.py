"""The runs of one server: few enough to fit in memory, and ended when their frames stop coming."""

import logging
import threading
import time
from collections import Counter

from core.engines import Engine
from core.errors import BusyError, ConflictError, NotFoundError
from core.reports import Report
from core.settings import Settings
from model.models import Models
from retrieval.runs.learning import Learner
from retrieval.runs.run import Run
from store.stores import Stores

log = logging.getLogger(__name__)

UNSAVED_REPORTS = 100


class Runs:
    def __init__(self, stores: Stores, models: Models, settings: Settings) -> None:
        self.learner = Learner(stores, models, settings)
        self._stores, self._models, self._settings = stores, models, settings
        self._reports = stores.library.reports
        self._live: dict[str, Run] = {}
        # A run that may leave nothing in the library: None while it is open, then its report.
        self._unsaved: dict[str, Report | None] = {}
        self._past: Counter[str] = Counter()
        self._lock = threading.Lock()
        self._closing = threading.Event()
        self._sweeper: threading.Thread | None = None

    def start(self, task: str | None, saved: bool = True, engine: Engine = Engine.GRAPH) -> Run:
        """`task` is a name or an id. Without one, the run works out which task it is."""
        self._require_room()
        task_id = self._stores.find_task(task).id if task else None
        knowledge = self.learner.current(task_id)
        run = Run(knowledge, self._models, task_id, engine)
        with self._lock:
            self._require_room()
            self._live[run.id] = run
            if not saved:
                self._unsaved[run.id] = None
            if self._sweeper is None:
                self._sweeper = threading.Thread(target=self._sweep, daemon=True)
                self._sweeper.start()
        return run

    def live(self) -> list[Run]:
        with self._lock:
            return list(self._live.values())

    def is_unsaved(self, run_id: str) -> bool:
        return run_id in self._unsaved

    def totals(self) -> dict[str, int]:
        """Of runs, frames and dropped frames since the start, open runs included."""
        with self._lock:
            total = sum(map(_counts, self._live.values()), self._past)
        return {name: total[name] for name in ("runs", "frames", "dropped")}

    def find(self, run_id: str) -> Run | Report:
        """The run while it is open, and its report after that."""
        if found := self._live.get(run_id) or self._unsaved.get(run_id) or self._reports.get(run_id):
            return found
        raise NotFoundError(f"There is no run {run_id!r}. It may have expired before its first frame.")

    def get(self, run_id: str) -> Run:
        found = self.find(run_id)
        if isinstance(found, Report):
            raise ConflictError(f"This run has ended. Its report is at /v1/runs/{run_id}/report.")
        return found

    def finish(self, run_id: str) -> Report:
        """Ends the run and saves its report. Doing so again returns the same report."""
        found = self.find(run_id)
        return found if isinstance(found, Report) else self._end(found)

    def remove(self, run_id: str) -> Run | Report:
        found = self.find(run_id)
        with self._lock:
            self._let_go(run_id)
            self._unsaved.pop(run_id, None)
            self._reports.remove(run_id)
        return found

    def expire(self, idle_seconds: float) -> None:
        """Ends the runs that have had no frame for so long. One that never had any leaves no report."""
        for run in self.live():
            if time.monotonic() - run.last_used >= idle_seconds:
                try:
                    if run.frames:
                        self._end(run)
                except Exception:
                    log.exception("The report of run %s could not be saved.", run.id)
                with self._lock:
                    self._let_go(run.id)

    def close(self) -> None:
        self._closing.set()
        if self._sweeper:
            self._sweeper.join()
        self.expire(0)

    def _end(self, run: Run) -> Report:
        report = run.finish()
        with self._lock:
            if run.id in self._live:
                if run.id in self._unsaved:
                    # It moves to the end, to be the last forgotten.
                    others = {key: kept for key, kept in self._unsaved.items() if key != run.id}
                    self._unsaved = others | {run.id: report}
                    for old in [key for key, kept in self._unsaved.items() if kept][:-UNSAVED_REPORTS]:
                        del self._unsaved[old]
                else:
                    self._reports.put(run.id, report)
                self._let_go(run.id)
        return report

    def _let_go(self, run_id: str) -> None:
        if run := self._live.pop(run_id, None):
            self._past += _counts(run)
            if self._unsaved.get(run_id) is None:
                self._unsaved.pop(run_id, None)

    def _require_room(self) -> None:
        if (count := len(self._live)) >= self._settings.max_runs:
            raise BusyError(f"{count} runs are open, the most that STEPSIGHT_MAX_RUNS allows. Finish one.")

    def _sweep(self) -> None:
        while not self._closing.wait(min(self._settings.run_idle_seconds / 4, 5)):
            self.expire(self._settings.run_idle_seconds)


def _counts(run: Run) -> Counter[str]:
    return Counter(runs=1, frames=run.frames, dropped=run.dropped)
