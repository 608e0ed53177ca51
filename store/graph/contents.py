"""A graph's whole content, read back or about to be written, in one form that can be compared."""

from collections.abc import Iterator

from store.graph.engine import KEY, NODES, RELATIONSHIPS, GraphEngine, Row
from store.graph.updates import GraphUpdate

# A node's label and id, or a relationship's type and the ids of its ends.
Element = tuple[str, ...]


def stored_elements(engine: GraphEngine) -> Iterator[tuple[Element, Row]]:
    """Each with its properties. What analysts added under other labels, types or names is left out."""
    prefix = {"prefix": f"{engine.index_id}:"}
    for label, columns in NODES.items():
        if label != "Library":
            values = _returned("n", ["library", "id", "name", *columns.split(", ")])
            for row in engine.read(
                f"MATCH (n:{label}) WHERE n.{KEY} STARTS WITH $prefix RETURN {values}", prefix
            ):
                # Queries find a node by its `library` too, so without that it is as good as gone.
                if row.pop("library") == engine.index_id:
                    yield (label, str(row["id"])), row
    for kind, definition in RELATIONSHIPS.items():
        ends, *properties = definition.split(", ")
        _, source, _, target = ends.split()
        values = ", ".join(filter(None, ["a.id AS a, b.id AS b", _returned("r", properties)]))
        query = (
            f"MATCH (a:{source})-[r:{kind}]->(b:{target}) WHERE a.{KEY} STARTS WITH $prefix RETURN {values}"
        )
        for row in engine.read(query, prefix):
            yield (kind, str(row["a"]), str(row["b"])), row


def written_elements(update: GraphUpdate) -> Iterator[tuple[Element, Row]]:
    for label, nodes in update.nodes.items():
        yield from (((label, node["id"]), node) for node in nodes)
    for (_, kind, _), edges in update.edges.items():
        yield from (((kind, edge["a"], edge["b"]), edge) for edge in edges)


def _returned(variable: str, columns: list[str]) -> str:
    names = [column.split()[0] for column in columns]
    return ", ".join(f"{variable}.{name} AS `{name}`" for name in names)
