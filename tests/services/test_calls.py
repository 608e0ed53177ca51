"""The commands' client, against a server that answers with the bytes it is given."""

import socket
import threading

import pytest

from core.errors import UnavailableError
from services.cli.calls import Client


@pytest.fixture
def answering():
    with socket.create_server(("127.0.0.1", 0)) as listener:

        def answer(reply):
            with listener.accept()[0] as connection:
                connection.recv(4096)
                connection.sendall(reply)

        def answering(reply):
            threading.Thread(target=answer, args=(reply,), daemon=True).start()
            return Client(f"http://127.0.0.1:{listener.getsockname()[1]}", "token")

        yield answering


@pytest.mark.parametrize(
    "reply",
    [
        b"",
        b"HTTP/1.1 200 OK\r\nContent-Length: 9\r\n\r\n12",
        b"HTTP/1.1 200 OK\r\nTransfer-Encoding: chunked\r\n\r\n2\r\n12\r\n",
        b"HTTP/1.1 502 Bad Gateway\r\nContent-Length: 6\r\n\r\n<html>",
    ],
)
def test_an_answer_that_breaks_off_or_is_not_the_servers_is_an_error(answering, reply):
    with pytest.raises(UnavailableError, match="The server that holds the library"):
        answering(reply).get("/v1/tasks")


def test_lines_are_whole_wherever_the_chunks_end(answering):
    chunks = b"2\r\na\xc3\r\n6\r\n\xa9\xe2\x80\xa8\nb\r\n0\r\n\r\n"
    with answering(b"HTTP/1.1 200 OK\r\nTransfer-Encoding: chunked\r\n\r\n" + chunks).stream(
        "GET", "/"
    ) as reply:
        assert list(reply.iter_lines()) == ["aé\u2028", "b"]
