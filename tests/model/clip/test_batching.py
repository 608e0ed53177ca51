import threading
import time
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest

from model.clip.batching import Batcher


def test_what_arrives_during_a_batch_makes_the_next_up_to_the_limit():
    sizes, entered, go = [], threading.Event(), threading.Event()

    def encode(rows):
        entered.set()
        go.wait()
        sizes.append(len(rows))
        return -rows

    batcher, asked = Batcher(encode, most_rows=6), [np.full(2, number) for number in range(6)]
    with ThreadPoolExecutor(6) as pool:
        answers = [pool.submit(batcher, asked[0])]
        entered.wait()
        answers += [pool.submit(batcher, rows) for rows in asked[1:]]
        while len(batcher._waiting) < 5:
            time.sleep(0.001)
        go.set()
    assert [answer.result().tolist() for answer in answers] == [(-rows).tolist() for rows in asked]
    assert sizes == [2, 6, 4]


def test_a_failed_batch_reaches_its_caller_and_the_next_goes_on():
    batcher = Batcher(lambda rows: np.array([1 / int(row) for row in rows]), most_rows=4)
    with pytest.raises(ZeroDivisionError):
        batcher(np.array([0]))
    assert batcher(np.array([2])).tolist() == [0.5]
