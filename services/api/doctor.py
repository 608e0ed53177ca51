"""The doctor."""

from typing import Annotated

from fastapi import APIRouter, Query

from core.records import Record
from services.api.dependencies import AppAsItIs, Reference
from services.doctor.findings import Diagnosis

router = APIRouter(prefix="/v1", tags=["Health"])


class DroppedIndex(Record):
    id: str


@router.post("/doctor")
def doctor(
    app: AppAsItIs,
    deep: Annotated[
        bool, Query(description="Also read every video file, to see that it is unchanged.")
    ] = False,
) -> Diagnosis:
    """Checks the records, their files, both indexes, the models and the disk. Each finding has its remedy.

    It mends nothing, and answers 200 whatever it finds. Changes to the library wait while it runs.
    """
    from services.doctor.diagnosing import diagnose

    return diagnose(app, deep)


@router.delete("/indexes/{index}")
def drop_index(app: AppAsItIs, index: Reference) -> DroppedIndex:
    """Deletes an index that the doctor found on Neo4j or Qdrant, left by a copy of this library or a restore."""
    from services.doctor.diagnosing import drop_other_index

    drop_other_index(app, index)
    return DroppedIndex(id=index)
