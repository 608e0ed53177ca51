import threading
import time

import pytest

from core.errors import OutageError
from store import lines
from tests.paintshop import eventually


@pytest.fixture(autouse=True)
def impatient(monkeypatch):
    monkeypatch.setattr(lines, "QUIET_SECONDS", 0.01)


def line_to(reconnect):
    return lines.Line(reconnect, lambda error: isinstance(error, OSError), "It is down.")


def test_a_slow_answer_is_waited_for_while_the_server_answers_others():
    probes = []
    line = line_to(lambda: probes.append(True))
    assert line.call(lambda: eventually(lambda: len(probes) >= 3))


def test_a_probe_that_is_never_answered_does_not_keep_a_server_down(monkeypatch):
    monkeypatch.setattr(lines, "PROBE_SECONDS", 0.05)
    never, is_back = threading.Event(), threading.Event()
    line = line_to(lambda: is_back.is_set() or never.wait())
    with pytest.raises(OutageError, match="It is down"):
        line.call(never.wait)
    is_back.set()
    time.sleep(0.06)
    monkeypatch.setattr(lines, "QUIET_SECONDS", 30)
    assert line.call(lambda: "answer") == "answer"
    never.set()
