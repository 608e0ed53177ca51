"""How a job's work tells where it is, and leaves what it needs to go on after a restart."""

import time
from collections.abc import Callable

from core.errors import BadInputError
from core.jobs import Outcome, Ticket

# A file that takes the process down, as by using up its memory, must not do so at every start.
MOST_CRASHES = 3


class CancelledError(Exception):
    """Raised inside a job's work, where it reports progress."""


class Progress:
    def __init__(self, ticket: Ticket, keep: Callable[[Ticket], None]) -> None:
        self.ticket, self._keep = ticket, keep
        self.share = 0.0
        self.activity: str | None = None
        self.files: list[Outcome] = []
        # Records that people removed while the job ran, and that it has not filed again since.
        self.erased: set[str] = set()
        # Cut from the names of its files: a caller knows an upload by name, and need not learn where it lies.
        self.hidden_prefix = ""
        self.interrupted = False
        self._first: tuple[float, float] | None = None

    def go_on(self) -> None:
        """This is where an interrupted job stops."""
        if self.interrupted:
            raise CancelledError

    def report(self, share: float, activity: str | None = None) -> None:
        """`share` of the work is done."""
        self.go_on()
        self.share, self.activity = min(share, 1.0), activity or self.activity
        if self._first is None and share > 0:
            self._first = time.monotonic(), share

    def seconds_left(self) -> float | None:
        """From the pace since the first progress, which leaves out the loading of models."""
        if self._first is None or self.share <= self._first[1]:
            return None
        pace = (time.monotonic() - self._first[0]) / (self.share - self._first[1])
        return round(pace * (1 - self.share), 1)

    def check(self, file: str) -> None:
        """Refuses a file, or with "" the job, that the process has died on too often."""
        if self.ticket.crashes.get(file, 0) >= MOST_CRASHES:
            raise BadInputError(
                f"Stepsight was killed or crashed {MOST_CRASHES} times while on this "
                f"{'file' if file else 'job'}, perhaps for lack of memory, and has given it up."
            )

    def mark(self, file: str | None) -> None:
        """A crash from now on counts against `file`: with "" against the job, and with None not at all."""
        if file != self.ticket.at:
            self._update(at=file)

    def save(self, state: str) -> None:
        """Work that begins again finds `state` in `ticket.saved`."""
        crashes = {file: count for file, count in self.ticket.crashes.items() if file}
        self._update(saved=state, crashes=crashes)

    def _update(self, **fields: object) -> None:
        self.ticket = self.ticket.model_copy(update=fields)
        self._keep(self.ticket)
