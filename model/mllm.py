"""What `ask` needs of a multimodal language model."""

import threading
from collections.abc import Generator, Iterator, Sequence
from contextlib import contextmanager, nullcontext
from typing import Protocol

from PIL.Image import Image

from core.errors import BusyError, StepsightError

MAX_NEW_TOKENS = 96
# Each holds one of the server's 40 threads, and calls that need no MLLM must still find one.
MAX_QUESTIONS = 16


class Mllm(Protocol):
    @property
    def most_frames(self) -> int:
        """How many frames are worth their time in one prompt."""

    def stream(self, prompt: str, frames: Sequence[Image]) -> Generator[str]:
        """The answer in pieces, greedily decoded. Closing the generator stops the model."""


class Line:
    """The questions that one model is answering or has waiting."""

    def __init__(self) -> None:
        self._places, self._trial = threading.Semaphore(MAX_QUESTIONS), threading.Semaphore()
        self._stalled = False

    @contextmanager
    def place(self, stall: StepsightError | None = None) -> Iterator[None]:
        """Raise `stall` if the model takes too long. Then one question at a time tries, and the others get it too."""
        full = BusyError(
            f"The MLLM has {MAX_QUESTIONS} questions waiting, which is the limit. Ask again later."
        )
        trial = _taken(self._trial, stall) if stall and self._stalled else nullcontext()
        with _taken(self._places, full), trial:
            stalled = False
            try:
                yield
            except StepsightError as error:
                stalled = error is stall
                raise
            finally:
                self._stalled = stalled


@contextmanager
def _taken(places: threading.Semaphore, refusal: StepsightError) -> Iterator[None]:
    if not places.acquire(blocking=False):
        raise refusal
    try:
        yield
    finally:
        places.release()
