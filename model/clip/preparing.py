"""Writes an open_clip model as a folder for `PreparedEncoder`, and checks each part against the original."""

import warnings
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any, get_args

import numpy as np
import torch
from open_clip.tokenizer import HFTokenizer, SimpleTokenizer, get_clean_fn
from tokenizers import Regex, Tokenizer, models, pre_tokenizers, processors

from core.records import Vectors
from model.clip.cards import card
from model.clip.inputs import Cleaning, cleaned
from model.clip.prepared import FACTS, IMAGE_TOWER, TEXT_TOWER, TOKENIZER, Facts, run_tower
from model.clip.quantizing import Tower
from model.clip.towers import Towers
from model.cores import cores
from model.sentences import unit_rows
from model.sessions import open_session

CALIBRATION_CARDS, TEST_CARDS = range(8), range(10, 16)
# Tried in turn: the share of the image tower, from its start, that stays in fp32. Early errors grow the most.
EXACT_SHARES = (1 / 12, 1 / 4, 1 / 2, 1.0)
# Stricter than the 0.99 wanted of every real frame, since a few cards do not find the worst case.
LEAST_COSINE, LEAST_TEXT_COSINE = 0.995, 0.9999
TEXTS = ("Don't over-mix the BATTER_2: 350°F, ½ cup &amp; café!", "", "切洋葱 🧅  нож\n", "very long " * 200)
OPSET = 20


class NotPortableError(Exception):
    """The model does something that its prepared form would not."""


def prepare(name: str, towers: Towers, folder: Path) -> None:
    """Takes about half a minute for a model of base size."""
    cleaning, tokens = _write_tokenizer(towers.tokenizer, folder / TOKENIZER)
    with TemporaryDirectory(dir=folder) as scratch:
        _exported(towers.text, tokens[0], Path(scratch)).save(folder / TEXT_TOWER)
        if _worst_cosine(folder / TEXT_TOWER, tokens, _exact(towers.text, tokens)) < LEAST_TEXT_COSINE:
            raise NotPortableError("its text tower gives other vectors in ONNX")
        exact_share, cosine = _write_image_tower(towers, folder / IMAGE_TOWER, Path(scratch))
    facts = Facts(
        name=name,
        fitting=towers.fitting,
        cleaning=cleaning,
        exact_share=exact_share,
        cosine=cosine,
    )
    (folder / FACTS).write_text(facts.model_dump_json(indent=2), "utf-8")


def _write_image_tower(towers: Towers, path: Path, scratch: Path) -> tuple[float, float]:
    calibration, tests = (
        np.stack([towers.fitting.pixels(card(number)) for number in numbers])
        for numbers in (CALIBRATION_CARDS, TEST_CARDS)
    )
    tower, expected = _exported(towers.image, tests[0], scratch), _exact(towers.image, tests)
    products = tower.products(list(calibration), scratch, cores())
    for share in EXACT_SHARES:
        tower.save(path, products[round(share * len(products)) :])
        if (cosine := _worst_cosine(path, tests, expected)) >= LEAST_COSINE:
            return share, cosine
    raise NotPortableError("its image tower gives other vectors in ONNX")


def _exported(tower: torch.nn.Module, example: np.ndarray, scratch: Path) -> Tower:
    """By tracing, which takes seconds and needs no onnxscript. What it gives is checked afterwards."""
    path = scratch / "traced.onnx"
    with warnings.catch_warnings(action="ignore"):
        inputs = (torch.from_numpy(example[None]),)
        torch.onnx.export(tower, inputs, str(path), input_names=["input"], opset_version=OPSET, dynamo=False)
    return Tower(path)


def _exact(tower: torch.nn.Module, inputs: np.ndarray) -> Vectors:
    with torch.inference_mode():
        return unit_rows(tower(torch.from_numpy(inputs)).numpy())


def _worst_cosine(path: Path, inputs: np.ndarray, expected: Vectors) -> float:
    session = open_session(path, cores())
    cosines = [run_tower(session, row) @ vector for row, vector in zip(inputs, expected, strict=True)]
    return float(np.nan_to_num(cosines).min())


def _write_tokenizer(original: Any, path: Path) -> tuple[Cleaning, np.ndarray]:
    """Returns how texts are cleaned first, and the tokens of TEXTS."""
    if isinstance(original, SimpleTokenizer):
        tokenizer, padding = _clip_tokenizer(original), 0
    elif isinstance(original, HFTokenizer) and original.tokenizer.is_fast:
        tokenizer = Tokenizer.from_str(original.tokenizer.backend_tokenizer.to_str())
        padding = original.pad_token_id or 0
    else:
        raise NotPortableError("its tokenizer is of an unknown kind")
    tokenizer.enable_truncation(original.context_length)
    tokenizer.enable_padding(pad_id=padding, length=original.context_length)
    tokenizer.save(str(path), pretty=False)
    expected = original(list(TEXTS)).numpy()
    for cleaning in get_args(Cleaning):
        if get_clean_fn(cleaning) is original.clean_fn:
            tokens = [tokenizer.encode(cleaned(text, cleaning)).ids for text in TEXTS]
            if tokens == expected.tolist():
                return cleaning, expected
    raise NotPortableError("its tokenizer can't be copied")


def _clip_tokenizer(original: SimpleTokenizer) -> Tokenizer:
    """CLIP's byte-pair encoding, from open_clip's own vocabulary."""
    tokenizer = Tokenizer(models.BPE(original.encoder, list(original.bpe_ranks), end_of_word_suffix="</w>"))
    tokenizer.pre_tokenizer = pre_tokenizers.Sequence(
        [
            pre_tokenizers.Split(Regex(original.pat.pattern), "removed", invert=True),
            pre_tokenizers.ByteLevel(add_prefix_space=False, use_regex=False),
        ]
    )
    ends = [("start", original.sot_token_id), ("end", original.eot_token_id)]
    tokenizer.post_processor = processors.TemplateProcessing("start $A end", special_tokens=ends)
    return tokenizer
