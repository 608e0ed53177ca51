import pytest

from benchmarks.sequences import Recording
from benchmarks.splits import captaincook_splits
from benchmarks.tally import calibration_error
from benchmarks.tracking_accuracy import _is_right
from core.mistakes import Mistake
from core.task import Demonstration
from ingest.readers.text import read_json
from tests.films import spans_of


@pytest.mark.parametrize(
    ("kind", "step", "other", "right"),
    [
        ("missing_step", "d", None, True),
        ("missing_step", "b", "c", True),
        ("out_of_order", "c", "b", True),
        ("missing_step", "a", "c", False),
        ("missing_step", "c", None, False),
        ("out_of_order", "a", "b", False),
        ("wrong_step", "a", "d", False),
    ],
)
def test_a_warning_is_right_only_if_it_names_the_tagged_mistake(kind, step, other, right):
    recording = Recording(Demonstration("v", 24, spans_of("acb")), False, frozenset({1}), frozenset("d"))
    assert _is_right(Mistake(kind, 0, step, "", other=other), recording) is right


def test_calibration_errors_in_different_bins_do_not_cancel():
    assert calibration_error([0.25, 0.75], [1, 0]) == 75


@pytest.mark.parametrize(("cross_validate", "tested"), [(False, 54), (True, 58)])
def test_nobody_is_both_learned_from_and_tested_on(real_data, cross_validate, tested):
    about = read_json(real_data / "captaincook4d" / "annotation_json" / "complete_step_annotations.json")
    splits = captaincook_splits(real_data, cross_validate)
    assert sum(len(split.trials) for split in splits) == tested
    for split in splits:
        teachers = {
            about[video.video_id]["person_id"] for task in split.tasks for video in task.demonstrations
        }
        assert not teachers & {about[trial.recording.video.video_id]["person_id"] for trial in split.trials}
