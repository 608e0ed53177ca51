"""Search."""

from typing import Annotated

from fastapi import APIRouter, Query

from retrieval.search import SearchResults, search
from services.api.dependencies import App, TaskFilter, Words

router = APIRouter(prefix="/v1", tags=["Search"])


@router.get("/search")
def search_library(
    app: App,
    q: Annotated[Words, Query(description="What to find, in words.")],
    limit: Annotated[int, Query(ge=1, le=1000, description="The most videos to return.")] = 10,
    task: TaskFilter = None,
) -> SearchResults:
    """Videos and the moments inside them, by picture, speech and step name; and documents."""
    return search(app.stores, app.models, q, limit, task)
