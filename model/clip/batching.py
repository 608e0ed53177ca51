"""Joins the frames that several threads bring at once, from videos and live runs, into one batch."""

import threading
from collections import deque
from collections.abc import Callable
from concurrent.futures import Future

import numpy as np

from core.records import Vectors


class Batcher:
    """No caller waits for company: a batch is whatever arrived while the last one was being encoded."""

    def __init__(self, encode: Callable[[np.ndarray], Vectors], most_rows: int) -> None:
        self._encode, self._most_rows = encode, most_rows
        self._waiting: deque[tuple[np.ndarray, Future[Vectors]]] = deque()
        self._turn = threading.Condition()
        self._busy = False

    def __call__(self, rows: np.ndarray) -> Vectors:
        answer: Future[Vectors] = Future()
        self._waiting.append((rows, answer))
        while self._take_turn(answer):
            try:
                self._serve()
            finally:
                with self._turn:
                    self._busy = False
                    self._turn.notify_all()
        return answer.result()

    def _take_turn(self, answer: Future[Vectors]) -> bool:
        """False once another caller's batch has brought the answer."""
        with self._turn:
            self._turn.wait_for(lambda: answer.done() or not self._busy)
            if answer.done():
                return False
            self._busy = True
            return True

    def _serve(self) -> None:
        batch = [self._waiting.popleft()]
        while self._waiting and sum(len(rows) for rows, _ in (*batch, self._waiting[0])) <= self._most_rows:
            batch.append(self._waiting.popleft())
        try:
            vectors = self._encode(np.concatenate([rows for rows, _ in batch]))
        except BaseException as error:
            for _, answer in batch:
                answer.set_exception(error)
        else:
            for rows, answer in batch:
                answer.set_result(vectors[: len(rows)])
                vectors = vectors[len(rows) :]
