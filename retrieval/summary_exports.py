"""A summary as a file: WebVTT chapters, a Markdown guide with its pictures, or a cut MP4."""

import base64
import html
import io
import re
import zipfile
from collections.abc import Callable
from itertools import groupby
from pathlib import Path

from core.clock import clock
from core.cuts import Cut
from core.records import Video
from core.summary_formats import SummaryFormat
from retrieval.summaries import Summary, SummarySegment
from store.library import Library

PICTURE_SIDE = 480
# Inline markup anywhere, and what opens a list or a rule at the start of a line.
_MARKUP = re.compile(r"[\\`*_{}\[\]<>#|~&$!]|^[-+=]|(?<=\d)[.)](?=\s)")


def export_summary(
    library: Library, video: Video, summary: Summary, form: SummaryFormat, target: Path
) -> None:
    if form == "vtt":
        target.write_bytes(chapters(summary).encode())
    elif form == "markdown":
        pictures = _pictures(library, video)
        text = guide(summary, lambda _, step: _data_url(pictures(step)) if pictures else None)
        target.write_bytes(text.encode())
    elif form == "zip":
        _write_zip(summary, _pictures(library, video), target)
    else:
        from store.cutting import cut_video

        cut_video(library.pixels(video), [Cut(s.start, s.end, s.step) for s in summary.segments], target)


def chapters(summary: Summary) -> str:
    """A cue for each segment, timed in the whole video."""
    cues = (
        f"{number}\n{_stamp(s.start)} --> {_stamp(s.end)}\n{html.escape(_line(s.step), quote=False)}\n"
        for number, s in enumerate(summary.segments, 1)
    )
    return "\n".join(["WEBVTT\n", *cues])


def guide(summary: Summary, picture: Callable[[int, SummarySegment], str | None]) -> str:
    """`picture` gives the address of a numbered step's picture, if it has one."""
    blocks, addresses = [f"# {_markdown(summary.title)}"], []
    for number, showings in enumerate(_steps(summary), 1):
        blocks.append(f"## {number}. {_markdown(showings[0].step)}")
        blocks.append(", ".join(f"{clock(s.start)}\N{EN DASH}{clock(s.end)}" for s in showings))
        if address := picture(number, max(showings, key=lambda s: s.end - s.start)):
            blocks.append(f"![Step {number}][step-{number}]")
            addresses.append(f"[step-{number}]: {address}")
        if showings[0].instruction:
            blocks.append(_markdown(showings[0].instruction))
        elif speech := " ".join(showing.speech for showing in showings if showing.speech):
            blocks.append(f"> {_markdown(speech)}")
    return "\n\n".join([*blocks, *addresses]) + "\n"


def _steps(summary: Summary) -> list[list[SummarySegment]]:
    """Segments of one step that follow each other are one entry of the guide."""
    return [list(showings) for _, showings in groupby(summary.segments, lambda segment: segment.step)]


def _pictures(library: Library, video: Video) -> Callable[[SummarySegment], bytes] | None:
    if video.content != "pixels":
        return None
    from store.media import frame_at

    source = library.pixels(video)

    def jpeg(segment: SummarySegment) -> bytes:
        file = io.BytesIO()
        frame_at(source, (segment.start + segment.end) / 2, PICTURE_SIDE).save(file, "JPEG", quality=80)
        return file.getvalue()

    return jpeg


def _write_zip(summary: Summary, pictures: Callable[[SummarySegment], bytes] | None, target: Path) -> None:
    with zipfile.ZipFile(target, "w") as archive:

        def add(number: int, segment: SummarySegment) -> str | None:
            if pictures is None:
                return None
            archive.writestr(name := f"step-{number:02}.jpg", pictures(segment))
            return name

        archive.writestr("guide.md", guide(summary, add))


def _data_url(jpeg: bytes) -> str:
    return f"data:image/jpeg;base64,{base64.b64encode(jpeg).decode()}"


def _stamp(seconds: float) -> str:
    minutes, milliseconds = divmod(round(seconds * 1000), 60_000)
    return f"{minutes // 60:02}:{minutes % 60:02}:{milliseconds / 1000:06.3f}"


def _line(text: str) -> str:
    return " ".join(text.split())


def _markdown(text: str) -> str:
    return _MARKUP.sub(r"\\\g<0>", _line(text))
