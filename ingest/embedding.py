"""From a video or features file to its frames' vectors."""

import zipfile
from collections.abc import Callable
from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np
from PIL.Image import Image

from core.errors import BadInputError
from core.records import Frames
from model.sentences import unit_rows
from store.media import FrameSampler, open_media

if TYPE_CHECKING:
    from model.encoder import FrameEncoder


def embed_video(
    path: Path, encoder: "FrameEncoder", rate: float, report: Callable[[float], None]
) -> tuple[Frames, float]:
    """The frames and the video's length. One batch of images is held at a time; `report` gets the seconds done."""
    times: list[float] = []
    rows: list[int] = []
    vectors = []
    batch: list[Image] = []
    previous, distinct = None, 0
    with open_media(path) as container:
        sampler = FrameSampler(container, rate, encoder.image_size)
        for seconds, image in sampler:
            if image != previous:
                if len(batch) == encoder.batch_size:
                    vectors.append(encoder.encode_images(batch))
                    batch = []
                    report(seconds)
                batch.append(image)
                previous, distinct = image, distinct + 1
            times.append(seconds)
            rows.append(distinct - 1)
    vectors.append(encoder.encode_images(batch))
    return Frames(np.array(times), np.concatenate(vectors)[rows]), sampler.seconds


def read_features(path: Path) -> tuple[Frames, float]:
    """Precomputed features, a row a second, and the length that makes."""
    try:
        with path.open("rb") as file:
            features = np.lib.npyio.NpzFile(file)["features"].astype(np.float32)
    except KeyError as error:
        raise BadInputError("It has no array called `features`.") from error
    except (ValueError, EOFError, zipfile.BadZipFile) as error:
        raise BadInputError("This is not a NumPy .npz file of numbers, or it is cut short.") from error
    if features.ndim != 2 or not features.size:
        raise BadInputError(f"`features` must have one row a second, but its shape is {features.shape}.")
    if not np.isfinite(features).all():
        raise BadInputError("`features` holds values that are not finite numbers.")
    return Frames(np.arange(len(features), dtype=np.float64), unit_rows(features)), float(len(features))
