"""python -m benchmarks.growth [WORD...]: the inputs whose names hold one of the words, or all. Linux only."""

import argparse
import ctypes
import gc
import re
import tempfile
import time
from pathlib import Path

from benchmarks.growth import Input, files, requests

# Ten times the input may take this many times as much. Below the floors, the difference is noise.
MOST_GROWTH = 15
FLOOR_SECONDS, FLOOR_MB = 0.003, 2.0


def resident_mb(field: str) -> float:
    return int(re.findall(rf"{field}:\s*(\d+)", Path("/proc/self/status").read_text())[0]) / 1024


def cost(kind: Input, folder: Path, size: int) -> tuple[float, float]:
    """The least CPU seconds of up to three runs, and how far the first raised resident memory, in MB."""
    folder.mkdir()
    work = kind.prepare(folder, size)
    gc.collect()
    gc.freeze()  # Or the collector's walks over what earlier inputs left would be counted.
    ctypes.CDLL(None).malloc_trim(0)
    Path("/proc/self/clear_refs").write_text("5")  # Resets the peak.
    before, peak = resident_mb("VmRSS"), 0.0
    seconds: list[float] = []
    while not seconds or (kind.repeatable and len(seconds) < 3 and sum(seconds) < 1):
        start = time.process_time()
        work()
        seconds.append(time.process_time() - start)
        peak = peak or resident_mb("VmHWM")
    gc.unfreeze()
    return min(seconds), max(peak - before, 0)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("words", nargs="*")
    words = parser.parse_args().words
    steep = []
    print("| Input | Sizes | CPU ms | Growth | Peak MB added |\n|---|---|---|---|---|")
    with tempfile.TemporaryDirectory() as scratch, requests.inputs(Path(scratch)) as served:
        for number, kind in enumerate([*files.INPUTS, *served]):
            if words and not any(word.lower() in kind.name.lower() for word in words):
                continue
            # The first run is for imports and models.
            sizes = (max(kind.usual_size // 2, 2), kind.usual_size, 10 * kind.usual_size)
            _, (seconds, mb), (more_seconds, more_mb) = (
                cost(kind, Path(scratch, f"{number}-{size}"), size) for size in sizes
            )
            print(
                f"| {kind.name} | {sizes[1]:,} → {sizes[2]:,} | {1000 * seconds:,.0f} → {1000 * more_seconds:,.0f} "
                f"| x{more_seconds / seconds:.1f} | {mb:.0f} → {more_mb:.0f} |",
                flush=True,
            )
            growth = max(more_seconds / max(seconds, FLOOR_SECONDS), more_mb / max(mb, FLOOR_MB))
            if growth > MOST_GROWTH * (10 if kind.pairs else 1):
                steep.append(kind.name)
    if steep:
        raise SystemExit(f"Steeper than it should be: {'; '.join(steep)}.")


if __name__ == "__main__":
    main()
