"""The encoder on a CPU: a folder of towers that `preparing` wrote, run by ONNX Runtime. No torch import."""

import threading
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import Any

import numpy as np
from PIL.Image import Image

from core.records import Record, Vectors
from model.clip.inputs import Cleaning, Fitting, cleaned
from model.cores import cores
from model.sentences import unit_rows
from model.sessions import TEXT_THREADS, open_session

FACTS, IMAGE_TOWER, TEXT_TOWER, TOKENIZER = "encoder.json", "image.onnx", "text.onnx", "tokenizer.json"


class Facts(Record):
    """`exact_share` of the image tower stayed in fp32; `cosine` to open_clip was the worst on the test cards."""

    name: str
    fitting: Fitting
    cleaning: Cleaning
    exact_share: float
    cosine: float


def run_tower(session: Any, row: np.ndarray) -> Vectors:
    """One image or text. Alone, its vector can't depend on what else is being encoded."""
    return unit_rows(session.run(None, {"input": row[None]})[0][0])


class PreparedEncoder:
    """Each tower is loaded when first used, so a search never loads the image tower."""

    def __init__(self, folder: Path) -> None:
        from tokenizers import Tokenizer

        self.facts = Facts.model_validate_json((folder / FACTS).read_bytes())
        self._folder, self._cores = folder, cores()
        self._tokenizer = Tokenizer.from_file(str(folder / TOKENIZER))
        self._sessions: dict[str, Any] = {}
        self._loading = threading.Lock()
        self._free_cores = threading.Semaphore(self._cores)
        self.batch_size = max(16, 4 * self._cores)
        self.image_size = max(self.facts.fitting.height, self.facts.fitting.width)

    def encode_images(self, images: Sequence[Image]) -> Vectors:
        """A frame to a core, which beats sharing each frame out. A lone frame is live, and does not queue."""
        session = self._session(IMAGE_TOWER, 1)
        if len(images) == 1:
            return run_tower(session, self.facts.fitting.pixels(images[0]))[None]

        def encode(image: Image) -> Vectors:
            with self._free_cores:
                return run_tower(session, self.facts.fitting.pixels(image))

        # Threads of this call's own inherit its caller's priority.
        with ThreadPoolExecutor(self._cores, "encode") as pool:
            return np.stack(list(pool.map(encode, images)))

    def encode_texts(self, texts: Sequence[str]) -> Vectors:
        session = self._session(TEXT_TOWER, min(self._cores, TEXT_THREADS))
        tokens = (self._tokenizer.encode(cleaned(text, self.facts.cleaning)).ids for text in texts)
        return np.stack([run_tower(session, np.array(ids, np.int64)) for ids in tokens])

    def _session(self, tower: str, threads: int) -> Any:
        if tower not in self._sessions:
            with self._loading:
                if tower not in self._sessions:
                    self._sessions[tower] = open_session(self._folder / tower, threads)
        return self._sessions[tower]
