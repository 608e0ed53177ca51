"""The predict, check and rule commands."""

from itertools import groupby
from pathlib import Path
from typing import Annotated, Any

import typer

from services.cli.client import connect
from services.cli.options import EngineOption, JsonOption, LibraryOption, TaskOption
from services.cli.output import print_json, print_table, say

commands = typer.Typer()
rules = typer.Typer(description="Pin, strike or list rules on what must come first.", no_args_is_help=True)
commands.add_typer(rules, name="rule")

SHOWN_STEPS = 5
Steps = Annotated[
    list[str] | None,
    typer.Argument(metavar="STEP...", help="The steps done, in order. Put quotes around each name."),
]
TaskArgument = Annotated[str, typer.Argument(help="A task's name or id.")]
StepArgument = Annotated[str, typer.Argument(help="The later step.")]
NeedsArgument = Annotated[str, typer.Argument(help="The step that comes first.")]


@commands.command()
def predict(
    steps: Steps = None,
    task: TaskOption = None,
    horizon: Annotated[int, typer.Option(min=0, max=100, help="The most steps to plan.")] = 5,
    engine: EngineOption = None,
    library: LibraryOption = None,
    as_json: JsonOption = False,
) -> None:
    """Say what comes next after these steps, and plan the rest."""
    with connect(library) as client:
        found = client.post("/v1/predict", history=steps or [], task=task, horizon=horizon, engine=engine)
    if as_json:
        print_json(found)
        return
    _say_task(found)
    if found["finished"]:
        say("Finished: no step is left to do.")
        return
    chances = [(step["probability"], step["step"]) for step in found["next"]]
    likeliest = sorted([*chances, (found["end_probability"], "(the end)")], reverse=True)[:SHOWN_STEPS]
    print_table(
        ["chance", "next"], ([f"{chance:.0%}", step] for chance, step in likeliest if chance >= 0.005)
    )
    if found["plan"]:
        say("Plan:")
    for number, (step, run) in enumerate(groupby(found["plan"]), 1):
        times = len(list(run))
        say(f"{number:>3}. {step}" + (f" ({times} times)" if times > 1 else ""))


@commands.command()
def check(
    steps: Steps = None,
    task: TaskOption = None,
    finished: Annotated[
        bool, typer.Option("--finished", help="The run is over: steps still due are missing.")
    ] = False,
    engine: EngineOption = None,
    library: LibraryOption = None,
    as_json: JsonOption = False,
) -> None:
    """Find wrong, misordered and missing steps."""
    with connect(library) as client:
        found = client.post("/v1/check", steps=steps or [], task=task, finished=finished, engine=engine)
    if as_json:
        print_json(found)
        return
    _say_task(found)
    for mistake in found["mistakes"]:
        place = f"step {mistake['index'] + 1}" if mistake["index"] < len(steps or []) else "the end"
        say(f"At {place}, {mistake['kind'].replace('_', ' ')}: {mistake['reason']}")
    if not found["mistakes"]:
        say("No mistakes." if finished else "No mistakes so far.")
        if not found["usual_order"]:
            say("The order is an unusual one.")


def _add_rule_command(name: str, holds: bool | None, description: str) -> None:
    """`holds` is None for the command that takes a rule back."""

    @rules.command(name, description=description)
    def edit(
        task: TaskArgument,
        step: StepArgument,
        needs: NeedsArgument,
        library: LibraryOption = None,
        as_json: JsonOption = False,
    ) -> None:
        pair = {"step": step, "needs": needs}
        if holds is None:
            _rules(library, as_json, task, "DELETE", params=pair)
        else:
            _rules(library, as_json, task, "POST", json=pair | {"holds": holds})


_add_rule_command("pin", True, "Make STEP need NEEDS first, whatever videos and documents say.")
_add_rule_command("strike", False, "Let STEP be done without NEEDS before it.")
_add_rule_command("unpin", None, "Take back a pin or a strike.")


@rules.command("list")
def list_rules(task: TaskArgument, library: LibraryOption = None, as_json: JsonOption = False) -> None:
    """List a task's pinned and struck rules."""
    _rules(library, as_json, task, "GET")


def _rules(library: Path | None, as_json: bool, task: str, method: str, **options: Any) -> None:
    with connect(library) as client:
        found = client.call(method, f"/v1/tasks/{client.id_of('task', task)}/rules", **options)
    if as_json:
        print_json(found)
    elif found["rules"]:
        rows = (["pinned" if r["holds"] else "struck", r["step"], r["needs"]] for r in found["rules"])
        print_table(["rule", "step", "needs"], rows)
    else:
        say(f"{found['task']} has no pinned or struck rules. `stepsight graph` shows the mined ones.")


def _say_task(found: dict[str, Any]) -> None:
    chance = found["task_probability"]
    say(f"Task: {found['task']}" + (f" ({chance:.0%} sure; --task names another)" if chance < 0.995 else ""))
