"""What a library keeps. A change to these records is a change to the library format."""

import re
import unicodedata
from dataclasses import dataclass
from typing import Annotated, Literal, Self

import numpy as np
from numpy.typing import NDArray
from pydantic import AfterValidator, BaseModel, ConfigDict, Field, model_validator

from core import names

Vectors = NDArray[np.float32]
# A terminal's colour codes, control characters, and the lone surrogates that JSON can spell but UTF-8 can't.
_UNPRINTABLE = re.compile(r"\x1b\[[\d;]*m|[\x00-\x1f\x7f-\x9f\ud800-\udfff]")


def tidy_text(text: str) -> str:
    tidy = " ".join(_UNPRINTABLE.sub(" ", unicodedata.normalize("NFC", text)).split())
    if not tidy:
        raise ValueError("must not be blank")
    return tidy


Text = Annotated[str, AfterValidator(tidy_text)]
Seconds = Annotated[float, Field(ge=0, allow_inf_nan=False)]
Source = Literal["correction", "annotation", "chapter", "aligner"]
SOURCES_BY_RANK: tuple[Source, ...] = ("correction", "annotation", "chapter", "aligner")


class Record(BaseModel):
    model_config = ConfigDict(frozen=True, extra="forbid")


class Interval(Record):
    start_seconds: Seconds
    end_seconds: Seconds

    @model_validator(mode="after")
    def _runs_forward(self) -> Self:
        if self.end_seconds < self.start_seconds:
            raise ValueError(f"ends at {self.end_seconds:g} s, before its start at {self.start_seconds:g} s")
        return self


class Segment(Interval):
    """A stretch of a video that shows a step. `step` is the label as its source wrote it."""

    step: Text
    source: Source = "annotation"
    confidence: float = Field(default=1.0, ge=0, le=1)


class Utterance(Interval):
    text: Text


class StoredFile(Record):
    """Where a record's file lies: an absolute path, or for an upload a path inside the library."""

    path: str
    size_bytes: int
    modified_ns: int


class Video(Record):
    """A video, with or without pixels. `file` is its video file or its precomputed features.

    `former_names` are those its file had before it was renamed: annotations and captions may still use them.
    """

    id: str
    name: str
    task: Text | None = None
    task_source: Literal["given", "annotation", "folder", "inferred"] | None = None
    title: str | None = None
    duration_seconds: Seconds = 0.0
    content: Literal["pixels", "features"] | None = None
    file: StoredFile | None = None
    segments: tuple[Segment, ...] = ()
    speech: tuple[Utterance, ...] = ()
    speech_source: Literal["captions", "embedded", "whisper"] | None = None
    former_names: tuple[str, ...] = ()

    @property
    def task_id(self) -> str | None:
        return names.task_id(self.task) if self.task else None


@dataclass(frozen=True)
class Frames:
    """A video's embedded frames. `times`: (n,) seconds, rising. `vectors`: (n, d), of unit length."""

    times: NDArray[np.float64]
    vectors: Vectors

    def __post_init__(self) -> None:
        if self.vectors.ndim != 2 or self.times.shape != self.vectors.shape[:1]:
            raise ValueError(f"{self.times.shape} times do not match {self.vectors.shape} vectors")


class Instruction(Record):
    """One step of a document.

    `title` is its short form, where the document gives one. Instructions with different `method`s are
    alternatives; those with none belong to every method.
    """

    text: Text
    title: Text | None = None
    section: Text | None = None
    method: Text | None = None
    page: int | None = None

    @property
    def label(self) -> str:
        """What the step it describes is called."""
        return self.title or self.text


class DocumentContent(Record):
    """What a reader finds in a document. `source` is the address the document gives for itself."""

    title: Text
    instructions: tuple[Instruction, ...] = Field(min_length=1)
    ingredients: tuple[Text, ...] = ()
    tools: tuple[Text, ...] = ()
    source: str | None = None

    @property
    def ways(self) -> list[list[int]]:
        """For each method, the positions of its instructions. A document without methods has one way."""
        methods = [instruction.method for instruction in self.instructions]
        names = [*dict.fromkeys(filter(None, methods))] or [""]
        return [[at for at, method in enumerate(methods) if method in (None, name)] for name in names]


class Document(DocumentContent):
    """An `approved` document is the procedure: its order outranks what the videos do."""

    id: str
    name: str
    task: Text
    file: StoredFile
    approved: bool = False

    @property
    def task_id(self) -> str:
        return names.task_id(self.task)


class Rule(Record):
    """A person's word on whether `step` needs `needs` first (step ids). It outranks what was mined."""

    step: str
    needs: str
    holds: bool


class Corrections(Record):
    """What people changed in one task. Ingesting never writes this record.

    `names` maps a step id to its new name, `merges` a step id to the step it became part of, and
    `segments` a video id to the segments that stand in for all of that video's own.
    """

    task_id: str
    names: dict[str, Text] = Field(default_factory=dict)
    merges: dict[str, str] = Field(default_factory=dict)
    segments: dict[str, tuple[Segment, ...]] = Field(default_factory=dict)
    rules: tuple[Rule, ...] = ()


class Inference(Record):
    """What models worked out for one task, kept so that reindexing needs no model.

    `merges` maps a step id to the step it rewords, and `segments` a video id to its aligned segments.
    """

    task_id: str
    merges: dict[str, str] = Field(default_factory=dict)
    segments: dict[str, tuple[Segment, ...]] = Field(default_factory=dict)
