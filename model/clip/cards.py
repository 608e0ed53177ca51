"""Made-up pictures, like camera frames and like screens, to calibrate and to test an image tower with."""

import numpy as np
from PIL import Image, ImageDraw, ImageFilter

SIDE = 448
WORDS = ("Open the file", "Save as", "Total 128.40", "Step 3: mix well", "Settings")


def card(number: int) -> Image.Image:
    """The same number always gives the same picture."""
    random = np.random.default_rng(number)
    return _screen(random, dark=number % 8 == 7) if number % 4 == 3 else _scene(random)


def _scene(random: np.random.Generator) -> Image.Image:
    """Mottled shapes, ever smaller, heaped on a gradient: "dead leaves" have the statistics of photographs."""
    image = _smooth(random.integers(256, size=(2, 2, 3)), SIDE, SIDE)
    for leaf in range(random.choice([10, 40, 150])):
        width, height = (3 + random.uniform(90, 300, 2) / (1 + leaf) ** 0.5).astype(int).tolist()
        grain = random.integers(2, 12)
        colours = random.uniform(20, 235) + random.normal(0, 35, 3) + random.normal(0, 25, (grain, grain, 1))
        outline = Image.new("L", (width, height))
        pen = ImageDraw.Draw(outline)
        (pen.ellipse if leaf % 2 else pen.rectangle)((0, 0, width, height), fill=255)
        angle, (left, top) = random.uniform(0, 180), random.integers(-50, SIDE, 2).tolist()
        shape = _smooth(colours, width, height).rotate(angle, expand=True)
        image.paste(shape, (left, top), outline.rotate(angle, expand=True))
    return image.filter(ImageFilter.GaussianBlur(random.uniform(0, 2)))


def _smooth(colours: np.ndarray, width: int, height: int) -> Image.Image:
    return Image.fromarray(colours.clip(0, 255).astype(np.uint8)).resize((width, height))


def _screen(random: np.random.Generator, dark: bool) -> Image.Image:
    image = Image.new("RGB", (SIDE, SIDE), (25, 25, 30) if dark else "white")
    pen = ImageDraw.Draw(image)
    for x, y in random.integers(SIDE, size=(5, 2)).tolist():
        colour = random.integers(150, 256, 3) // (4 if dark else 1)
        pen.rectangle((x - 150, y - 60, x + 150, y + 60), tuple(colour.tolist()), "grey")
    for x, y, size in random.integers((-50, 0, 10), (SIDE, SIDE, 30), (25, 3)).tolist():
        pen.text((x, y), str(random.choice(WORDS)), "white" if dark else "black", font_size=size)
    return image
