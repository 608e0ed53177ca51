"""Runs a reader in a process of its own, under a cap on memory and CPU time.

A few kilobytes of PDF, zip or markup can ask a parser for gigabytes or hours. Here that costs the one file,
and a long parse does not hold the server's interpreter lock.
"""

import atexit
import os
import pickle
import resource
import signal
import subprocess
import sys
import threading
import traceback
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
from typing import Any

from core import limits
from core.errors import BadInputError, StepsightError, TooLargeError

IDLE_SECONDS = 30.0


class _Reader:
    """The process, kept between files: starting one takes longer than reading a page."""

    def __init__(self) -> None:
        self._lock = threading.RLock()
        self._process: subprocess.Popen[bytes] | None = None
        self._idle = threading.Timer(IDLE_SECONDS, self.stop)

    def call(self, read: Callable[[Path], Any], path: Path) -> Any:
        seconds = limits.reading_seconds(path.stat().st_size)
        with self._lock:
            self._idle.cancel()
            process = self._started()
            assert process.stdin
            assert process.stdout
            try:
                pickle.dump((read, path.absolute(), seconds, limits.MAX_READING_BYTES), process.stdin)
                process.stdin.flush()
                result = pickle.load(process.stdout)
            except EOFError, OSError, pickle.UnpicklingError:
                result = _cause_of_death(process.wait(), seconds)
            except BaseException:
                self.stop()  # Its answer would otherwise be taken for the next file's.
                raise
            self._idle = threading.Timer(IDLE_SECONDS, self.stop)
            self._idle.daemon = True
            self._idle.start()
        return result

    def stop(self) -> None:
        with self._lock:
            process, self._process = self._process, None
            if process:
                with suppress(BrokenPipeError), process:
                    process.kill()

    def _started(self) -> subprocess.Popen[bytes]:
        if self._process is None or self._process.poll() is not None:
            self.stop()
            self._process = subprocess.Popen(
                [sys.executable, "-P", "-m", __name__],
                stdin=subprocess.PIPE,
                stdout=subprocess.PIPE,
                # Each of BLAS's threads reserves address space, which is what the cap counts.
                env=os.environ | {"PYTHONPATH": os.pathsep.join(sys.path), "OPENBLAS_NUM_THREADS": "1"},
                start_new_session=True,
            )
        return self._process

    def kill(self) -> None:
        """Without the lock, which a read that is under way holds."""
        if process := self._process:
            process.kill()


_READER = _Reader()
atexit.register(_READER.kill)


def confined[T](read: Callable[[Path], T], path: Path) -> T:
    """`read(path)`. `read` must be importable by its name."""
    result: T | Exception = _READER.call(read, path)
    if isinstance(result, Exception):
        raise result
    return result


def _cause_of_death(status: int, seconds: float) -> BadInputError:
    if status == -signal.SIGPROF:
        return TooLargeError(
            f"Reading it takes more than {seconds:.0f} s, the limit for a file of its size. "
            "Split it, or save it in another format."
        )
    return BadInputError(f"Its reader crashed (status {status}). The file may be damaged.")


def _explained(error: Exception, most_bytes: int) -> Exception:
    """Parsers wrap whatever they meet in errors of their own, so the whole chain is looked at."""
    cause: BaseException | None = error
    while cause:
        if isinstance(cause, MemoryError):
            return TooLargeError(
                f"Reading it takes more than the limit of {limits.size_text(most_bytes)} of memory. Split it."
            )
        if isinstance(cause, RecursionError):
            return BadInputError(limits.TOO_DEEP)
        cause = cause.__context__
    if isinstance(error, StepsightError | OSError):
        return error.with_traceback(None)
    return RuntimeError("".join(traceback.format_exception(error)))


def _refuse_network(event: str, _: tuple[Any, ...]) -> None:
    if event in ("socket.connect", "socket.getaddrinfo"):
        raise PermissionError("A reader may not use the network.")


def _serve() -> None:
    """Until the parent closes the pipe, or dies."""
    answers = os.fdopen(os.dup(1), "wb")
    os.dup2(2, 1)
    signal.signal(signal.SIGPIPE, signal.SIG_DFL)
    sys.addaudithook(_refuse_network)
    while sys.stdin.buffer.peek(1):  # type: ignore[union-attr]
        read, path, seconds, most_bytes = pickle.load(sys.stdin.buffer)
        with suppress(ValueError):  # macOS has no such cap, and a lower one from outside stands.
            resource.setrlimit(resource.RLIMIT_AS, (most_bytes, resource.getrlimit(resource.RLIMIT_AS)[1]))
        signal.setitimer(signal.ITIMER_PROF, seconds)
        try:
            result = read(path)
        except Exception as error:
            result = _explained(error, most_bytes)
        signal.setitimer(signal.ITIMER_PROF, 0)
        pickle.dump(result, answers)
        answers.flush()


if __name__ == "__main__":
    _serve()
