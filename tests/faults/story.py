"""A round of ingests, corrections and removals that ends with an empty library, and how to compare libraries."""

import io
import json
import re
import zlib

import numpy as np

from core.jobs import IngestRequest
from core.records import Segment
from model.sentences import unit_rows
from services.application import Application
from tests.footage import ColourModels, write_video

SCENES = {
    "paint/monday": [("red", 6), ("green", 5), ("blue", 6)],
    "paint/tuesday": [("red", 5), ("green", 7), ("blue", 5)],
    "paint/unlabelled": [("red", 7), ("green", 5), ("blue", 6)],
    "stripes/zebra": [("white", 9), ("black", 9)],
    "paint the wall": [("red", 4), ("green", 8), ("blue", 6)],
}
STEPS = """video,task,step,start,end
monday,paint,prime it red,0,6
monday,paint,tape it green,6,11
monday,paint,coat it blue,11,17
tuesday,paint,prime it red,0,5
tuesday,paint,tape it green,5,12
tuesday,paint,coat it blue,12,17
absent,paint,prime it red,0,3
absent,paint,coat it blue,3,9
"""
CARD = b"# Stripes\n\n1. Brush the white ground.\n2. Rule the black lines.\n"
CAPTIONS = (
    b"WEBVTT\n\n00:01.000 --> 00:05.000\nfirst the white ground\n\n00:09.000 --> 00:14.000\nnow black lines\n"
)


class WordEncoder:
    """A text is its words, hashed. It starts at once, and these tests start hundreds of processes."""

    def encode(self, texts):
        rows = np.full((len(texts), 64), 0.01)
        for row, text in zip(rows, texts, strict=True):
            for word in re.findall(r"\w+", text.lower()):
                row[zlib.crc32(word.encode()) % 64] += 1
        return unit_rows(rows)


class QuickModels(ColourModels):
    def sentence_encoder(self, name):
        return WordEncoder()


def open_application(settings):
    return Application(settings, QuickModels(settings))


def write_files(folder):
    for name, scenes in SCENES.items():
        write_video(folder / "videos" / f"{name}.mp4", scenes)
    (folder / "videos" / "steps.csv").write_text(STEPS)
    write_video(folder / "okapi.mp4", [("white", 8), ("black", 11)])


def upload(app, folder):
    files = {"okapi.mp4": (folder / "okapi.mp4").read_bytes(), "okapi.vtt": CAPTIONS, "card.md": CARD}
    return app.upload([(name, io.BytesIO(content)) for name, content in files.items()], "stripes")


RETIMED = [Segment(step="prime it red", start_seconds=1, end_seconds=4, source="correction")]
# Each takes the application and the folder of `write_files`. The first three return a job.
JOBS = {
    "ingest": lambda app, folder: app.ingest(IngestRequest(paths=(str(folder / "videos"),))),
    "upload": upload,
    "reindex": lambda app, folder: app.reindex(),
}
ACTS = JOBS | {
    "rename": lambda app, folder: app.editor.rename_step("paint", "tape it green", "mask the edges"),
    "retime": lambda app, folder: app.editor.retime("tuesday", RETIMED),
    "move": lambda app, folder: app.editor.move_video("tuesday", "touch up"),
    "remove card": lambda app, folder: app.editor.remove_document("card"),
}
REMOVED = ["okapi", "tuesday", "monday", "zebra", "unlabelled", "absent", "paint the wall"]
ACTS |= {f"remove {name}": lambda app, folder, name=name: app.editor.remove_video(name) for name in REMOVED}


def finish_jobs(app):
    app.jobs.resume()
    for job in app.jobs.open():
        ended = app.jobs.get(job.id, wait_seconds=120)
        assert ended.state == "done", ended
        assert [outcome for outcome in ended.files if outcome.status == "failed"] == []


def points_of(app):
    manifest, vectors = app.stores.library.manifest, app.stores.vectors
    hits = vectors.search("texts", np.ones(64, np.float32), 10_000, {})
    hits += vectors.search("frames", np.ones(manifest.dimensions or 7, np.float32), 10_000, {})
    return sorted(
        json.dumps(hit.payload | {"rival": 0, "score": round(hit.score, 2)}, sort_keys=True) for hit in hits
    )


def state_of(app):
    """All that the library and its indexes hold, less what is random or tells the time."""
    app.indexer.catch_up()
    library, graph = app.stores.library, app.stores.graph

    def plain(text):
        return re.sub(r'uploads/\w+|"modified_ns":\d+', "", text)

    files = [path for path in library.folder.rglob("*") if path.is_file()]
    names = {path: path.relative_to(library.folder).as_posix() for path in files}
    shelves = ("videos/", "documents/", "corrections/", "inferences/")
    tasks = [task.id for task in graph.tasks()]
    return {
        "records": {
            name: plain(path.read_text()) for path, name in names.items() if name.startswith(shelves)
        },
        "frames": {name: path.stat().st_size for path, name in names.items() if path.name == "frames.npz"},
        "owners": {path.parent.name for path, name in names.items() if name.startswith("arrays/")}
        - {"library"},
        "loose": sorted(plain(n) for n in names.values() if re.search(r"^(uploads|queue)/|\.part$", n)),
        "graphs": [(graph.task_graph(task), graph.instructions(task)) for task in tasks],
        "videos": graph.videos(),
        "clips": graph.clips_of_videos(graph.ids("Video")),
        "points": points_of(app),
    }
