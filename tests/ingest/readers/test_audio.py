from fractions import Fraction

import av
import numpy as np
import pytest

from ingest.readers.audio import CHUNK_SAMPLES, read_audio


def write_beeps(path, origin, beeps, layout):
    """A picture at `origin` seconds, and a second of sound at each of `beeps` after it, with gaps between."""
    with av.open(str(path), "w") as container:
        picture = container.add_stream("ffv1", 1, width=16, height=16)
        sound = container.add_stream("pcm_s16le", 44100, layout=layout) if beeps else None
        frame = av.VideoFrame(16, 16)
        frame.pts = origin
        container.mux([*picture.encode(frame), *picture.encode()])
        for start in beeps:
            wave = np.sin(np.arange(44100) / 20).astype(np.float32) / 4
            beep = av.AudioFrame.from_ndarray(np.tile(wave, (sound.cctx.channels, 1)), "fltp", layout)
            beep.sample_rate, beep.time_base, beep.pts = 44100, Fraction(1, 44100), (origin + start) * 44100
            container.mux(sound.encode(beep))
    return path


@pytest.mark.parametrize(("origin", "layout"), [(0, "mono"), (100, "stereo"), (0, "5.1")])
def test_sound_is_heard_when_a_player_plays_it(tmp_path, origin, layout):
    chunks = list(read_audio(write_beeps(tmp_path / "a.mkv", origin, [2, 3, 40], layout)))
    loud = np.flatnonzero(np.abs(np.concatenate(chunks)) > 0.1) / 16_000
    assert {len(chunk) for chunk in chunks[:-1]} == {CHUNK_SAMPLES}
    edges = [loud[0], loud[loud < 20][-1], loud[loud > 20][0], loud[-1]]
    assert edges == pytest.approx([2, 4, 40, 41], abs=0.01)


def test_a_video_without_sound_yields_nothing(tmp_path):
    assert list(read_audio(write_beeps(tmp_path / "a.mkv", 0, [], "mono"))) == []
