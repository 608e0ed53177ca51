"""What routes share: the application, and the types of common parameters."""

from typing import Annotated

from fastapi import Depends, Path, Query
from pydantic import BaseModel, ConfigDict
from starlette.requests import HTTPConnection

from core.limits import MAX_TEXT as MAX_TEXT
from core.limits import Words as Words
from services.api.reading import readable_application
from services.application import Application


async def application_as_it_is(connection: HTTPConnection) -> Application:
    app: Application = connection.app.state.application
    return app


async def may_write(connection: HTTPConnection) -> bool:
    return bool(connection.state.right == "write")


App = Annotated[Application, Depends(readable_application)]
# For routes that must answer while an index is down or being rebuilt.
AppAsItIs = Annotated[Application, Depends(application_as_it_is)]
MayWrite = Annotated[bool, Depends(may_write)]
Reference = Annotated[str, Path(description="An id or a name.", max_length=MAX_TEXT)]
Limit = Annotated[int, Query(ge=1, le=1000, description="The most to return.")]
Offset = Annotated[int, Query(ge=0, le=10**9, description="How many to pass over.")]
TaskFilter = Annotated[str | None, Query(description="Only this task, by id or name.", max_length=MAX_TEXT)]
NameFilter = Annotated[
    str | None,
    Query(description="Only those with each of these words within the name or title.", max_length=MAX_TEXT),
]


class Body(BaseModel):
    """A request body. A misspelt field is an error, not a silent default."""

    model_config = ConfigDict(extra="forbid")
