"""Errors a user can act on. Each message names the cause and, where there is one, the remedy."""

from typing import ClassVar


class StepsightError(Exception):
    """An expected failure; `status` is that of its RFC 9457 problem document."""

    status: ClassVar[int] = 400


class BadInputError(StepsightError):
    """A file or a request that can't be read as it stands."""

    status = 422


class NotFoundError(StepsightError):
    status = 404


class ConflictError(StepsightError):
    """The request is sound but the library's state rules it out: an ambiguous name, another encoder."""

    status = 409


class UnavailableError(StepsightError):
    """A store or a model can't be reached; the same request may work later."""

    status = 503


class TooLargeError(BadInputError):
    """More bytes or pixels than core.limits allows."""

    status = 413


class BusyError(StepsightError):
    """As many runs or jobs as are allowed at once; the same request will work when one has ended."""

    status = 429


class OutageError(UnavailableError):
    """A server that is expected back. A job waits for it; see ingest/jobs.py."""
