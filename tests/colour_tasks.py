"""A library of two tasks whose steps are plain colours."""

import io

from PIL import Image

from tests.footage import COLOURS, write_video

SECONDS = 5
STEPS = {
    "red": "boil the water",
    "green": "add the tea leaves",
    "blue": "pour the milk",
    "white": "toast the bread",
}
STEPS["yellow"] = "spread the butter"
TAKES = {"tea": [["red", "green", "blue"]] * 3, "toast": [["white", "yellow"]] * 2}


def write_takes(folder):
    """Each take waits a little longer in the dark, so that no two are the same video."""
    rows = ["video,task,step,start,end"]
    for task, takes in TAKES.items():
        for wait, colours in enumerate(takes, 2):
            write_video(
                folder / f"{task}{wait}.mp4", [("black", wait), *((c, SECONDS) for c in colours)], rate=1
            )
            starts = range(wait, 100, SECONDS)
            rows += [
                f"{task}{wait},{task},{STEPS[c]},{at},{at + SECONDS}"
                for c, at in zip(colours, starts, strict=False)
            ]
    (folder / "steps.csv").write_text("\n".join(rows))
    return folder


def picture(colour, kind="JPEG"):
    file = io.BytesIO()
    Image.new("RGB", (40, 30), COLOURS[colour]).save(file, kind)
    return file.getvalue()


def send(api, run, colours, first=0):
    """Posts SECONDS frames of each colour and returns the updates."""
    frames = enumerate((colour for colour in colours for _ in range(SECONDS)), first)
    return [api.post(f"/v1/runs/{run}/frames?time={at}", content=picture(c)).json() for at, c in frames]
