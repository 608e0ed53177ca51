"""All that some steps are linked to, in one round trip."""

from collections import defaultdict
from collections.abc import Sequence

from core.records import Record
from store.graph.engine import KEY, Row

_LINKS = {
    "task": ("<-[:HAS_STEP]-(o:Task)", "1.0"),
    "previous": ("<-[r:NEXT]-(o:Step)", "r.probability"),
    "next": ("-[r:NEXT]->(o:Step)", "r.probability"),
    "requires": ("-[:REQUIRES]->(o:Step)", "1.0"),
}
SURROUNDINGS = " UNION ALL ".join(
    f"MATCH (s:Step){link} WHERE s.{KEY} IN $keys "
    f"RETURN s.id AS id, '{kind}' AS kind, o.name AS name, {probability} AS probability"
    for kind, (link, probability) in _LINKS.items()
)


class Neighbour(Record):
    """`probability` is that of the later step following the earlier."""

    step: str
    probability: float


class Surroundings(Record):
    """What a step is linked to, by name, likeliest first."""

    task: str
    previous: tuple[Neighbour, ...]
    next: tuple[Neighbour, ...]
    requires: tuple[str, ...]


def read_surroundings(rows: Sequence[Row]) -> dict[str, Surroundings]:
    """By step id, from the rows of SURROUNDINGS."""
    linked = defaultdict(list)
    for row in sorted(rows, key=lambda row: (-row["probability"], row["name"])):
        linked[row["id"], row["kind"]].append(Neighbour(step=row["name"], probability=row["probability"]))
    return {
        step: Surroundings(
            task=task,
            previous=tuple(linked[step, "previous"]),
            next=tuple(linked[step, "next"]),
            requires=tuple(needed.step for needed in linked[step, "requires"]),
        )
        for step, task in ((row["id"], row["name"]) for row in rows if row["kind"] == "task")
    }
