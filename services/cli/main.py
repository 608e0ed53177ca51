"""The `stepsight` command."""

import typer

from services.cli import (
    alignment,
    ask,
    doctor,
    follow,
    ingest,
    library,
    procedure,
    search,
    serve_model,
    summaries,
    training,
)
from services.cli.start import reporting

app = typer.Typer(
    description="Learns the steps of tasks from how-to videos and documents, then searches, answers and follows.",
    no_args_is_help=True,
    pretty_exceptions_enable=False,
)
app.add_typer(ingest.commands)
app.add_typer(library.commands)
app.add_typer(search.commands)
app.add_typer(ask.commands)
app.add_typer(procedure.commands)
app.add_typer(follow.commands)
app.add_typer(alignment.commands)
app.add_typer(summaries.commands)
app.add_typer(doctor.commands)
app.add_typer(training.commands)
app.add_typer(training.dialog_commands)
app.add_typer(serve_model.commands)


def main() -> None:
    with reporting():
        app()
