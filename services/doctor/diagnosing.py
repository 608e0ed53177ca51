"""Runs the checks. Each goes on, or says why it can't, whatever the others find."""

from collections.abc import Callable
from pathlib import Path

from core.errors import NotFoundError, StepsightError
from core.settings import Settings
from services.application import Application
from services.doctor.drift import REINDEX, Expectation
from services.doctor.findings import (
    Check,
    Diagnosis,
    Finding,
    Part,
    checked,
    diagnosis,
    failure,
    fault,
    skipped,
    warning,
)
from services.doctor.records import Survey, survey_records
from services.doctor.sources import check_sources
from services.doctor.surroundings import check_disk, check_models
from store.claims import SharedStore
from store.graph.engine import GraphEngine
from store.library import check_folder
from store.vectors.store import VectorStore

# How long to wait for a change under way.
PATIENCE_SECONDS = 30


def diagnose(app: Application, deep: bool = False) -> Diagnosis:
    """Changes wait while the indexes are compared. Queries don't."""
    stores, settings = app.stores, app.settings
    is_still = app.indexer.lock.acquire(timeout=PATIENCE_SECONDS)
    try:
        survey = survey_records(stores.library.folder, is_ingesting=bool(app.jobs.open()))
        expected = Expectation(survey) if is_still and survey.is_sound else None
        indexes = _Indexes(app, survey, expected)
        graph = indexes.check("graph", stores.graph.engine, lambda e: e.graph_drift(stores))
        vectors = indexes.check("vectors", stores.vectors, lambda e: e.vector_drift(stores, app.models))
    finally:
        if is_still:
            app.indexer.lock.release()
    files = check_sources(stores.library, survey, deep)
    models = check_models(settings, survey.manifest)
    return diagnosis([survey.check(), files, graph, vectors, models, check_disk(stores.library.folder)])


def diagnose_unopened(folder: Path, settings: Settings | None, cause: StepsightError) -> Diagnosis:
    """For a library that would not open, because of `cause`. Nothing is written."""
    checks, manifest = [checked("opening", "The library can't be opened", [failure(cause)])], None
    if _holds_records(folder):
        survey = survey_records(folder)
        manifest = survey.manifest
        # A damaged record is the cause, and its own finding has the better remedy.
        is_explained = manifest is None and not survey.is_sound
        checks = [*checks[is_explained:], survey.check()]
    checks += [skipped(part, "The library is not open") for part in ("files", "graph", "vectors")]
    checks.append(check_models(settings, manifest) if settings else skipped("models", "A setting is wrong"))
    return diagnosis([*checks, check_disk(folder)])


def drop_other_index(app: Application, index_id: str) -> None:
    """Neither this folder's index nor another library's can be named."""
    for store in (app.stores.graph.engine, app.stores.vectors):
        if isinstance(store, SharedStore) and index_id in store.other_indexes():
            return store.drop_index(index_id)
    raise NotFoundError(
        f"There is no other index {index_id!r} of this library. `stepsight doctor` lists them."
    )


def _holds_records(folder: Path) -> bool:
    """In a format that this version can judge."""
    if not (folder / "library.json").exists():
        return (folder / "revision.json").exists()
    try:
        check_folder(folder)
    except StepsightError, OSError:
        return False
    return True


class _Indexes:
    def __init__(self, app: Application, survey: Survey, expected: Expectation | None) -> None:
        self._app, self._survey, self._expected = app, survey, expected

    def check(
        self,
        part: Part,
        store: GraphEngine | VectorStore,
        compare: Callable[[Expectation], tuple[str, list[Finding]]],
    ) -> Check:
        settings = self._app.settings
        if part == "graph":
            name = "Neo4j" if settings.neo4j_uri else "Ladybug"
        else:
            name = "Qdrant" if settings.qdrant_url else "Qdrant Edge"
        try:
            stamp, others = store.revision(), _other_indexes(name, store)
            if self._expected is None:
                reason = "a change is under way" if self._survey.is_sound else "the library has faults"
                return skipped(part, f"{name} answers, but was not compared: {reason}")
            if stamp != self._app.indexer.stamp():
                is_new = stamp is None and not (self._survey.videos or self._survey.documents)
                state = "is behind the library" if stamp else "does not hold the library"
                behind = fault(
                    f"{name} {state}.", f"The next query mends that by itself. Or: {REINDEX.lower()}"
                )
                return checked(part, name, others if is_new else [behind, *others])
            summary, findings = compare(self._expected)
        except StepsightError as error:
            return checked(part, name, [failure(error)])
        return checked(part, f"{name}, {summary}", [*findings, *others])


def _other_indexes(name: str, store: object) -> list[Finding]:
    return [
        warning(
            f"{name} also holds the index {other}, of a copy of this library or from before it was restored.",
            f"Unless a copy still uses it, run `stepsight drop-index {other}`.",
        )
        for other in (store.other_indexes() if isinstance(store, SharedStore) else ())
    ]
