import hashlib
from pathlib import Path

import pytest

import benchmarks.questions
from benchmarks.questions import Question, load_questions
from benchmarks.questions.grading import fault, holds
from core.records import Segment
from ingest.readers.annotation import Annotation

AMOUNT = Question(kind="amount", question="?", facts=("2 cups",), document="tea.md", instructions=(1,))
SHOW = Question(kind="show", question="?", task="Tea", steps=("pour",))
VIDEOS = {
    "monday": Annotation(
        video="monday", task="Tea", segments=(Segment(step="pour it", start_seconds=50, end_seconds=60),)
    )
}
RIGHT = {"kind": "instruction", "document": "tea", "instruction": 1}
WRONG = RIGHT | {"instruction": 0}


def test_the_test_questions_never_change():
    text = Path(benchmarks.questions.__file__).with_name("test.json").read_text(encoding="utf-8")
    assert hashlib.sha256(text.encode()).hexdigest().startswith("ed1c0d25e907e779")


def test_the_tuning_questions_are_about_other_files():
    test, tuning = load_questions("test"), load_questions("tuning")
    for field in ("documents", "tasks", "transcripts"):
        assert not set(getattr(test.library, field)) & set(getattr(tuning.library, field))
    assert not {question.clips for question in test.questions} & set(tuning.library.clips)


@pytest.mark.parametrize(
    ("text", "fact", "held"),
    [
        ("Add two cups.", "2 cups", True),
        ("1/2 cups", "2 cups", False),
        ("12 cups", "2 cups", False),
        ("1½ cups", "1/2 cup", False),
        ("½ cup", "1/2 cup", True),
        ("4 to 24 hrs", "4-24 hours", True),
        ("350°F", "180|350", True),
        ("3500", "350", False),
    ],
)
def test_a_fact_is_found_in_any_spelling_but_not_inside_another_number(text, fact, held):
    assert holds(text, fact) is held


@pytest.mark.parametrize(
    ("question", "answer", "citations", "reason"),
    [
        (AMOUNT, "Two cups [1]", [WRONG, RIGHT], None),
        (AMOUNT, "Three cups", [RIGHT], "lacks the fact"),
        (AMOUNT, "2 cups" + " and more" * 40, [RIGHT], "too long"),
        (AMOUNT, "2 cups", [WRONG, WRONG, WRONG, RIGHT], "not borne out"),
        (SHOW, "Here", [{"video": "monday", "start": 48, "end": 58}], None),
        (SHOW, "Here", [{"video": "monday", "start": 0, "end": 110}], "not borne out"),
        (Question(kind="near miss", question="?"), "Yes", [], "answered"),
    ],
)
def test_a_right_answer_is_short_holds_the_fact_and_is_borne_out(question, answer, citations, reason):
    assert fault(question, {"answered": True, "answer": answer, "citations": citations}, VIDEOS) == reason
