"""Looks for the files that the records were made from."""

from collections.abc import Iterator

from core.records import Document, StoredFile, Video
from ingest.sources import shown
from services.doctor.findings import Check, Finding, checked, counted, fault, warning
from services.doctor.records import Survey
from store.files import content_id
from store.library import Library


def check_sources(library: Library, survey: Survey, deep: bool) -> Check:
    """A file's size tells whether it changed. With `deep`, a video's is also read whole."""
    records: list[Video | Document] = [*survey.videos.values(), *survey.documents.values()]
    files = [(record, record.file) for record in records if record.file]
    findings = (finding for record, file in files for finding in _check(library, record, file, deep))
    return checked("files", f"{counted(len(files), 'file')}, by {'content' if deep else 'size'}", findings)


def _check(library: Library, record: Video | Document, file: StoredFile, deep: bool) -> Iterator[Finding]:
    path = library.path_of(file)
    is_played = isinstance(record, Video) and record.content == "pixels"
    try:
        if library.is_present(file) and not (deep and is_played and content_id(path) != record.id):
            return
        state = "has changed" if path.exists() else "is missing"
    except OSError as error:
        state = f"can't be read ({error.strerror})"
    effect = " It is still found and cited, but can't be played or cut." if is_played else ""
    if path.is_relative_to(library.uploads):
        yield fault(
            f"The upload of {record.name!r}, {shown(path.relative_to(library.folder))}, {state}.{effect}",
            "Restore it from a backup, or upload it again.",
        )
    else:
        yield warning(
            f"The file of {record.name!r}, {shown(path)}, {state}.{effect}",
            f"Put it back, ingest it from where it is now, or run `stepsight remove {record.id}`.",
        )
