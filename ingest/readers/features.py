"""Precomputed features: an .npz file with an array `features`, a row a second."""

import tokenize
import zipfile
from pathlib import Path
from typing import IO

import numpy as np
from numpy.lib import format as npy

from core.errors import BadInputError
from core.limits import MAX_FEATURES, MAX_FEATURES_BYTES, check_duration, check_size
from core.media import FEATURES_SUFFIX
from core.records import Frames
from ingest.readers.archives import DAMAGED, check_members
from ingest.readers.signatures import check_start
from model.sentences import unit_rows


def read_features(path: Path) -> tuple[Frames, float]:
    """The frames, and the length that they make."""
    check_start(path, FEATURES_SUFFIX)
    try:
        with zipfile.ZipFile(path) as archive:
            member = archive.getinfo("features.npy")
            check_members([member], MAX_FEATURES_BYTES)
            with archive.open(member) as file:
                _check_header(file)
                file.seek(0)
                with np.errstate(over="ignore"):
                    features = npy.read_array(file).astype(np.float32, copy=False)
    except KeyError as error:
        raise BadInputError("It has no array called `features`.") from error
    except (*DAMAGED, ValueError, OSError, SyntaxError, tokenize.TokenError) as error:
        raise BadInputError("This is not a NumPy .npz file of numbers, or it is cut short.") from error
    if not np.isfinite(features).all():
        raise BadInputError("`features` holds values that are not finite numbers.")
    return Frames(np.arange(len(features), dtype=np.float64), unit_rows(features)), float(len(features))


def _check_header(file: IO[bytes]) -> None:
    """NumPy allocates whatever shape the header states."""
    if npy.read_magic(file) != (1, 0):  # Later versions are for arrays of records.
        raise ValueError
    shape, _, kind = npy.read_array_header_1_0(file)
    if kind.kind not in "fiub":
        raise ValueError
    if len(shape) != 2 or min(shape) < 1:
        raise BadInputError(f"`features` must have one row a second, but its shape is {shape}.")
    check_duration(shape[0])
    if shape[1] > MAX_FEATURES:
        raise BadInputError(
            f"A row of `features` has {shape[1]:,} numbers, and the limit is {MAX_FEATURES:,}."
        )
    check_size(shape[0] * shape[1] * max(kind.itemsize, 4), MAX_FEATURES_BYTES, "`features`")
