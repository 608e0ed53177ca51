"""Which index on a shared server is this folder's, and whether the server still holds what was written to it.

A copy of a library has the library's id, so that id can't name the index. Each folder has an index id of its
own, and two things keep a copy from using the original's:

- A copy's `servers/anchor` is another directory, so the copy takes a new id when it is first opened.
- A snapshot of a whole disk passes that test. But every change leaves a stamp on the server, and a folder that
  finds a stamp it never wrote takes a new id, and leaves that index alone.
"""

import secrets
from collections.abc import Callable
from contextlib import suppress
from typing import Protocol, runtime_checkable

from core.errors import OutageError, UnavailableError
from core.records import Record
from store.files import read_record, write_record
from store.library import Library

KEPT_STAMPS = 100


class ClaimRecord(Record):
    """`inode` and `changed_ns` are the anchor's. `stamps` were sent to the server, the latest last."""

    id: str
    inode: int = 0
    changed_ns: int = 0
    stamps: tuple[str, ...] = ()


class Claim:
    """Only the `writer` changes the record. Replicas share the folder, and follow it."""

    def __init__(
        self, library: Library, server: str, on_lost: Callable[[], None] = lambda: None, writer: bool = True
    ) -> None:
        self._server, self._on_lost, self._writer = server, on_lost, writer
        self._path = library.folder / "servers" / f"{server.lower()}.json"
        # What the ids of this library's indexes begin with, and those of its copies.
        self.family = f"{library.manifest.id}-"
        self._record = self._read()
        if writer:
            self._settle()
        self._seen: str | None = None
        self._announced: str | None = None
        # An index gets its first stamp when it is complete.
        self._is_building = writer and not self._record.stamps

    @property
    def id(self) -> str:
        return self._record.id

    def verify(self, read_stamp: Callable[[], str | None]) -> str | None:
        """The server's stamp. Raises unless it holds this folder's index, and has not gone back to an earlier state.

        `read_stamp` must ask the server: a stamp that was read before a commit would look like a step back.
        """
        if self._is_building:
            return None
        known, found = self._seen, read_stamp()
        if not self._accept(known, found):
            self._on_lost()
            raise OutageError(
                f"{self._server} does not hold the library's index. It is being rebuilt; try again."
            )
        return found

    def revision(self, read_stamp: Callable[[], str | None]) -> str | None:
        """The server's stamp, if it is this folder's."""
        self._follow()
        known, found = self._seen, read_stamp()
        if not self._accept(known, found) and known is not None:
            self._on_lost()
        if found not in self._record.stamps:
            return None
        self._seen = found
        if found == self._announced:
            # The write went through, though its answer may not have.
            self._is_building = False
        return found

    def announce(self, stamp: str) -> None:
        """Comes before the stamp is sent: after a crash in between, the folder must know it for its own."""
        if self._record.stamps[-1:] != (stamp,):
            stamps = (*(other for other in self._record.stamps if other != stamp), stamp)
            self._write(self._record.model_copy(update={"stamps": stamps[-KEPT_STAMPS:]}))
        self._announced = stamp

    def confirm(self, stamp: str) -> None:
        self._seen, self._is_building = stamp, False

    def begin_again(self, found: str | None) -> None:
        """Comes before the index is cleared. If `found` is a copy's stamp, `id` is a new one from here on."""
        if found is not None and found not in self._record.stamps:
            self._write(self._record.model_copy(update={"id": self._new_id(), "stamps": ()}))
        self._seen, self._announced, self._is_building = None, None, True

    def _accept(self, known: str | None, found: str | None) -> bool:
        if found is not None and found == known:
            return True
        self._follow()
        stamps = self._record.stamps
        if found not in stamps[stamps.index(known) if known in stamps else 0 :]:
            return False
        self._seen = found
        return True

    def _follow(self) -> None:
        """Picks up the writer's latest stamp, and its new id if it took one."""
        if not self._writer:
            self._record = self._read()

    def _settle(self) -> None:
        anchor = self._path.with_name("anchor")
        try:
            anchor.mkdir(parents=True, exist_ok=True)
        except OSError as error:
            raise UnavailableError(f"Can't write to the library: {error.strerror}.") from error
        status, record = anchor.stat(), self._record
        # chown changes the time, and mounting some file systems again changes the inode. A copy changes both.
        same = (record.inode == status.st_ino, record.changed_ns == status.st_ctime_ns)
        if not all(same):
            kept = record if any(same) else ClaimRecord(id=self._new_id())
            self._write(kept.model_copy(update={"inode": status.st_ino, "changed_ns": status.st_ctime_ns}))

    def _new_id(self) -> str:
        return self.family + secrets.token_hex(4)

    def _read(self) -> ClaimRecord:
        # A damaged record counts as none: the index is then built again under a new id.
        with suppress(UnavailableError):
            if record := read_record(self._path, ClaimRecord):
                return record
        return ClaimRecord(id=self.family)

    def _write(self, record: ClaimRecord) -> None:
        write_record(self._path, record)
        self._record = record


@runtime_checkable
class SharedStore(Protocol):
    """A store on a server, where other libraries have their indexes too."""

    def other_indexes(self) -> list[str]:
        """The ids of the indexes that copies of this library made, or the library before it was restored."""

    def drop_index(self, index_id: str) -> None: ...
