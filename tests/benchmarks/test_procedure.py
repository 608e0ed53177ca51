import pytest

from benchmarks.procedure_mistakes import replaced_steps
from benchmarks.procedure_rules import edges
from benchmarks.sequences import load_recipes


@pytest.fixture(scope="module")
def recipes(real_data):
    return load_recipes(real_data)


def test_mined_prerequisites_are_closer_to_the_drawn_graphs_than_pairs_never_reversed(recipes):
    figure = next(edges(recipes))
    assert figure.baselines["never reversed"] == pytest.approx(84.3, abs=0.05)
    assert figure.value > 86


def test_a_replaced_step_is_found_in_real_recordings(recipes):
    assert next(replaced_steps(recipes)).value > 95
