"""Ingest and requests, on one library with the default models."""

from collections.abc import Iterator
from contextlib import ExitStack, closing, contextmanager
from functools import cached_property, partial
from pathlib import Path
from typing import Any

from fastapi.testclient import TestClient

from benchmarks.growth import Input, Work, samples
from benchmarks.libraries import ingest
from core.settings import Settings
from services.api.access import Access
from services.api.app import create_app
from services.application import Application

SLIDE_SECONDS = 30


class Served:
    """Makes each task and video once, when an input first needs it."""

    def __init__(self, scratch: Path, stack: ExitStack) -> None:
        self._scratch, self._stack = scratch, stack
        self._made: set[str] = set()

    @cached_property
    def app(self) -> Application:
        settings = Settings(library=self._scratch / "library", transcriber="off")
        return self._stack.enter_context(closing(Application(settings)))

    @cached_property
    def api(self) -> TestClient:
        return TestClient(create_app(self.app, Access()), base_url="http://localhost")

    def post(self, path: str, **body: Any) -> Work:
        return lambda: self.api.post(f"/v1/{path}", json=body).raise_for_status()

    def ingesting(self, name: str, path: Path) -> Work:
        self._made.add(name)
        return partial(ingest, self.app, path)

    def video(self, folder: Path, minutes: int) -> Work:
        """With captions, and a document to take its steps from."""
        (task := folder / f"build {minutes}").mkdir()
        samples.write_slides(task / f"film {minutes}.mp4", 60 * minutes, SLIDE_SECONDS)
        (task / f"film {minutes}.vtt").write_text(samples.captions(10 * minutes, seconds=6))
        (task / "guide.md").write_text(f"# Build {minutes}\n\n" + "\n".join(samples.numbered(10)))
        return self.ingesting(f"film {minutes}", task)

    def table(self, folder: Path, videos: int, steps: int) -> Work:
        task = f"{videos} by {steps}"
        return self.ingesting(
            task, samples.write_table(folder / "steps.csv", samples.rows(task, videos, steps))
        )

    def film(self, folder: Path, minutes: int) -> str:
        if (name := f"film {minutes}") not in self._made:
            self.video(folder, minutes)()
        return name

    def task(self, folder: Path, videos: int, steps: int) -> str:
        if (name := f"{videos} by {steps}") not in self._made:
            self.table(folder, videos, steps)()
        return name

    def document(self, folder: Path, steps: int) -> Work:
        (folder / "guide.md").write_text(f"# Manual {steps}\n\n" + "\n".join(samples.numbered(steps)))
        return self.ingesting("", folder / "guide.md")

    def first_prediction(self, folder: Path, steps: int) -> Work:
        predict = self.post(
            "predict", task=self.task(folder, 10, steps), history=samples.step_names(steps // 2)
        )

        def work() -> None:
            self.app.stores.forget()
            predict()

        return work

    def history(self, path: str, field: str, folder: Path, length: int) -> Work:
        """Every pass through the task leaves out its last steps, so that there are mistakes to find."""
        steps = (samples.step_names(20)[:17] * length)[:length]
        more = {"finished": True} if path == "check" else {}
        return self.post(path, task=self.task(folder, 10, 20), **{field: steps}, **more)

    def question(self, path: str, folder: Path, length: int) -> Work:
        task = self.task(folder, 10, 20)
        self.film(folder, 5)
        text = f"What comes after I {' and '.join(samples.step_names(length))}"[: length - 3]
        numbers = iter(range(10))  # A text that was asked before would be answered from a cache.

        def work() -> None:
            asked = f"{text} {next(numbers)}?"
            if path == "ask":
                self.post(path, question=asked, task=task)()
            else:
                self.api.get(f"/v1/{path}", params={"q": asked}).raise_for_status()

        return work

    def alignment(self, folder: Path, minutes: int, steps: int) -> Work:
        names = [f"{name} {minutes}.{steps}" for name in samples.step_names(steps)]
        return self.post("align", video=self.film(folder, minutes), steps=names)

    def summary(self, folder: Path, minutes: int) -> Work:
        return self.post("summaries", video=self.film(folder, minutes))


@contextmanager
def inputs(scratch: Path) -> Iterator[list[Input]]:
    with ExitStack() as stack:
        on = Served(scratch, stack)
        yield [
            Input("Ingest, minutes of video", 5, on.video, repeatable=False),
            Input("Ingest, videos in a task", 50, lambda f, n: on.table(f, n, 12), repeatable=False),
            Input("Ingest, steps in a task", 20, lambda f, n: on.table(f, 10, n), repeatable=False),
            Input("Ingest, steps in a document", 30, on.document, repeatable=False),
            Input("First prediction, steps in a task", 20, on.first_prediction, pairs=True),
            Input("Predict, steps of history", 100, partial(on.history, "predict", "history")),
            Input("Check, steps of history", 100, partial(on.history, "check", "steps")),
            Input("Search, characters of query", 100, partial(on.question, "search")),
            Input("Ask, characters of question", 100, partial(on.question, "ask")),
            Input("Alignment, minutes of video", 5, lambda f, n: on.alignment(f, n, 10), repeatable=False),
            Input("Alignment, steps", 12, lambda f, n: on.alignment(f, 5, n), repeatable=False),
            Input("Summary, minutes of video", 5, on.summary, repeatable=False),
        ]
