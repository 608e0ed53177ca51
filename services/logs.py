"""A server's log: a line for each event, as text or JSON, that no caller's words can forge."""

import json
import logging
import re
from collections.abc import Mapping
from contextvars import ContextVar
from datetime import UTC, datetime

from pydantic import SecretStr

from core.settings import Settings

request_id: ContextVar[str | None] = ContextVar("request_id", default=None)

PACKAGES = ("services", "ingest", "retrieval", "model", "store", "core")
# Hiding a password such as "neo4j" wherever it stands would garble the log, and so give it away.
SHORTEST_HIDDEN = 8


def start_logging(settings: Settings) -> None:
    handler = logging.StreamHandler()
    handler.setFormatter(LineFormatter(settings))
    level = logging.getLevelNamesMapping()[settings.log_level.upper()]
    # Other libraries log URLs and queries below WARNING.
    logging.basicConfig(handlers=[handler], level=max(level, logging.WARNING), force=True)
    logging.captureWarnings(True)
    for package in PACKAGES:
        logging.getLogger(package).setLevel(level)


class LineFormatter(logging.Formatter):
    """Also writes the fields given as `extra={"fields": {...}}`, and the id of the request being served."""

    def __init__(self, settings: Settings) -> None:
        super().__init__()
        self._as_json = settings.log_format == "json"
        self._secrets = sorted(_secrets(settings), key=len, reverse=True)

    def format(self, record: logging.LogRecord) -> str:
        time = datetime.fromtimestamp(record.created, UTC).isoformat(timespec="milliseconds")
        message = self._hide(record.getMessage().strip())
        given: Mapping[str, object] = {
            **getattr(record, "fields", {}),
            "request_id": request_id.get(),
            "exception": self.formatException(record.exc_info) if record.exc_info else None,
        }
        fields = {k: self._hide(v) if isinstance(v, str) else v for k, v in given.items() if v is not None}
        if self._as_json:
            head = {
                "time": time,
                "level": record.levelname.lower(),
                "logger": record.name,
                "message": message,
            }
            return json.dumps(head | fields, default=str)
        traceback = str(fields.pop("exception", "")).splitlines()
        pairs = "".join(f" {name}={_quoted(str(value))}" for name, value in fields.items())
        # Only an event's own line begins at the margin.
        return "\n    ".join(map(_printable, [f"{time} {record.levelname} {message}{pairs}", *traceback]))

    def _hide(self, text: str) -> str:
        for secret in self._secrets:
            text = text.replace(secret, "***")
        return text


def _secrets(settings: Settings) -> set[str]:
    found = set()
    for name, value in settings:
        if isinstance(value, SecretStr):
            found.add(value.get_secret_value())
        elif name.endswith(("_url", "_uri")) and value:
            found.update(re.findall(r"://[^:/]*:(.*)@", value))
    return {secret for secret in found if len(secret) >= SHORTEST_HIDDEN}


def _quoted(value: str) -> str:
    return value if re.fullmatch(r"[\w./:-]+", value) else json.dumps(value, ensure_ascii=False)


def _printable(line: str) -> str:
    return line if line.isprintable() else "".join(c if c.isprintable() else ascii(c)[1:-1] for c in line)
