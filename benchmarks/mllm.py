"""Trains the InsTALL model's small preset, and measures it beside the tracker.

python -m benchmarks.mllm --data DIR --work DIR
"""

import argparse
import tempfile
from pathlib import Path

from benchmarks import mllm_features, mllm_pixels
from benchmarks.figures import print_figures

PARTS = ("features", "handwash")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--data", type=Path, required=True, help="holds captaincook4d/ and handwash/")
    parser.add_argument("--only", nargs="+", choices=PARTS, default=list(PARTS))
    parser.add_argument(
        "--work", type=Path, help="keeps the libraries and the models from one run to the next"
    )
    parser.add_argument(
        "--validate",
        action="store_true",
        help="for tuning: test on one of the training people, at each weight",
    )
    given = parser.parse_args()
    with tempfile.TemporaryDirectory() as scratch:
        data, work = given.data.resolve(), (given.work or Path(scratch)).resolve()
        if "features" in given.only:
            print_figures(mllm_features.measure(data, work, given.validate))
        if "handwash" in given.only and not given.validate:
            print_figures(mllm_pixels.measure(data, work))


if __name__ == "__main__":
    main()
