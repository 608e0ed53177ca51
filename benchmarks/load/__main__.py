"""32 clients search, predict, ask, follow and ingest at once, against `stepsight serve` on loopback.

Exits with 1 on any answer but a success or a 429, on a lost write, or if the server's memory grows.
"""

import argparse
import io
import shutil
import subprocess
import sys
import tempfile
import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

import httpx2
import psutil
from PIL import Image

from benchmarks.load.clients import CLIENTS, PATIENCE_SECONDS, RUN_FRAMES, Client, Subject
from benchmarks.load.ledger import Ledger
from benchmarks.speed.servers import STEPSIGHT
from services.holding import read_address

EXAMPLES = Path(__file__).parents[2] / "examples"
PICTURES = 2 * RUN_FRAMES


@contextmanager
def serving(library: Path, log: Path, ledger: Ledger) -> Iterator[tuple[httpx2.Client, psutil.Process]]:
    with log.open("ab") as file:
        server = subprocess.Popen([*STEPSIGHT, "serve", "--port", "0", "--library", library], stderr=file)
    try:
        while (address := read_address(library)) is None:
            if server.poll() is not None:
                raise SystemExit(f"The server did not start:\n{log.read_text()}")
            time.sleep(0.1)
        with httpx2.Client(base_url=address.url, timeout=PATIENCE_SECONDS, trust_env=False) as http:
            yield http, psutil.Process(server.pid)
    finally:
        server.terminate()
        try:
            if status := server.wait(PATIENCE_SECONDS):
                ledger.fault(f"The server ended with status {status}")
        finally:
            server.kill()


def find_subjects(http: httpx2.Client) -> Iterator[Subject]:
    for task in http.get("/v1/tasks").raise_for_status().json()["tasks"]:
        steps = [step["name"] for step in http.get(f"/v1/tasks/{task['id']}/graph").json()["steps"]]
        videos = http.get("/v1/videos", params={"task": task["id"]}).json()["videos"]
        video = max(videos, key=lambda video: video["duration"])
        answers = (
            http.get(f"/v1/videos/{video['id']}/frame", params={"time": second}).raise_for_status()
            for second in range(PICTURES)
        )
        yield Subject(
            task["name"], steps, [Image.open(io.BytesIO(a.content)).convert("RGB") for a in answers]
        )


def resident_mb(server: psutil.Process) -> float:
    total = server.memory_info().rss
    for child in server.children(recursive=True):
        with suppress(psutil.NoSuchProcess):
            total += child.memory_info().rss
    return total / 2**20


def apply_load(
    http: httpx2.Client, server: psutil.Process, ledger: Ledger, seconds: float, seed: int
) -> None:
    url, subjects, stop = str(http.base_url).rstrip("/"), list(find_subjects(http)), threading.Event()
    # One turn of each kind loads the models, which is no part of the load.
    warming, once = Ledger(faults=ledger.faults, kept=ledger.kept), threading.Event()
    once.set()
    for number, turn in enumerate(CLIENTS, 1):
        Client(url, subjects, warming, 1000 * seed + 500 + number).work(turn, once)
    turns = [turn for turn, count in CLIENTS.items() for _ in range(count)]
    threads = [
        threading.Thread(target=Client(url, subjects, ledger, 1000 * seed + number).work, args=(turn, stop))
        for number, turn in enumerate(turns)
    ]
    print(f"{len(threads)} clients for {seconds:.0f} s.", flush=True)
    end = time.monotonic() + seconds
    for thread in threads:
        thread.start()
    try:
        while time.monotonic() < end or len(ledger.memory_mb) < 3:
            time.sleep(1)
            ledger.memory_mb.append(resident_mb(server))
            started = time.perf_counter()
            ready = http.get("/readyz")
            ledger.answer("readyz", ready.status_code, time.perf_counter() - started, ready.text)
    finally:
        stop.set()
        for thread in threads:
            thread.join()


def count_lost(http: httpx2.Client, ledger: Ledger) -> int:
    wanted = dict.fromkeys(ledger.kept, 200) | dict.fromkeys(ledger.removed, 404)
    lost = [path for path, status in wanted.items() if http.get(path).status_code != status]
    for path in lost:
        ledger.fault(f"{path} is {'gone' if path in ledger.kept else 'still there'}")
    for check in http.post("/v1/doctor").raise_for_status().json()["checks"]:
        if check["state"] in ("fault", "skipped"):
            ledger.fault(f"doctor, {check['part']}: {check['findings'] or check['summary']}")
    return len(lost)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--minutes", type=float, default=10)
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--start-from", type=Path, help="A library to copy, in place of ingesting examples/.")
    parser.add_argument("--log", type=Path, help="A file to keep the server's log in.")
    options, ledger = parser.parse_args(), Ledger()
    with tempfile.TemporaryDirectory() as scratch:
        library, log = Path(scratch, "library"), options.log or Path(scratch, "server.log")
        if options.start_from:
            shutil.copytree(options.start_from, library, ignore=shutil.ignore_patterns(".*"))
        else:
            subprocess.run([*STEPSIGHT, "ingest", EXAMPLES, "--library", library], check=True)
        with serving(library, log, ledger) as (http, server):
            apply_load(http, server, ledger, 60 * options.minutes, options.seed)
        print(f"\n{ledger.table()}\n\n{ledger.judge_memory()}")
        # Another process, so that only what reached the disk counts.
        with serving(library, log, ledger) as (http, _):
            lost = count_lost(http, ledger)
    print(
        f"After a restart, {lost} of {len(ledger.kept) + len(ledger.removed)} writes and removals are lost."
    )
    for fault, count in ledger.faults.most_common():
        print(f"{count} x {fault}")
    print("Failed." if ledger.faults else "Passed.")
    sys.exit(bool(ledger.faults))


if __name__ == "__main__":
    main()
