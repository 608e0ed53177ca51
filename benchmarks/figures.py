"""A measured figure beside its baselines and its target."""

from collections.abc import Iterable
from dataclasses import dataclass, field


@dataclass(frozen=True)
class Figure:
    measure: str
    value: float
    baselines: dict[str, float] = field(default_factory=dict)
    target: str = ""


def print_figures(figures: Iterable[Figure]) -> None:
    """A Markdown table, each row as soon as it is measured."""
    print("| Measure | Stepsight | Baselines | Target |\n|---|---|---|---|")
    for figure in figures:
        baselines = "; ".join(f"{name} {value:.1f}" for name, value in figure.baselines.items())
        print(f"| {figure.measure} | {figure.value:.1f} | {baselines} | {figure.target} |", flush=True)
