import random

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from core.mistakes import find_mistakes
from core.prediction import predict, rank_tasks
from core.routine import Routine
from tests.sequences import routine_of, tasks


def plan(routine, history, horizon=10):
    return "".join(predict(routine, history, horizon).plan)


@pytest.mark.parametrize(
    "source",
    [{"videos": ["dbeac"]}, {"documents": ["dbeac"]}, {"videos": ["dbeac"] * 30}, {"aligned": ["dbeac"]}],
)
def test_one_source_is_enough_to_follow_a_task_to_its_end(source):
    routine = routine_of(**source)
    for at in range(5):
        prediction = predict(routine, "dbeac"[:at])
        assert prediction.next[0][0] == "dbeac"[at]
        assert ("".join(prediction.plan), prediction.finished) == ("dbeac"[at:], False)
    end = predict(routine, "dbeac")
    assert (end.plan, end.finished) == ((), True)
    assert end.end_probability > 0.8


def test_more_videos_make_it_surer():
    chances = [predict(routine_of(["abcd"] * copies), "a").next[0][1] for copies in (1, 4, 40)]
    assert chances == sorted(chances)
    assert chances[0] < 0.95 < chances[-1]


def test_probabilities_match_how_often_each_step_follows():
    chances = dict(predict(routine_of(["abcd"] * 70 + ["acbd"] * 30), "a").next)
    assert (chances["b"], chances["c"]) == (pytest.approx(0.7, abs=0.05), pytest.approx(0.3, abs=0.05))


def test_the_steps_done_count_and_not_only_the_last():
    routine = routine_of(["amx", "bmy"] * 5)
    assert (plan(routine, "am"), plan(routine, "bm")) == ("x", "y")


def test_an_order_nobody_recorded_is_completed():
    assert plan(routine_of(["sabce", "scbae"] * 4), "sb") in ("ace", "cae")


def test_a_step_that_videos_repeat_is_planned_again():
    assert plan(routine_of(["abcbd"] * 6), "a") == "bcbd"
    assert plan(routine_of(documents=["abcbd"]), "a") == "bcbd"


@pytest.mark.parametrize(
    "source", [{"documents": ["sabe|sxyze"]}, {"approved": ["sabe|sxyze"]}, {"videos": ["sabe", "sxyze"] * 4}]
)
def test_a_plan_keeps_to_one_method(source):
    routine = routine_of(**source)
    assert plan(routine, "") in ("sabe", "sxyze")
    assert (plan(routine, "sa"), plan(routine, "sx"), plan(routine, "sabe")) == ("be", "yze", "")


def test_videos_with_no_step_in_common_each_lead_their_own_way():
    routine = routine_of(["abcd", "efgh", "ijkl"])
    assert (plan(routine, "e"), plan(routine, "ijkl")) == ("fgh", "")


@pytest.mark.parametrize("word", [{"approved": ["acbd"]}, {"pinned": ["cb"]}])
def test_peoples_word_outranks_the_videos_habit(word):
    prediction = predict(routine_of(["abcd"] * 40, **word), "a")
    assert (prediction.next[0][0], "".join(prediction.plan)) == ("c", "cbd")


def test_an_approved_step_that_no_video_shows_is_still_next():
    prediction = predict(routine_of(["abd"] * 40, approved=["abcde"]), "abcd")
    assert (prediction.next[0][0], prediction.plan) == ("e", ("e",))


def test_videos_choose_among_approved_methods():
    prediction = predict(routine_of(["sxyze"] * 10, approved=["sabe|sxyze"]), "s")
    assert (prediction.next[0][0], "".join(prediction.plan)) == ("x", "xyze")


def test_the_plan_goes_on_after_a_skipped_step():
    assert plan(routine_of(["abcde"] * 6), "ac") == "de"


def test_the_plan_makes_up_a_skipped_step_that_another_still_needs():
    assert plan(routine_of(["abcd", "acbd"] * 4), "b") == "acd"


def test_the_horizon_cuts_the_plan_and_does_not_finish_the_task():
    routine = routine_of(["abcd"])
    assert plan(routine, "", 2) == "ab"
    assert (plan(routine, "", 0), predict(routine, "", 0).finished) == ("", False)


