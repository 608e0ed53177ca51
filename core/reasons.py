"""Why something is a mistake, in words a person can act on, and how sure the rule behind it is."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from core.routine import Routine

# A document that nobody approved gives one good order, not every good order.
DOCUMENT_CONFIDENCE = 0.75


class Reason(NamedTuple):
    text: str
    confidence: float


def rule(routine: Routine, first: int, then: int) -> Reason:
    """The grounds on which `first` comes before `then`."""
    support, total, origin = routine.ordering.evidence(first, then)
    if origin == "pinned":
        return Reason("a pinned rule says so", 1.0)
    if origin == "approved":
        return Reason("the approved procedure says so", 1.0)
    if origin == "document":
        return Reason("the instructions say so", DOCUMENT_CONFIDENCE)
    return _counted(support, total) if total else Reason("the steps between them require it", 0.5)


def foreign(routine: Routine, step: str) -> str:
    return f'"{step}" is not a step of "{routine.task.name}".'


def other_method(routine: Routine, step: int, taken: int) -> Reason:
    text = f"{_quoted(routine, step)} belongs to another method than {_quoted(routine, taken)}."
    return Reason(text, DOCUMENT_CONFIDENCE)


def substituted(routine: Routine, step: int, instead_of: int) -> Reason:
    grounds = _presence(routine, instead_of, 1, [step])
    text = f"{_quoted(routine, step)} was done where {_quoted(routine, instead_of)} was due: {grounds.text}."
    return Reason(text, grounds.confidence)


def too_early(routine: Routine, step: int, needs: int) -> Reason:
    grounds = rule(routine, needs, step)
    text = (
        f"{_quoted(routine, step)} came too early. {_quoted(routine, needs)} comes before it: {grounds.text}."
    )
    return Reason(text, grounds.confidence)


def too_late(routine: Routine, step: int, needed_by: int) -> Reason:
    grounds = rule(routine, step, needed_by)
    text = f"{_quoted(routine, step)} came too late. It comes before {_quoted(routine, needed_by)}: {grounds.text}."
    return Reason(text, grounds.confidence)


def missing(routine: Routine, step: int, times: int, done: Sequence[int], needed_by: int | None) -> Reason:
    name, grounds = _quoted(routine, step), _presence(routine, step, times, done)
    if needed_by is not None:
        order = rule(routine, step, needed_by)
        text = f"{name} was skipped. It comes before {_quoted(routine, needed_by)}: {order.text}."
        return Reason(text, min(order.confidence, grounds.confidence))
    if times > 1:
        return Reason(f"{name} is done {times} times, not fewer: {grounds.text}.", grounds.confidence)
    return Reason(f"{name} was not done. It is part of the task: {grounds.text}.", grounds.confidence)


def _presence(routine: Routine, step: int, times: int, done: Sequence[int]) -> Reason:
    """The grounds on which a run that has the steps `done` has `step` as well."""
    if routine.ordering.pinned[step].any():
        return Reason("a pinned rule needs it", 1.0)
    if routine.expectations.approved:
        return Reason("the approved procedure says so", 1.0)
    videos = routine.times[np.array([order.kind == "video" for order in routine.orders])]
    # A step of a branch is counted among the videos that take that branch.
    groups = np.column_stack([np.ones(len(videos), bool), videos[:, done] > 0])
    support, total = groups[videos[:, step] >= times].sum(axis=0), groups.sum(axis=0)
    best = int(np.argmax((support + 1) / (total + 2)))
    counts = [_counted(int(support[best]), int(total[best]))]
    written = any(order.kind != "video" and step in order.steps for order in routine.orders)
    if written:
        counts.append(Reason("the instructions say so", DOCUMENT_CONFIDENCE))
    return max(counts, key=lambda reason: reason.confidence)


def _counted(support: int, total: int) -> Reason:
    """Laplace's rule of succession."""
    return Reason(f"{support} of {total} video{'s' * (total != 1)}", (support + 1) / (total + 2))


def _quoted(routine: Routine, step: int) -> str:
    return f'"{routine.name(step).rstrip(".")}"'
