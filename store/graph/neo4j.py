"""A Neo4j server as the graph engine."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from typing import Any

import neo4j
from neo4j.exceptions import AuthError, ClientError, ConfigurationError, DriverError, TransientError

from core.errors import BadInputError, UnavailableError
from store.graph.engine import KEY, NODES, REVISION, Row, Statement

LOOKUPS = [("Video", "name_key"), ("Video", "task_id"), ("Document", "task_id")]
DELETE_BATCH = 10_000


class Neo4jEngine:
    index_id = ""

    def __init__(self, uri: str, auth: tuple[str, str] | None, database: str) -> None:
        try:
            # The driver takes http too, but that is the address of Neo4j Browser, given by mistake.
            if uri.lower().startswith("http"):
                raise ValueError(uri)
            self._driver = neo4j.GraphDatabase.driver(
                uri,
                auth=auth,
                connection_timeout=5,
                max_transaction_retry_time=2,
                liveness_check_timeout=10,
                notifications_min_severity="OFF",
                telemetry_disabled=True,
            )
        except (ConfigurationError, ValueError) as error:
            raise BadInputError("STEPSIGHT_NEO4J_URI must look like bolt://localhost:7687.") from error
        self._database = database
        self._has_schema = False

    def read(self, query: str, parameters: dict[str, Any]) -> list[Row]:
        with self._session() as session:
            return session.execute_read(lambda transaction: transaction.run(query, parameters).data())

    def write(self, statements: Sequence[Statement], revision: str | None = None) -> None:
        def run(transaction: neo4j.ManagedTransaction) -> None:
            for query, parameters in statements:
                transaction.run(query, parameters).consume()

        with self._session() as session:
            if not self._has_schema:
                for statement in _schema():
                    session.run(statement).consume()
                self._has_schema = True
            session.execute_write(run)

    def revision(self) -> str | None:
        rows = self.read(REVISION, {"key": f"{self.index_id}:library"})
        return rows[0]["revision"] if rows else None

    def clear(self) -> None:
        with self._session() as session:
            for label in NODES:
                session.run(
                    f"MATCH (n:{label}) WHERE n.{KEY} STARTS WITH $prefix "
                    f"CALL (n) {{ DETACH DELETE n }} IN TRANSACTIONS OF {DELETE_BATCH} ROWS",
                    prefix=f"{self.index_id}:",
                ).consume()

    def close(self) -> None:
        self._driver.close()

    @contextmanager
    def _session(self) -> Iterator[neo4j.Session]:
        try:
            with self._driver.session(database=self._database) as session:
                yield session
        except AuthError as error:
            raise UnavailableError(
                "Neo4j refused the sign-in. Check STEPSIGHT_NEO4J_USER and STEPSIGHT_NEO4J_PASSWORD."
            ) from error
        except (DriverError, TransientError) as error:
            raise UnavailableError(
                "Neo4j can't be reached. Check that it runs at STEPSIGHT_NEO4J_URI."
            ) from error
        except ClientError as error:
            if ".Statement." in (error.code or ""):
                raise
            raise UnavailableError(f"Neo4j refused the request: {error.message}") from error


def _schema() -> Iterator[str]:
    for label in NODES:
        yield f"CREATE CONSTRAINT stepsight_{label} IF NOT EXISTS FOR (n:{label}) REQUIRE n.{KEY} IS UNIQUE"
    for label, name in LOOKUPS:
        yield f"CREATE INDEX stepsight_{label}_{name} IF NOT EXISTS FOR (n:{label}) ON (n.library, n.{name})"
