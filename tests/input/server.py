"""A real server on a filled library, in a process of its own, and small sound files to send it."""

import io
import json
import resource
import subprocess
import sys
import zipfile
from contextlib import contextmanager
from pathlib import Path

import httpx2
import numpy as np

from benchmarks.growth import samples
from core.settings import Settings
from services import hosting
from services.application import Application
from services.holding import read_address
from tests.colour_tasks import write_takes
from tests.faults.story import QuickModels
from tests.footage import write_video
from tests.paintshop import ended, eventually

HEADER = "video,task,step,start,end\n"
GUIDE = "# tea\n\n1. boil the water\n2. add the tea leaves\n3. pour the milk\n"
CAPTIONS = "WEBVTT\n\n00:02.000 --> 00:07.000\nFirst boil the water.\n"


class Readers:
    """Stands in for the reranker and the MLLM."""

    most_frames = 1

    def scores(self, question, passages):
        return [5.0] * len(passages)

    def stream(self, prompt, frames):
        yield "Boil the water."


class SmallModels(QuickModels):
    def reranker(self):
        return Readers()

    def mllm(self):
        return Readers()


class Served:
    def __init__(self, process, folder, http):
        self.process, self.folder, self.http = process, folder, http
        self.url = str(http.base_url).rstrip("/")

    def upload(self, files, **fields):
        """The job's outcomes, by file name."""
        sent = [("file", item) for item in files.items()]
        job = ended(self.http, self.http.post("/v1/videos", files=sent, data=fields))
        assert job["state"] == "done", job
        return {Path(outcome["file"]).name: outcome for outcome in job["files"]}

    def refusal(self, name, content):
        outcome = self.upload({name: content})[name]
        assert outcome["status"] == "failed", outcome
        return outcome["message"]

    def fill(self):
        takes = self.folder / "takes"
        files = {path.name: path.read_bytes() for path in takes.iterdir()}
        outcomes = self.upload(files | {"guide.md": GUIDE, "tea2.vtt": CAPTIONS})
        assert "failed" not in {outcome["status"] for outcome in outcomes.values()}, outcomes

    @contextmanager
    def capped(self, megabytes, seconds):
        """Inside, the kernel denies it more memory than this, and kills it after this much CPU time."""
        pid = self.process.pid
        status = dict(line.split(":") for line in Path(f"/proc/{pid}/status").read_text().splitlines())
        ticks = Path(f"/proc/{pid}/stat").read_text().rpartition(")")[2].split()[11:13]
        caps = {
            resource.RLIMIT_DATA: (int(status["VmData"].split()[0]) << 10) + (megabytes << 20),
            resource.RLIMIT_CPU: sum(map(int, ticks)) // 100 + 1 + seconds,
        }
        for kind, most in caps.items():
            resource.prlimit(pid, kind, (most, resource.getrlimit(kind)[1]))
        try:
            yield
        finally:
            for kind in caps:
                resource.prlimit(pid, kind, resource.getrlimit(kind))


@contextmanager
def serving(folder):
    write_takes(folder / "takes")
    with (folder / "log").open("w") as log:
        command = [sys.executable, "-m", __name__, str(folder / "library")]
        process = subprocess.Popen(command, stderr=log, cwd=Path(__file__).parents[2])
    try:
        address = eventually(lambda: process.poll() is not None or read_address(folder / "library"))
        assert process.poll() is None, (folder / "log").read_text()
        with httpx2.Client(base_url=address.url, timeout=120, trust_env=False) as http:
            served = Served(process, folder, http)
            served.fill()
            yield served
    finally:
        process.kill()
        process.wait()


def zipped(members, method=zipfile.ZIP_DEFLATED):
    file = io.BytesIO()
    with zipfile.ZipFile(file, "w", method, compresslevel=1) as archive:
        for name, content in members.items():
            archive.writestr(name, content)
    return file.getvalue()


def unzipped(content):
    with zipfile.ZipFile(io.BytesIO(content)) as archive:
        return {name: archive.read(name) for name in archive.namelist()}


def sound_files(folder):
    """One of each format, by name."""
    np.savez_compressed(folder / "a.npz", features=np.eye(7))
    table = samples.rows("shelf", 2, 3)
    paths = [
        write_video(folder / "a.mp4", [("green", 3)]),
        samples.write_table(folder / "steps.csv", table),
        samples.write_table(folder / "steps.xlsx", table),
        samples.write_docx(folder / "a.docx", 3),
        folder / "a.npz",
    ]
    chapters = [{"start_time": 0, "end_time": 5, "title": "Boil"}]
    texts = {
        "a.vtt": samples.captions(3),
        "a.srt": samples.captions(3, mark=","),
        "a.json": samples.whisper(3),
        "a.info.json": json.dumps({"title": "Tea", "duration": 9, "chapters": chapters}),
        "a.md": GUIDE,
        "a.txt": "\n".join(samples.numbered(3)),
        "a.html": samples.page(3, marked_up=True),
        "COIN.json": json.dumps({"database": {"v": {"annotation": [{"label": "boil", "segment": [1, 2]}]}}}),
    }
    release = {"tasks_primary.txt": "1\ntea\nurl\n2\nboil,pour\n", "annotations/1_v.csv": "1,0,2\n2,2,3\n"}
    return (
        {path.name: path.read_bytes() for path in paths}
        | {name: text.encode() for name, text in texts.items()}
        | {"a.pdf": samples.text_pdf(samples.numbered(3)), "a.zip": zipped(release)}
    )


if __name__ == "__main__":
    hosting.Application = lambda settings: Application(settings, SmallModels(settings))
    hosting.serve(Settings(library=Path(sys.argv[1]), transcriber="off"), [], "127.0.0.1", 0)
