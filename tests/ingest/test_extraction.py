import pickle
import threading
from contextlib import closing

import pytest

from core.errors import BadInputError
from core.settings import Settings
from ingest.extraction import Order, extract_all
from ingest.progress import CancelledError
from tests.footage import COLOURS, ColourModels, write_video


def orders_of(*paths):
    return [Order(path, "colours", 1, listen=True) for path in paths]


def test_files_come_back_in_order_and_a_bad_one_fails_alone(tmp_path):
    (tmp_path / "bad.mp4").write_text("no video")
    long, short = (
        write_video(tmp_path / "a.mp4", [("red", 30)]),
        write_video(tmp_path / "b.mp4", [("blue", 1)]),
    )
    orders = orders_of(long, tmp_path / "bad.mp4", short)
    first, bad, last = extract_all(orders, ColourModels(Settings()), lambda order, seconds: None, 3)
    assert isinstance(bad.exception(), BadInputError)
    for future, colour, seconds in ((first, "red", 30), (last, "blue", 1)):
        found = pickle.loads(pickle.dumps(future.result()))
        assert found.frames.vectors.argmax(axis=1).tolist() == [list(COLOURS).index(colour)] * seconds


def test_closing_stops_the_files_under_way(tmp_path):
    path, seen, begun = write_video(tmp_path / "a.mp4", [("red", 600)], rate=1), [], threading.Event()

    def report(order, seconds):
        seen.append(seconds)
        begun.set()
        threading.Event().wait(0.05)

    with closing(extract_all(orders_of(path) * 5, ColourModels(Settings()), report, 1)) as futures:
        first = next(futures)
        begun.wait()
    with pytest.raises(CancelledError):
        first.result()
    assert seen.count(0) == 1
