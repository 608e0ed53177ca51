"""What a task's script is made of."""

from collections.abc import Callable
from dataclasses import dataclass

from desktop import Desktop

Facts = dict[str, str]
Action = Callable[[Desktop, Facts], None]


@dataclass(frozen=True)
class Step:
    """Take n says `words[n]` during `do`; `finish`, such as a click on OK, waits for the last word."""

    name: str
    do: Action
    words: tuple[str, ...]
    finish: Action | None = None


@dataclass(frozen=True)
class Take:
    """`facts` are the names and numbers that differ between takes; they fill the steps' words too."""

    name: str
    steps: tuple[Step, ...]
    facts: Facts
    opening: str
    narrated: bool = False


@dataclass(frozen=True)
class Task:
    name: str
    prepare: Action
    takes: tuple[Take, ...]
