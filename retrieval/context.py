"""GraphRAG context: a step's task, the paths that lead to and from it, and the clips that show it."""

from collections import defaultdict
from collections.abc import Collection, Sequence
from dataclasses import dataclass
from itertools import pairwise
from math import prod

from core.errors import NotFoundError
from core.graph import TaskGraph
from core.mining import mine_graph
from core.task import Demonstration, Span, Task
from store.graph.store import MAX_HOPS, Clip
from store.stores import Stores

PATHS = 3


@dataclass(frozen=True)
class GraphContext:
    """Paths are step ids in the order they are done, likeliest first. `videos` made the graph; None means all."""

    graph: TaskGraph
    videos: frozenset[str] | None
    step: str | None = None
    paths_to: tuple[tuple[str, ...], ...] = ()
    paths_from: tuple[tuple[str, ...], ...] = ()
    clips: tuple[Clip, ...] = ()

    @property
    def names(self) -> dict[str, str]:
        return {step.id: step.name for step in self.graph.steps}


def graph_context(
    stores: Stores, task_id: str, step: str | None, videos: Collection[str] | None = None
) -> GraphContext:
    """With `videos`, the graph is mined from those alone (InsTALL, Table 6), if any of them shows the step."""
    graph = stores.graph.task_graph(task_id)
    if graph is None:
        raise NotFoundError("The task was removed meanwhile.")
    chosen = None
    if videos is not None:
        retrieved = _graph_of(graph, stores.graph.clips_of_videos(videos))
        if any(step in (None, shown.id) for shown in retrieved.steps):
            graph, chosen = retrieved, frozenset(videos)
    if step is None or all(step != known.id for known in graph.steps):
        return GraphContext(graph, chosen)
    clips = tuple(
        clip for clip in stores.graph.clips_of_steps([step]) if chosen is None or clip.video_id in chosen
    )
    paths = [_paths(stores, graph, step, forward, restrict=chosen is not None) for forward in (False, True)]
    return GraphContext(graph, chosen, step, paths[0], paths[1], clips)


def _paths(
    stores: Stores, graph: TaskGraph, step: str, forward: bool, restrict: bool
) -> tuple[tuple[str, ...], ...]:
    weights = {(t.source, t.target): t.count + t.probability for t in graph.transitions}
    for hops in range(MAX_HOPS, 0, -1):
        if found := stores.graph.paths(step, hops, forward, graph.transitions if restrict else None):
            found.sort(key=lambda path: -prod(weights.get(pair, 0) for pair in pairwise(path)))
            return tuple(found[:PATHS])
    return ()


def _graph_of(whole: TaskGraph, clips: Sequence[Clip]) -> TaskGraph:
    names = {step.id: step.name for step in whole.steps}
    spans = defaultdict(list)
    for clip in clips:
        if clip.step_id in names:
            spans[clip.video_id].append(
                Span(clip.step_id, clip.start, clip.end, clip.source, clip.confidence)
            )
    shown = {span.step: names[span.step] for own in spans.values() for span in own}
    demonstrations = tuple(
        Demonstration(video, own[-1].end_seconds, tuple(own)) for video, own in spans.items()
    )
    return mine_graph(Task(whole.id, whole.name, shown, demonstrations))
