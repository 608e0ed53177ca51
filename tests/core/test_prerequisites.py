from dataclasses import replace

import networkx as nx
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from core.mining import mine_graph
from tests.sequences import task_of, tasks


def rules(*videos, **others):
    return {rule.needs + rule.step for rule in mine_graph(task_of(*videos, **others)).prerequisites}


def optional(*videos, **others):
    return {step.id for step in mine_graph(task_of(*videos, **others)).steps if step.optional}


def test_steps_seen_in_either_order_need_only_what_both_follow():
    assert rules(["abcd", "acbd"] * 3) == {"ab", "ac", "bd", "cd"}


@pytest.mark.parametrize(("good", "sloppy"), [(4, 1), (9, 1), (8, 2), (12, 2), (17, 3), (140, 10)])
@pytest.mark.parametrize("slip", ["acbde", "edcba", "bcdea"])
def test_a_few_sloppy_videos_do_not_erase_a_rule(good, sloppy, slip):
    assert rules(["abcde"] * good + [slip] * sloppy) == {"ab", "bc", "cd", "de"}


@pytest.mark.parametrize("each", [2, 4, 7, 20])
def test_a_sloppy_video_does_not_erase_a_rule_beside_free_steps(each):
    assert rules(["abcde", "abdce"] * each + ["acbde"]) == {"ab", "bc", "bd", "ce", "de"}


def test_a_rule_counts_the_videos_for_and_against_it():
    graph = mine_graph(task_of(["ab"] * 12 + ["ba"] * 2 + ["a"]))
    assert [(r.support, r.total, r.origin) for r in graph.prerequisites] == [(12, 14, "mined")]


def test_one_video_invents_no_rule():
    assert rules(["abcd"]) == set()
    assert rules(["abc"] * 5 + ["axbc"]) == {"ab", "bc"}


def test_a_habit_is_not_a_rule():
    assert rules(["ab"] * 70 + ["ba"] * 30) == set()


def test_two_reversals_among_many_free_steps_are_not_slips():
    orders = ["sabwxyze", "szyxwabe", "swazbxye", "syaxbzwe", "sxzawbye"] * 2 + ["sbwxyzae", "szybxawe"]
    assert "ab" not in rules(orders)


def test_interleaved_strands_are_not_tied_together_by_chance():
    # b comes before z every time, but only because its strand was begun early.
    assert rules(["abcxyzs", "xyabzcs", "axbyczs", "xaybczs"]) == {"ab", "bc", "cs", "xy", "yz", "zs"}


def test_rules_among_free_steps_are_tentative_until_more_videos_agree():
    def tentative(copies):
        return {rule.tentative for rule in mine_graph(task_of(["abcd", "cbad"] * copies)).prerequisites}

    assert (tentative(1), tentative(3)) == ({True}, {False})


def test_repeats_do_not_reverse_a_rule():
    assert rules(["ababc"] * 4) == {"ab", "bc"}


def test_a_document_alone_gives_a_chain_of_required_steps():
    graph = mine_graph(task_of(documents=["cab"]))
    assert {(r.needs, r.step, r.origin) for r in graph.prerequisites} == {
        ("c", "a", "document"),
        ("a", "b", "document"),
    }
    assert [(step.id, step.optional) for step in graph.steps] == [("c", False), ("a", False), ("b", False)]


def test_methods_are_branches():
    assert rules(documents=["sabe|sxye"]) == {"sa", "ab", "be", "sx", "xy", "ye"}
    assert optional(documents=["sabe|sxye"]) == set("abxy")


def test_videos_loosen_a_document_that_nobody_approved():
    assert rules(["acbd"] * 2, documents=["abcd"]) == {"ab", "ac", "bd", "cd"}
    assert rules(["abcd"] * 3 + ["acbd"], documents=["abcd"]) == {"ab", "ac", "bd", "cd"}
    assert rules(aligned=["acbd"], documents=["abcd"]) == {"ab", "bc", "cd"}


def test_an_approved_document_outranks_any_number_of_videos():
    graph = mine_graph(task_of(["acb"] * 50, approved=["abdc"]))
    assert {(r.needs + r.step, r.origin) for r in graph.prerequisites} == {
        (r, "approved") for r in ("ab", "bd", "dc")
    }
    assert [(step.id, step.optional) for step in graph.steps] == [(step, False) for step in "abdc"]


def test_a_pin_outranks_videos_and_approved_documents():
    assert rules(["abcd"] * 9, pinned=["cb"]) == {"ac", "cb", "bd"}
    assert rules(approved=["abcd"], pinned=["cb"]) == {"ac", "cb", "bd"}


def test_a_strike_frees_one_pair_and_keeps_the_rules_around_it():
    assert rules(["abcd"] * 9, struck=["bc"]) == {"ab", "ac", "bd", "cd"}


def test_the_aligner_is_weaker_evidence_than_people():
    assert rules(aligned=["ab"] * 3) == set()
    assert rules(aligned=["ab"] * 4) == {"ab"}
    assert rules(["ab"] * 4, aligned=["ba"] * 2) == {"ab"}
    assert rules(["ab"] * 4 + ["ba"] * 2) == set()


def test_a_step_is_optional_when_many_videos_lack_it_and_not_when_one_does():
    assert optional(["abcd"] * 5 + ["abd"] * 4 + ["acd"]) == {"c"}


def test_a_task_without_steps_has_an_empty_graph():
    graph = mine_graph(task_of([""]))
    assert (graph.videos, graph.steps, graph.prerequisites) == (0, (), ())


@settings(deadline=None, max_examples=60)
@given(tasks(), st.randoms(use_true_random=False))
def test_any_order_of_input_gives_one_graph(task, random):
    def shuffled(items):
        return tuple(random.sample(list(items), len(items)))

    other = replace(
        task,
        steps=dict(shuffled(task.steps.items())),
        demonstrations=shuffled(task.demonstrations),
        procedures=shuffled(task.procedures),
        rules=shuffled(task.rules),
    )
    assert mine_graph(other) == mine_graph(task)


@settings(deadline=None, max_examples=100)
@given(tasks())
def test_rules_are_acyclic_reduced_and_true_to_peoples_word(task):
    mined = mine_graph(task)
    graph = nx.DiGraph((rule.needs, rule.step) for rule in mined.prerequisites)
    graph.add_nodes_from(task.steps)
    assert set(nx.transitive_reduction(graph).edges) == set(graph.edges)
    for rule in task.rules:
        assert nx.has_path(graph, rule.needs, rule.step) == rule.holds
    order = [step.id for step in mined.steps]
    assert sorted(order) == sorted(task.steps)
    assert all(order.index(first) < order.index(then) for first, then in graph.edges)
