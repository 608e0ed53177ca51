"""A cross-encoder: reads a question and a passage together, and says how well the passage answers.

It runs in ONNX Runtime. PyTorch would wait for Python's lock after each operation, which in a busy server
makes seconds of milliseconds.
"""

from collections.abc import Sequence
from functools import partial
from pathlib import Path

import numpy as np
from tokenizers import Encoding, Tokenizer

from core.errors import UnavailableError
from model.cores import cores
from model.hub import TRANSFORMERS_FILES, model_folder
from model.prepared_folders import prepare_once, prepared_folder
from model.sessions import TEXT_THREADS, open_session

NETWORK, TOKENIZER = "reranker.onnx", "tokenizer.json"


class Reranker:
    def __init__(self, folder: Path) -> None:
        self._tokenizer = Tokenizer.from_file(str(folder / TOKENIZER))
        self._session = open_session(folder / NETWORK, min(cores(), TEXT_THREADS))
        self._inputs = [node.name for node in self._session.get_inputs()]

    def scores(self, question: str, passages: Sequence[str]) -> list[float]:
        """Logits, from about -11 for unrelated to about 10."""
        return [self._score(self._tokenizer.encode(question, passage)) for passage in passages]

    def _score(self, pair: Encoding) -> float:
        tokens = {"input_ids": pair.ids, "token_type_ids": pair.type_ids}
        inputs = {name: np.array([tokens[name]], np.int64) for name in self._inputs}
        return float(self._session.run(None, inputs)[0][0, 0])


def load_reranker(name: str) -> Reranker:
    """Imports torch only the first time on a machine."""
    folder = prepared_folder(name, model_folder(name, *TRANSFORMERS_FILES))
    if not folder.exists():
        from model.reranker_export import export_reranker

        try:
            prepare_once(name, folder, partial(export_reranker, name))
        except OSError as error:
            raise UnavailableError(
                f"Can't prepare the reranker {name}: {error.strerror or error}. It needs room in HF_HOME."
            ) from error
    return Reranker(folder)
