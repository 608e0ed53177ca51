"""Tasks, their graphs, and people's corrections to their steps."""

from typing import Annotated, Literal

from fastapi import APIRouter, Query
from pydantic import Field

from core.records import Record
from retrieval.catalogue import GraphView, StepDetail, graph_view, step_detail
from services.api.dependencies import App, Body, Limit, Offset, Reference, Words
from store.graph.store import TaskEntry

router = APIRouter(prefix="/v1", tags=["Tasks"])


class TaskList(Record):
    tasks: list[TaskEntry]
    total: int


class Named(Record):
    id: str
    name: str


class FolderTask(Record):
    task: str | None


class Renaming(Body):
    name: Words


class Merging(Body):
    into: Words = Field(description="The step that stays, by id or name.")


@router.get("/tasks")
def list_tasks(app: App, limit: Limit = 100, offset: Offset = 0) -> TaskList:
    """In order of name."""
    return TaskList(tasks=app.stores.graph.tasks(limit, offset), total=app.stores.graph.count("Task"))


@router.get("/tasks/{task}/graph")
def get_graph(app: App, task: Reference) -> GraphView:
    """The steps in their usual order, what follows what, and what must come first."""
    return graph_view(app.stores, task)


@router.get("/tasks/{task}/steps/{step}")
def get_step(
    app: App, task: Reference, step: Reference, limit: Limit = 100, offset: Offset = 0
) -> StepDetail:
    """The step's clips across videos, and the instructions that describe it."""
    return step_detail(app.stores, task, step, limit, offset)


@router.patch("/tasks/{task}/steps/{step}")
def rename_step(app: App, task: Reference, step: Reference, renaming: Renaming) -> GraphView:
    """The step keeps its id, and files that use its old name still mean it."""
    return graph_view(app.stores, app.editor.rename_step(task, step, renaming.name))


@router.post("/tasks/{task}/steps/{step}/merge")
def merge_step(app: App, task: Reference, step: Reference, merging: Merging) -> GraphView:
    """Makes two steps one, also in what is ingested later."""
    return graph_view(app.stores, app.editor.merge_step(task, step, merging.into))


@router.get("/folder-task")
def find_folder_task(path: Annotated[Words, Query(description="Folder names joined by `/`.")]) -> FolderTask:
    """The task that a folder names, as in `ingest`: for a client that uploads a folder. No file is read."""
    from ingest.folders import nearest_task

    return FolderTask(task=nearest_task(path.split("/")))


@router.get("/ids/{kind}")
def find_id(app: App, kind: Literal["video", "document", "task"], name: Annotated[Words, Query()]) -> Named:
    """The id behind a name: needed for a name with a slash, which can't stand in a path."""
    if kind == "task":
        return Named(**dict(app.stores.find_task(name)))
    found = app.stores.find_video(name) if kind == "video" else app.stores.find_document(name)
    return Named(id=found.id, name=found.name)
