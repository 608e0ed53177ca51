"""What the doctor reports."""

from collections.abc import Iterable
from typing import Literal

from pydantic import Field

from core.records import Record

Part = Literal["opening", "library", "files", "graph", "vectors", "models", "disk"]
# A moved folder of 10,000 videos is one matter, not 10,000.
MOST_FINDINGS = 20
MOST_NAMES = 5


class Finding(Record):
    """With a `fault`, answers are wrong or missing, or something is lost. A `warning` can wait."""

    severity: Literal["fault", "warning"]
    problem: str
    remedy: str


class Check(Record):
    part: Part
    state: Literal["ok", "warning", "fault", "skipped"]
    summary: str = Field(description="What was checked, or why it was not.")
    findings: tuple[Finding, ...] = Field(default=(), description=f"The first {MOST_FINDINGS}, faults first.")
    more_findings: int = 0


class Diagnosis(Record):
    healthy: bool = Field(description="No check found a fault.")
    checks: tuple[Check, ...]


def fault(problem: str, remedy: str) -> Finding:
    return Finding(severity="fault", problem=problem, remedy=remedy)


def warning(problem: str, remedy: str) -> Finding:
    return Finding(severity="warning", problem=problem, remedy=remedy)


def failure(error: Exception) -> Finding:
    """Stepsight's errors give the cause in their first sentence, and the remedy in the rest."""
    cause, _, remedy = str(error).partition(". ")
    return fault(f"{cause.rstrip('.')}.", remedy or "Mend that, and run `stepsight doctor` again.")


def checked(part: Part, summary: str, findings: Iterable[Finding]) -> Check:
    found = sorted(findings, key=lambda finding: finding.severity)
    return Check(
        part=part,
        state=found[0].severity if found else "ok",
        summary=summary,
        findings=tuple(found[:MOST_FINDINGS]),
        more_findings=len(found[MOST_FINDINGS:]),
    )


def skipped(part: Part, reason: str) -> Check:
    return Check(part=part, state="skipped", summary=reason)


def diagnosis(checks: Iterable[Check]) -> Diagnosis:
    made = tuple(checks)
    return Diagnosis(healthy=all(check.state != "fault" for check in made), checks=made)


def counted(number: int, noun: str) -> str:
    return f"{number:,} {noun}{'' if number == 1 else 's'}"


def some(names: Iterable[str]) -> str:
    """The first few of the names."""
    distinct = sorted(set(names))
    rest = len(distinct) - MOST_NAMES
    return ", ".join(distinct[:MOST_NAMES]) + (f" and {rest:,} more" if rest > 0 else "")
