"""A stand-in for a Qdrant server: the REST calls that Stepsight makes, answered by qdrant-client's local mode."""

import json
import sys
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from urllib.parse import urlsplit

from pydantic_core import to_jsonable_python
from qdrant_client import QdrantClient, models

DONE = {"status": "completed"}


def answer(client, method, name, action, body):
    """Raises LookupError for a collection that does not exist."""
    match method, action:
        case "GET", "" if not name:
            return client.get_collections()
        case "GET", "exists":
            return {"exists": client.collection_exists(name)}
        case "DELETE", "":
            return client.delete_collection(name)
        case "PUT", "":
            asked = models.CreateCollection(**body)
            vectors = asked.vectors if body.get("vectors") else {}
            return client.create_collection(name, vectors, sparse_vectors_config=asked.sparse_vectors)
    if not client.collection_exists(name):
        raise LookupError(name)
    match method, action:
        case "PUT", "index":
            return DONE
        case "PUT", "points":
            return client.upsert(name, models.PointsList(**body).points)
        case "POST", "points":
            return client.retrieve(name, body["ids"])
        case "POST", "points/delete":
            return client.delete(name, models.FilterSelector(**body))
        case "POST", "points/query":
            asked = models.QueryRequest(**body)
            return client.query_points(
                name, asked.query, using=asked.using, query_filter=asked.filter, limit=asked.limit
            )
        case "POST", "points/scroll":
            asked = models.ScrollRequest(**body)
            points, offset = client.scroll(
                name, limit=asked.limit, offset=asked.offset, with_vectors=asked.with_vector
            )
            return {"points": points, "next_page_offset": offset}
    raise NotImplementedError(f"{method} {action}")


class Handler(BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"
    disable_nagle_algorithm = True

    def respond(self):
        body = json.loads(self.rfile.read(int(self.headers.get("Content-Length", 0))) or "{}")
        name, _, action = urlsplit(self.path).path.removeprefix("/collections").strip("/").partition("/")
        status, result = self.server.status, None
        if status == 200:
            try:
                with self.server.lock:
                    result = answer(self.server.client, self.command, name, action, body)
            except LookupError:
                status = 404
        content = json.dumps({"result": to_jsonable_python(result), "status": "ok", "time": 0}).encode()
        self.send_response(status)
        self.send_header("Content-Type", "application/json")
        self.send_header("Content-Length", str(len(content)))
        self.end_headers()
        self.wfile.write(content)

    do_GET = do_PUT = do_POST = do_DELETE = respond  # noqa: N815

    def log_message(self, *_):
        pass


class QdrantFront(ThreadingHTTPServer):
    """`client` reaches its data directly. Another `status` than 200 is the answer to every request."""

    def __init__(self):
        super().__init__(("127.0.0.1", 0), Handler)
        self.client, self.lock, self.status = QdrantClient(":memory:"), threading.Lock(), 200
        self.url = f"http://127.0.0.1:{self.server_port}"
        threading.Thread(target=self.serve_forever, args=(0.02,), daemon=True).start()

    def handle_error(self, request, client_address):
        """Tests cut connections on purpose."""
        if not isinstance(sys.exception(), ConnectionError):
            super().handle_error(request, client_address)

    def close(self):
        self.shutdown()
        self.server_close()
