"""CaptainCook4D's and CrossTask's step sequences, as tasks of the product."""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from pathlib import Path

from core import names
from core.records import Video
from core.task import Demonstration, Procedure, Task, gather_task
from ingest.readers.annotations import read_annotations
from ingest.readers.datasets import captaincook_step
from ingest.readers.text import read_json, read_text

Edge = tuple[str, str]
START, END = "START", "END"


@dataclass(frozen=True)
class Recording:
    """`misordered` holds the places of the steps tagged "Order Error", `missed` the "Missing Step" ids."""

    video: Demonstration
    error_free: bool
    misordered: frozenset[int]
    missed: frozenset[str]


@dataclass(frozen=True)
class Recipe:
    """`drawn` is the graph that people drew, as (first, then) step ids, START and END included."""

    task: Task
    recordings: tuple[Recording, ...]
    drawn: frozenset[Edge]

    def error_free(self, without: Recording | None = None) -> list[Demonstration]:
        return [r.video for r in self.recordings if r.error_free and r is not without]


@dataclass(frozen=True)
class HowTo:
    """A CrossTask task. `written` is its list of steps from wikiHow."""

    task: Task
    training: tuple[Demonstration, ...]
    test: tuple[Demonstration, ...]
    written: Procedure


def taught_by(task: Task, videos: Sequence[Demonstration], procedures: Sequence[Procedure] = ()) -> Task:
    """The task as a library would hold it with these videos and documents alone."""
    known = set().union(*(video.steps for video in videos), *(text.steps for text in procedures))
    steps = {step: name for step, name in task.steps.items() if step in known}
    return Task(task.id, task.name, steps, tuple(videos), tuple(procedures))


def load_recipes(data: Path) -> list[Recipe]:
    """In order of name."""
    folder = data / "captaincook4d"
    tagged = {r["recording_id"]: r for r in read_json(folder / "annotation_json" / "error_annotations.json")}
    recipes = []
    for task in _tasks(folder / "annotation_json" / "complete_step_annotations.json"):
        recordings = []
        for video in task.demonstrations:
            tags = [
                (error["tag"], _step(task, step["description"]), step["start_time"])
                for step in tagged[video.video_id]["step_annotations"]
                for error in step.get("errors", ())
            ]
            misordered = frozenset(
                place
                for place, span in enumerate(video.spans)
                if ("Order Error", span.step, span.start_seconds) in tags
            )
            missed = frozenset(step for tag, step, _ in tags if tag == "Missing Step")
            recordings.append(Recording(video, not tagged[video.video_id]["is_error"], misordered, missed))
        graph = read_json(folder / "task_graphs" / f"{task.name.lower().replace(' ', '')}.json")
        nodes = {
            int(n): text if text in (START, END) else _step(task, text) for n, text in graph["steps"].items()
        }
        recipes.append(
            Recipe(task, tuple(recordings), frozenset((nodes[a], nodes[b]) for a, b in graph["edges"]))
        )
    return recipes


def load_how_tos(data: Path) -> list[HowTo]:
    folder = data / "crosstask"
    lines = [line for line in read_text(folder / "tasks_primary.txt").splitlines() if line.strip()]
    listed = {lines[at + 1]: (lines[at], lines[at + 4].split(",")) for at in range(0, len(lines), 5)}
    held_out = {tuple(line.split(",")[:2]) for line in read_text(folder / "videos_val.csv").splitlines()}
    how_tos = []
    for task in _tasks(folder / "tasks_primary.txt"):
        number, labels = listed[task.name]
        steps = tuple(names.step_id(task.id, label) for label in labels)
        training = tuple(video for video in task.demonstrations if (number, video.video_id) not in held_out)
        test = tuple(video for video in task.demonstrations if (number, video.video_id) in held_out)
        how_tos.append(HowTo(task, training, test, Procedure(number, steps, (steps,))))
    return how_tos


def f1(found: Iterable[object], true: Iterable[object]) -> float:
    """In percent."""
    found, true = set(found), set(true)
    return 200 * len(found & true) / (len(found) + len(true))


def _step(task: Task, description: str) -> str:
    return names.step_id(task.id, captaincook_step(description))


def _tasks(path: Path) -> list[Task]:
    videos = defaultdict(list)
    for found in read_annotations(path):
        videos[found.task or ""].append(
            Video(id=found.video, name=found.video, task=found.task, segments=found.segments)
        )
    return [gather_task(videos[name]) for name in sorted(videos)]
