"""Tasks written as strings, one letter a step."""

from hypothesis import strategies as st

from core.records import Rule
from core.routine import Routine
from core.task import Demonstration, Procedure, Span, Task


def task_of(videos=(), documents=(), approved=(), aligned=(), pinned=(), struck=(), name="task"):
    """A document's methods are parted by "|". The rule "ab" is about a coming before b."""
    sources = [(steps, "annotation") for steps in videos] + [(steps, "aligner") for steps in aligned]
    demonstrations = tuple(
        Demonstration(
            f"v{number}", len(steps), tuple(Span(s, at, at + 1, source) for at, s in enumerate(steps))
        )
        for number, (steps, source) in enumerate(sources)
    )
    texts = [(text, False) for text in documents] + [(text, True) for text in approved]
    procedures = tuple(
        Procedure(f"d{number}", tuple(text.replace("|", "")), tuple(map(tuple, text.split("|"))), is_approved)
        for number, (text, is_approved) in enumerate(texts)
    )
    steps = {step: step.upper() for source in (*demonstrations, *procedures) for step in source.steps}
    rules = tuple(
        Rule(step=then, needs=first, holds=first + then in pinned) for first, then in (*pinned, *struck)
    )
    return Task(name, name, steps, demonstrations, procedures, rules)


def routine_of(*videos, **others):
    return Routine(task_of(*videos, **others))


@st.composite
def tasks(draw):
    """Videos that mostly agree, with stray videos, documents and up to two rules among them."""
    orders = st.text("abcdef", min_size=1, max_size=8)
    videos = [
        video
        for steps in draw(st.lists(orders, min_size=1, max_size=4))
        for video in [steps] * draw(st.integers(1, 5))
    ]
    steps = sorted(set("".join(videos)))
    pairs = [first + then for first in steps for then in steps if first != then]
    ruled = draw(st.lists(st.sampled_from(pairs), max_size=2, unique=True)) if pairs else []
    texts = st.lists(st.lists(orders, min_size=1, max_size=2).map("|".join), max_size=2)
    return task_of(videos, draw(texts), draw(texts), draw(st.lists(orders, max_size=3)), ruled[:1], ruled[1:])
