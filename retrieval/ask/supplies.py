"""Answers that list a task's ingredients or tools."""

from collections import Counter

from retrieval.ask.answers import NO_EVIDENCE, Answer, Citation, context_view
from retrieval.ask.order import OrderAnswers
from retrieval.ask.passages import cite_supply
from retrieval.ask.tools import tools_in
from store.stores import Stores


def list_supplies(stores: Stores, order: OrderAnswers, tools: bool) -> Answer:
    """From a document's own list; tools otherwise from what the steps name."""
    context, task = order.context, order.context.graph
    documents = [*filter(None, map(stores.library.documents.get, stores.graph.ids("Document", task.id)))]
    # Where there are tools and no ingredients, the tools are what one needs.
    tools = tools or (any(d.tools for d in documents) and not any(d.ingredients for d in documents))
    kind = "tool" if tools else "ingredient"
    for document in sorted(documents, key=lambda document: not document.approved):
        if listed := document.tools if tools else document.ingredients:
            return Answer(
                answer=f"{document.title} lists: {'; '.join(listed)} [1].",
                origin="evidence",
                citations=[cite_supply(document, kind, "; ".join(listed))],
                context=context_view(context),
            )
    texts = context.names | {i.step_id: i.text for i in reversed(stores.graph.instructions(task.id))}
    used = {step.id: tools_in(texts[step.id]) for step in task.steps} if tools else {}
    counts = Counter(tool for found in used.values() for tool in found)
    if not counts:
        return NO_EVIDENCE
    citations, parts = list[Citation](), []
    while counts:
        step = max(used, key=lambda step: sum(tool in counts for tool in used[step]))
        citations += order.citations(step)[-1:]
        parts.append(f"{', '.join(tool for tool in used[step] if counts.pop(tool, None))} [{len(citations)}]")
    text = f"{task.name} has no list of tools. Its steps name: {', '.join(parts)}."
    return Answer(answer=text, origin="evidence", citations=citations, context=context_view(context))
