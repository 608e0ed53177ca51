# /// script
# requires-python = ">=3.14"
# dependencies = ["av>=19.2,<20", "huggingface-hub>=2.9,<3", "numpy>=2.6", "pillow>=13.1,<14", "piper-tts>=1.9,<2"]
# ///
"""Records the videos, captions and steps.csv of examples/ from real programs.

    apt install --no-install-recommends adwaita-icon-theme baobab fonts-dejavu-core galculator gnumeric \\
        gpicview librsvg2-common mc mousepad nano netsurf-gtk openbox pcmanfm x11-xserver-utils xarchiver \\
        xdotool xournal xterm xvfb
    uv run scripts/examples/record.py examples [VIDEO_NAME...]

The programs are driven by screen position, as Debian 12 lays them out: look at what comes out.
"""

import argparse
import csv
import random
import re
from functools import cache
from pathlib import Path

import av
import numpy as np
from huggingface_hub import hf_hub_download
from numpy.typing import NDArray
from PIL import Image
from piper_tts import PiperVoice

import backup
import chart
import expenses
from desktop import FRAMES_PER_SECOND, HEIGHT, WIDTH, virtual_desktop
from takes import Take, Task

TASKS = (backup.TASK, expenses.TASK, chart.TASK)
VOICE = "en/en_US/ljspeech/medium/en_US-ljspeech-medium.onnx"  # Trained on public-domain recordings.
SAMPLES_PER_SECOND = 22050
LETTERS_PER_SECOND = 16  # The pace of captions that nobody speaks.
COLUMNS = ("video", "task", "step", "start", "end")


@cache
def voice() -> PiperVoice:
    return PiperVoice.load(*(hf_hub_download("rhasspy/piper-voices", VOICE + end) for end in ("", ".json")))


class Narration:
    def __init__(self, spoken: bool) -> None:
        self.spoken = spoken
        self.cues: list[tuple[float, float, str]] = []
        self.sounds: list[tuple[float, NDArray[np.float32]]] = []

    def say(self, words: str, start: float) -> float:
        """Adds a cue for each sentence, and returns the time after the last one."""
        for sentence in re.split(r"(?<=[.?]) ", words):
            seconds = 0.3 + len(sentence) / LETTERS_PER_SECOND
            if self.spoken:
                sound = np.concatenate([chunk.audio_float_array for chunk in voice().synthesize(sentence)])
                self.sounds.append((start, 0.8 * sound))
                seconds = len(sound) / SAMPLES_PER_SECOND
            self.cues.append((start, start + seconds, sentence))
            start += seconds + 0.2
        return start

    def captions(self) -> str:
        def clock(seconds: float) -> str:
            return "00:{:02.0f}:{:06.3f}".format(*divmod(round(seconds, 3), 60))

        return "WEBVTT\n" + "".join(f"\n{clock(a)} --> {clock(b)}\n{text}\n" for a, b, text in self.cues)

    def soundtrack(self, seconds: float) -> av.AudioFrame:
        samples = np.zeros((1, round(seconds * SAMPLES_PER_SECOND)), np.float32)
        for start, sound in self.sounds:
            first = round(start * SAMPLES_PER_SECOND)
            samples[0, first : first + len(sound)] = sound
        frame = av.AudioFrame.from_ndarray(samples, format="fltp", layout="mono")
        frame.sample_rate, frame.pts = SAMPLES_PER_SECOND, 0
        return frame


def record(task: Task, take: Take, folder: Path) -> list[list[str]]:
    """Writes the take's video and captions, and returns its rows of steps.csv."""
    narration, pauses, rows = Narration(take.narrated), random.Random(take.name), []
    with av.open(folder / f"{take.name}.mp4", "w", options={"movflags": "+faststart"}) as file:
        quality = {"crf": "27", "g": str(10 * FRAMES_PER_SECOND), "threads": "1"}
        video = file.add_stream("libx264", FRAMES_PER_SECOND, quality)
        video.cctx.width, video.cctx.height, video.cctx.pix_fmt = WIDTH, HEIGHT, "yuv420p"
        audio = take.narrated and file.add_stream("aac", SAMPLES_PER_SECOND, layout="mono", bit_rate=40_000)

        def film(picture: Image.Image) -> None:
            file.mux(video.encode(av.VideoFrame.from_image(picture)))

        with virtual_desktop(film) as desktop:
            task.prepare(desktop, take.facts)
            desktop.hold(narration.say(take.opening, 0.2))
            for step in take.steps:
                start = desktop.seconds
                words = step.words[task.takes.index(take)].format_map(take.facts)
                said = narration.say(words, start + pauses.uniform(0.1, 0.6))
                step.do(desktop, take.facts)
                pause = 0.2 if step.finish else pauses.uniform(0.6, 1.6)
                desktop.hold(max(said - desktop.seconds, 0) + pause)
                if step.finish:
                    step.finish(desktop, take.facts)
                rows.append([take.name, task.name, step.name, f"{start:.1f}", f"{desktop.seconds:.1f}"])
        file.mux(video.encode())
        if audio:
            file.mux(audio.encode(narration.soundtrack(desktop.seconds)) + audio.encode())
    (folder / f"{take.name}.en.vtt").write_text(narration.captions())
    return rows


def replace_rows(table: Path, video: str, rows: list[list[str]]) -> None:
    old = list(csv.reader(table.read_text().splitlines()))[1:] if table.exists() else []
    rows = sorted([row for row in old if row[0] != video] + rows, key=lambda row: row[0])
    with table.open("w", newline="") as file:
        csv.writer(file, lineterminator="\n").writerows([COLUMNS, *rows])


def main() -> None:
    takes = {take.name: (task, take) for task in TASKS for take in task.takes}
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("folder", type=Path)
    parser.add_argument("videos", nargs="*", default=list(takes), help="default: all")
    arguments = parser.parse_args()
    if unknown := set(arguments.videos).difference(takes):
        parser.error(f"no take is called {unknown.pop()}; there are {', '.join(takes)}")
    for name in arguments.videos:
        task, take = takes[name]
        folder = arguments.folder / task.name
        folder.mkdir(parents=True, exist_ok=True)
        rows = record(task, take, folder)
        replace_rows(arguments.folder / "steps.csv", name, rows)
        print(f"{name}: {rows[-1][-1]} s", flush=True)


if __name__ == "__main__":
    main()
