import struct
from fractions import Fraction

import av
import numpy as np
import pytest
from PIL import Image

from core.errors import BadInputError
from store.media import FrameSampler, decoded, frame_at, open_media
from tests.footage import COLOURS, colour_of, write_video

SCENES = [("red", 2), ("green", 1), ("blue", 2)]
EXPECTED = [(0, "red"), (1, "red"), (2, "green"), (3, "blue"), (4, "blue")]


def sampled(path, rate=1):
    with open_media(path) as container:
        sampler = FrameSampler(container, rate)
        return [(seconds, colour_of(image)) for seconds, image in sampler], sampler.seconds


@pytest.mark.parametrize(
    ("name", "options"),
    [
        ("h264.mp4", {}),
        ("h264.mov", {}),
        ("hevc.mkv", {"codec": "libx265"}),
        ("ten-bit.mp4", {"codec": "libx265", "pixels": "yuv420p10le"}),
        ("vp9.webm", {"codec": "libvpx-vp9"}),
        ("av1.mp4", {"codec": "libsvtav1", "size": (64, 64)}),
        ("moving.gif", {"codec": "gif", "pixels": "rgb8"}),
        ("old.avi", {"codec": "mpeg4"}),
        ("odd size.mp4", {"pixels": "yuv444p", "size": (63, 47)}),
        ("late start.mp4", {"start": 10}),
        ("late start.mkv", {"start": 10}),
        ("late start.ts", {"start": 10}),
        ("урок: 第1課 %d.mp4", {}),
    ],
)
def test_ordinary_videos_give_the_right_frames_at_the_right_times(tmp_path, name, options):
    path = write_video(tmp_path / name, SCENES, **options)
    frames, seconds = sampled(path)
    assert frames == EXPECTED
    assert seconds == pytest.approx(5, abs=0.25)
    assert [colour_of(frame_at(path, time)) for time in (0, 1.9, 2.1, 3.5, 99)] == [
        *("red", "red", "green", "blue", "blue")
    ]


def test_the_rate_sets_how_many_frames_are_taken(tmp_path):
    path = write_video(tmp_path / "a.mp4", SCENES)
    assert sampled(path, 0.5)[0] == [(0, "red"), (2, "green"), (4, "blue")]
    assert len(sampled(path, 2)[0]) == 10


def test_with_a_variable_frame_rate_a_frame_stays_until_the_next(tmp_path):
    with av.open(str(tmp_path / "screen.mkv"), "w") as container:
        stream = container.add_stream("libx264", rate=30)
        stream.cctx.width, stream.cctx.height, stream.cctx.time_base = 64, 48, Fraction(1, 1000)
        for milliseconds, colour in [(0, "red"), (100, "green"), (3500, "blue"), (4200, "blue")]:
            frame = av.VideoFrame.from_image(Image.new("RGB", (64, 48), COLOURS[colour]))
            frame.pts, frame.time_base = milliseconds, Fraction(1, 1000)
            container.mux(stream.encode(frame))
        container.mux(stream.encode())
    assert [colour for _, colour in sampled(tmp_path / "screen.mkv")[0]] == [
        "red",
        "green",
        "green",
        "green",
        "blue",
    ]


@pytest.mark.parametrize(
    ("matrix", "size", "corner"),
    [
        ((0, 1, -1, 0), (48, 64), "top right"),  # A phone held upright.
        ((-1, 0, 0, -1), (64, 48), "bottom right"),
        ((0, -1, 1, 0), (48, 64), "bottom left"),
        ((-1, 0, 0, 1), (64, 48), "top right"),  # A mirrored selfie.
    ],
)
def test_frames_are_turned_as_the_file_says(tmp_path, matrix, size, corner):
    image, path = Image.new("RGB", (64, 48)), tmp_path / "phone.mp4"
    image.paste((255, 255, 255), (0, 0, 16, 16))
    with av.open(str(path), "w") as container:
        stream = container.add_stream("libx264", rate=1)
        stream.cctx.width, stream.cctx.height = image.size
        container.mux([*stream.encode(av.VideoFrame.from_image(image)), *stream.encode()])
    data = bytearray(path.read_bytes())
    a, b, c, d = (value << 16 for value in matrix)
    struct.pack_into(">5i", data, data.index(b"tkhd") + 44, a, b, 0, c, d)
    path.write_bytes(data)

    frame = frame_at(path, 0)
    rows, columns = np.nonzero(np.asarray(frame.convert("L")) > 128)
    assert frame.size == size
    assert f"{'top' if rows.mean() < 16 else 'bottom'} {'left' if columns.mean() < 16 else 'right'}" == corner


def test_a_file_cut_short_is_refused_with_its_length(tmp_path):
    path = write_video(tmp_path / "cut.mkv", [(colour, 4) for colour in COLOURS] * 3)
    path.write_bytes(path.read_bytes()[: path.stat().st_size // 2])
    with pytest.raises(BadInputError, match=r"cut short: it ends after \d+ of 72 s"):
        sampled(path)


@pytest.mark.parametrize(("content", "cause"), [(b"", "empty"), (b"<html>404</html>", "not a video")])
def test_what_is_no_video_is_refused(tmp_path, content, cause):
    (tmp_path / "a.mp4").write_bytes(content)
    with pytest.raises(BadInputError, match=cause):
        sampled(tmp_path / "a.mp4")


def test_a_playlist_posing_as_a_video_opens_nothing(tmp_path):
    write_video(tmp_path / "private.mp4", SCENES)
    (tmp_path / "list.mp4").write_text("ffconcat version 1.0\nfile private.mp4\n")
    with pytest.raises(BadInputError, match="not a video"):
        sampled(tmp_path / "list.mp4")


def test_recordings_joined_end_to_end_are_refused_and_not_half_read(tmp_path):
    path = write_video(tmp_path / "joined.ts", SCENES)
    path.write_bytes(path.read_bytes() * 2)
    with pytest.raises(BadInputError, match="clock starts again at 0:04"):
        sampled(path)


def test_an_empty_packet_repeats_a_frame_and_does_not_end_the_video(tmp_path):
    with open_media(write_video(tmp_path / "a.mp4", SCENES)) as container:
        frames = []
        for packet in container.demux():
            empty = av.Packet(0)
            empty.stream, empty.pts = packet.stream, 0
            frames += [*decoded(empty), *decoded(packet)]
    assert len(frames) == 25


@pytest.mark.parametrize(
    ("transfer", "signal"), [(16, (130, 107, 78)), (18, (161, 116, 67))], ids=["PQ", "HLG"]
)
def test_hdr_frames_get_their_ordinary_colours(tmp_path, transfer, signal):
    with av.open(str(tmp_path / "phone.mov"), "w") as container:
        stream = container.add_stream("libx264", rate=1)
        stream.cctx.width, stream.cctx.height, stream.cctx.color_trc = 64, 48, transfer
        frame = av.VideoFrame.from_image(Image.new("RGB", (64, 48), signal))
        container.mux([*stream.encode(frame), *stream.encode()])
    assert frame_at(tmp_path / "phone.mov", 0).getpixel((9, 9)) == pytest.approx((220, 120, 60), abs=20)
