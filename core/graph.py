"""The step graph of one task."""

from typing import Literal

from core.records import Record

Origin = Literal["mined", "document", "approved", "pinned"]


class Step(Record):
    """`videos` show it; `starts` and `ends` of them begin and finish with it."""

    id: str
    name: str
    videos: int
    starts: int
    ends: int
    optional: bool = False


class Transition(Record):
    """`target` was seen to follow `source` (step ids) `count` times. With a count of 0, only documents say so."""

    source: str
    target: str
    count: int
    probability: float


class Prerequisite(Record):
    """`needs` must come before `step` (step ids). It does in `support` of the `total` videos that show both.

    A `tentative` rule rests on so few videos that breaking it alone is no mistake.
    """

    step: str
    needs: str
    support: int
    total: int
    origin: Origin = "mined"
    tentative: bool = False


class TaskGraph(Record):
    """`steps` are in their usual order. `videos` counts the videos that show at least one of them."""

    id: str
    name: str
    videos: int
    steps: tuple[Step, ...]
    transitions: tuple[Transition, ...]
    prerequisites: tuple[Prerequisite, ...] = ()
