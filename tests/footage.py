"""Tiny videos of plain colours, and an encoder that knows colours, so that tests need no large model."""

from concurrent.futures import ThreadPoolExecutor
from fractions import Fraction
from functools import wraps

import av
import numpy as np
from PIL import Image

from core.settings import Settings
from model.models import Models
from model.sentences import unit_rows

COLOURS = {
    "red": (230, 20, 20),
    "green": (20, 200, 20),
    "blue": (20, 20, 230),
    "yellow": (230, 230, 20),
    "white": (245, 245, 245),
    "black": (10, 10, 10),
}


def colour_of(image):
    mean = np.asarray(image.convert("RGB"), float).mean(axis=(0, 1))
    return min(COLOURS, key=lambda name: np.abs(mean - COLOURS[name]).sum())


def in_own_thread(write):
    """Under root, SVT-AV1 gives the calling thread real-time priority for good.

    Every later thread and process would inherit it, and one that spins would then starve the one it waits for.
    """

    @wraps(write)
    def apart(*arguments, **options):
        with ThreadPoolExecutor(1) as pool:
            return pool.submit(write, *arguments, **options).result()

    return apart


@in_own_thread
def write_video(path, scenes, codec="libx264", pixels="yuv420p", size=(64, 48), rate=5, start=0):
    """`scenes` are (colour, seconds) pairs."""
    path.parent.mkdir(parents=True, exist_ok=True)
    with av.open(str(path), "w") as container:
        stream = container.add_stream(codec, rate=rate)
        stream.cctx.width, stream.cctx.height, stream.cctx.pix_fmt = *size, pixels
        colours = [colour for colour, seconds in scenes for _ in range(round(seconds * rate))]
        for index, colour in enumerate(colours):
            frame = av.VideoFrame.from_image(Image.new("RGB", size, COLOURS[colour]))
            frame.pts, frame.time_base = index + start * rate, Fraction(1, rate)
            container.mux(stream.encode(frame))
        container.mux(stream.encode())
    return path


class ColourEncoder:
    """A frame is its colour, and a text the colours it names. Cosines are in the range of a real encoder's."""

    batch_size = 16
    image_size = 32

    def __init__(self):
        self.images_encoded = 0

    def encode_images(self, images):
        self.images_encoded += len(images)
        colours = [colour_of(image) for image in images]
        return unit_rows(np.array([[*(colour == name for name in COLOURS), 0] for colour in colours], float))

    def encode_texts(self, texts):
        words = [text.lower().replace("?", " ").split() for text in texts]
        return unit_rows(np.array([[*(0.15 * (name in said) for name in COLOURS), 1] for said in words]))


class ColourModels(Models):
    """Real but for the frame encoder. Tests share the sentence encoder, which takes longer to load than to use."""

    shared = Models(Settings.model_construct())

    def __init__(self, settings):
        super().__init__(settings)
        self.encoder = ColourEncoder()

    def default_encoder(self):
        return "colours"

    def frame_encoder(self, name):
        return self.encoder

    def sentence_encoder(self, name):
        return self.shared.sentence_encoder(name)
