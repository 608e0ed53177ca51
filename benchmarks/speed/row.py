"""What a row is given, and what it gives back. A row's module has `measure(bench) -> Iterator[Comparison]`."""

import shutil
import time
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from importlib import import_module
from pathlib import Path
from statistics import median


@dataclass(frozen=True)
class Bench:
    """`cache` keeps big made-up inputs between runs, never a result. `scratch` is empty, and removed afterwards."""

    data: Path
    cache: Path
    scratch: Path

    def cached(self, name: str, fill: Callable[[Path], object]) -> Path:
        """The folder of this name, filled the first time. One that was left half filled is filled again."""
        folder, done = self.cache / name, self.cache / f"{name}.done"
        if not (done.exists() and folder.exists()):
            shutil.rmtree(folder, ignore_errors=True)
            folder.mkdir(parents=True)
            fill(folder)
            done.touch()
        return folder


@dataclass(frozen=True)
class Comparison:
    """One line of the table. Without `against`, a figure that stands alone, such as a recall."""

    what: str
    value: float
    unit: str
    against: str = ""
    baseline: float | None = None
    target: str = ""
    higher_is_better: bool = False

    @property
    def ratio(self) -> str:
        if not (self.baseline and self.value):
            return ""
        gain = self.value / self.baseline if self.higher_is_better else self.baseline / self.value
        return f"{gain:.1f}x better" if gain >= 1 else f"{1 / gain:.1f}x worse"


def median_ms[T](inputs: Iterable[T], *calls: Callable[[T], object]) -> list[float]:
    """Each call's median time. They take turns at each input, so that a busy moment slows them alike."""
    times: list[list[float]] = [[] for _ in calls]
    for given in inputs:
        for own, call in zip(times, calls, strict=True):
            started = time.perf_counter()
            call(given)
            own.append(1000 * (time.perf_counter() - started))
    return [median(own) for own in times]


def print_row(name: str, bench: Bench) -> None:
    for line in import_module(f"benchmarks.speed.{name}").measure(bench):
        against = line.against
        if line.baseline is not None:
            against += f": {_amount(line.baseline, line.unit)}"
        cells = (line.what, _amount(line.value, line.unit), against, line.ratio, line.target)
        print(f"| {' | '.join(cells)} |", flush=True)


def _amount(value: float, unit: str) -> str:
    return f"{value:{',.0f' if value >= 100 else '.3g'}} {unit}".strip()
