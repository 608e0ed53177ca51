"""Times each row beside its alternative, and prints a Markdown table."""

import argparse
import multiprocessing
import tempfile
from pathlib import Path

from platformdirs import user_cache_path

from benchmarks.speed.row import Bench, print_row

# The table's rows, in its order. Each is a module of this package.
TABLE = ("encoding", "ingesting", "context", "million", "next_step", "live_runs", "big_library", "command")
ROWS = (*TABLE, "step_accuracy", "features", "gpu_encoding", "gpu_model")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--data", type=Path, required=True)
    parser.add_argument("--rows", nargs="+", choices=ROWS, default=TABLE)
    parser.add_argument(
        "--cache",
        type=Path,
        default=user_cache_path("stepsight") / "speed",
        help="Keeps big made-up inputs between runs.",
    )
    options = parser.parse_args()
    print("| What | Stepsight | Against | Ratio | Target |\n|---|---|---|---|---|", flush=True)
    failed = []
    for name in options.rows:
        # A process of its own, so that no row inherits another's models, threads or memory.
        with tempfile.TemporaryDirectory() as scratch:
            bench = Bench(options.data.resolve(), options.cache.resolve(), Path(scratch))
            process = multiprocessing.get_context("spawn").Process(target=print_row, args=(name, bench))
            process.start()
            process.join()
        if process.exitcode:
            failed.append(name)
    if failed:
        raise SystemExit(f"These rows failed: {', '.join(failed)}.")


if __name__ == "__main__":
    main()
