"""Answers about the order of steps. They are read off the graph, so no model can invent a step or an order."""

from collections import Counter
from collections.abc import Sequence
from copy import copy
from itertools import pairwise

from core.clock import clock
from model.advisers import Adviser
from retrieval.ask.answers import Answer, Citation, cite_clip, cite_instruction, context_view
from retrieval.ask.intents import Intent
from retrieval.context import GraphContext
from retrieval.words import shortened
from store.graph.store import Clip
from store.stores import Stores

# Another step is worth a mention when it takes this share of the cases.
ALTERNATIVE_SHARE = 0.25
ANCHOR_WORDS, STEP_WORDS = 8, 36


class OrderAnswers:
    """An approved document decides; otherwise the videos do, and where they are silent, any document."""

    def __init__(self, stores: Stores, context: GraphContext) -> None:
        self._stores, self.context, self._graph, self._names = stores, context, context.graph, context.names
        self._instructions = [
            i for i in stores.graph.instructions(self._graph.id) if i.step_id in self._names
        ]
        documents = stores.graph.ids("Document", self._graph.id) if context.videos is None else []
        procedures = stores.routine(self._graph.id).task.procedures if documents else ()
        self._written = [order for procedure in procedures for order in procedure.orders]
        self._approved = [
            order for procedure in procedures if procedure.approved for order in procedure.orders
        ]

    def about(self, context: GraphContext) -> OrderAnswers:
        """For another step of the same graph, with nothing looked up again."""
        moved = copy(self)
        moved.context = context
        return moved

    def foreseen(self, intent: Intent, adviser: Adviser) -> Answer | None:
        """The trained model's first or next step, among those that the graph allows. None if it has no say."""
        step, order = self.context.step if intent == "after" else None, self.in_order()
        if self.context.videos is not None or not (step or intent == "first"):
            return None
        history = order[: order.index(step) + 1] if step in order else [step] if step else []
        plan = adviser.predict(self._stores.routine(self._graph.id), history, 1).plan
        if not plan or plan[0] not in self._names:
            return None
        place = f'after "{shortened(self._names[step], ANCHOR_WORDS)}"' if step else "first"
        text = f'In {self._graph.name}, the model expects "{self._step(plan[0])}" {place} [1].'
        return self._answer(text, self.citations(plan[0])).model_copy(update={"origin": "model"})

    def answer(self, intent: Intent) -> Answer:
        if intent in ("first", "last"):
            return self._edge(intent)
        if intent in ("after", "before") and self.context.step:
            return self._neighbour(self.context.step, forward=intent == "after")
        return self._place(self.context.step) if intent == "place" and self.context.step else self._steps()

    def citations(self, step: str, beside: Sequence[Clip] = (), offset: int = 0) -> list[Citation]:
        """A clip of the step, if possible `offset` places from one of `beside`, and its instruction."""
        videos, wanted = self.context.videos, {(clip.video_id, clip.position + offset) for clip in beside}
        clips = [
            c for c in self._stores.graph.clips_of_steps([step]) if videos is None or c.video_id in videos
        ]
        clips.sort(key=lambda clip: (not clip.has_pixels, (clip.video_id, clip.position) not in wanted))
        task, name = self._graph.name, self._names[step]
        shown = [cite_clip(clip, task, name) for clip in clips[:1]]
        return shown + [cite_instruction(i, task, name) for i in self._instructions if i.step_id == step][:1]

    def _neighbour(self, step: str, forward: bool) -> Answer:
        def written(orders: Sequence[Sequence[str]]) -> Counter[str]:
            pairs = (pair if forward else pair[::-1] for order in orders for pair in pairwise(order))
            return Counter(other for own, other in pairs if own == step != other)

        edges = (
            ((t.source, t.target) if forward else (t.target, t.source), t.count)
            for t in self._graph.transitions
        )
        seen = +Counter({other: count for (own, other), count in edges if own == step != other})
        decided = any(step in order for order in self._approved)
        options = written(self._approved) if decided else seen or written(self._written)
        anchor = f'"{shortened(self._names[step], ANCHOR_WORDS)}"'
        own = next(known for known in self._graph.steps if known.id == step)
        at_edge = 0 if decided else own.ends if forward else own.starts
        if not options:
            citations = self.citations(step)
            place = "last" if forward else "first"
            return self._answer(f"{anchor} is the {place} step of {self._graph.name} [1].", citations)
        documented = written(self._written)
        (best, count), *others = sorted(
            options.items(), key=lambda option: (-option[1], -documented[option[0]])
        )
        citations = self.citations(best, self.context.clips, 1 if forward else -1)
        text = (
            f'In {self._graph.name}, {"after" if forward else "before"} {anchor} comes "{self._step(best)}"'
        )
        text += f" ({count} of {options.total() + at_edge} times) [1]." if options is seen else " [1]."
        if others and others[0][1] >= ALTERNATIVE_SHARE * options.total():
            other = others[0][0]
            text += f' Or "{shortened(self._names[other], ANCHOR_WORDS)}" [{len(citations) + 1}].'
            citations += self.citations(other, self.context.clips, 1 if forward else -1)[:1]
        if at_edge > count:
            text += f" More often, the task {'ends' if forward else 'begins'} with it."
        return self._answer(text, citations)

    def _place(self, step: str) -> Answer:
        """Where a step comes, whether it is left out, and the rules that hold it there."""
        own = next(known for known in self._graph.steps if known.id == step)
        order, rules = self.in_order(), self._graph.prerequisites
        place = (
            f"step {order.index(step) + 1} of {len(order)}" if step in order else "a step of another method"
        )
        text = f'In {self._graph.name}, "{self._step(step)}" is {place} [1].'
        if self._graph.videos:
            text += f" {own.videos} of {self._graph.videos} videos do it{'; it is optional' if own.optional else ''}."
        earlier, later = (
            [r.needs for r in rules if r.step == step],
            [r.step for r in rules if r.needs == step],
        )
        for word, others in (("after", earlier), ("before", later)):
            if others:
                text += (
                    f" It comes {word} "
                    + " and ".join(f'"{shortened(self._names[o], ANCHOR_WORDS)}"' for o in others)
                    + "."
                )
        return self._answer(text, self.citations(step))

    def _edge(self, intent: Intent) -> Answer:
        first = intent == "first"
        seen = +Counter({step.id: step.starts if first else step.ends for step in self._graph.steps})
        written = Counter(order[0 if first else -1] for order in self._approved or self._written)
        options = written if self._approved or not seen else seen
        best, count = options.most_common(1)[0]
        share = f" ({count} of {self._graph.videos} videos)" if options is seen else ""
        text = f'The {intent} step of {self._graph.name} is "{self._step(best)}"{share} [1].'
        return self._answer(text, self.citations(best))

    def _orders(self) -> list[tuple[str, ...]]:
        return self._approved or ([] if self._graph.videos else self._written)

    def in_order(self) -> list[str]:
        orders = self._orders()
        return list(dict.fromkeys(orders[0])) if orders else list(self._names)

    def describe(self, step: str) -> Answer:
        text = f'Step {self.in_order().index(step) + 1} of {self._graph.name} is "{self._step(step)}" [1].'
        return self._answer(text, self.citations(step))

    def _steps(self) -> Answer:
        orders, steps = self._orders(), self.in_order()
        lines = [f"{number}. {self._step(step)} [{number}]" for number, step in enumerate(steps, 1)]
        way = (
            f", in one of {len(orders)} ways"
            if len(orders) > 1
            else ""
            if orders
            else ", usually in this order"
        )
        heading = f"{self._graph.name} has {len(steps)} steps{way}:"
        return self._answer(
            "\n".join([heading, *lines]), [c for step in steps for c in self.citations(step)[:1]]
        )

    def show(self, step: str) -> Answer:
        clips = list({clip.video_id: clip for clip in reversed(self.context.clips)}.values())[::-1][:3]
        citations = [cite_clip(clip, self._graph.name, self._names[step]) for clip in clips]
        places = ", ".join(
            f"{c.video} at {clock(c.start)}-{clock(c.end)} [{n}]" for n, c in enumerate(clips, 1)
        )
        return self._answer(f'"{self._step(step)}" ({self._graph.name}) is shown in {places}.', citations)

    def _step(self, step: str) -> str:
        return shortened(self._names[step], STEP_WORDS).removesuffix(".")

    def _answer(self, text: str, citations: list[Citation]) -> Answer:
        return Answer(answer=text, origin="graph", citations=citations, context=context_view(self.context))
