"""The annotation files of COIN, YouCook2, CaptainCook4D and CrossTask, as published."""

import re
import zipfile
from collections.abc import Callable, Iterable
from pathlib import Path, PurePosixPath
from typing import Any

from pydantic import AliasChoices, BaseModel, ConfigDict, Field

from core.errors import BadInputError
from core.limits import MAX_TEXT_FILE_BYTES
from core.records import Segment
from ingest.readers.annotation import Annotation, bounded_segment
from ingest.readers.archives import DAMAGED, check_members
from ingest.readers.signatures import check_start
from ingest.readers.text import located, read_json, read_text

CROSSTASK_TASKS = "tasks_primary.txt"
YOUCOOK2_DISHES = "label_foodtype.csv"


class _Step(BaseModel):
    segment: tuple[float, float]
    label: str = Field(validation_alias=AliasChoices("label", "sentence"))


class _DatabaseVideo(BaseModel):
    """COIN's entry, or YouCook2's."""

    model_config = ConfigDict(coerce_numbers_to_str=True)

    task: str | None = Field(default=None, validation_alias="class")
    recipe_type: str | None = None
    duration: float | None = None
    steps: list[_Step] = Field(default=[], validation_alias=AliasChoices("annotation", "annotations"))


class _RecordedStep(BaseModel):
    start_time: float
    end_time: float
    description: str


class _Recording(BaseModel):
    activity_name: str
    steps: list[_RecordedStep]


def read_dataset_json(path: Path) -> list[Annotation]:
    content = read_json(path)
    if isinstance(content, dict) and isinstance(content.get("database"), dict):
        return _database(content["database"], _dishes(path.with_name(YOUCOOK2_DISHES)))
    if isinstance(content, dict) and any(isinstance(v, dict) and "steps" in v for v in content.values()):
        return [_recording(name, entry) for name, entry in content.items()]
    raise BadInputError(
        "This JSON is not COIN's, YouCook2's or CaptainCook4D's complete_step_annotations.json. "
        "For your own videos, write a steps.csv with the columns video,task,step,start,end."
    )


def _dishes(path: Path) -> dict[str, str]:
    return dict(re.findall(r'(\d{1,9})"?[,;\t]"?([^"\r\n]+)', read_text(path))) if path.is_file() else {}


def _database(database: dict[str, Any], dishes: dict[str, str]) -> list[Annotation]:
    annotations = []
    for name, entry in database.items():
        with located(f"Video {name}"):
            video = _DatabaseVideo.model_validate(entry)
            dish = video.recipe_type and dishes.get(video.recipe_type, f"recipe {video.recipe_type}")
            segments = tuple(bounded_segment(step.label, *step.segment) for step in video.steps)
            task = video.task or dish or None
            annotations.append(
                Annotation(video=name, task=task, duration_seconds=video.duration, segments=segments)
            )
    return annotations


def captaincook_step(description: str) -> str:
    """ "Pour-Pour 1 egg" is "Pour 1 egg". The verb stays where the rest lacks it, as in "Add-1 egg"."""
    verb, _, rest = (part.strip() for part in description.partition("-"))
    return " ".join((rest if verb.lower() in rest.lower() else f"{verb} {rest}").split())


def _recording(name: str, entry: Any) -> Annotation:
    with located(f"Recording {name}"):
        recording = _Recording.model_validate(entry)
        segments = tuple(
            bounded_segment(captaincook_step(s.description), s.start_time, s.end_time)
            for s in recording.steps
            if s.start_time != -1  # The step was skipped.
        )
        return Annotation(video=name, task=recording.activity_name, segments=segments)


def read_crosstask(tasks_file: Path) -> list[Annotation]:
    folder = tasks_file.with_name("annotations")
    return _crosstask(read_text(tasks_file), map(str, folder.glob("*.csv")), lambda f: read_text(Path(f)))


def crosstask_member(archive: zipfile.ZipFile) -> str | None:
    return next((name for name in archive.namelist() if PurePosixPath(name).name == CROSSTASK_TASKS), None)


def read_crosstask_zip(path: Path) -> list[Annotation]:
    check_start(path, ".zip")
    try:
        with zipfile.ZipFile(path) as archive:
            tasks = crosstask_member(archive)
            if tasks is None:
                raise BadInputError(f"This is not the CrossTask release: it holds no {CROSSTASK_TASKS}.")
            folder = tasks.removesuffix(CROSSTASK_TASKS) + "annotations/"
            files = {name for name in archive.namelist() if name.startswith(folder) and name.endswith(".csv")}
            check_members(map(archive.getinfo, (tasks, *files)), MAX_TEXT_FILE_BYTES)

            def text(name: str) -> str:
                with archive.open(name) as file:  # Given no size, it unpacks up to 1 GB at a time.
                    return file.read(MAX_TEXT_FILE_BYTES).decode("utf-8-sig")

            return _crosstask(text(tasks), files, text)
    except (*DAMAGED, OSError, ValueError) as error:
        raise BadInputError(
            "This is not a readable .zip file: it is cut short, damaged or of another kind."
        ) from error


def _crosstask(listing: str, files: Iterable[str], text: Callable[[str], str]) -> list[Annotation]:
    """`listing` has five lines a task: id, name, address, number of steps, steps."""
    lines = [line.strip() for line in listing.splitlines() if line.strip()]
    if not lines or len(lines) % 5:
        raise BadInputError("Expected five lines for each task: id, name, URL, number of steps, steps.")
    tasks = {lines[at]: (lines[at + 1], lines[at + 4].split(",")) for at in range(0, len(lines), 5)}
    annotations = []
    for file in sorted(files):
        task_id, _, video = Path(file).stem.partition("_")
        if task_id in tasks:
            task, steps = tasks[task_id]
            segments = _crosstask_segments(f"annotations/{Path(file).name}", text(file), steps)
            with located(f"Video {video}"):
                annotations.append(Annotation(video=video, task=task, segments=segments))
    if not annotations:
        raise BadInputError(
            "CrossTask's annotations folder is not beside this file. Give the whole release, or its .zip."
        )
    return annotations


def _crosstask_segments(file: str, text: str, steps: list[str]) -> tuple[Segment, ...]:
    segments = []
    for line, row in enumerate(text.splitlines(), start=1):
        if row.strip():
            with located(f"{file}, line {line}"):
                number, start, end = row.split(",")
                if not 1 <= int(number) <= len(steps):
                    raise ValueError(f"the task has no step {number}")
                step = steps[int(number) - 1]
                segments.append(bounded_segment(step, float(start), float(end)))
    return tuple(segments)
