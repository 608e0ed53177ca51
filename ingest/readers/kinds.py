"""What each file of a folder is, so that a user's videos and a published data set both ingest as they lie."""

import re
import zipfile
from collections.abc import Callable, Sequence
from functools import cache
from pathlib import Path
from typing import Literal

from core.errors import BadInputError
from core.media import FEATURES_SUFFIX, VIDEO_SUFFIXES, video_name
from ingest.readers.annotations import read_annotations
from ingest.readers.archives import DAMAGED
from ingest.readers.datasets import CROSSTASK_TASKS, YOUCOOK2_DISHES, crosstask_member
from ingest.readers.documents import document_suffix
from ingest.readers.steps_table import TABLE_SUFFIXES, is_steps_table

Kind = Literal["video", "features", "captions", "info", "annotations", "document", "companion", "other"]

CAPTION_SUFFIXES = (".vtt", ".srt", ".ass", ".ssa")
HEAD_BYTES = 2**20
# The file by which a release's folder is known, and the files and folders in it that aren't read.
RELEASES = {
    CROSSTASK_TASKS: {"readme.txt", "tasks_related.txt", "videos.csv", "videos_val.csv", "annotations"},
    "annotation_json/complete_step_annotations.json": {"annotations.md", "readme.md", "license"}
    | {"annotation_json", "annotation_csv", "data_splits", "metadata", "task_graphs"},
    YOUCOOK2_DISHES: {YOUCOOK2_DISHES, "readme.md", "readme.txt", "youcookii_readme.pdf", "splits"},
    "COIN.json": {"readme.md", "taxonomy.xlsx"},
}
_ANNOTATION_NAMES = re.compile(
    r"tasks_primary\.txt|coin\.json|complete_step_annotations\.json|youcookii_annotations_trainval\.json"
    r"|steps\.(csv|tsv|xlsx)"
)
_DATASET_KEYS = ({"database", "segment"}, {"activity_name", "steps", "start_time"})
_CAPTION_KEYS = ({"segments", "start", "text"}, {"chunks", "timestamp"}, {"transcription", "offsets"})
_TRANSCRIPT_SUFFIXES = (".vtt", ".srt", ".json")


def classify(paths: Sequence[Path]) -> dict[Path, Kind]:
    """A companion belongs with another file and needs no mention; an "other" file is of no known kind."""

    @cache
    def unread(folder: Path) -> set[str]:
        return {name for marker, names in RELEASES.items() if (folder / marker).is_file() for name in names}

    videos = {path.with_suffix("") for path in paths if video_name(path.name) != path.name}
    kinds = {path: _kind(path, videos, unread) for path in paths}
    captioned = {path.with_suffix("") for path, kind in kinds.items() if kind == "captions"}
    for path in paths:
        # Whisper writes each transcript as .txt and .tsv too.
        copy = path.suffix.lower() in (".txt", ".tsv") and kinds[path] != "annotations"
        if copy and path.with_suffix("") in captioned and _whisper_wrote(path):
            kinds[path] = "companion"
    return kinds


def why_other(path: Path) -> str:
    """Why a file of the kind "other" is not read."""
    suffix = path.suffix.lower()
    if not suffix:
        return "Its name has no extension, such as .mp4, to tell what it is."
    if suffix in (*TABLE_SUFFIXES, ".json", ".zip"):
        try:
            read_annotations(path)
        except BadInputError as error:
            return str(error)
        except OSError as error:
            return f"{error.strerror}."
    if suffix in (".doc", ".odt", ".rtf", ".xls", ".ods"):
        return f"{suffix} files are not read. Save it as {'.xlsx' if suffix.endswith('s') else '.docx'}."
    return "Not a video, captions, annotations or a document."


def _whisper_wrote(path: Path) -> bool:
    return all(path.with_suffix(suffix).is_file() for suffix in _TRANSCRIPT_SUFFIXES)


def _kind(path: Path, videos: set[Path], unread: Callable[[Path], set[str]]) -> Kind:
    name, suffix = path.name.lower(), path.suffix.lower()
    if name.startswith(("._", "~$")):  # What macOS and Office leave beside a file.
        return "companion"
    if suffix in VIDEO_SUFFIXES:
        return "video"
    if suffix == FEATURES_SUFFIX:
        return "features"
    if suffix in CAPTION_SUFFIXES:
        return "captions"
    if name.endswith(".info.json"):
        return "info"
    if _ANNOTATION_NAMES.fullmatch(name):
        return "annotations"
    if name in unread(path.parent) or path.parent.name in unread(path.parent.parent):
        return "companion"
    if document_suffix(path):
        return "document"
    try:
        if suffix == ".json":
            return _json_kind(path, beside_video=path.with_name(video_name(path.stem)) in videos)
        if suffix == ".zip":
            with zipfile.ZipFile(path) as archive:
                return "annotations" if crosstask_member(archive) else "other"
        return "annotations" if suffix in TABLE_SUFFIXES and is_steps_table(path) else "other"
    except (BadInputError, OSError, UnicodeDecodeError, *DAMAGED):
        return "other"


def _json_kind(path: Path, beside_video: bool) -> Kind:
    """Judged by the keys near its start, unparsed, so that a cut-off file reaches the reader that says so."""
    with path.open("rb") as file:
        head = file.read(HEAD_BYTES).replace(b"\0", b"")  # UTF-16 pads ASCII keys with zeros.
    keys = {key.decode() for key in re.findall(rb'"(\w+)"\s*:', head)}
    if any(keys >= wanted for wanted in _DATASET_KEYS):
        return "annotations"
    if any(keys >= wanted for wanted in _CAPTION_KEYS):
        return "captions"
    return "captions" if beside_video and keys <= {"text", "segments", "language", "id", "seek"} else "other"
