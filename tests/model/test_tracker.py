import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from core.records import Frames
from core.task import Demonstration, Task
from model.belief import Belief
from model.hindsight import review, track
from model.prototypes import PHASES
from model.recogniser import learn_recogniser
from model.repertoire import Group, Repertoire
from model.sentences import unit_rows
from model.tracker import Tracker
from model.watch import Watch
from tests.films import STEP_SECONDS, WIDTH, embed, film, library, look, spans_of, told

REPERTOIRE, ROUTINES = library(tea=[".abcde.", ".abdce."] * 3, toast=[".pqr."] * 4)
few = settings(max_examples=15, deadline=None)


def follow(script, task=None, frames=None):
    return list(track(REPERTOIRE, frames or film(script), task))


def warnings(estimates):
    watch = Watch(ROUTINES)
    return [(m.kind, m.step) for estimate in estimates for m in watch.advise(estimate).warnings]


@pytest.mark.parametrize(
    "script", [".abcde.", ".abdce", "ab..cde", ".abbcde", "abcbde", "cde", ".edcba", ".pqr"]
)
def test_any_order_repeats_and_pauses_are_followed_in_a_new_kitchen(script):
    assert told(follow(script)) == script


def test_steps_placed_by_the_aligner_teach_too():
    repertoire, _ = library("aligner", tea=["abcde"] * 3, toast=["pqr"] * 3)
    assert told(list(track(repertoire, film("abcde")))) == "abcde"


def test_the_task_is_unknown_until_a_step_is_seen():
    estimates = follow("..pq")
    assert {estimate.task for estimate in estimates[: 2 * STEP_SECONDS]} == {None}
    assert estimates[-1].task.name == "toast"
    assert estimates[-1].task_confidence > 0.95


def test_a_task_that_is_not_in_the_library_is_unknown():
    last = follow(".uvwxyz")[-1]
    assert (last.task, last.step) == (None, None)


def test_foreign_footage_is_no_task_even_where_steps_are_unclear_and_videos_never_pause():
    def blurred(script, seed, scene):
        frames, noise = (
            film(script, seed),
            np.random.default_rng(seed).standard_normal((len(script) * STEP_SECONDS, WIDTH)),
        )
        return Frames(frames.times, unit_rows(frames.vectors + 2 * unit_rows(noise) + 6 * look(scene)))

    videos = {f"v{seed}": blurred("abcde", seed, "sink") for seed in range(1, 7)}
    shown = tuple(Demonstration(name, 40, spans_of("abcde")) for name in videos)
    task = Task("wash", "wash", {step: step for step in "abcde"}, shown)
    repertoire = Repertoire([task], learn_recogniser([task], videos.get, embed, None))
    assert list(track(repertoire, blurred("abcde", 0, "sink")))[-1].task == task
    assert {estimate.task for estimate in track(repertoire, blurred("uvwxy", 0, "screen"))} == {None}


def test_a_wrong_task_is_given_up():
    assert [follow(script)[-1].task.name for script in ("p", "pabc")] == ["toast", "tea"]


def test_one_task_after_another_starts_afresh():
    last = follow("abcde..pqrpq")[-1]
    assert (last.task.name, last.step) == ("toast", "q")


def test_a_long_pause_forgets_nothing():
    estimates = follow("ab" + "." * 100 + "c")
    assert estimates[-1].path == ("a", "b", "c")
    assert warnings(estimates) == []


@pytest.mark.parametrize("script", [".abcde.", ".abdce.", "ab..cde", "abcbde"])
def test_a_valid_order_gets_no_warning(script):
    assert warnings(follow(script)) == []


def test_a_skipped_step_is_warned_of_once_even_if_it_is_done_late():
    assert warnings(follow("acdbe..")) == [("missing_step", "b")]


