"""Errors a user can act on. Each message names the cause and, where there is one, the remedy."""

from typing import ClassVar


class StepsightError(Exception):
    """An expected failure; `status` and `title` fill its RFC 9457 problem document."""

    status: ClassVar[int] = 400
    title: ClassVar[str] = "Bad request"


class BadInputError(StepsightError):
    """A file or a request that can't be read as it stands."""

    status = 422
    title = "Bad input"


class NotFoundError(StepsightError):
    status = 404
    title = "Not found"


class ConflictError(StepsightError):
    """The request is sound but the library's state rules it out: an ambiguous name, another encoder."""

    status = 409
    title = "Conflict"


class UnauthorizedError(StepsightError):
    status = 401
    title = "Unauthorized"


class ForbiddenError(StepsightError):
    status = 403
    title = "Forbidden"


class UnavailableError(StepsightError):
    """A store or a model can't be reached, or a limit is used up; the same request may work later."""

    status = 503
    title = "Unavailable"
