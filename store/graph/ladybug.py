"""The embedded graph engine."""

import logging
import shutil
import threading
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path
from typing import Any, cast

import ladybug

from store.graph.engine import KEY, NODES, RELATIONSHIPS, Row, Statement

log = logging.getLogger(__name__)

# The default is four fifths of the machine's memory, which the models need too.
BUFFER_BYTES = 1 << 30


class LadybugEngine:
    """One connection under a lock, since Ladybug rejects a second writing thread."""

    def __init__(self, folder: Path) -> None:
        self._folder = folder
        self._lock = threading.RLock()
        try:
            self._open()
        except (RuntimeError, IndexError) as error:
            log.warning("The graph index can't be opened (%s); it will be rebuilt.", error)
            shutil.rmtree(folder)
            self._open()

    def read(self, query: str, parameters: dict[str, Any]) -> list[Row]:
        with self._lock, cast("ladybug.QueryResult", self._connection.execute(query, parameters)) as result:
            return cast("list[Row]", result.rows_as_dict().get_all())

    def write(self, statements: Sequence[Statement]) -> None:
        with self._lock:
            self.read("BEGIN TRANSACTION", {})
            try:
                for query, parameters in statements:
                    self.read(query, parameters)
            except BaseException:
                # A statement that fails in the engine has rolled back already.
                with suppress(RuntimeError):
                    self.read("ROLLBACK", {})
                raise
            self.read("COMMIT", {})

    def clear(self, library_id: str) -> None:
        with self._lock:
            self.close()
            shutil.rmtree(self._folder, ignore_errors=True)
            self._open()

    def close(self) -> None:
        with self._lock:
            self._connection.close()
            self._database.close()

    def _open(self) -> None:
        self._folder.mkdir(parents=True, exist_ok=True)
        self._database = ladybug.Database(self._folder / "graph.lbdb", buffer_pool_size=BUFFER_BYTES)
        self._connection = ladybug.Connection(self._database)
        if self.read("CALL show_tables() RETURN name", {}):
            return
        shared = f"{KEY} STRING PRIMARY KEY, library STRING, id STRING, name STRING"
        nodes = [f"CREATE NODE TABLE {label}({shared}, {columns})" for label, columns in NODES.items()]
        edges = [f"CREATE REL TABLE {name}({columns})" for name, columns in RELATIONSHIPS.items()]
        self.write([(statement, {}) for statement in nodes + edges])
