from pathlib import Path

import av
import numpy as np
import pytest

from core.settings import Settings
from ingest.speech import transcribe
from model.models import Models

# Piper's public-domain voice "john" speaks from 3.0 to 4.8 s and from 16.8 to 22.1 s.
NARRATED = Path(__file__).parent / "readers" / "files" / "narrated.webm"
TIME = np.arange(20 * 16_000) / 16_000
NOTES = 220 * 2 ** (np.array([0, 4, 7, 12, 7, 4, 2, 5])[(TIME * 3).astype(int) % 8] / 12)
NO_SPEECH = {
    "silence": 0 * TIME,
    "noise": np.random.default_rng(0).normal(0, 0.1, len(TIME)),
    "music": sum(np.sin(2 * np.pi * n * NOTES * TIME) / n for n in (1, 2, 3))
    * np.exp(-3 * (TIME * 3 % 1))
    / 4,
}


def test_speech_is_transcribed_at_its_time():
    speech = transcribe(NARRATED, Models(Settings()))
    assert "coffee beans" in speech[0].text
    assert (speech[0].start_seconds, speech[0].end_seconds) == pytest.approx((3, 4.8), abs=0.5)
    assert "milk until it is warm" in speech[-1].text
    assert (speech[1].start_seconds, speech[-1].end_seconds) == pytest.approx((16.8, 22.1), abs=0.5)


@pytest.mark.parametrize("sound", NO_SPEECH)
def test_without_a_voice_there_is_no_text_and_whisper_is_not_loaded(tmp_path, sound):
    with av.open(str(tmp_path / "a.mkv"), "w") as container:
        frame = av.AudioFrame.from_ndarray(NO_SPEECH[sound].astype(np.float32)[None], "flt", "mono")
        frame.sample_rate, frame.pts = 16_000, 0
        container.mux(container.add_stream("pcm_s16le", 16_000, layout="mono").encode(frame))
    # Loading a model from this folder would fail.
    assert transcribe(tmp_path / "a.mkv", Models(Settings(transcriber=str(tmp_path)))) == ()


def test_transcription_can_be_turned_off():
    assert transcribe(NARRATED, Models(Settings(transcriber="OFF"))) == ()
