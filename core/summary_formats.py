"""The forms that a summary can take."""

from typing import Literal

SummaryFormat = Literal["json", "vtt", "markdown", "zip", "mp4"]
SUFFIXES: dict[SummaryFormat, str] = {
    "json": ".json",
    "vtt": ".vtt",
    "markdown": ".md",
    "zip": ".zip",
    "mp4": ".mp4",
}
