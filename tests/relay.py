"""A TCP relay on loopback, put between Stepsight and a test's server to play that server's outages."""

import socket
import threading
from contextlib import suppress


class Relay:
    """While it is `down`, a connection is cut as soon as it is made. While it is stalled, nothing is answered."""

    def __init__(self, host, port):
        self._target = host, port
        self._listener = socket.create_server(("127.0.0.1", 0))
        self.port = self._listener.getsockname()[1]
        self.down = threading.Event()
        self._flowing = threading.Event()
        self._flowing.set()
        self._sockets, self._forgotten = [], set()
        self._messages_left, self._lock = None, threading.RLock()
        threading.Thread(target=self._accept, daemon=True).start()

    def refuse(self):
        self.down.set()
        self.drop()

    def refuse_after(self, messages):
        """Goes down in mid-work: in place of passing on that many-th request or answer from now."""
        self._messages_left = messages

    def stall(self):
        self._flowing.clear()

    def drop(self):
        """Cuts the open connections, as a quick restart does."""
        with self._lock:
            while self._sockets:
                _cut(self._sockets.pop())

    def forget(self):
        """The open connections go silent for good, as behind a firewall that has timed them out."""
        self._forgotten.update(self._sockets)

    def restore(self):
        with self._lock:
            self._messages_left = None
            self.down.clear()
        self._flowing.set()

    def close(self):
        _cut(self._listener)
        self.refuse()
        self._flowing.set()

    def _accept(self):
        with suppress(OSError):
            while True:
                near = self._listener.accept()[0]
                with self._lock:
                    if self.down.is_set():
                        _cut(near)
                    else:
                        self._join(near, socket.create_connection(self._target))

    def _join(self, near, far):
        self._sockets += [near, far]
        for end in (near, far):
            end.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
        for ends in ((near, far), (far, near)):
            threading.Thread(target=self._pass_on, args=ends, daemon=True).start()

    def _pass_on(self, source, sink):
        with suppress(OSError):
            while data := source.recv(1 << 16):
                self._flowing.wait()
                with self._lock:
                    if self._messages_left == 0:
                        self.refuse()
                    elif self._messages_left:
                        self._messages_left -= 1
                if source not in self._forgotten:
                    sink.sendall(data)
        _cut(sink)


def _cut(connection):
    with suppress(OSError):
        connection.shutdown(socket.SHUT_RDWR)
    connection.close()
