"""Times as people type them: 65.5, 65,5, 1:05, 00:01:05.5, 1m 5s."""

import re
import unicodedata
from collections.abc import Iterable

LONGEST_TIME = 40
_CLOCK = re.compile(r"(?:(\d+):(?=[0-5]?\d:))?(\d+):([0-5]?\d(?:[.,]\d+)?)")
_NUMBER = r"(\d+(?:[.,]\d*)?(?:e[-+]?\d\d?)?|[.,]\d+)"
_UNITS = re.compile(
    rf"(?:{_NUMBER}h(?:ours?|rs?)?)?(?:{_NUMBER}m(?:in(?:ute)?s?)?)?(?:{_NUMBER}(?:s(?:ec(?:ond)?s?)?)?)?"
)
_GROUPED = re.compile(r"[1-9]\d{0,2}([.,'])\d{3}(?:\1\d{3})*(?!\1)[.,]\d+")
_DECIMAL_OR_THOUSANDS = re.compile(r"[1-9]\d{0,2}([.,])\d{3}")


def decimal_marks(times: Iterable[str]) -> set[str]:
    """The marks that these times use for fractions beyond doubt."""
    sure = (time for time in times if not _DECIMAL_OR_THOUSANDS.fullmatch(time))
    return {found[1] for time in sure if (found := re.search(r"([.,])\d+\D*$", time))}


def parse_seconds(time: str, marks: set[str]) -> float:
    """`marks` are the file's decimal marks: with any other, `1,234` may be 1.234 s or 1234 s."""
    text = "".join(unicodedata.normalize("NFKC", time).lower().split()).removeprefix("'").removeprefix("+")
    if len(text) > LONGEST_TIME:
        raise ValueError(f"{time[:LONGEST_TIME]!r}... is not a time")
    if (doubtful := _DECIMAL_OR_THOUSANDS.fullmatch(text)) and doubtful[1] not in marks:
        whole, fraction = text.replace(doubtful[1], ""), text + "0"
        raise ValueError(f"{time!r} may be thousands or a fraction; write {whole} or {fraction}")
    if grouped := _GROUPED.fullmatch(text):
        text = text.replace(grouped[1], "")
    parts = _CLOCK.fullmatch(text) or _UNITS.fullmatch(text)
    if not text or not parts:
        raise ValueError(f"{time!r} is not a time; write seconds (65.5) or h:mm:ss (0:01:05.5)")
    hours, minutes, seconds = (float((part or "0").replace(",", ".")) for part in parts.groups())
    return round(hours * 3600 + minutes * 60 + seconds, 6)
