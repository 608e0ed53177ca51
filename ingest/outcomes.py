"""What goes wrong with one file becomes its outcome, so that the other files go on."""

import logging
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from core.errors import OutageError, StepsightError
from core.jobs import Outcome
from ingest.progress import CancelledError
from ingest.sources import shown

log = logging.getLogger(__name__)


@contextmanager
def reading(path: Path, outcomes: list[Outcome]) -> Iterator[None]:
    try:
        yield
    except CancelledError, OutageError:
        raise
    except Exception as error:
        if not isinstance(error, OSError | StepsightError):
            log.exception("Reading %s failed", shown(path))
        outcomes.append(Outcome(file=shown(path), status="failed", message=cause_of(error)))


def cause_of(error: Exception) -> str:
    if isinstance(error, OSError) and error.strerror:
        return f"{error.strerror}."
    if isinstance(error, StepsightError):
        return str(error)
    return f"Unexpected {type(error).__name__}; the log has the details."
