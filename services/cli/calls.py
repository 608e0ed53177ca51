"""The REST client of every command. It is built on http.client, which starts in a fifth of httpx's time."""

import json
from collections.abc import Iterator, Mapping
from contextlib import closing, contextmanager, suppress
from typing import TYPE_CHECKING, Any
from urllib.parse import quote, urlencode, urlsplit

from core.errors import NotFoundError, StepsightError, UnavailableError

if TYPE_CHECKING:
    from http.client import HTTPConnection, HTTPResponse

CHUNK_BYTES = 2**16


class Reply:
    """A body as it arrives."""

    def __init__(self, response: HTTPResponse, url: str) -> None:
        self._response, self._url = response, url

    def iter_bytes(self) -> Iterator[bytes]:
        with _reaching(self._url):
            yield from iter(lambda: self._response.read1(CHUNK_BYTES), b"")
            if self._response.length:
                raise ConnectionError("The body ended early.")

    def iter_lines(self) -> Iterator[str]:
        rest = b""
        for chunk in self.iter_bytes():
            *lines, rest = (rest + chunk).split(b"\n")
            yield from map(bytes.decode, lines)
        if rest:
            yield rest.decode()

    def read(self) -> bytes:
        return b"".join(self.iter_bytes())


class Client:
    """A problem document becomes a StepsightError. Parameters and fields that are None are left out."""

    def __init__(self, url: str, token: str) -> None:
        self.url, self._token = url, token

    def get(self, path: str, **parameters: Any) -> Any:
        return self.call("GET", path, params=parameters)

    def post(self, path: str, **fields: Any) -> Any:
        return self.call("POST", path, json=given(fields))

    def call(self, method: str, path: str, **options: Any) -> Any:
        """Takes the options of `stream`."""
        with self.stream(method, path, **options) as reply:
            return json.loads(reply.read())

    def has(self, path: str, **parameters: Any) -> bool:
        with suppress(NotFoundError):
            self.get(path, **parameters)
            return True
        return False

    def id_of(self, kind: str, name: str) -> str:
        """The id of a video, document or task, to put in a path."""
        return str(self.get(f"/v1/ids/{kind}", name=name)["id"])

    @contextmanager
    def stream(
        self,
        method: str,
        path: str,
        params: Mapping[str, Any] | None = None,
        json: Any = None,
        content: bytes | None = None,
        headers: Mapping[str, str] | None = None,
    ) -> Iterator[Reply]:
        headers = {"Authorization": f"Bearer {self._token}", **(headers or {})}
        if json is not None:
            content, headers["Content-Type"] = _encoded(json), "application/json"
        query = urlencode(given(params or {}), errors="replace")
        with closing(self._connection()) as connection:
            with _reaching(self.url):
                connection.connect()
                # A body that is too large is refused before its end, and the refusal is there to read.
                with suppress(BrokenPipeError, ConnectionResetError):
                    connection.request(method, f"{quote(path, errors='replace')}?{query}", content, headers)
                response = connection.getresponse()
            reply = Reply(response, self.url)
            if response.status >= 300:
                raise _refusal(response.status, reply.read(), self.url)
            yield reply

    def _connection(self) -> HTTPConnection:
        import ssl
        from http.client import HTTPConnection, HTTPSConnection

        place = urlsplit(self.url)
        if place.scheme == "http":
            return HTTPConnection(place.netloc)
        # The address comes from the library's folder, and the certificate is for the name that others use.
        context = ssl.SSLContext(ssl.PROTOCOL_TLS_CLIENT)
        context.check_hostname, context.verify_mode = False, ssl.CERT_NONE
        return HTTPSConnection(place.netloc, context=context)


def given(values: Mapping[str, Any]) -> dict[str, Any]:
    return {name: value for name, value in values.items() if value is not None}


def _encoded(body: Any) -> bytes:
    """Escaped to ASCII, which also carries a file name that is not UTF-8."""
    return json.dumps(body).encode()


def _refusal(status: int, body: bytes, url: str) -> StepsightError:
    try:
        detail = json.loads(body)["detail"]
    except ValueError, KeyError:
        return UnavailableError(
            f"The server that holds the library, at {url}, answered with status {status}."
        )
    return NotFoundError(detail) if status == 404 else StepsightError(detail)


@contextmanager
def _reaching(url: str) -> Iterator[None]:
    from http.client import HTTPException

    try:
        yield
    except (OSError, HTTPException) as error:
        raise UnavailableError(f"The server that holds the library, at {url}, does not answer.") from error
