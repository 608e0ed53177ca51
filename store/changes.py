"""A change to the library. It is written down whole before any record is touched, so a crash can't split it."""

from pydantic import Field

from core.records import Corrections, Document, Record, StoredFile, Video


class Change(Record):
    """Records by id, None for one that goes. `erased` are the files of records that a person removes for good."""

    videos: dict[str, Video | None] = Field(default_factory=dict)
    documents: dict[str, Document | None] = Field(default_factory=dict)
    corrections: dict[str, Corrections] = Field(default_factory=dict)
    erased: dict[str, StoredFile | None] = Field(default_factory=dict)


class Revision(Record):
    """The last change, and how far it got. An index one revision behind redoes just this much.

    `change` stays until its records are stored and their tasks' steps inferred. `erased` names the records
    of which traces may be left. `uninferred` has the cause for each task whose steps could not be inferred.
    """

    id: str = "first"
    previous: str = ""
    videos: tuple[str, ...] = ()
    documents: tuple[str, ...] = ()
    tasks: tuple[str, ...] = ()
    change: Change | None = None
    erased: tuple[str, ...] = ()
    uninferred: dict[str, str] = Field(default_factory=dict)
