import pytest

from core.errors import BusyError
from model.mllm import Line


def test_after_a_stall_one_question_tries_and_the_rest_do_not_wait_until_it_is_answered():
    line, stall, answered = Line(), BusyError("late"), []
    with pytest.raises(BusyError), line.place(stall):
        raise stall
    with line.place(stall), pytest.raises(BusyError, match="late"), line.place(stall):
        answered.append("beside the trial")
    with line.place(stall), line.place(stall):
        answered.append("afterwards")
    assert answered == ["afterwards"]
