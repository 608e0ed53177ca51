"""CLIP-H on a GPU, with random weights: beside the plain script on the same card, and beside the card's limit."""

import time
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from itertools import cycle, islice
from pathlib import Path

import open_clip
import torch
from PIL.Image import Image

from benchmarks.speed.footage import frames_of, full_hd
from benchmarks.speed.plain_script import BATCH_SIZE, PlainScript
from benchmarks.speed.row import Bench, Comparison, median_ms
from benchmarks.speed.untrained import write_encoder
from core.settings import Settings
from ingest.extraction import FILES_AT_ONCE, Order, extract_all
from model.encoder import FrameEncoder
from model.models import Models

DEVICE, ARCHITECTURE = "cuda", "ViT-H-14"
SCRIPT = "a plain script"
PRODUCT_SIDE, FRAMES, VIDEOS = 8192, 4096, 32


def measure(bench: Bench) -> Iterator[Comparison]:
    name = write_encoder(bench.scratch / "encoder", open_clip.get_model_config(ARCHITECTURE), DEVICE)
    models, script = Models(Settings(device=DEVICE)), PlainScript(name, DEVICE)
    takes = sorted((bench.data / "handwash").glob("take*.mp4"))[-2:]
    encoder = models.frame_encoder(name)
    yield from encoding(encoder, script, frames_of(takes[-1], 1, encoder.image_size))
    kinds = {
        "handwash": takes,
        "1080p H.264": [full_hd(bench, "libx264", "yuv420p")],
        "1080p 10-bit HEVC": [full_hd(bench, "libx265", "yuv420p10le")],
    }
    for kind, videos in kinds.items():
        plain = per_second(partial(embed_plainly, videos[-1], script))
        for what, given in ("one video", videos[-1:]), (f"{VIDEOS} videos", [*islice(cycle(videos), VIDEOS)]):
            own = per_second(partial(embed, given, name, models))
            yield Comparison(f"From files, {kind}, {what}", own, "frames/s", SCRIPT, plain, "", True)


def encoding(encoder: FrameEncoder, script: PlainScript, frames: list[Image]) -> Iterator[Comparison]:
    """Of frames that are already decoded. They arrive as they do in an ingest, from several threads."""

    def own(count: int) -> int:
        with ThreadPoolExecutor(FILES_AT_ONCE) as pool:
            batches = [frames[: encoder.batch_size]] * (count // encoder.batch_size)
            return sum(map(len, pool.map(encoder.encode_images, batches)))

    def plain() -> int:
        return sum(len(script.encode_images(frames[:BATCH_SIZE])) for _ in range(FRAMES // 8 // BATCH_SIZE))

    cosines = (encoder.encode_images(frames) * script.encode_images(frames)).sum(axis=1)
    own(FRAMES // 8)
    rate = per_second(lambda: own(FRAMES))
    yield Comparison("Encoding decoded frames", rate, "frames/s", SCRIPT, per_second(plain), "", True)
    yield Comparison("The same", rate, "frames/s", "the card's limit", card_flops() / frame_flops(), "", True)
    yield Comparison(
        f"Its worst cosine to fp32 on {len(frames)} frames, less than 1 by", float(1 - cosines.min()), ""
    )
    alone, plain_alone = median_ms(([frame] for frame in frames), encoder.encode_images, script.encode_images)
    yield Comparison("A lone live frame", alone, "ms", SCRIPT, plain_alone)


def embed(videos: list[Path], encoder: str, models: Models) -> int:
    orders = (Order(video, encoder, 1.0, listen=False) for video in videos)
    extracts = (future.result() for future in extract_all(orders, models, lambda *_: None))
    return sum(len(extract.frames.times) for extract in extracts if extract.frames)


def embed_plainly(video: Path, script: PlainScript) -> int:
    return len(script.embed(video))


def per_second(count: Callable[[], int]) -> float:
    started = time.perf_counter()
    return count() / (time.perf_counter() - started)


def card_flops() -> float:
    """A second, in large fp16 matrix products of random numbers."""
    matrix = torch.randn(PRODUCT_SIDE, PRODUCT_SIDE, dtype=torch.float16, device=DEVICE)

    def multiply(times: int) -> int:
        for _ in range(times):
            product = matrix @ matrix
        product[0, 0].item()  # Waits for the card.
        return times * 2 * PRODUCT_SIDE**3

    multiply(3)
    return per_second(lambda: multiply(100))


def frame_flops() -> int:
    """Of the matrix products in the image tower's blocks: four in attention, its scores and sums, and the MLP."""
    tower = open_clip.get_model_config(ARCHITECTURE)["vision_cfg"]
    tokens, width = 1 + (tower["image_size"] // tower["patch_size"]) ** 2, tower["width"]
    return int(2 * tower["layers"] * tokens * width * (4 * width + 2 * tokens + 8 * width))
