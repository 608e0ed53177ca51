"""Fills a benchmark's library through the product's own pipeline."""

from pathlib import Path

from core.jobs import IngestRequest
from services.application import Application


def ingest(app: Application, *paths: Path) -> None:
    job = app.ingest(IngestRequest(paths=tuple(str(path.resolve()) for path in paths)))
    job = app.jobs.get(job.id, wait_seconds=86_400)
    if (
        faults := [job.error]
        if job.error
        else [f"{o.file}: {o.message}" for o in job.files if o.status == "failed"]
    ):
        raise SystemExit("\n".join(faults))
