"""From cues, which are what is on screen, to utterances, which are what is said."""

import html
import re
from collections import defaultdict
from collections.abc import Iterable
from dataclasses import dataclass
from itertools import islice, pairwise

from core.limits import MAX_ROWS, MAX_VIDEO_SECONDS, check_count, check_time
from core.records import Utterance
from ingest.readers.text import located

# Only the tags that captions use, so that "press <Enter>" stays whole.
_MARKUP = re.compile(
    r"</?(?:[biusc]|v|em|strong|font|span|lang|ruby|rt)(?:[ .][^<>]{0,200})?>|<[\d:.]+>|\{\\[^{}]{0,200}\}",
    re.IGNORECASE,
)
_SOUNDS = re.compile(
    r"^\[[^\[\]]*\]$|[\[(][\w ]{0,20}\b(?:music|applause|laugh\w*|inaudible|silence|__)\b[\w ]{0,20}[\])]"
    r"|[♪♫♬🎵🎶]|^>>+|[\0\ufeff\u200b\u200e\u200f]",
    re.IGNORECASE,
)
ROLLING_GAP_SECONDS = 0.1
ROLLING_SHARE = 0.25


@dataclass(frozen=True)
class Cue:
    start_seconds: float
    end_seconds: float
    text: str


def utterances(cues: Iterable[Cue]) -> tuple[Utterance, ...]:
    """In time order and never overlapping, without markup, sound descriptions or rolled-over lines."""
    cues = list(islice(cues, MAX_ROWS + 1))
    check_count(len(cues), MAX_ROWS, "cues")
    ordered = sorted(dict.fromkeys(cues), key=lambda cue: cue.start_seconds)
    with located("The last cue"):
        check_time(ordered[-1].start_seconds if ordered else 0)
    texts = (" ".join(_SOUNDS.sub(" ", line) for line in lines) for lines in _new_lines(ordered))
    together = defaultdict(list)
    for cue, text in zip(ordered, texts, strict=True):
        if any(character.isalnum() for character in text):
            together[cue.start_seconds].append((cue.end_seconds, text))
    spoken = [
        Cue(start, max(end for end, _ in parts), " ".join(text for _, text in parts))
        for start, parts in together.items()
    ]
    limits = [cue.start_seconds for cue in spoken[1:]] + [cue.end_seconds for cue in spoken[-1:]]
    return tuple(
        Utterance(
            start_seconds=round(max(cue.start_seconds, 0), 3),
            end_seconds=round(max(min(cue.end_seconds, limit, MAX_VIDEO_SECONDS), cue.start_seconds, 0), 3),
            text=cue.text,
        )
        for cue, limit in zip(spoken, limits, strict=True)
    )


def _new_lines(cues: list[Cue]) -> list[list[str]]:
    """Rolling captions show a line again above the next one. Elsewhere, a line shown twice was said twice."""
    shown = [_lines(cue.text) for cue in cues]
    carried = [0] * len(cues)
    for at, (before, cue) in enumerate(pairwise(cues), start=1):
        if cue.start_seconds - before.end_seconds <= ROLLING_GAP_SECONDS:
            carried[at] = next((n for n in (3, 2, 1) if shown[at][:n] == shown[at - 1][-n:]), 0)
    scrolls = any(0 < count < len(lines) for count, lines in zip(carried, shown, strict=True))
    if not scrolls or sum(map(bool, carried)) < ROLLING_SHARE * len(cues):
        return shown
    return [lines[count:] for count, lines in zip(carried, shown, strict=True)]


def _lines(text: str) -> list[str]:
    plain = html.unescape(_MARKUP.sub("", re.sub(r"(?i)<br ?/?>", "\n", text)))
    return [" ".join(line.split()) for line in plain.splitlines() if line.strip()]
