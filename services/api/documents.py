"""The library's documents."""

from fastapi import APIRouter
from pydantic import Field

from core.records import Record
from retrieval.catalogue import DocumentView, document_view
from services.api.dependencies import App, Body, Limit, NameFilter, Offset, Reference, TaskFilter
from services.api.videos import Removed

router = APIRouter(prefix="/v1/documents", tags=["Documents"])


class DocumentList(Record):
    documents: list[DocumentView]
    total: int


class Approval(Body):
    approved: bool = Field(description="An approved document's order outranks what the videos do.")


@router.get("")
def list_documents(
    app: App, limit: Limit = 100, offset: Offset = 0, task: TaskFilter = None, name: NameFilter = None
) -> DocumentList:
    """In order of name, each with its steps."""
    stores = app.stores
    task_id = stores.find_task(task).id if task else None
    ids = stores.graph.ids_containing("Document", name or "", task_id)
    documents = map(stores.library.documents.get, ids[offset : offset + limit])
    return DocumentList(documents=[document_view(d) for d in documents if d], total=len(ids))


@router.get("/{document}")
def get_document(app: App, document: Reference) -> DocumentView:
    """One document: its steps, ingredients and tools."""
    return document_view(app.stores.find_document(document))


@router.patch("/{document}")
def approve_document(app: App, document: Reference, approval: Approval) -> DocumentView:
    """Marks the document as its task's approved procedure, or takes that back."""
    return document_view(app.editor.approve_document(document, approval.approved))


@router.delete("/{document}")
def remove_document(app: App, document: Reference) -> Removed:
    """Removes it from the library and the indexes. A file ingested from disk is left where it is."""
    removed = app.editor.remove_document(document)
    return Removed(id=removed.id, name=removed.name)
