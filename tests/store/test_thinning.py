from fractions import Fraction

import av
import numpy as np
import pytest

from store import media
from store.media import FrameSampler, open_media
from tests.footage import in_own_thread

RATE, FRAMES = Fraction(30_000, 1001), 200
X265 = "log-level=none:keyint=25:"


@in_own_thread
def write_noise(path, codec, options, pixels="yuv420p"):
    """A drifting pattern, so that every frame differs and leans on its neighbours."""
    pattern = (
        np.random.default_rng(0).integers(256, size=(16, 70, 3), dtype=np.uint8).repeat(4, 0).repeat(4, 1)
    )
    with av.open(str(path), "w") as container:
        stream = container.add_stream(codec, rate=RATE, options=options)
        stream.cctx.width, stream.cctx.height, stream.cctx.pix_fmt = 64, 64, pixels
        for index in range(FRAMES):
            container.mux(stream.encode(av.VideoFrame.from_ndarray(pattern[:, index : index + 64].copy())))
        container.mux(stream.encode())


@pytest.mark.parametrize(
    ("name", "codec", "options", "most_decoded"),
    [
        ("b-frames.mp4", "libx264", {"x264-params": "b-adapt=0"}, 0.65),
        ("phone.mov", "libx264", {"x264-params": "bframes=0:keyint=25"}, 0.65),
        ("open.mkv", "libx264", {"x264-params": "open-gop=1:keyint=25:b-adapt=0"}, 0.65),
        ("refreshed.mp4", "libx264", {"x264-params": "intra-refresh=1:keyint=25:bframes=0"}, 1),
        ("broadcast.ts", "libx264", {"x264-params": "keyint=25:b-adapt=0"}, 0.5),
        ("interlaced.ts", "libx264", {"x264-params": "tff=1"}, 1),
        ("untimed.avi", "libx264", {}, 1),
        ("open.mp4", "libx265", {"x265-params": X265 + "b-adapt=0"}, 0.65),
        ("closed.ts", "libx265", {"x265-params": X265 + "open-gop=0:bframes=0"}, 0.65),
        ("layered.mkv", "libx265", {"x265-params": X265 + "temporal-layers=3"}, 0.8),
        ("vp9.webm", "libvpx-vp9", {"g": "25", "cpu-used": "8"}, 0.65),
        ("av1.mp4", "libsvtav1", {"g": "25"}, 0.65),
        ("intra.mov", "mjpeg", {"strict": "unofficial"}, 0.06),
    ],
)
@pytest.mark.parametrize("rate", [1, 0.7])
def test_fewer_packets_give_the_very_same_frames(
    tmp_path, monkeypatch, name, codec, options, most_decoded, rate
):
    write_noise(tmp_path / name, codec, options)
    decode, packets = media.decoded, []
    monkeypatch.setattr(media, "decoded", lambda packet: packets.append(packet) or decode(packet))

    def sampled():
        with open_media(tmp_path / name) as container:
            sampler = FrameSampler(container, rate)
            return [(seconds, image.tobytes()) for seconds, image in sampler], sampler.seconds

    thinly = sampled()
    assert len(packets) - 1 <= most_decoded * FRAMES
    monkeypatch.setattr(media, "thinned", lambda packets, *_: packets)
    assert thinly == sampled()
