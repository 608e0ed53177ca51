"""How CPU time and peak memory grow from an input of the usual size to one ten times as large."""

from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

Work = Callable[[], object]


@dataclass(frozen=True)
class Input:
    """`prepare(folder, size)` makes an input in an empty folder, and returns the work to measure.

    Work that is not `repeatable` changes the library, and is measured once. Work on `pairs` of its
    input grows with the square, up to a limit in core.limits.
    """

    name: str
    usual_size: int
    prepare: Callable[[Path, int], Work]
    repeatable: bool = True
    pairs: bool = False
