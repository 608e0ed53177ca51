"""The follow, report, recognize and runs commands."""

import io
import re
import sys
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path
from typing import Annotated, Any

import typer

from core.clock import clock
from core.errors import BadInputError, StepsightError
from core.media import FEATURES_SUFFIX
from services.cli.client import Client, connect
from services.cli.options import EngineOption, JsonOption, LibraryOption, TaskOption
from services.cli.output import print_json, print_table, say

commands = typer.Typer()

Json = dict[str, Any]


@commands.command()
def follow(
    source: Annotated[
        str, typer.Argument(help="A video or .npz file, a camera (0, /dev/video0), `screen`, or an RTSP URL.")
    ],
    task: TaskOption = None,
    engine: EngineOption = None,
    library: LibraryOption = None,
    as_json: JsonOption = False,
) -> None:
    """Follow someone through a task: the step they are on, what comes next, what they skipped.

    Prints a JSON line per second of video or, on a terminal and without --json, a line per change.
    """
    from store.cameras import is_live

    is_file = Path(source).is_file()
    if not (is_file or is_live(source)):
        raise BadInputError(f"{source} is not a file, a camera (0, /dev/video0), `screen` or a stream's URL.")
    printer = _Printer(as_json or not sys.stdout.isatty())
    with connect(library) as client:
        run = client.post("/v1/runs", task=task, engine=engine)
        path = f"/v1/runs/{run['id']}"
        # A file's last line waits for the end of the run, which may find that a step is missing.
        held: Json | None = None
        sent = warned = 0
        try:
            with suppress(KeyboardInterrupt):
                for request in _requests(source, is_file, run["image_size"]):
                    update = client.call("POST", f"{path}/frames", **request)
                    if not sent:
                        say(
                            f"Run {run['id']}: give this id to `stepsight ask --run` or `stepsight report`.",
                            error=True,
                        )
                    sent, warned = sent + 1, warned + len(update["mistakes"])
                    ready, held = (held, update) if is_file else (update, None)
                    printer.show(ready)
        except BaseException:
            with suppress(StepsightError):
                if sent:
                    client.post(f"{path}/finish")
                else:
                    client.call("DELETE", path)
            printer.show(held)
            raise
        late = client.post(f"{path}/finish")["warnings"][warned:]
    if held:
        printer.show(held | {"mistakes": held["mistakes"] + late})
    else:
        for mistake in late:
            say(f"Warning: {mistake['reason']}", error=True)


def _requests(source: str, is_file: bool, image_size: int | None) -> Iterator[Json]:
    from ingest.readers.features import read_features
    from store.cameras import live_frames
    from store.media import FrameSampler, open_media

    if is_file and source.lower().endswith(FEATURES_SUFFIX):
        frames, _ = read_features(Path(source))
        for time, vector in zip(frames.times.tolist(), frames.vectors, strict=True):
            yield {"json": {"time": time, "features": vector.tolist()}}
    elif image_size is None:
        raise BadInputError("This library holds precomputed features, so it can follow only a .npz file.")
    elif is_file:
        with open_media(Path(source)) as container:
            yield from (_image_request(*frame) for frame in FrameSampler(container, 1, image_size))
    else:
        yield from (_image_request(*frame) for frame in live_frames(source, image_size))


def _image_request(time: float, image: Any) -> Json:
    png = io.BytesIO()
    image.save(png, "PNG", compress_level=1)
    return {"content": png.getvalue(), "params": {"time": time}, "headers": {"Content-Type": "image/png"}}


class _Printer:
    def __init__(self, as_json: bool) -> None:
        self._as_json = as_json
        self._last: tuple[str | None, str | None] | None = None

    def show(self, update: Json | None) -> None:
        if update is None:
            return
        if self._as_json:
            print_json(update)
            return
        if self._last != (now := (update["task"], update["step"])):
            self._last = now
            doing = f"{update['task']}: {update['step'] or 'no step'}" if update["task"] else "unknown task"
            ahead = f"; next: {update['plan'][0]}" if update["plan"] else ""
            say(f"{clock(update['time'])}  {doing} ({update['confidence']:.0%}){ahead}")
        for mistake in update["mistakes"]:
            say(f"{clock(update['time'])}  Warning: {mistake['reason']}")


@commands.command()
def report(
    name: Annotated[str, typer.Argument(metavar="VIDEO|RUN", help="A video's name or id, or a run's id.")],
    library: LibraryOption = None,
    as_json: JsonOption = False,
) -> None:
    """Show the steps of a video or a finished run with their times, and its deviations."""
    with connect(library) as client:
        found = client.get(f"/v1/{_resource(client, name)}/report")
    if as_json:
        print_json(found)
        return
    _print_steps(found)
    if found["task"]:
        say()
        for mistake in found["mistakes"]:
            say(f"{clock(mistake['time'])}  {mistake['kind'].replace('_', ' ')}: {mistake['reason']}")
        if not found["mistakes"]:
            say("No deviations found.")


def _resource(client: Client, name: str) -> str:
    if re.fullmatch("[0-9a-f]{32}", name) and client.has(f"/v1/runs/{name}"):
        return f"runs/{name}"
    return f"videos/{client.id_of('video', name)}"


@commands.command()
def recognize(
    video: Annotated[str, typer.Argument(help="A video's name or id.")],
    start: Annotated[float, typer.Option(min=0, help="Where the clip begins, in seconds.")] = 0.0,
    end: Annotated[float | None, typer.Option(min=0, help="Where it ends.")] = None,
    task: TaskOption = None,
    library: LibraryOption = None,
    as_json: JsonOption = False,
) -> None:
    """Name the task and steps of a video, or of a clip of it, from its frames alone."""
    with connect(library) as client:
        found = client.post("/v1/recognize", video=video, start=start, end=end, task=task)
    if as_json:
        print_json(found)
        return
    _print_steps(found)
    if found["plan"]:
        say(f"\nNext: {'; '.join(found['plan'])}")


@commands.command()
def runs(
    limit: Annotated[int, typer.Option(min=1, help="The most runs to list.")] = 100,
    library: LibraryOption = None,
    as_json: JsonOption = False,
) -> None:
    """List open and finished runs, the newest first."""
    with connect(library) as client:
        found = client.get("/v1/runs", limit=limit)
    if as_json:
        print_json(found)
        return
    rows = ([r["id"], r["created"][:19], r["state"], r["task"], r["frames"]] for r in found["runs"])
    print_table(["id", "began (UTC)", "state", "task", "frames"], rows)


def _print_steps(found: Json) -> None:
    say(f"{found['task']} ({found['task_confidence']:.0%})" if found["task"] else "Unknown task")
    if found["steps"]:
        rows = (
            [clock(s["start"]), clock(s["end"]), f"{s['confidence']:.0%}", s["step"]] for s in found["steps"]
        )
        print_table(["start", "end", "confidence", "step"], rows)
