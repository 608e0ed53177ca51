"""Alignment of written steps with a video."""

from typing import Self

from fastapi import APIRouter
from pydantic import Field, model_validator

from core.limits import MAX_ALIGNED_STEPS
from retrieval.alignment import AlignedSteps, align_document, align_steps, document_for_query
from services.api.dependencies import App, Body, Words

router = APIRouter(prefix="/v1", tags=["Alignment"])


class AlignRequest(Body):
    """Give `steps`, `document` or `query`. With none, the document that fits the video best is used."""

    video: Words = Field(description="A video's name or id.")
    steps: list[Words] | None = Field(default=None, min_length=1, max_length=MAX_ALIGNED_STEPS)
    document: Words | None = Field(default=None, description="A document's name or id.")
    query: Words | None = Field(default=None, description="What the document is about, in words.")

    @model_validator(mode="after")
    def _has_one_source(self) -> Self:
        if sum(source is not None for source in (self.steps, self.document, self.query)) > 1:
            raise ValueError("give only one of steps, document and query")
        return self


@router.post("/align")
def align_video(app: App, request: AlignRequest) -> AlignedSteps:
    """When the video shows each step, in the order given, with the attention between steps and moments."""
    stores, models = app.stores, app.models
    video = stores.find_video(request.video)
    if request.steps:
        return align_steps(stores, models, video, request.steps)
    if request.query:
        return align_document(stores, models, video, document_for_query(stores, models, request.query))
    document = stores.find_document(request.document) if request.document else None
    return align_document(stores, models, video, document)
