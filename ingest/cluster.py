"""Spreads `extract` over a Ray cluster. The workers only read the files; this process files what they return."""

import logging
import multiprocessing
import os
import pickle
import socket
from collections.abc import Callable, Generator, Iterable, Sequence
from concurrent.futures import Future
from contextlib import suppress
from multiprocessing.connection import Connection
from typing import Any, cast

from core.errors import BadInputError, StepsightError, UnavailableError
from core.settings import Settings
from ingest.extraction import Extract, Order, extract
from model.models import Models

# Decoding beside the encoder keeps two cores busy. A card needs several decoders to feed it.
CORES_A_WORKER, WORKERS_A_GPU = 2, 4
RETRIES = 3
CONNECT_SECONDS = 5


class _Worker:
    """One process of the cluster, which loads its models once."""

    def __init__(self, kind: type[Models], transcriber: str) -> None:
        self._models = kind(Settings(transcriber=transcriber))

    def __call__(self, row: dict[str, Any]) -> dict[str, Any]:
        order = pickle.loads(row["order"])
        try:
            if not order.path.exists():
                raise BadInputError(
                    "A Ray worker does not have this file. Every node needs it at the same path."
                )
            result = pickle.dumps(extract(order, self._models))
        except Exception as error:
            result = pickle.dumps(error)
        return {"result": result}


def extract_on_ray(
    orders: Iterable[Order], models: Models, settings: Settings, address: str, tick: Callable[[], None]
) -> Generator[Future[Extract]]:
    """A future for each order, in order. `tick` is called while it waits, and may raise to stop it."""
    if not (listed := list(orders)):
        return
    # Ray's driver takes over signals, and can't be stopped in mid-wait, so it gets a process of its own.
    context = multiprocessing.get_context("spawn")
    results, pipe = context.Pipe(duplex=False)
    driver = context.Process(target=_drive, args=(address, listed, type(models), settings.transcriber, pipe))
    with pipe:
        driver.start()
    try:
        for _ in listed:
            future: Future[Extract] = Future()
            if isinstance(result := _next(results, tick), Exception):
                future.set_exception(result)
            else:
                future.set_result(result)
            yield future
    finally:
        driver.kill()
        driver.join()
        results.close()


def _next(results: Connection, tick: Callable[[], None]) -> Extract | Exception:
    while not results.poll(0.5):
        tick()
    try:
        result = results.recv()
    except EOFError:
        raise UnavailableError("Ray gave up; the log has its reason. What was finished is kept.") from None
    if isinstance(result, StepsightError):
        raise result
    return cast("Extract | Exception", pickle.loads(result))


def _drive(
    address: str, orders: Sequence[Order], kind: type[Models], transcriber: str, pipe: Connection
) -> None:
    """Sends each order's pickled result, or the error that stops them all."""
    try:
        ray = _connect(address)
    except StepsightError as error:
        pipe.send(error)
        return
    with suppress(BrokenPipeError):
        for block in _dataset(ray, orders, kind, transcriber).iter_batches(
            batch_size=None, prefetch_batches=0
        ):
            for result in block["result"]:
                pipe.send(bytes(result))


def _connect(address: str) -> Any:
    if address.startswith("ray://"):
        raise BadInputError("Ray Data can't use ray://. On a node of the cluster, give HOST:6379 or auto.")
    # Under `uv run`, Ray would copy the current folder to every worker.
    os.environ.setdefault("RAY_ENABLE_UV_RUN_RUNTIME_ENV", "0")
    try:
        import ray.data
    except ImportError as error:
        raise UnavailableError("Ray is not installed. Install Stepsight with its `ray` extra.") from error
    try:
        if ":" in address:
            # Ray itself would keep trying for minutes.
            host, _, port = address.rpartition(":")
            socket.create_connection((host.strip("[]"), int(port)), CONNECT_SECONDS).close()
        ray.init(address, logging_level=logging.ERROR, log_to_driver=False)
    except ray.exceptions.RayError as error:
        raise UnavailableError(f"Ray at {address} refuses: {error}") from error
    except (OSError, OverflowError, ValueError, RuntimeError) as error:
        raise UnavailableError(
            f"Ray can't be reached at {address}. Is this machine one of its nodes?"
        ) from error
    return ray


def _dataset(ray: Any, orders: Sequence[Order], kind: type[Models], transcriber: str) -> Any:
    context = ray.data.DataContext.get_current()
    context.execution_options.preserve_order, context.enable_progress_bars = True, False
    logging.getLogger("ray.data").setLevel(logging.ERROR)
    workers, needs = worker_plan([node["Resources"] for node in ray.nodes() if node["Alive"]])
    rows = ray.data.from_items([{"order": pickle.dumps(o)} for o in orders], override_num_blocks=len(orders))
    return rows.map(
        _Worker,
        fn_constructor_args=(kind, transcriber),
        compute=ray.data.ActorPoolStrategy(
            min_size=1, max_size=min(workers, len(orders)), initial_size=min(workers, len(orders))
        ),
        max_task_retries=RETRIES,
        **needs,
    )


def worker_plan(nodes: Sequence[dict[str, float]]) -> tuple[int, dict[str, float]]:
    """How many workers fit on nodes with these resources, and what each takes. With GPUs, only those work."""
    if gpus := [node for node in nodes if node.get("GPU")]:
        fitting = (min(WORKERS_A_GPU * node["GPU"], node.get("CPU", 0)) for node in gpus)
        return int(sum(fitting)) or 1, {"num_cpus": 1, "num_gpus": 1 / WORKERS_A_GPU}
    cores = min(CORES_A_WORKER, max(node.get("CPU", 0) for node in nodes)) or 1
    return int(sum(node.get("CPU", 0) // cores for node in nodes)) or 1, {"num_cpus": cores}
