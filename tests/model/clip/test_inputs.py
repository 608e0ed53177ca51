import numpy as np
import open_clip
import pytest
from PIL import Image

from model.clip.inputs import Fitting


@pytest.mark.parametrize("mode", ["squash", "shortest", "longest"])
@pytest.mark.parametrize("size", [(398, 224), (101, 333), (20, 20)])
def test_a_picture_is_fitted_as_open_clip_fits_it(mode, size):
    image = Image.effect_mandelbrot(size, (-2, -1, 1, 1), 50).convert("RGB")
    transform = open_clip.image_transform(64, False, (0, 0, 0), (1, 1, 1), resize_mode=mode)
    fitting = Fitting(height=64, width=64, resize_mode=mode, interpolation="bicubic", fill_color=0)
    assert np.array_equal(fitting.pixels(image), (255 * transform(image)).round().permute(1, 2, 0).numpy())
