from fractions import Fraction

import av
import numpy as np
import pytest
from PIL import Image

from core.cuts import Cut
from store.cutting import cut_video
from store.media import frame_at
from tests.footage import COLOURS, colour_of, write_video

SCENES = [("red", 2), ("green", 2), ("blue", 2), ("yellow", 2)]


def write_flashes(path, codec, sound, rate=25, start=0, sound_from=0, sound_until=12):
    """Twelve seconds. Each begins with a white flash and a beep, both 0.2 s long."""
    with av.open(str(path), "w") as container:
        video = container.add_stream(codec, rate=Fraction(rate))
        video.cctx.width, video.cctx.height, video.cctx.pix_fmt, video.cctx.gop_size = 64, 48, "yuv420p", 40
        audio = container.add_stream(
            sound, rate=48_000 if "opus" in sound else 44_100, layout="mono", bit_rate=64_000
        )
        for second in range(12):
            for index in range(int(np.ceil(second * rate)), int(np.ceil((second + 1) * rate))):
                colour = "white" if index / rate % 1 < 0.2 else "black"
                frame = av.VideoFrame.from_image(Image.new("RGB", (64, 48), COLOURS[colour]))
                frame.pts, frame.time_base = index + int(start * rate), 1 / Fraction(rate)
                container.mux(video.encode(frame))
            if sound_from <= second < sound_until:
                times = np.arange(audio.cctx.rate) / audio.cctx.rate
                beep = (0.5 * np.sin(2 * np.pi * 880 * times) * (times < 0.2)).astype(np.float32)
                frame = av.AudioFrame.from_ndarray(beep[None], "fltp", "mono")
                frame.sample_rate, frame.time_base = audio.cctx.rate, Fraction(1, audio.cctx.rate)
                frame.pts = (start + second) * audio.cctx.rate
                container.mux(audio.encode(frame))
        container.mux(video.encode())
        container.mux(audio.encode())
    return path


def onsets(times, on):
    return [time for time, before, now in zip(times[1:], on[:-1], on[1:], strict=True) if now and not before]


def flashes_and_beeps(path):
    with av.open(str(path)) as container:
        frames = [(frame.time, colour_of(frame.to_image()) == "white") for frame in container.decode(video=0)]
    with av.open(str(path)) as container:
        samples = np.concatenate([frame.to_ndarray()[0] for frame in container.decode(audio=0)])
    loud = np.abs(samples[: len(samples) // 240 * 240]).reshape(-1, 240).max(axis=1) > 0.2
    return onsets(*zip(*frames, strict=True)), onsets(np.arange(len(loud)) / 200, loud)


def colours_of(path):
    with av.open(str(path)) as container:
        return [colour_of(frame.to_image()) for frame in container.decode(video=0)]


@pytest.mark.parametrize(
    ("name", "codec", "sound", "options"),
    [
        ("a.mp4", "libx264", "aac", {}),
        ("a.mov", "libx264", "aac", {"rate": Fraction(30000, 1001)}),
        ("a.mkv", "libx264", "flac", {"start": 100}),
        ("a.webm", "libvpx", "libopus", {}),
        ("a.ts", "libx264", "aac", {"start": 7}),
        ("a.mpg", "mpeg2video", "mp2", {}),
        ("a.avi", "mpeg4", "pcm_s16le", {}),
        ("a.flv", "flv", "aac", {}),
        ("a.wmv", "wmv2", "wmav2", {}),
    ],
)
def test_sound_stays_with_its_picture_across_cuts(tmp_path, name, codec, sound, options):
    source = write_flashes(tmp_path / name, codec, sound, **options)
    cut_video(source, [Cut(0.5, 2.5), Cut(4.7, 5.7), Cut(9.4, 11.4)], tmp_path / "cut.mp4")
    flashes, beeps = flashes_and_beeps(tmp_path / "cut.mp4")
    assert flashes == pytest.approx([0.5, 1.5, 2.3, 3.6, 4.6], abs=0.1)
    assert beeps == pytest.approx(flashes, abs=0.05)


def test_sound_that_starts_late_and_ends_early_is_padded_with_silence(tmp_path):
    source = write_flashes(tmp_path / "a.mkv", "libx264", "flac", sound_from=3, sound_until=5)
    cut_video(source, [Cut(1.5, 3.5), Cut(4.5, 6.5), Cut(9.5, 10.5)], tmp_path / "cut.mp4")
    assert flashes_and_beeps(tmp_path / "cut.mp4")[1] == pytest.approx([1.5], abs=0.02)
    with av.open(str(tmp_path / "cut.mp4")) as container:
        assert [float(s.duration * s.time_base) for s in list(container.streams)[:2]] == pytest.approx(
            [5, 5], abs=0.03
        )


@pytest.mark.parametrize(
    ("name", "options"),
    [
        ("silent.mp4", {}),
        ("odd.mkv", {"codec": "ffv1", "pixels": "yuv444p", "size": (65, 47)}),
        ("deep.mkv", {"pixels": "yuv420p10le"}),
        ("full-range.avi", {"codec": "mjpeg", "pixels": "yuvj420p"}),
        ("screen.mov", {"codec": "png", "pixels": "rgb24"}),
        ("animation.gif", {"codec": "gif", "pixels": "rgb8"}),
        ("slides.mp4", {"rate": 1}),
    ],
)
def test_any_picture_becomes_plain_h264_in_its_own_colours(tmp_path, name, options):
    source, target = write_video(tmp_path / name, SCENES, **options), tmp_path / "cut.mp4"
    cut_video(source, [Cut(2, 3, "green"), Cut(6.5, 8, "yellow")], target)
    assert colours_of(target) == ["green"] * 10 + ["yellow"] * 15
    assert frame_at(target, 0.5).getpixel((9, 9)) == pytest.approx(
        frame_at(source, 2.5).getpixel((9, 9)), abs=6
    )
    with av.open(str(target)) as container:
        assert (container.streams.video[0].cctx.pix_fmt, container.streams.audio) == ("yuv420p", ())
        assert [chapter["metadata"]["title"] for chapter in container.chapters()] == ["green", "yellow"]


def test_a_phone_s_sideways_picture_comes_out_upright(tmp_path):
    image = Image.new("RGB", (64, 48), COLOURS["blue"])
    image.paste(COLOURS["red"], (0, 0, 32, 48))
    source, target = tmp_path / "phone.mp4", tmp_path / "cut.mp4"
    with av.open(str(source), "w") as container:
        stream = container.add_stream("libx264", rate=10, width=64, height=48)
        stream.set_display_rotation(-90)
        for _ in range(20):
            container.mux(stream.encode(av.VideoFrame.from_image(image)))
        container.mux(stream.encode())
    cut_video(source, [Cut(0.5, 1.5)], target)
    with av.open(str(target)) as container:
        frame = next(container.decode(video=0))
    assert (frame.width, frame.height, frame.rotation) == (48, 64, 0)
    assert frame.to_image().getpixel((24, 8)) == pytest.approx(COLOURS["red"], abs=8)
