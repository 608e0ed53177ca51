"""Clears away what a process that was killed left half done. Nothing that a record refers to is touched."""

from ingest.uploads import settle_upload, unsettled_uploads
from store.files import DRAFTS
from store.library import SHARED_ARRAYS, Library

# There from the moment a writer opens the library until it closes it. Only then is a sweep due.
OPEN = ".open"


def open_for_writing(library: Library) -> None:
    if (library.folder / OPEN).exists():
        _sweep(library)
    (library.folder / OPEN).touch()


def close_cleanly(library: Library) -> None:
    (library.folder / OPEN).unlink(missing_ok=True)


def _sweep(library: Library) -> None:
    for draft in list(library.folder.rglob(DRAFTS)):
        # A file in an upload's folder is the user's, whatever its name; settling deals with drafts there.
        # Training takes no lock, so a draft among the models may be in the making.
        if draft.parent.parent != library.uploads and draft.parent != library.summarizer.parent:
            draft.unlink(missing_ok=True)
    revision = library.revision()
    owners = {SHARED_ARRAYS, *revision.videos, *revision.documents, *revision.tasks, *revision.uninferred}
    owners |= {*library.videos.ids(), *library.documents.ids(), *library.inferences.ids()}
    for folder in list(library.arrays.glob("*/")):
        if folder.name not in owners:
            library.remove_arrays(folder.name)
    for upload in unsettled_uploads(library):
        if not library.queue.mentioning(upload):
            settle_upload(library, upload)
