"""Prerequisites, mistakes and prediction, from true step sequences.

python -m benchmarks.procedure --data DIR
"""

import argparse
from collections.abc import Iterator
from pathlib import Path

from benchmarks import procedure_mistakes, procedure_prediction, procedure_rules
from benchmarks.figures import Figure, print_figures
from benchmarks.sequences import load_how_tos, load_recipes


def measure(data: Path) -> Iterator[Figure]:
    recipes, how_tos = load_recipes(data), load_how_tos(data)
    yield from procedure_rules.edges(recipes)
    yield from procedure_mistakes.real_mistakes(recipes)
    yield from procedure_mistakes.replaced_steps(recipes)
    yield from procedure_mistakes.shuffled_orders(how_tos)
    yield from procedure_prediction.next_steps_and_plans(how_tos)
    yield from procedure_prediction.graph_sources(how_tos)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--data", type=Path, required=True, help="holds captaincook4d/ and crosstask/")
    print_figures(measure(parser.parse_args().data))


if __name__ == "__main__":
    main()
