"""Word error, timing and speed of transcription, on recipes read aloud by Piper's synthetic voices.

uv run --with piper-tts python -m benchmarks.transcription --data DIR
"""

import argparse
import re
import tempfile
import time
from collections.abc import Sequence
from importlib import import_module
from pathlib import Path

import av
import numpy as np
from huggingface_hub import hf_hub_download

from benchmarks.youcook2 import load_recipes
from core.records import Utterance
from core.settings import Settings
from ingest.speech import transcribe
from model.models import Models
from model.voice import Samples

VOICES = [f"en/en_US/{name}/medium/en_US-{name}-medium.onnx" for name in ("john", "ljspeech")]
RATE = 22_050
SENTENCES = 40
PAUSES_SECONDS = (0.3, 0.5, 0.3, 4.0)


def words(text: str) -> list[str]:
    return re.findall(r"[a-z]+", text.lower())


def word_error(said: Sequence[str], heard: Sequence[str]) -> float:
    """Edit distance in words, as a share of the words said."""
    row = list(range(len(heard) + 1))
    for count, word in enumerate(said, start=1):
        above, row = row, [count]
        for at, other in enumerate(heard):
            row.append(min(above[at] + (word != other), above[at + 1] + 1, row[-1] + 1))
    return row[-1] / len(said)


def narrate(data: Path) -> tuple[Samples, list[Utterance]]:
    """A sentence from each of the first dishes; none has a number, since numbers have two spellings."""
    piper = import_module("piper_tts")
    files = [
        [hf_hub_download("rhasspy/piper-voices", name + end) for end in ("", ".json")] for name in VOICES
    ]
    voices = [piper.PiperVoice.load(*pair) for pair in files]
    steps = (recipes[0].instructions[-1].text for recipes in load_recipes(data).values() if recipes)
    sentences = [text for step in steps if re.fullmatch(r"[A-Za-z ,.]{25,140}", text := step.split(". ")[0])]
    repeatable = piper.SynthesisConfig(noise_scale=0, noise_w_scale=0)
    sounds, truth, now = [], [], 0.0
    for at, text in enumerate(sentences[:SENTENCES]):
        chunks = voices[at * len(voices) // SENTENCES].synthesize(text, repeatable)
        sound = np.concatenate([chunk.audio_float_array for chunk in chunks]) / 2
        pause = PAUSES_SECONDS[at % len(PAUSES_SECONDS)]
        truth.append(Utterance(start_seconds=now, end_seconds=now + len(sound) / RATE, text=text))
        sounds += [sound, np.zeros(round(pause * RATE), np.float32)]
        now = truth[-1].end_seconds + pause
    return np.concatenate(sounds), truth


def timed_transcript(sound: np.ndarray, models: Models) -> tuple[tuple[Utterance, ...], float]:
    """The transcript, and the processor seconds it took for each minute of sound."""
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder) / "sound.mp4"
        with av.open(str(path), "w") as container:
            track = container.add_stream("aac", RATE, layout="mono")
            frame = av.AudioFrame.from_ndarray(sound.astype(np.float32)[None], "flt", "mono")
            frame.sample_rate, frame.pts = RATE, 0
            container.mux([*track.encode(frame), *track.encode()])
        began = time.process_time()
        return transcribe(path, models), (time.process_time() - began) * 60 * RATE / len(sound)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--data", type=Path, required=True)
    sound, truth = narrate(parser.parse_args().data)
    settings = Settings()
    models = Models(settings)
    models.transcriber()
    said = words(" ".join(utterance.text for utterance in truth))
    starts = np.array([utterance.start_seconds for utterance in truth])
    noise = np.random.default_rng(0).normal(0, sound[sound != 0].std() / 10**0.5, len(sound))
    print(f"{settings.transcriber}: {len(said)} words in {len(sound) / RATE:.0f} s")
    for name, loudness in (("clean", 0), ("noise 10 dB below the voice", 1)):
        speech, cost = timed_transcript(sound + loudness * noise, models)
        error = word_error(said, words(" ".join(utterance.text for utterance in speech)))
        offset = np.median([np.abs(starts - utterance.start_seconds).min() for utterance in speech])
        print(f"{name}: word error {error:.1%}, median start error {offset:.2f} s, {cost:.1f} CPU s a minute")
    speech, cost = timed_transcript(noise, models)
    print(f"noise alone: {len(speech)} utterances, {cost:.2f} CPU s a minute")


if __name__ == "__main__":
    main()
