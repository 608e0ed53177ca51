"""Made-up files of any size."""

import json
import random
import zlib
from collections.abc import Sequence
from fractions import Fraction
from itertools import product
from pathlib import Path

import av
import docx
import numpy as np
import openpyxl

VERBS = "rinse cut fold press tighten measure heat stir wipe drill sand glue paint lift turn check pour mix"
KINDS = "small large red left upper wooden steel round spare inner cold dry soft front long"
THINGS = (
    "bolt panel dough lid hose filter frame cable onion board wheel valve sauce hinge cloth tray pipe jar"
)


def step_names(count: int) -> list[str]:
    """All different, and the same ones every time."""
    words = product(VERBS.title().split(), KINDS.split(), THINGS.split())
    names = [f"{verb} the {kind} {thing}" for verb, kind, thing in words]
    random.Random(0).shuffle(names)
    return [names[at % len(names)] + " again" * (at // len(names)) for at in range(count)]


def sentences(count: int) -> list[str]:
    return [f"{name}, and leave it to rest while you fetch the next part." for name in step_names(count)]


def captions(count: int, seconds: int = 3, mark: str = ".") -> str:
    def stamp(at: int) -> str:
        return f"{at // 3600:02}:{at // 60 % 60:02}:{at % 60:02}{mark}000"

    cues = (
        f"{at + 1}\n{stamp(at * seconds)} --> {stamp((at + 1) * seconds)}\n{text}\n"
        for at, text in enumerate(sentences(count))
    )
    return "WEBVTT\n\n" * (mark == ".") + "\n".join(cues)


def whisper(count: int) -> str:
    segments = [
        {"start": 3 * at, "end": 3 * at + 3, "text": text} for at, text in enumerate(sentences(count))
    ]
    return json.dumps({"segments": segments})


def rows(task: str, videos: int, steps: int) -> list[list[str]]:
    """With its header. Each video swaps some neighbours, and leaves out a step in twenty."""
    table, chance = [["video", "task", "step", "start", "end"]], random.Random(0)
    names = step_names(steps)
    for video in range(videos):
        places = sorted(range(steps), key=lambda at: at + chance.gauss(0, 0.4))
        kept = [names[at] for at in places if chance.random() > 0.05]
        table += [
            [f"{task} {video}", task, name, f"{5 * at}", f"{5 * at + 4.5}"] for at, name in enumerate(kept)
        ]
    return table


def write_table(path: Path, table: Sequence[Sequence[str]]) -> Path:
    if path.suffix == ".xlsx":
        workbook = openpyxl.Workbook()
        for row in table:
            workbook.worksheets[0].append(list(row))
        workbook.save(path)
    else:
        path.write_text("\n".join(map(",".join, table)))
    return path


def numbered(count: int) -> list[str]:
    """No more than 100 to a list, as nobody types four digits before a step."""
    return [f"{at % 100 + 1}. {text}" for at, text in enumerate(sentences(count))]


def page(count: int, marked_up: bool) -> str:
    steps = [{"@type": "HowToStep", "text": text} for text in sentences(count)]
    markup = json.dumps(
        {"@context": "https://schema.org", "@type": "HowTo", "name": "Build it", "step": steps}
    )
    script = f'<script type="application/ld+json">{markup}</script>' * marked_up
    items = "".join(f"<li><b>{text[:12]}</b>{text[12:]}</li>" for text in sentences(count))
    return f"<html><head>{script}</head><body><h1>Build it</h1><h2>Steps</h2><ol>{items}</ol></body></html>"


def write_docx(path: Path, count: int) -> Path:
    document = docx.Document()
    document.add_heading("Build it", 0)
    style = document.styles["List Number"]
    for text in sentences(count):
        document.add_paragraph(text, style)
    document.save(str(path))
    return path


def pdf(pages: Sequence[bytes]) -> bytes:
    """`pages` are their drawing commands."""
    kids = " ".join(f"{4 + 2 * at} 0 R" for at in range(len(pages)))
    objects = [
        b"<</Type/Catalog/Pages 2 0 R>>",
        f"<</Type/Pages/Count {len(pages)}/Kids[{kids}]>>".encode(),
        b"<</Type/Font/Subtype/Type1/BaseFont/Helvetica>>",
    ]
    for packed in map(zlib.compress, pages):
        objects += [
            b"<</Type/Page/Parent 2 0 R/MediaBox[0 0 595 842]/Resources<</Font<</F 3 0 R>>>>/Contents %d 0 R>>"
            % (len(objects) + 2),
            b"<</Length %d/Filter/FlateDecode>>stream\n%b\nendstream" % (len(packed), packed),
        ]
    content, places = b"%PDF-1.4\n", []
    for number, body in enumerate(objects, start=1):
        places.append(b"%010d 00000 n \n" % len(content))
        content += b"%d 0 obj\n%b\nendobj\n" % (number, body)
    size = len(objects) + 1
    table = b"xref\n0 %d\n0000000000 65535 f \n%b" % (size, b"".join(places))
    return b"%b%btrailer<</Size %d/Root 1 0 R>>\nstartxref\n%d\n%%%%EOF" % (
        content,
        table,
        size,
        len(content),
    )


def text_pdf(lines: Sequence[str]) -> bytes:
    drawn = [f"({line}) Tj T*" for line in lines]
    pages = (" ".join(drawn[at : at + 25]) for at in range(0, len(drawn), 25))
    return pdf([f"BT /F 11 Tf 22 TL 60 700 Td {text} ET".encode() for text in pages])


def write_slides(path: Path, seconds: int, slide_seconds: int) -> Path:
    """A frame a second. Each slide is a mosaic of its own."""
    with av.open(str(path), "w") as container:
        stream = container.add_stream("libx264", rate=1, options={"qp": "0", "preset": "ultrafast"})
        stream.cctx.width, stream.cctx.height = 320, 240
        for second in range(seconds):
            if second % slide_seconds == 0:
                tiles = np.random.default_rng([seconds, second]).integers(0, 255, (3, 4, 3), np.uint8)
                pixels = tiles.repeat(80, axis=0).repeat(80, axis=1)
            frame = av.VideoFrame.from_ndarray(pixels)
            frame.pts, frame.time_base = second, Fraction(1)
            container.mux(stream.encode(frame))
        container.mux(stream.encode())
    return path
