"""Narrated videos with no picture, and documents, for tests of alignment. Each line lasts `SECONDS`."""

SECONDS = 8
TEA = ["Boil the water", "Put a tea bag in the cup", "Pour in some milk", "Stir with a spoon"]
TEA_SAID = [
    "First we boil the water in the kettle until it bubbles.",
    "Now put a tea bag in your favourite cup.",
    "Then I pour in a splash of cold milk from the fridge.",
    "Stir it well with a little spoon.",
]
TYRE = ["Loosen the wheel nuts", "Raise the car with the jack", "Mount the spare tyre"]
TYRE_SAID = [
    "Loosen all five wheel nuts with the wrench.",
    "Raise the car with the jack until it is off the ground.",
    "Mount the spare tyre on the bolts.",
]


def write_captions(path, lines):
    def clock(seconds):
        return f"00:{seconds // 60:02}:{seconds % 60:02}.000"

    cues = (f"{clock(n * SECONDS)} --> {clock((n + 1) * SECONDS)}\n{line}\n" for n, line in enumerate(lines))
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text("WEBVTT\n\n" + "\n".join(cues))
    return path


def write_document(path, title, steps):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(f"# {title}\n\n" + "".join(f"{n}. {step}\n" for n, step in enumerate(steps, 1)))
    return path
