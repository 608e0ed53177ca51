"""A task's graph for other tools: Mermaid for pages, GraphML for Gephi, Cytoscape and NetworkX."""

import re
from collections import defaultdict
from xml.etree.ElementTree import Element, SubElement, indent, tostring

from retrieval.catalogue import GraphView

# Mermaid draws nothing at all of a chart with more.
MERMAID_EDGES = 500
# The rest may be Mermaid, Markdown, HTML or KaTeX. `direction TB` anywhere in a line swallows the line.
MERMAID_SYNTAX = re.compile(r"[^\w ,'/?()-]|_|^-|(?<=direction) |(?<=\d)\)")
NOT_XML = re.compile(r"[\x00-\x1f\ud800-\udfff\ufffe\uffff]")
GRAPHML_KEYS = {
    "graph": {"name": "string"},
    "node": {
        "label": "string",
        "position": "int",
        "videos": "int",
        "starts": "int",
        "ends": "int",
        "optional": "boolean",
    },
    "edge": {
        "kind": "string",
        "count": "int",
        "probability": "double",
        "support": "int",
        "total": "int",
        "origin": "string",
        "tentative": "boolean",
    },
}


def as_mermaid(graph: GraphView) -> str:
    """Every arrow points forward in time. A thick one leads from a prerequisite to the step that needs it."""
    nodes = {step.id: f"s{number}" for number, step in enumerate(graph.steps, 1)}
    lines = ["flowchart TD"]
    for step in graph.steps:
        text = MERMAID_SYNTAX.sub(lambda found: f"#{ord(found[0])};", step.name)
        lines.append(
            f'    {nodes[step.id]}(["{text}"])' if step.optional else f'    {nodes[step.id]}["{text}"]'
        )
    labels, counts = defaultdict(list), {}
    for edge in graph.next:
        pair = edge.from_id, edge.to_id
        labels[pair].append(f"{edge.count}x, {edge.probability:.0%}" if edge.count else "in a document")
        counts[pair] = edge.count
    required = {(rule.needs_id, rule.step_id): rule for rule in graph.requires}
    for pair, rule in required.items():
        labels[pair].append("probably required" if rule.tentative else "required")
    kept = set(sorted(labels, key=lambda pair: (pair not in required, -counts.get(pair, 0)))[:MERMAID_EDGES])
    for pair in filter(kept.__contains__, labels):
        arrow = "==>" if pair in required else "-->" if counts[pair] else "-.->"
        lines.append(f'    {nodes[pair[0]]} {arrow}|"{", ".join(labels[pair])}"| {nodes[pair[1]]}')
    if len(kept) < len(labels):
        lines.append(f"    %% The {len(labels) - len(kept)} rarest arrows are left out.")
    return "\n".join(lines) + "\n"


def as_graphml(graph: GraphView) -> str:
    """The edges are the graph store's: NEXT, and REQUIRES from a step to the one that it needs."""
    root = Element("graphml", xmlns="http://graphml.graphdrawing.org/xmlns")
    for owner, keys in GRAPHML_KEYS.items():
        for name, kind in keys.items():
            SubElement(root, "key", {"id": name, "for": owner, "attr.name": name, "attr.type": kind})
    body = _fill(SubElement(root, "graph", id=graph.task_id, edgedefault="directed"), name=graph.task)
    for position, step in enumerate(graph.steps):
        _fill(SubElement(body, "node", id=step.id), label=step.name, position=position, **dict(step))
    for edge in graph.next:
        _fill(SubElement(body, "edge", source=edge.from_id, target=edge.to_id), kind="NEXT", **dict(edge))
    for rule in graph.requires:
        _fill(
            SubElement(body, "edge", source=rule.step_id, target=rule.needs_id), kind="REQUIRES", **dict(rule)
        )
    indent(root)
    return f'<?xml version="1.0" encoding="UTF-8"?>\n{tostring(root, "unicode")}\n'


def _fill(element: Element, **facts: object) -> Element:
    for name in GRAPHML_KEYS[element.tag]:
        if name in facts:
            text = str(facts[name]).lower() if isinstance(facts[name], bool) else str(facts[name])
            SubElement(element, "data", key=name).text = NOT_XML.sub(" ", text)
    return element
