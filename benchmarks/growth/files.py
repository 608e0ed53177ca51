"""The readers. Documents and workbooks are read in this process, where their cost can be seen."""

from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np

from benchmarks.growth import Input, Work, samples
from core.jobs import Outcome
from ingest.annotating import attach_annotations
from ingest.readers.annotations import read_annotations
from ingest.readers.captions import read_captions
from ingest.readers.documents import parse_document
from ingest.readers.features import read_features
from ingest.readers.spreadsheets import read_sheets
from ingest.sources import find_sources


def saved(
    name: str, content: Callable[[int], str | bytes], read: Callable[[Path], Any]
) -> Callable[..., Work]:
    def prepare(folder: Path, size: int) -> Work:
        made = content(size)
        (folder / name).write_bytes(made.encode() if isinstance(made, str) else made)
        return partial(read, folder / name)

    return prepare


def document(name: str, content: Callable[[int], str | bytes]) -> Callable[..., Work]:
    return saved(name, content, parse_document)


def table(folder: Path, rows: int) -> Work:
    return partial(
        read_annotations, samples.write_table(folder / "a.csv", samples.rows("tea", rows // 10, 10))
    )


def workbook(folder: Path, rows: int) -> Work:
    path = samples.write_table(folder / "a.xlsx", samples.rows("tea", rows // 10, 10))
    return partial(read_sheets, path, rows)


def word(folder: Path, steps: int) -> Work:
    return partial(parse_document, samples.write_docx(folder / "a.docx", steps))


def features(folder: Path, seconds: int) -> Work:
    np.savez(folder / "a.npz", features=np.ones((seconds, 768), np.float16))
    return partial(read_features, folder / "a.npz")


def typed(steps: int) -> str:
    return "\n".join(samples.numbered(steps))


def with_prose(lines: int) -> str:
    return typed(10) + "\n\nBackground\n\n" + "\n".join(samples.sentences(lines))


def videos(name: str, one_by_one: bool, folder: Path, count: int) -> Work:
    """Empty files with captions and a row each: only their names are looked at."""
    paths = [folder / f"{name.format(number)}.mp4" for number in range(count)]
    for path in paths:
        path.parent.mkdir(exist_ok=True)
        path.touch()
        path.with_suffix(".vtt").touch()
    rows = [[str(path.relative_to(folder)), "tea", "boil", "0", "1"] for path in paths]
    steps = samples.write_table(folder / "steps.csv", [*samples.rows("", 0, 0), *rows])

    def work() -> None:
        outcomes: list[Outcome] = []
        sources = find_sources([*paths, steps] if one_by_one else [folder], False, lambda _: False)
        attach_annotations(sources, None, outcomes)
        assert len(sources.videos) == count, outcomes[:1]

    return work


INPUTS = [
    Input("WebVTT, cues", 300, saved("a.vtt", samples.captions, read_captions)),
    Input("SRT, cues", 300, saved("a.srt", partial(samples.captions, mark=","), read_captions)),
    Input("Whisper JSON, segments", 300, saved("a.json", samples.whisper, read_captions)),
    Input("steps.csv, rows", 1000, table),
    Input("steps.xlsx, rows", 500, workbook),
    Input("Features, seconds", 600, features),
    Input("Plain text, steps", 100, document("a.txt", typed)),
    Input("Plain text, lines of one paragraph", 2000, document("a.txt", with_prose)),
    Input("Markdown, steps", 100, document("a.md", typed)),
    Input("HTML, steps", 100, document("a.html", partial(samples.page, marked_up=False))),
    Input("HTML with schema.org, steps", 100, document("a.html", partial(samples.page, marked_up=True))),
    Input("DOCX, steps", 100, word),
    Input("PDF, steps at 25 a page", 50, document("a.pdf", lambda n: samples.text_pdf(samples.numbered(n)))),
    Input("Sorting files, videos given one by one", 200, partial(videos, "take {}", True)),
    Input("Sorting files, folders that each hold video.mp4", 200, partial(videos, "{}/video", False)),
]
