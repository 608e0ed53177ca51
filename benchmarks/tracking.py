"""Recognition, warnings and prediction from frames, the tracker's speed, and the table of benchmarks.procedure.

python -m benchmarks.tracking --data DIR
"""

import argparse
import tempfile
from collections.abc import Iterator
from pathlib import Path

from benchmarks import procedure, tracking_accuracy, tracking_pixels
from benchmarks.figures import Figure, print_figures
from benchmarks.splits import captaincook_splits
from core.settings import Settings
from model.models import Models

PARTS = ("features", "sequences", "handwash", "speed")


def measure(data: Path, parts: list[str], library: Path, cross_validate: bool) -> Iterator[Figure]:
    settings = Settings(library=library)
    models = Models(settings)
    embed = models.sentence_encoder(settings.sentence_encoder).encode
    if "features" in parts:
        yield from tracking_accuracy.measure(captaincook_splits(data, cross_validate), embed)
    if "sequences" in parts:
        yield from procedure.measure(data)
    if "handwash" in parts:
        yield from tracking_pixels.handwash(data, library, models, embed)
    if "speed" in parts:
        yield from tracking_pixels.speed(models)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument(
        "--data", type=Path, required=True, help="holds captaincook4d/, crosstask/ and handwash/"
    )
    parser.add_argument("--only", nargs="+", choices=PARTS, default=list(PARTS))
    parser.add_argument("--library", type=Path, help="keeps the handwash frames from one run to the next")
    parser.add_argument(
        "--cross-validate",
        action="store_true",
        help="for tuning: leave out each training person, and test on none",
    )
    given = parser.parse_args()
    with tempfile.TemporaryDirectory() as scratch:
        print_figures(
            measure(given.data.resolve(), given.only, given.library or Path(scratch), given.cross_validate)
        )


if __name__ == "__main__":
    main()
