import json

import numpy as np
import open_clip
import pytest
import torch
from PIL import Image
from safetensors.torch import save_model

from core.encoders import PRESETS
from core.errors import BadInputError
from core.settings import Settings
from model.encoder import FrameEncoder
from model.models import Models


def test_clip_h14_is_the_default_with_a_gpu_and_siglip_without():
    clip_h14 = open_clip.get_pretrained_cfg("ViT-H-14", "laion2b_s32b_b79k")["hf_hub"].rstrip("/")
    assert Models(Settings(device="cuda")).default_encoder() == clip_h14 == PRESETS["clip-h14"]
    assert Models(Settings(device="cpu")).default_encoder() == "timm/ViT-B-16-SigLIP"


def test_a_folder_with_clip_h14s_architecture_encodes_as_open_clip_does(tmp_path):
    """With random weights, and one layer in each tower."""
    config = open_clip.get_model_config("ViT-H-14")
    config["vision_cfg"]["layers"] = config["text_cfg"]["layers"] = 1
    (tmp_path / "open_clip_config.json").write_text(json.dumps({"model_cfg": config}))
    save_model(open_clip.CLIP(**config), str(tmp_path / "open_clip_model.safetensors"))
    model, _, preprocess = open_clip.create_model_and_transforms(f"local-dir:{tmp_path}")
    image = Image.effect_mandelbrot((320, 240), (-2, -1, 1, 1), 50).convert("RGB")
    with torch.inference_mode():
        expected = model.eval().encode_image(preprocess(image)[None], normalize=True)[0].numpy()

    encoder = FrameEncoder(str(tmp_path), torch.device("cpu"))
    assert encoder.encode_images([image])[0] @ expected == pytest.approx(1, abs=0.002)
    assert np.linalg.norm(encoder.encode_texts(["a", "very long " * 200]), axis=1) == pytest.approx([1, 1])


def test_an_unknown_encoder_is_refused_with_the_choices():
    with pytest.raises(BadInputError, match="clip-h14"):
        FrameEncoder("ViT-Z-1", torch.device("cpu"))
