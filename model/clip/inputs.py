"""Images and texts as an open_clip model's towers take them, without importing torch."""

import html
import string
from typing import Literal

import numpy as np
from numpy.typing import NDArray
from PIL import Image, ImageOps

from core.records import Record

Pixels = NDArray[np.uint8]
Cleaning = Literal["canonicalize", "lower", "whitespace"]
NO_PUNCTUATION = str.maketrans(dict.fromkeys(string.punctuation) | {"_": " "})


class Fitting(Record):
    """How a model wants a picture of another shape: the fields of open_clip's `preprocess_cfg`."""

    height: int
    width: int
    resize_mode: Literal["squash", "shortest", "longest"]
    interpolation: str
    fill_color: int

    def pixels(self, image: Image.Image) -> Pixels:
        """(height, width, 3)."""
        image, size = image.convert("RGB"), (self.width, self.height)
        method = Image.Resampling.BILINEAR if self.interpolation == "bilinear" else Image.Resampling.BICUBIC
        if self.resize_mode == "longest":
            return np.asarray(ImageOps.pad(image, size, method, (self.fill_color,) * 3))
        if self.resize_mode == "squash":
            return np.asarray(image.resize(size, method))
        # torchvision's rounding, so that the same pixels are kept.
        side, wanted = min(zip(image.size, size, strict=True), key=lambda pair: pair[0] / pair[1])
        image = image.resize((image.width * wanted // side, image.height * wanted // side), method)
        left, top = round((image.width - self.width) / 2), round((image.height - self.height) / 2)
        return np.asarray(image.crop((left, top, left + self.width, top + self.height)))


def cleaned(text: str, cleaning: Cleaning) -> str:
    """The text as the model's training texts were."""
    import ftfy

    text = html.unescape(html.unescape(ftfy.fix_text(text)))
    if cleaning == "canonicalize":
        text = text.translate(NO_PUNCTUATION)
    return " ".join((text if cleaning == "whitespace" else text.lower()).split())
