"""Puts a question to the library and prints the answer."""

import json
from pathlib import Path
from typing import Any

from core.clock import clock
from core.errors import StepsightError
from services.cli.client import connect
from services.cli.output import print_json, say


def print_answer(asking: dict[str, Any], library: Path | None, as_json: bool) -> None:
    with connect(library) as client:
        if as_json:
            print_json(client.post("/v1/ask", **asking))
            return
        with client.stream("POST", "/v1/ask", json=asking | {"stream": True}) as response:
            for event in (json.loads(line[5:]) for line in response.iter_lines() if line.startswith("data:")):
                if "detail" in event:
                    raise StepsightError(event["detail"])
                say(event.get("text", "\n"), newline=False)
                for number, citation in enumerate(event.get("citations", ()), 1):
                    say(f"  [{number}] {_place(citation)}")


def _place(citation: Any) -> str:
    if citation["video"] is not None:
        step = f": {citation['step']}" if citation["step"] else ""
        return f"{citation['video']} {clock(citation['start'])}-{clock(citation['end'])}{step}"
    part = (
        f"instruction {citation['instruction'] + 1}"
        if citation["kind"] == "instruction"
        else f"{citation['kind']}s"
    )
    return f"{citation['document']}, {part}" + (f", page {citation['page']}" if citation["page"] else "")
