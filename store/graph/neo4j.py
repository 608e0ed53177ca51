"""A Neo4j server as the graph engine."""

import threading
import time
import weakref
from collections.abc import Callable, Iterator, Sequence
from typing import Any

import neo4j
from neo4j.exceptions import AuthError, ConfigurationError, DriverError, Neo4jError

from core.errors import BadInputError, UnavailableError
from store.claims import Claim
from store.graph.engine import KEY, NODES, REVISION, Row, Statement
from store.lines import PROBE_SECONDS, Line

LOOKUPS = [("Video", "name_key"), ("Video", "task_id"), ("Document", "task_id")]
DELETE_BATCH = 10_000
REREADS, REREAD_SECONDS = 100, 0.02
UNREACHABLE = "Neo4j can't be reached. Check that it runs at STEPSIGHT_NEO4J_URI."


class Pool:
    """A driver that is closed when the last call using it has ended, so that it can be replaced under them."""

    def __init__(self, uri: str, auth: tuple[str, str] | None) -> None:
        try:
            # The driver takes http too, but that is the address of Neo4j Browser, given by mistake.
            if uri.lower().startswith("http"):
                raise ValueError(uri)
            self.driver = neo4j.GraphDatabase.driver(
                uri,
                auth=auth,
                connection_timeout=PROBE_SECONDS,
                connection_acquisition_timeout=PROBE_SECONDS,
                # A firewall may drop an idle connection without a word.
                liveness_check_timeout=1,
                notifications_min_severity="OFF",
                telemetry_disabled=True,
            )
        except (ConfigurationError, ValueError) as error:
            raise BadInputError("STEPSIGHT_NEO4J_URI must look like bolt://localhost:7687.") from error
        self.close = weakref.finalize(self, self.driver.close)


class Neo4jEngine:
    """Every transaction also reads the library's stamp: an emptied server would give empty answers, not errors."""

    def __init__(self, uri: str, auth: tuple[str, str] | None, database: str, claim: Claim) -> None:
        self._uri, self._auth, self._database, self._claim = uri, auth, database, claim
        self._pool = Pool(uri, auth)
        self._line = Line(self._reconnect, _is_fault, UNREACHABLE)
        self._has_schema = False
        # This process's commits, and the last one's end. A replica knows of the writer's only by the stamp.
        self._commits = 0
        self._committing: threading.Event | None = None
        self._last_stamp: str | None = None

    @property
    def index_id(self) -> str:
        return self._claim.id

    def read(self, query: str, parameters: dict[str, Any]) -> list[Row]:
        """Neo4j lets a query see half of a commit, so one that overlaps a commit is run again."""

        def run(session: neo4j.Session) -> list[Row]:
            with session.begin_transaction() as transaction:
                result = transaction.run(query, parameters)
                # data() would walk through every value, and ours are all scalars.
                names = result.keys()
                rows = [dict(zip(names, record, strict=True)) for record in result]
                self._last_stamp = self._claim.verify(lambda: self._stamp(transaction))
            return rows

        for _ in range(REREADS):
            before = self._commits, self._last_stamp
            rows = self._call(run)
            if self._committing and not self._committing.is_set():
                time.sleep(REREAD_SECONDS)
            elif before == (self._commits, self._last_stamp):
                break
        return rows

    def write(self, statements: Sequence[Statement], revision: str | None = None) -> None:
        given_up = threading.Event()

        def run(session: neo4j.Session) -> None:
            if not self._has_schema:
                for statement in _schema():
                    session.run(statement).consume()
                self._has_schema = True
            with session.begin_transaction() as transaction:
                # Locks the stamp, so that no other writer comes between reading it and committing.
                transaction.run(f"MATCH (n:Library {{{KEY}: $key}}) SET n.id = n.id", key=self._key).consume()
                self._claim.verify(lambda: self._stamp(transaction))
                for query, parameters in statements:
                    transaction.run(query, parameters).consume()
                # A server that comes back must not commit this over what was written since.
                if given_up.is_set():
                    transaction.rollback()
                else:
                    self._committing = given_up

        if revision:
            self._claim.announce(revision)
        try:
            self._call(run)
        finally:
            self._commits += 1
            given_up.set()
        if revision:
            self._claim.confirm(revision)

    def revision(self) -> str | None:
        return self._claim.revision(lambda: self._call(self._stamp))

    def erase(self) -> None:
        """Deleted nodes stay in the server's files and logs until it reuses the space."""

    def clear(self) -> None:
        self._claim.begin_again(self._call(self._stamp))
        # A server that lost its data has lost the constraints too.
        self._has_schema = False
        self.drop_index(self.index_id)

    def other_indexes(self) -> list[str]:
        query = f"MATCH (n:Library) WHERE n.{KEY} STARTS WITH $family RETURN n.library ORDER BY n.library"
        found = self._call(lambda session: session.run(query, family=self._claim.family).value())
        return [index_id for index_id in found if index_id != self.index_id]

    def drop_index(self, index_id: str) -> None:
        # The stamp goes first, and its node last: a half-deleted index is not trusted, and can still be found.
        self._delete(index_id, "Library", "SET n.revision = null")
        for label in reversed(NODES):
            self._delete(index_id, label, "DETACH DELETE n")

    def close(self) -> None:
        self._pool.close()

    @property
    def _key(self) -> str:
        return f"{self.index_id}:library"

    def _stamp(self, runner: neo4j.Session | neo4j.Transaction) -> str | None:
        stamps: list[str | None] = runner.run(REVISION, key=self._key).value()
        return stamps[0] if stamps else None

    def _delete(self, index_id: str, label: str, action: str) -> None:
        query = (
            f"MATCH (n:{label}) WHERE n.{KEY} STARTS WITH $prefix WITH n LIMIT {DELETE_BATCH} {action} "
            "RETURN count(*)"
        )
        while self._call(lambda session: session.run(query, prefix=f"{index_id}:").value()) == [DELETE_BATCH]:
            pass

    def _call[T](self, work: Callable[[neo4j.Session], T]) -> T:
        try:
            return self._line.call(lambda: self._in_session(self._pool, work))
        except AuthError as error:
            raise UnavailableError(
                "Neo4j refused the sign-in. Check STEPSIGHT_NEO4J_USER and STEPSIGHT_NEO4J_PASSWORD."
            ) from error
        except Neo4jError as error:
            if ".ClientError.Statement." in (error.code or ""):
                raise
            raise UnavailableError(f"Neo4j refused the request: {error.message}") from error

    def _in_session[T](self, pool: Pool, work: Callable[[neo4j.Session], T]) -> T:
        with pool.driver.session(database=self._database) as session:
            return work(session)

    def _reconnect(self) -> None:
        pool = Pool(self._uri, self._auth)
        # No query: a server that has just started takes seconds over its first one.
        pool.driver.verify_connectivity()
        self._pool = pool


def _is_fault(error: BaseException) -> bool:
    """A server that is starting or stopping answers for a while, with errors that are worth a retry."""
    if isinstance(error, Neo4jError):
        return error.is_retryable() or (error.code or "").endswith(".Terminated")
    return isinstance(error, DriverError | OSError)


def _schema() -> Iterator[str]:
    for label in NODES:
        yield f"CREATE CONSTRAINT stepsight_{label} IF NOT EXISTS FOR (n:{label}) REQUIRE n.{KEY} IS UNIQUE"
    for label, name in LOOKUPS:
        yield f"CREATE INDEX stepsight_{label}_{name} IF NOT EXISTS FOR (n:{label}) ON (n.library, n.{name})"
