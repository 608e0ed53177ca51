from dataclasses import replace

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from core.mistakes import find_mistakes, usual_order
from core.routine import Routine
from tests.sequences import routine_of, task_of, tasks

CHAIN = routine_of(["abcde"] * 14)


def found(routine, steps, finished=True):
    return [
        (mistake.kind, mistake.index, mistake.step) for mistake in find_mistakes(routine, steps, finished)
    ]


def reason(routine, steps):
    return find_mistakes(routine, steps, finished=True)[0].reason


def test_a_swap_is_one_mistake_with_the_videos_as_its_reason():
    assert found(CHAIN, "acbde") == [("out_of_order", 1, "c")]
    assert reason(CHAIN, "acbde") == '"C" came too early. "B" comes before it: 14 of 14 videos.'


def test_a_step_left_far_behind_is_named_with_those_that_jumped_it():
    mistakes = find_mistakes(CHAIN, "acdbe", finished=True)
    assert [(m.index, m.step, m.other) for m in mistakes] == [(1, "c", "b"), (2, "d", "b"), (3, "b", "c")]
    assert "too late" in mistakes[-1].reason


def test_a_valid_order_nobody_recorded_is_no_mistake():
    assert found(routine_of(["sabce", "scbae"] * 4), "sbace") == []


@pytest.mark.parametrize("steps", ["aabbcde", "abcbcde", "abcdea"])
def test_repeats_are_allowed(steps):
    assert found(CHAIN, steps) == []


def test_a_skipped_step_is_missing_where_it_was_due():
    assert found(CHAIN, "abd", finished=False) == [("missing_step", 2, "c")]
    assert reason(CHAIN, "abde") == '"C" was skipped. It comes before "D": 14 of 14 videos.'


def test_steps_not_yet_done_are_missing_only_once_the_run_is_finished():
    assert found(CHAIN, "abc", finished=False) == []
    assert found(CHAIN, "abc") == [("missing_step", 3, "d"), ("missing_step", 3, "e")]


def test_an_optional_step_may_be_left_out_but_not_misplaced():
    routine = routine_of(["abc", "ac"] * 5)
    assert (found(routine, "ac"), found(routine, "acb")) == ([], [("out_of_order", 1, "c")])


def test_a_step_that_is_always_done_twice_is_missing_when_done_once():
    assert reason(routine_of(["abcbd"] * 5), "abcd") == '"B" is done 2 times, not fewer: 5 of 5 videos.'


def test_a_step_of_no_task_is_wrong_and_leaves_the_places_as_they_are():
    assert found(CHAIN, "a?cbde") == [("wrong_step", 1, "?"), ("out_of_order", 2, "c")]


@pytest.mark.parametrize(("steps", "at", "step", "due"), [("abcae", 3, "a", "d"), ("aecde", 1, "e", "b")])
def test_a_step_done_in_anothers_stead_is_wrong(steps, at, step, due):
    assert found(CHAIN, steps) == [("wrong_step", at, step), ("missing_step", at + 1, due)]


@pytest.mark.parametrize("steps", ["abcce", "abace"])
def test_a_repeat_elsewhere_than_the_skipped_steps_slot_is_not_wrong(steps):
    assert found(CHAIN, steps) == [("missing_step", 4, "d")]


@pytest.mark.parametrize(
    "source", [{"documents": ["sabe|sxyze"]}, {"approved": ["sabe|sxyze"]}, {"videos": ["sabe", "sxyze"] * 4}]
)
def test_only_the_method_taken_has_missing_steps(source):
    routine = routine_of(**source)
    assert found(routine, "sabe") == found(routine, "sxyze") == found(routine, "saxyze") == []
    assert found(routine, "sxze") == [("missing_step", 2, "y")]


def test_a_step_from_the_middle_of_another_method_is_wrong():
    assert found(routine_of(documents=["abc|xyz"]), "abyc") == [("wrong_step", 2, "y")]


def test_taking_no_method_at_all_misses_the_shortest():
    assert found(routine_of(documents=["sxye|sae"]), "se") == [("missing_step", 1, "a")]


def test_a_document_in_other_words_than_the_videos_is_a_way_of_its_own():
    routine = routine_of(["abc"] * 20, documents=["xyz"])
    assert found(routine, "xyz") == found(routine, "abc") == []


def test_the_reason_says_whose_word_the_rule_is():
    assert reason(routine_of(documents=["ab"]), "ba").endswith("the instructions say so.")
    assert reason(routine_of(["ba"] * 9, approved=["ab"]), "ba").endswith("the approved procedure says so.")
    assert reason(routine_of(["ba"] * 9, pinned=["ab"]), "ba").endswith("a pinned rule says so.")


def test_a_struck_rule_is_not_enforced():
    assert found(routine_of(["abcd"] * 9, struck=["bc"]), "acbd") == []


def test_a_pin_makes_an_optional_step_due():
    assert found(routine_of(["abc", "ac"] * 5, pinned=["bc"]), "ac") == [("missing_step", 1, "b")]


def test_one_tentative_rule_may_be_broken_but_not_many():
    routine = routine_of(["abcdefz", "fedcbaz"] * 4)
    assert found(routine, "abcdezf") == []
    assert found(routine, "zabcdef") == [("out_of_order", 0, "z")]


def test_an_order_against_the_habits_is_unusual_though_no_mistake():
    routine = routine_of(["ab"] * 7 + ["ba"] * 3)
    assert (usual_order(routine, "ab"), usual_order(routine, "ba"), found(routine, "ba")) == (True, False, [])


@settings(deadline=None, max_examples=100)
@given(tasks(), st.text("abcdefg", max_size=10), st.booleans())
def test_each_mistake_points_at_its_step(task, steps, finished):
    for mistake in find_mistakes(Routine(task), steps, finished):
        assert 0 < mistake.confidence <= 1
        if mistake.kind == "missing_step":
            assert 0 <= mistake.index <= len(steps) - (not finished)
        else:
            assert steps[mistake.index] == mistake.step


@pytest.mark.parametrize("kind", ["documents", "approved"])
@pytest.mark.parametrize(
    ("name", "optional"),
    [
        ("Add milk (optional).", True),
        ("Optional: add milk", True),
        ("(Optional) Add milk", True),
        ("Optionally, add milk", True),
        ("Add milk - optional", True),
        ("Add milk and nuts (optional) to the bowl", False),
        ("Add milk, tea and sugar (optional).", False),
        ("Fill in the optional fields", False),
    ],
)
def test_a_step_that_its_document_calls_optional_is_never_missing(kind, name, optional):
    task = task_of(**{kind: ["abcd"]})
    routine = Routine(replace(task, steps=task.steps | {"b": name}))
    assert found(routine, "acd") == ([] if optional else [("missing_step", 1, "b")])
    assert found(routine, "acbd") == [("out_of_order", 1, "c")]
    assert [step.id for step in routine.graph.steps if step.optional] == ["b"] * optional
