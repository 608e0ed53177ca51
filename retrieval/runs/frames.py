"""A frame as a caller sends it, and its vector."""

import io
from collections.abc import Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING

import numpy as np

from core.errors import BadInputError, TooLargeError
from core.limits import MAX_PIXELS, check_picture
from core.records import Vectors
from model.models import Models
from model.sentences import unit_rows
from model.stills import Stills

if TYPE_CHECKING:
    from PIL.Image import Image

    from retrieval.runs.learning import Knowledge

IMAGE_FORMATS = ("JPEG", "PNG", "WEBP", "BMP")


@dataclass(frozen=True)
class Frame:
    """`content` is an image file's bytes or a row of features. Without `time`, the server's clock gives it."""

    content: bytes | Sequence[float]
    time: float | None = None


class Embedder:
    """Embeds one stream's frames. A still screen is encoded once."""

    def __init__(self, knowledge: Knowledge, models: Models) -> None:
        self.dimensions = knowledge.repertoire.recogniser.dimensions
        self._encoder = models.frame_encoder(knowledge.encoder) if knowledge.encoder else None
        self.image_size = self._encoder.image_size if self._encoder else None
        self._stills = Stills(self._encode)

    def embed(self, content: bytes | Sequence[float]) -> Vectors:
        if not isinstance(content, bytes):
            if len(content) != self.dimensions:
                raise BadInputError(
                    f"The frame has {len(content)} features, and the library's have {self.dimensions}."
                )
            return unit_rows(np.array(content, np.float64))
        if self.image_size is None:
            raise BadInputError("This library holds precomputed features: send `features`, not an image.")
        image = open_image(content, self.image_size)
        scale = min(1.0, self.image_size / min(image.size))
        return self._stills.encoded(image.resize((round(image.width * scale), round(image.height * scale))))

    def _encode(self, image: Image) -> Vectors:
        assert self._encoder
        return np.asarray(self._encoder.encode_images([image])[0])


def open_image(content: bytes, short_side: int) -> Image:
    """Upright, in RGB. A large JPEG is decoded at no more than it takes to keep `short_side` pixels."""
    import PIL.Image
    from PIL.ImageOps import exif_transpose

    try:
        image = PIL.Image.open(io.BytesIO(content), formats=IMAGE_FORMATS)
        check_picture(*image.size)
        image.draft("RGB", (short_side, short_side))
        return exif_transpose(image).convert("RGB")
    except PIL.Image.DecompressionBombError as error:
        raise TooLargeError(f"The image has more than {MAX_PIXELS:,} pixels.") from error
    except (OSError, ValueError, SyntaxError) as error:
        raise BadInputError("The frame is not a whole JPEG, PNG, WebP or BMP image.") from error
