"""A task's graph as a file."""

from typing import Literal

from fastapi import APIRouter, Response

from retrieval.catalogue import graph_view
from retrieval.graph_exports import as_graphml, as_mermaid
from services.api.dependencies import App, Reference

router = APIRouter(prefix="/v1", tags=["Tasks"])

FORMATS = {"mermaid": (as_mermaid, "text/plain"), "graphml": (as_graphml, "application/graphml+xml")}


@router.get(
    "/tasks/{task}/graph/{format}",
    response_class=Response,
    responses={200: {"content": {media_type: {} for _, media_type in FORMATS.values()}}},
)
def export_graph(app: App, task: Reference, format: Literal["mermaid", "graphml"]) -> Response:
    """The graph as a Mermaid flowchart, or as GraphML."""
    write, media_type = FORMATS[format]
    text = write(graph_view(app.stores, task))
    return Response(text, media_type=media_type, headers={"X-Content-Type-Options": "nosniff"})