def test_a_step_done_while_no_frames_came_is_not_called_skipped():
    whole = film("abcde")
    kept = (whole.times < STEP_SECONDS - 1) | (whole.times > 2 * STEP_SECONDS)
    estimates = follow("", frames=Frames(whole.times[kept], whole.vectors[kept]))
    assert estimates[-1].step == "e"
    assert warnings(estimates) == []


@pytest.mark.parametrize("rate", [1 / 3, 5])
def test_the_frame_rate_does_not_change_the_path(rate):
    whole = film("abdce")
    times = np.arange(0, len(whole.times), 1 / rate)
    assert follow("", frames=Frames(times, whole.vectors[times.astype(int)]))[-1].path == tuple("abdce")


@pytest.mark.parametrize("room", [10**9, 1000])
def test_hindsight_times_each_step_and_finds_a_missing_last_one(room, monkeypatch):
    monkeypatch.setattr("model.hindsight.MAX_CHOICES", room)
    seen = review(REPERTOIRE, film(".abdc."), "tea")
    for found, true in zip(seen.spans, spans_of(".abdc."), strict=True):
        assert found.step == true.step
        assert (found.start_seconds, found.end_seconds) == pytest.approx(
            (true.start_seconds, true.end_seconds), abs=1
        )
    assert [(m.kind, m.step) for m in seen.mistakes(ROUTINES["tea"])] == [("missing_step", "e")]


def test_time_must_rise():
    tracker, vector = Tracker(REPERTOIRE), film("a").vectors[0]
    tracker.update(5, vector)
    with pytest.raises(ValueError, match="does not come after"):
        tracker.update(5, vector)


@few
@given(st.text("abcdepq.z", min_size=2, max_size=5), st.integers(1, 2 * STEP_SECONDS))
def test_frame_by_frame_equals_the_whole_video_so_no_later_frame_is_used(script, count):
    frames, tracker = film(script), Tracker(REPERTOIRE)
    live = list(map(tracker.update, frames.times[:-count].tolist(), frames.vectors, strict=False))
    for one, other in zip(live, follow(script), strict=False):
        assert (one.task, one.step) == (other.task, other.step)
        assert one.confidence == pytest.approx(other.confidence, abs=1e-3)


@few
@given(
    st.lists(st.floats(1e-3, 1e6), min_size=1, max_size=12),
    st.integers(0, 99),
    st.sampled_from([None, "tea"]),
)
def test_any_frames_at_any_times_give_chances_between_0_and_1(gaps, seed, task):
    vectors = unit_rows(np.random.default_rng(seed).standard_normal((len(gaps), WIDTH)) * (seed % 5 > 0))
    frames = Frames(np.cumsum(gaps), vectors)
    for estimate in follow("", task, frames):
        assert 0 <= estimate.confidence <= estimate.task_confidence <= 1
        assert all(0 <= chance <= 1 for chance in estimate.done.values())
        assert set(estimate.path) <= set(estimate.done)
    assert all(0 <= span.confidence <= 1 for span in review(REPERTOIRE, frames, "tea").spans)


@few
@given(st.lists(st.floats(0.01, 100), min_size=1, max_size=8), st.integers(0, 99))
def test_time_moves_belief_without_making_or_losing_any_and_pulling_back_is_its_transpose(lengths, seed):
    belief = Belief(Group([REPERTOIRE.members["tea"]]).dynamics)
    later = np.random.default_rng(seed).random((1, PHASES + 1, belief.width + 1), np.float32)
    for length in lengths:
        before, done = (
            belief.state[..., 0].copy(),
            belief.state[..., 1 : 1 + belief.width].sum(axis=(0, 1, 2)),
        )
        move = belief.advance(length, 1.0)
        assert belief.state[..., 0].sum() == pytest.approx(1, abs=1e-4)
        assert (belief.state[..., 1 : 1 + belief.width].sum(axis=(0, 1, 2)) >= done - 1e-5).all()
        assert (before * belief.pull_back(later, move)).sum() == pytest.approx(
            (belief.state[..., 0] * later).sum(), 1e-3
        )
