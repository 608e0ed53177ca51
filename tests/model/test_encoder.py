import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import open_clip
import pytest
import torch
from huggingface_hub import constants
from PIL import Image

from benchmarks.speed.untrained import write_encoder
from core.encoders import PRESETS
from core.errors import BadInputError
from core.settings import Settings
from model.clip import accelerated, preparing
from model.clip.accelerated import TorchEncoder
from model.clip.prepared import PreparedEncoder
from model.clip.towers import Towers
from model.encoder import load_encoder
from model.models import Models

IMAGES = [
    Image.effect_mandelbrot(size, (-2, -1, 1, 1), 50).convert("RGB")
    for size in ((320, 240), (99, 301), (40, 40))
]
TEXTS = ["Whisk 2 eggs, then don't stir!", "naïve 切 🧅", "", "very long " * 200]


@pytest.fixture
def cache(tmp_path, monkeypatch):
    monkeypatch.setattr(constants, "HF_ASSETS_CACHE", str(tmp_path / "assets"))
    return tmp_path / "assets" / "stepsight"


def write_model(folder, seed=0):
    """CLIP-H-14's architecture, made small, with random weights."""
    config = open_clip.get_model_config("ViT-H-14")
    config["vision_cfg"] |= {"layers": 3, "width": 160, "image_size": 70}
    config["text_cfg"] |= {"layers": 1, "width": 32, "heads": 2}
    torch.manual_seed(seed)
    return write_encoder(folder, config, "cpu")


@pytest.fixture
def name(tmp_path, cache):
    return write_model(tmp_path / "model")


def worst_cosine(encoder, name):
    """Against open_clip in fp32, with its own preprocessing and tokenizer."""
    model, _, preprocess = open_clip.create_model_and_transforms(f"local-dir:{name}")
    with torch.inference_mode():
        images = model.eval().encode_image(
            torch.stack([preprocess(image) for image in IMAGES]), normalize=True
        )
        texts = model.encode_text(open_clip.get_tokenizer(f"local-dir:{name}")(TEXTS), normalize=True)
    own = np.concatenate([encoder.encode_images(IMAGES), encoder.encode_texts(TEXTS)])
    return (own * torch.cat([images, texts]).numpy()).sum(axis=1).min()


def test_clip_h14_is_the_default_with_a_gpu_and_siglip_without():
    clip_h14 = open_clip.get_pretrained_cfg("ViT-H-14", "laion2b_s32b_b79k")["hf_hub"].rstrip("/")
    assert Models(Settings(device="cuda:1")).default_encoder() == clip_h14 == PRESETS["clip-h14"]
    assert Models(Settings(device="cpu")).default_encoder() == "timm/ViT-B-16-SigLIP"


def test_on_a_cpu_a_model_is_prepared_once_and_then_encodes_as_open_clip_does_without_torch(name, cache):
    encoder = load_encoder(name, "cpu")
    assert encoder.facts.exact_share < 0.1
    assert worst_cosine(encoder, name) == pytest.approx(1, abs=0.002)
    alone = np.concatenate([encoder.encode_images([image]) for image in IMAGES])
    assert np.array_equal(alone, encoder.encode_images(IMAGES))

    script = f"""
import sys, huggingface_hub.constants, PIL.Image
from core.settings import Settings
from model.models import Models
huggingface_hub.constants.HF_ASSETS_CACHE = {str(cache.parent)!r}
encoder = Models(Settings(device="cpu")).frame_encoder({name!r})
encoder.encode_texts(["a"]), encoder.encode_images([PIL.Image.new("RGB", (9, 9))])
assert "torch" not in sys.modules
"""
    subprocess.run([sys.executable, "-c", script], check=True)


def test_new_weights_under_an_old_name_are_prepared_again(tmp_path, name):
    load_encoder(name, "cpu")
    write_model(tmp_path / "model", seed=1)
    assert worst_cosine(load_encoder(name, "cpu"), name) > 0.998


def test_a_model_that_drifts_in_8_bits_stays_exact(name, monkeypatch):
    monkeypatch.setattr(preparing, "LEAST_COSINE", 0.999999)
    encoder = load_encoder(name, "cpu")
    assert isinstance(encoder, PreparedEncoder)
    assert encoder.facts.exact_share == 1
    assert worst_cosine(encoder, name) > 0.99999


def test_a_model_that_cannot_be_prepared_runs_in_torch_and_leaves_nothing(name, cache, monkeypatch, caplog):
    monkeypatch.setattr(preparing, "LEAST_TEXT_COSINE", 2)
    assert worst_cosine(load_encoder(name, "cpu"), name) > 0.998
    assert "runs in PyTorch" in caplog.text
    assert not [path for path in cache.iterdir() if path.is_dir()]


def test_the_gpu_path_gives_each_thread_its_own_vectors_in_half_precision(name, monkeypatch):
    monkeypatch.setattr(accelerated, "fast_dtype", lambda device: torch.float16)
    monkeypatch.setattr(accelerated, "CPU_BATCH", 2)
    encoder = TorchEncoder(Towers(name, "cpu"))
    assert worst_cosine(encoder, name) == pytest.approx(1, abs=0.002)
    with ThreadPoolExecutor(6) as pool:
        vectors = np.concatenate(list(pool.map(lambda image: encoder.encode_images([image]), IMAGES * 4)))
    assert (vectors @ encoder.encode_images(IMAGES).T).argmax(axis=1).tolist() == [0, 1, 2] * 4


def test_an_unknown_encoder_is_refused_with_the_choices():
    with pytest.raises(BadInputError, match="clip-h14"):
        load_encoder("ViT-Z-1", "cpu")
