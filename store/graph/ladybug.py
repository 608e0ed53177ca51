"""The embedded graph engine."""

import logging
import shutil
import threading
from collections.abc import Callable, Sequence
from contextlib import closing, suppress
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any, cast

import ladybug

from core.errors import OutageError
from store.files import replacing
from store.graph.engine import KEY, NODES, RELATIONSHIPS, REVISION, Row, Statement
from store.room import need_index_room

log = logging.getLogger(__name__)

FILE = "graph.lbdb"
# The default is four fifths of the machine's memory, which the models need too.
BUFFER_BYTES = 1 << 30
# What a node or a relationship takes in the write-ahead log and the file together, at the most.
ROW_BYTES = 1024
# Ladybug raises RuntimeError for everything. These begin the messages that are about its files.
FILE_FAULTS = ("IO exception", "Storage exception", "Runtime exception: WAL ")
# What its C++ exceptions become when a file holds nonsense.
NONSENSE = (IndexError, ValueError, MemoryError)
# A connection keeps a plan for every query text that it has seen, and one that sorts holds 5 MB of the buffer.
MOST_PLANS = 32
# There while the files may hold something that was to be erased.
ERASING = "erasing"
# Erasing copies the graph. One larger than this is copied later, and once for all removals in that time.
ERASE_AT_ONCE_BYTES, ERASE_AFTER_SECONDS = 16 << 20, 30.0


