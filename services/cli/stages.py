"""Progress of work that runs in the command itself: a bar on a terminal, and a line now and then in a log."""

import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager

from services.cli.output import plain, say

LINE_SECONDS = 15.0


@contextmanager
def showing_stages() -> Iterator[Callable[[str, float, str], None]]:
    """Gives a function that takes the stage, the share of it that is done, and a remark."""
    from rich.console import Console
    from rich.progress import BarColumn, Progress, TextColumn

    from core.clock import clock

    console, current, began, first_done, said = Console(stderr=True), "", 0.0, 0.0, 0.0
    columns = (BarColumn(), TextColumn("{task.description}", markup=False))
    with Progress(*columns, console=console, disable=not console.is_terminal) as progress:
        bar = progress.add_task("", total=1, visible=False)

        def show(stage: str, done: float, remark: str) -> None:
            nonlocal current, began, first_done, said
            now, line = time.monotonic(), f"{stage} {done:.0%}: {plain(remark)}"
            if stage != current:
                current, began, first_done, said = stage, now, done, now - LINE_SECONDS
            elif first_done < done < 1:
                line += f", {clock((now - began) * (1 - done) / (done - first_done))} left"
            progress.update(bar, completed=done, description=line, visible=True)
            if not console.is_terminal and (now - said >= LINE_SECONDS or done == 1):
                said = now
                say(line, error=True)

        yield show