def test_a_long_run_remembers_its_first_steps():
    assert plan(routine_of(["abcbcd"] * 5), "a" + "bc" * 500 + "d") == ""


def test_probabilities_hold_for_runs_not_yet_seen():
    draw = random.Random(0)
    runs = ["s" + "".join(draw.sample("abcd", 4)) + "e" for _ in range(60)]
    routine = routine_of(runs[:10])
    guesses = [(predict(routine, run[:at], 1).next[0], run[at]) for run in runs[10:] for at in range(6)]
    gap = sum(chance - (step == came) for (step, chance), came in guesses) / len(guesses)
    assert abs(gap) < 0.08


def test_the_task_is_told_by_its_steps_and_then_by_their_order():
    tea, coffee, toast = (routine_of([steps] * 3, name=steps) for steps in ("abc", "bad", "axy"))
    ranked = rank_tasks([(routine, "ba") for routine in (tea, coffee, toast)])
    assert [routine for routine, _ in ranked] == [coffee, tea]
    assert ranked[0][1] > 0.9
    assert sum(chance for _, chance in ranked) == pytest.approx(1)


def test_rules_that_forbid_every_step_and_stopping_too_still_give_probabilities():
    routine = routine_of(["bdc", "abcd"], approved=["dddcd"], pinned=["db"])
    for history in ("b", "bd", "bdd", "bddd", "bdddc"):
        prediction = predict(routine, history, 8)
        assert sum(chance for _, chance in prediction.next) + prediction.end_probability == pytest.approx(1)


@settings(deadline=None, max_examples=80)
@given(tasks(), st.text("abcdef", max_size=4))
def test_probabilities_sum_to_one_and_a_plan_breaks_no_rule(task, history):
    routine = Routine(task)
    prediction = predict(routine, history, 8)
    assert sum(chance for _, chance in prediction.next) + prediction.end_probability == pytest.approx(1)
    planned = [step for step in dict.fromkeys(prediction.plan) if step not in history]
    for rule in routine.graph.prerequisites:
        if rule.step in planned and rule.needs in planned:
            assert planned.index(rule.needs) < planned.index(rule.step)


@settings(deadline=None, max_examples=80)
@given(tasks())
def test_following_the_plan_from_the_start_is_never_out_of_order(task):
    routine = Routine(task)
    mistakes = find_mistakes(routine, predict(routine, (), 12).plan)
    assert [mistake for mistake in mistakes if mistake.kind == "out_of_order"] == []


def test_a_plan_repeats_a_step_no_more_often_than_the_document():
    assert plan(routine_of(documents=["abcbde"]), "ab") == "cbde"


@settings(deadline=None, max_examples=80)
@given(tasks(), st.text("abcdef", max_size=4), st.integers())
def test_whatever_a_model_chooses_its_plan_breaks_no_prerequisite(task, history, seed):
    routine, whim = Routine(task), random.Random(seed)
    steps = predict(routine, history, 12, choose=lambda _, options: whim.choice(list(options))).plan
    begun = [step for step in dict.fromkeys(steps) if step not in history]
    assert not np.tril(routine.ordering.before[np.ix_(routine.known(begun), routine.known(begun))]).any()
    # A pin between two methods can ask for what no order gives.
    if not (history or task.rules):
        assert {mistake.kind for mistake in find_mistakes(routine, steps)} <= {"wrong_step"}


def test_a_model_may_end_a_plan_only_when_no_step_is_due():
    offered = []

    def hasty(plan, options):
        offered.append(set(options))
        return None if None in options else max(options)

    assert predict(routine_of(["abcd", "acbd"] * 3), "", 9, choose=hasty).plan == tuple("acbd")
    assert offered == [{"a"}, {"b", "c"}, {"b"}, {"d"}, {None}]


def test_a_pinned_rule_outranks_a_model():
    def sure_of_b(chances):
        return {step: 0.97 if step == "b" else 0.01 for step in chances}

    assert predict(routine_of(["abc", "acb"]), "a", reweigh=sure_of_b).next[0][0] == "b"
    assert predict(routine_of(["abc", "acb"], pinned=["cb"]), "a", reweigh=sure_of_b).next[0][0] == "c"
