"""What is said in a video that has no captions."""

from collections.abc import Callable, Iterator
from itertools import islice
from pathlib import Path

from core.limits import check_duration
from core.records import Utterance
from ingest.readers.audio import read_audio
from ingest.readers.cues import Cue, utterances
from model.models import Models
from model.voice import SAMPLE_RATE, Samples, passages

BATCH_PASSAGES = 8


def transcribe(
    path: Path, models: Models, on_progress: Callable[[float], None] = lambda seconds: None
) -> tuple[Utterance, ...]:
    """Whisper is loaded only once a voice is heard. `on_progress` gets the seconds read, and may raise."""
    if not models.transcribes:
        return ()

    def chunks() -> Iterator[Samples]:
        seconds = 0.0
        for chunk in read_audio(path):
            check_duration(seconds)
            on_progress(seconds)
            seconds += len(chunk) / SAMPLE_RATE
            yield chunk

    spoken = passages(models.voice_detector().scored_frames(chunks()))
    said: list[Utterance] = []
    while batch := list(islice(spoken, BATCH_PASSAGES)):
        said += models.transcriber().transcribe(batch)
    return utterances(Cue(part.start_seconds, part.end_seconds, part.text) for part in said)
