"""Videos with frames, split into those to learn from and those to test on."""

from collections.abc import Iterable
from dataclasses import dataclass
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from benchmarks.sequences import Recipe, Recording, load_recipes, taught_by
from core.records import Frames
from core.task import Span, Task
from ingest.readers.features import read_features
from ingest.readers.text import read_json

NO_STEP = ""


@dataclass(frozen=True)
class Trial:
    """A test video. `task` is the id of its true task."""

    task: str
    recording: Recording
    frames: Frames


@dataclass(frozen=True)
class Split:
    """`tasks` hold the training videos alone, one for each of `recipes`; `frames` are those videos', by id."""

    tasks: list[Task]
    frames: dict[str, Frames]
    trials: list[Trial]
    recipes: list[Recipe]


def labels(spans: Iterable[Span], frames: Frames) -> NDArray[np.str_]:
    """The step id of each frame. Where steps overlap, the one that began last."""
    steps = np.full(len(frames.times), NO_STEP, dtype="U16")
    for span in spans:
        steps[(frames.times >= span.start_seconds) & (frames.times < span.end_seconds)] = span.step
    return steps


def captaincook_splits(data: Path, cross_validate: bool) -> list[Split]:
    """The official split by person or, to tune on, each of its training people left out in turn."""
    folder = data / "captaincook4d"
    frames = {path.stem: read_features(path)[0] for path in (folder / "features").glob("*.npz")}
    recipes = load_recipes(data)
    training = frames.keys() & read_json(folder / "data_splits" / "person_data_split_combined.json")["train"]
    if not cross_validate:
        return [_split(recipes, frames, training, frames.keys() - training)]
    about = read_json(folder / "annotation_json" / "complete_step_annotations.json")
    people = sorted({about[name]["person_id"] for name in training})
    folds = [{name for name in training if about[name]["person_id"] == person} for person in people]
    return [_split(recipes, frames, training - fold, fold) for fold in folds]


def _split(recipes: list[Recipe], frames: dict[str, Frames], training: set[str], test: set[str]) -> Split:
    """A recipe that only the people left out have cooked can't be learned, and is not tested."""
    tasks, trials, kept = [], [], []
    for recipe in recipes:
        if videos := [r.video for r in recipe.recordings if r.video.video_id in training]:
            tasks.append(taught_by(recipe.task, videos))
            kept.append(recipe)
            tested = (r for r in recipe.recordings if r.video.video_id in test)
            trials += [Trial(recipe.task.id, r, frames[r.video.video_id]) for r in tested]
    return Split(tasks, {name: frames[name] for name in training}, trials, kept)
