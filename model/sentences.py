"""Sentence embeddings for speech, step names and instructions. ONNX Runtime, so no torch import."""

from collections.abc import Sequence
from pathlib import Path

import numpy as np

from core.records import Vectors
from model.cores import cores
from model.sessions import open_session

MAX_TOKENS = 256
BATCH_SIZE = 32


def unit_rows(vectors: np.ndarray) -> Vectors:
    """Each row scaled to length 1; a zero row stays zero."""
    lengths = np.linalg.norm(vectors, axis=-1, keepdims=True)
    return np.asarray(vectors / np.maximum(lengths, 1e-12), dtype=np.float32)


class SentenceEncoder:
    """A mean-pooled sentence transformer, from a folder with `tokenizer.json` and `onnx/model.onnx`."""

    def __init__(self, folder: Path) -> None:
        from tokenizers import Tokenizer

        self._tokenizer = Tokenizer.from_file(str(folder / "tokenizer.json"))
        self._tokenizer.enable_truncation(MAX_TOKENS)
        self._tokenizer.enable_padding()
        self._session = open_session(folder / "onnx" / "model.onnx", cores())
        self._inputs = [node.name for node in self._session.get_inputs()]
        self.dimensions: int = self._session.get_outputs()[0].shape[-1]

    def encode(self, texts: Sequence[str]) -> Vectors:
        """(len(texts), dimensions), of unit length."""
        vectors = np.zeros((len(texts), self.dimensions), np.float32)
        by_length = sorted(range(len(texts)), key=lambda index: len(texts[index]))
        for first in range(0, len(texts), BATCH_SIZE):
            batch = by_length[first : first + BATCH_SIZE]
            encodings = self._tokenizer.encode_batch([texts[index] for index in batch])
            tokens = {
                "input_ids": np.array([encoding.ids for encoding in encodings]),
                "attention_mask": np.array([encoding.attention_mask for encoding in encodings]),
                "token_type_ids": np.array([encoding.type_ids for encoding in encodings]),
            }
            hidden = self._session.run(None, {name: tokens[name] for name in self._inputs})[0]
            vectors[batch] = (hidden * tokens["attention_mask"][..., None]).sum(axis=1)
        return unit_rows(vectors)
