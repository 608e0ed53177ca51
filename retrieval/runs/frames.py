"""A frame as a caller sends it, and its vector."""

import io
from collections.abc import Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING

import numpy as np

from core.errors import BadInputError
from core.records import Vectors
from model.models import Models
from model.sentences import unit_rows
from retrieval.runs.learning import Knowledge

if TYPE_CHECKING:
    from PIL.Image import Image

IMAGE_FORMATS = ("JPEG", "PNG", "WEBP", "BMP")
MAX_PIXELS = 40_000_000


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
        self._last: tuple[bytes, Vectors] | None = None

    def embed(self, content: bytes | Sequence[float]) -> Vectors:
        if not isinstance(content, bytes):
            if len(content) != self.dimensions:
                raise BadInputError(
                    f"The frame has {len(content)} features, and the library's have {self.dimensions}."
                )
            return unit_rows(np.array(content, np.float64))
        if self._last is None or self._last[0] != content:
            self._last = content, self._encode(content)
        return self._last[1]

    def _encode(self, content: bytes) -> Vectors:
        if self._encoder is None:
            raise BadInputError("This library holds precomputed features: send `features`, not an image.")
        return np.asarray(self._encoder.encode_images([open_image(content, self._encoder.image_size)])[0])


def open_image(content: bytes, short_side: int) -> "Image":
    """Upright, in RGB. A large JPEG is decoded at no more than it takes to keep `short_side` pixels."""
    import PIL.Image
    from PIL.ImageOps import exif_transpose

    try:
        image = PIL.Image.open(io.BytesIO(content), formats=IMAGE_FORMATS)
        if image.width * image.height > MAX_PIXELS:
            raise PIL.Image.DecompressionBombError
        image.draft("RGB", (short_side, short_side))
        return exif_transpose(image).convert("RGB")
    except PIL.Image.DecompressionBombError as error:
        raise BadInputError(f"The image has more than {MAX_PIXELS:,} pixels.") from error
    except (OSError, ValueError, SyntaxError) as error:
        raise BadInputError("The frame is not a whole JPEG, PNG, WebP or BMP image.") from error
