"""Where the `stepsight` command begins. A plain question goes past Typer, which is slow to load."""

import logging
import os
import sys
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path

from core.errors import StepsightError
from services.cli.output import say


def start() -> None:
    if (plain := plain_question(sys.argv[1:])) is None:
        from services.cli.main import main

        return main()
    from services.cli.asking import print_answer

    question, library, as_json = plain
    with reporting():
        return print_answer({"question": question}, library, as_json)


def plain_question(arguments: Sequence[str]) -> tuple[str, Path | None, bool] | None:
    """The question, the library and `--json`, if the arguments are `ask` with nothing else."""
    rest = iter(arguments)
    if next(rest, None) != "ask":
        return None
    words, library, as_json = [], os.environ.get("STEPSIGHT_LIBRARY"), False
    for argument in rest:
        if argument == "--json":
            as_json = True
        elif argument == "--library" and (library := next(rest, None)):
            continue
        elif argument.startswith("-"):
            return None
        else:
            words.append(argument)
    return (" ".join(words), Path(library) if library else None, as_json) if words else None


@contextmanager
def reporting() -> Iterator[None]:
    """Keeps libraries quiet, and turns what a user can act on into a line and an exit status."""
    logging.basicConfig(format="%(message)s", level=logging.WARNING)
    os.environ.setdefault("TRANSFORMERS_VERBOSITY", "error")
    os.environ.setdefault("HF_HUB_DISABLE_TELEMETRY", "1")
    try:
        yield
    except StepsightError as error:
        say(f"Error: {error}", error=True)
        sys.exit(1)
    except PermissionError as error:
        say(f"Error: {error.filename}: {error.strerror}.", error=True)
        sys.exit(1)
    except KeyboardInterrupt:
        sys.exit(130)
    except BrokenPipeError:
        # Python flushes once more as it exits, and would complain.
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        sys.exit(1)
