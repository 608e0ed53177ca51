import subprocess
import sys

import pytest
import torch
from huggingface_hub import constants
from transformers import AutoModelForSequenceClassification, AutoTokenizer

from core.errors import UnavailableError
from core.settings import Settings
from model import reranker_export
from model.hub import transformers_folder
from model.reranker import load_reranker

NAME = Settings.model_fields["reranker"].default
QUESTION = "How long does the bread bake?"
PASSAGES = ["Bake the loaf for 40 minutes.", "Tighten the screws.", "", "knead and fold " * 200]


def test_scores_are_those_of_the_original_model():
    folder = transformers_folder(NAME)
    model = AutoModelForSequenceClassification.from_pretrained(folder, use_kernels=False)
    pairs = AutoTokenizer.from_pretrained(folder)(
        [QUESTION] * 4, PASSAGES, padding=True, truncation=True, max_length=160, return_tensors="pt"
    )
    with torch.inference_mode():
        expected = model(**pairs).logits[:, 0].tolist()
    scores = load_reranker(NAME).scores(QUESTION, PASSAGES)
    assert scores == pytest.approx(expected, abs=0.01)
    assert max(scores) == scores[0]


def test_once_prepared_it_needs_no_torch():
    load_reranker(NAME)
    code = (
        f"import sys, model.reranker as r; r.load_reranker({NAME!r}).scores('a', ['b']); print(*sys.modules)"
    )
    assert "torch" not in subprocess.check_output([sys.executable, "-c", code], text=True).split()


def test_one_that_scores_otherwise_in_onnx_is_refused_and_leaves_nothing(tmp_path, monkeypatch):
    monkeypatch.setattr(constants, "HF_ASSETS_CACHE", str(tmp_path))
    monkeypatch.setattr(reranker_export, "MOST_DIFFERENCE", -1)
    with pytest.raises(UnavailableError, match="other scores"):
        load_reranker(NAME)
    assert not list(tmp_path.rglob("*.onnx"))


def test_a_cache_that_cannot_be_written_is_named(tmp_path, monkeypatch):
    (tmp_path / "file").touch()
    monkeypatch.setattr(constants, "HF_ASSETS_CACHE", str(tmp_path / "file"))
    with pytest.raises(UnavailableError, match="Not a directory"):
        load_reranker(NAME)
