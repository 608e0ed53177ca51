import av
import numpy as np
import pytest
from PIL import Image, ImageDraw

from ingest.embedding import embed_video


class Numbering:
    """A frame's vector is how many were encoded before it."""

    batch_size, image_size, encoded = 2, 224, 0

    def encode_images(self, images):
        self.encoded += len(images)
        return np.arange(self.encoded - len(images), self.encoded)[:, None]


def screen(typed="", ticked=False, caret=False, grey=250):
    image = Image.new("RGB", (1920, 1080), (grey,) * 3)
    pen = ImageDraw.Draw(image)
    for line in range(20):
        pen.text(
            (300, 100 + 24 * line), "Amount to claim, with the receipt's number " * 2, "black", font_size=14
        )
    pen.text((300, 700), typed, "black", font_size=14)
    pen.rectangle((300, 800, 312, 812), outline="grey")
    if ticked:
        pen.line((303, 806, 305, 809, 310, 803), "black")
    if caret:
        pen.line((400, 700, 400, 714), "black")
    return image


def encoded_as(tmp_path, screens):
    """For each screen, shown for a second, which encoding stands for it. Key frames renew the codec's noise."""
    with av.open(str(tmp_path / "screen.mp4"), "w") as container:
        stream = container.add_stream(
            "libx264", rate=1, options={"g": "2", "preset": "veryfast", "threads": "1"}
        )
        stream.cctx.width, stream.cctx.height = 1920, 1080
        for image in screens:
            container.mux(stream.encode(av.VideoFrame.from_image(image)))
        container.mux(stream.encode())
    frames, seconds = embed_video(tmp_path / "screen.mp4", Numbering(), 1, lambda seconds: None)
    assert (frames.times.tolist(), seconds) == (list(range(len(screens))), pytest.approx(len(screens)))
    return frames.vectors[:, 0].tolist()


def test_a_still_screen_is_encoded_once_but_one_typed_character_or_a_tick_is_seen(tmp_path):
    screens = [
        *[screen()] * 3,
        screen("1"),
        screen("1"),
        screen("1."),
        screen("1.5"),
        screen("1.5", ticked=True),
    ]
    assert encoded_as(tmp_path, screens) == [0, 0, 0, 1, 1, 2, 3, 4]


def test_a_blinking_caret_makes_two_pictures(tmp_path):
    assert encoded_as(tmp_path, [screen(), screen(caret=True)] * 3) == [0, 1] * 3


def test_a_slow_fade_adds_up(tmp_path):
    assert encoded_as(tmp_path, [screen(grey=250 - step) for step in range(8)])[-1] >= 2