class LadybugEngine:
    """One connection under a lock, since Ladybug rejects a second writing thread."""

    def __init__(self, folder: Path, index_id: str, on_lost: Callable[[], None] = lambda: None) -> None:
        self.index_id, self._folder, self._on_lost = index_id, folder, on_lost
        # `_writing` is taken first. Held alone, it keeps the graph as it is while reads go on.
        self._writing, self._lock = threading.RLock(), threading.RLock()
        self._is_damaged = self._write_failed = False
        self._timer: threading.Timer | None = None
        self._open()
        if (folder / ERASING).exists():
            self._erase_later()

    def read(self, query: str, parameters: dict[str, Any]) -> list[Row]:
        with self._lock:
            try:
                if query not in self._planned and len(self._planned) >= MOST_PLANS:
                    self._connection.close()
                    self._new_connection()
                self._planned.add(query)
                return self._run(query, parameters)
            except Exception as error:
                if not _is_about_files(error):
                    raise
                log.warning("The graph index is damaged (%s); it will be rebuilt.", error)
                self._is_damaged = True
                self._on_lost()
                raise OutageError("The graph index is damaged. It is being rebuilt; try again.") from error

    def write(self, statements: Sequence[Statement], revision: str | None = None) -> None:
        rows = sum(len(parameters.get("rows", ())) for _, parameters in statements)
        need_index_room(self._folder, ROW_BYTES * rows)
        with self._writing, self._lock:
            try:
                self._commit(statements)
            except Exception as error:
                if not _is_about_files(error):
                    raise
                log.warning("The graph index can't be written (%s).", error)
                self._write_failed = True
                raise OutageError(
                    "The graph index can't be written. Check that the library's disk is not full; nothing is lost."
                ) from error

    def revision(self) -> str | None:
        if self._write_failed:
            # Its log ends in half a transaction, and takes no more. Closing writes to it, so there must be room.
            with self._writing, self._lock:
                need_index_room(self._folder)
                self._disconnect()
                self._open()
        with suppress(OutageError):
            rows = self.read(REVISION, {"key": f"{self.index_id}:library"})
            if rows and not self._is_damaged:
                return cast("str", rows[0]["revision"])
        return None

    def erase(self) -> None:
        with self._writing:
            with replacing(self._folder / ERASING):
                pass
            if self._size_bytes() <= ERASE_AT_ONCE_BYTES:
                self._erase_now()
            else:
                self._erase_later()

    def clear(self) -> None:
        with self._writing, self._lock:
            need_index_room(self._folder)
            self._disconnect()
            shutil.rmtree(self._folder, ignore_errors=True)
            self._open()
            self._is_damaged = False

    def close(self) -> None:
        with self._writing, self._lock:
            self._erase_now()
            self._disconnect()

    def _erase_later(self) -> None:
        if self._timer is None:
            self._timer = threading.Timer(ERASE_AFTER_SECONDS, self._erase_now)
            self._timer.daemon = True
            self._timer.start()

    def _erase_now(self) -> None:
        """Freed pages and the log keep what was deleted, so a copy of what is left takes the file's place."""
        with self._writing:
            if self._timer:
                self._timer.cancel()
                self._timer = None
            if self._database.is_closed or self._write_failed or not (self._folder / ERASING).exists():
                return
            scratch = self._folder / "copy"
            try:
                shutil.rmtree(scratch, ignore_errors=True)
                need_index_room(self._folder, 2 * self._size_bytes())
                _copy(self._database, scratch)
                with self._lock:
                    self._disconnect()
                    try:
                        (scratch / FILE).replace(self._folder / FILE)
                    finally:
                        self._connect()
                (self._folder / ERASING).unlink()
            except (OutageError, RuntimeError, OSError) as error:
                log.warning("What was removed is still in the graph index's file, for now: %s", error)
            finally:
                shutil.rmtree(scratch, ignore_errors=True)

    def _size_bytes(self) -> int:
        return sum(path.stat().st_size for path in self._folder.glob(f"{FILE}*"))

    def _run(self, query: str, parameters: dict[str, Any]) -> list[Row]:
        with cast("ladybug.QueryResult", self._connection.execute(query, parameters)) as result:
            return cast("list[Row]", result.rows_as_dict().get_all())

    def _commit(self, statements: Sequence[Statement]) -> None:
        self._run("BEGIN TRANSACTION", {})
        try:
            for query, parameters in statements:
                self._run(query, parameters)
        except BaseException:
            # A statement that fails in the engine has rolled back already.
            with suppress(RuntimeError):
                self._run("ROLLBACK", {})
            raise
        self._run("COMMIT", {})

    def _open(self) -> None:
        # Without room, a sound index would fail to open and be taken for a damaged one.
        need_index_room(self._folder)
        try:
            self._connect()
        except (RuntimeError, *NONSENSE) as error:
            log.warning("The graph index can't be opened (%s); it will be rebuilt.", error)
            shutil.rmtree(self._folder)
            self._connect()
        self._write_failed = False

    def _connect(self) -> None:
        self._folder.mkdir(parents=True, exist_ok=True)
        self._database = ladybug.Database(self._folder / FILE, buffer_pool_size=BUFFER_BYTES)
        self._new_connection()
        if self._run("CALL show_tables() RETURN name", {}):
            return
        shared = f"{KEY} STRING PRIMARY KEY, library STRING, id STRING, name STRING"
        nodes = [f"CREATE NODE TABLE {label}({shared}, {columns})" for label, columns in NODES.items()]
        edges = [f"CREATE REL TABLE {name}({columns})" for name, columns in RELATIONSHIPS.items()]
        self._commit([(statement, {}) for statement in nodes + edges])

    def _new_connection(self) -> None:
        self._connection = ladybug.Connection(self._database)
        self._planned: set[str] = set()

    def _disconnect(self) -> None:
        self._connection.close()
        self._database.close()


def _copy(database: ladybug.Database, folder: Path) -> None:
    folder.mkdir()
    # Not in the library: IMPORT fails on a path with a quotation mark or a wildcard in it.
    with (
        TemporaryDirectory() as scratch,
        closing(ladybug.Connection(database)) as source,
        closing(ladybug.Database(folder / FILE, buffer_pool_size=BUFFER_BYTES)) as copy,
        closing(ladybug.Connection(copy)) as target,
    ):
        tables = Path(scratch, "tables").as_posix()
        source.execute(f'EXPORT DATABASE "{tables}"')
        target.execute(f'IMPORT DATABASE "{tables}"')
        # Closing would do it too, but would keep quiet about a failure.
        target.execute("CHECKPOINT")


def _is_about_files(error: Exception) -> bool:
    if isinstance(error, RuntimeError):
        return str(error).startswith(FILE_FAULTS)
    # A caller's text that can't be encoded says nothing of the files.
    return isinstance(error, NONSENSE) and not isinstance(error, UnicodeEncodeError)
