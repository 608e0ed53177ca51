import numpy as np
import pytest

from core.records import Frames
from core.routine import Routine
from core.task import Demonstration, Procedure, Span, Task
from model.background import SLOT_SECONDS, SLOTS, Background, foreground
from model.hindsight import review, track
from model.recogniser import learn_recogniser
from model.repertoire import Repertoire
from model.sentences import unit_rows
from tests.films import embed, film, look, spans_of, told

WRITTEN = (Procedure("d", tuple("abc"), (tuple("abc"),)),)


def task_with(*videos):
    return Task("t", "t", {step: step for step in "abc"}, videos, WRITTEN)


def texts_like(meanings):
    """A text tower whose cosines are as small as a real one's."""
    return lambda texts: unit_rows(
        np.array([0.2 * look(meanings.get(text, ".")) + look("text") for text in texts])
    )


def repertoire(task, frames, tower):
    return Repertoire([task], learn_recogniser([task], frames.get, embed, tower))


def test_steps_are_followed_by_their_text_alone_but_never_warned_of():
    task = task_with()
    known = repertoire(task, {}, texts_like({step: step for step in "abc"}))
    assert told(list(track(known, film(".abc")))) == ".abc"
    seen = review(known, film("ac"), "t")
    assert (seen.steps, seen.mistakes(Routine(task))) == (("a", "c"), [])


def test_one_labelled_video_outranks_misleading_text():
    task = task_with(Demonstration("v", 24, spans_of("abc")))
    known = repertoire(task, {"v": film("abc", 1, kitchen=0.3)}, texts_like({"a": "c", "b": "a", "c": "b"}))
    assert told(list(track(known, film("abc", kitchen=0.3), "t"))) == "abc"


def test_a_step_that_no_video_shows_keeps_its_text():
    task = task_with(*(Demonstration(name, 16, spans_of("ac")) for name in "vw"))
    known = repertoire(
        task, {"v": film("ac", 1), "w": film("ac", 2)}, texts_like({step: step for step in "abc"})
    )
    assert told(list(track(known, film("abc"), "t"))) == "abc"


@pytest.mark.parametrize(
    "spans", [(), (Span("a", 500, 600),), (Span("a", 3, 3),), (Span("a", 0, 8, "aligner", 0),)]
)
def test_spans_that_hold_no_frame_teach_nothing(spans):
    assert repertoire(task_with(Demonstration("v", 24, spans)), {"v": film("abc")}, None).members == {}


def test_a_single_still_frame_is_enough_to_learn_from():
    still = Frames(np.zeros(1), look("a")[None])
    known = repertoire(task_with(Demonstration("v", 1, (Span("a", 0, 1),))), {"v": still}, None)
    assert np.isfinite([estimate.confidence for estimate in track(known, film("ab"))]).all()


def test_the_background_of_a_stream_longer_than_its_memory_is_that_of_the_whole_video():
    whole = film("abcdefg" * 8)
    frames = Frames(whole.times * SLOT_SECONDS, whole.vectors)
    assert len(frames.times) > SLOTS
    background, centre = Background(look("centre")), look("centre")
    live = [background.remove(frames.times[[at]], frames.vectors[[at]])[0] for at in range(len(frames.times))]
    np.testing.assert_allclose(live, foreground(frames, centre), atol=1e-5)
