import re
from fractions import Fraction

import av
import numpy as np
import pytest

from core.errors import NotFoundError
from store.streaming import piece, playlist, plays_in_browsers
from tests.footage import write_video
from tests.store.test_cutting import colours_of, flashes_and_beeps, write_flashes


def joined(source, seconds):
    numbers = re.findall(r"stream/(\d+)\.ts", playlist(seconds))
    target = source.with_name("joined.ts")
    target.write_bytes(b"".join(piece(source, seconds, int(number)) for number in numbers))
    return target


@pytest.mark.parametrize(
    ("name", "codec", "sound", "options", "plays"),
    [
        ("a.mp4", "libx264", "aac", {"rate": Fraction(30000, 1001)}, True),
        ("a.webm", "libvpx", "libopus", {}, True),
        ("a.mp4", "libx264", "ac3", {}, False),
        ("a.mp4", "mpeg4", "aac", {}, False),
        ("a.mkv", "libx264", "flac", {"start": 100}, False),
        ("a.ts", "mpeg2video", "mp2", {"start": 7}, False),
        ("a.avi", "mpeg4", "pcm_s16le", {}, False),
    ],
)
def test_pieces_join_into_the_video_with_its_sound_in_step(tmp_path, name, codec, sound, options, plays):
    source = write_flashes(tmp_path / name, codec, sound, **options)
    assert plays_in_browsers(source) == plays
    whole = joined(source, 12)
    flashes, beeps = flashes_and_beeps(whole)
    assert flashes == pytest.approx(range(1, 12), abs=0.07)
    assert beeps[-11:] == pytest.approx(range(1, 12), abs=0.07)
    with av.open(str(whole)) as container:
        times = [packet.pts / 90_000 for packet in container.demux(audio=0) if packet.size]
    assert np.diff(times) == pytest.approx(1024 / 48_000)


@pytest.mark.parametrize("seconds", [0.8, 4.8, 5.0, 6.0])
def test_the_playlist_lasts_as_long_as_the_video_and_no_frame_is_lost(tmp_path, seconds):
    source = write_video(tmp_path / "a.avi", [("red", seconds)], "mpeg4", rate=10)
    assert sum(map(float, re.findall(r"EXTINF:([\d.]+)", playlist(seconds)))) == pytest.approx(seconds)
    (tmp_path / "last.ts").write_bytes(piece(source, seconds, playlist(seconds).count("EXTINF") - 1))
    assert len(colours_of(tmp_path / "last.ts")) == round(10 * seconds) - 48 * (seconds > 5.8)
    with pytest.raises(NotFoundError):
        piece(source, seconds, 2)
