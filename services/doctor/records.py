"""Reads every record and array of a library folder, which need not be fit to open."""

from collections.abc import Iterator
from dataclasses import dataclass, field
from pathlib import Path

import numpy as np
from pydantic import BaseModel

from core.errors import StepsightError
from core.jobs import Job, Ticket
from core.records import Corrections, Document, Frames, Inference, Video
from core.reports import Report
from services.doctor.findings import Check, Finding, checked, counted, fault, warning
from services.doctor.surroundings import is_whole_model
from store.changes import Revision
from store.files import Shelf, read_record
from store.library import Manifest

RESTORE = "Restore it from a backup, or"
INGEST_AGAIN = f"{RESTORE} delete it, run `stepsight reindex` and ingest its file again."
REMEDIES: dict[type, str] = {
    Manifest: f"{RESTORE} write it again as docs/faults.md shows.",
    Revision: "Delete it, and run `stepsight reindex`.",
    Video: INGEST_AGAIN,
    Document: INGEST_AGAIN,
    Corrections: f"{RESTORE} delete it, which undoes that task's corrections, and run `stepsight reindex`.",
    Inference: f"{RESTORE} delete it and run `stepsight reindex`. The task's next change works it out again.",
    Report: f"{RESTORE} delete it. It is the report of one run.",
    Job: "Delete it. It only tells how one job went.",
    Ticket: "Delete it, and start that job again.",
}
# Nothing else depends on these.
DISPENSABLE = (Report, Job, Ticket)


@dataclass
class Survey:
    """The records that could be read, by id, and what is wrong with the others."""

    folder: Path
    manifest: Manifest | None = None
    videos: dict[str, Video] = field(default_factory=dict)
    documents: dict[str, Document] = field(default_factory=dict)
    corrections: dict[str, Corrections] = field(default_factory=dict)
    inferences: dict[str, Inference] = field(default_factory=dict)
    findings: list[Finding] = field(default_factory=list)

    @property
    def is_sound(self) -> bool:
        """Whether the records say what the indexes should hold."""
        return all(finding.severity != "fault" for finding in self.findings)

    def check(self) -> Check:
        summary = f"{counted(len(self.videos), 'video')}, {counted(len(self.documents), 'document')}"
        return checked("library", summary, self.findings)

    def read[R: BaseModel](self, name: str, kind: type[R]) -> R | None:
        try:
            return read_record(self.folder / name, kind)
        except StepsightError:
            report = warning if kind in DISPENSABLE else fault
            self.findings.append(report(f"{name} is damaged.", REMEDIES[kind]))
        except OSError as error:
            self.findings.append(_unreadable(name, error))
        return None

    def shelf[R: BaseModel](self, name: str, kind: type[R]) -> dict[str, R]:
        found = {key: self.read(f"{name}/{key}.json", kind) for key in Shelf(self.folder / name, kind).ids()}
        return {key: record for key, record in found.items() if record}


def survey_records(folder: Path, is_ingesting: bool = False) -> Survey:
    """While a job runs, a video's arrays may be there before its record."""
    survey = Survey(folder)
    if not (folder / "library.json").exists():
        survey.findings.append(fault("library.json is missing.", REMEDIES[Manifest]))
    survey.manifest = survey.read("library.json", Manifest)
    survey.read("revision.json", Revision)
    survey.videos = survey.shelf("videos", Video)
    survey.documents = survey.shelf("documents", Document)
    survey.corrections = survey.shelf("corrections", Corrections)
    survey.inferences = survey.shelf("inferences", Inference)
    survey.shelf("reports", Report)
    survey.shelf("jobs", Job)
    survey.shelf("queue", Ticket)
    for video in survey.videos.values():
        if video.content:
            survey.findings += _frames(survey, video)
    survey.findings += (
        fault(f"models/{path.name} is damaged.", f"{RESTORE} delete it and train it again.")
        for path in sorted(folder.glob("models/*.safetensors"))
        if not is_whole_model(path)
    )
    if not is_ingesting:
        survey.findings += _ownerless_frames(folder)
    return survey


def _frames(survey: Survey, video: Video) -> Iterator[Finding]:
    name = f"arrays/{video.id}/frames.npz"
    subject = f"The frames of {video.name!r}, {name},"
    remedy = "Restore the file from a backup, or delete it and ingest the video again."
    try:
        # Reading an array to its end checks its CRC.
        with (survey.folder / name).open("rb") as file, np.load(file) as arrays:
            vectors = Frames(arrays["times"], arrays["vectors"]).vectors
    except FileNotFoundError:
        yield fault(f"{subject} are missing.", remedy)
    except PermissionError as error:
        yield _unreadable(name, error)
    except Exception:  # zipfile, zlib and NumPy each raise their own.
        yield fault(f"{subject} are damaged.", remedy)
    else:
        if survey.manifest and vectors.shape[1] != survey.manifest.dimensions:
            yield fault(f"{subject} are not from the library's encoder.", remedy)


def _ownerless_frames(folder: Path) -> Iterator[Finding]:
    for path in sorted(folder.glob("arrays/*/frames.npz")):
        if not (folder / "videos" / f"{path.parent.name}.json").exists():
            yield warning(
                f"arrays/{path.parent.name} holds a video's frames, but videos/{path.parent.name}.json is missing.",
                "Restore the record from a backup and run `stepsight reindex`, or ingest the video again. "
                "If it is not wanted, delete that folder.",
            )


def _unreadable(name: str, error: OSError) -> Finding:
    return fault(f"{name} can't be read: {error.strerror}.", "Check its owner, its permissions and the disk.")
