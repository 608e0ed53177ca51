"""Where the library lies unless told otherwise. Apart from the settings, which are slow to import."""

from pathlib import Path

from platformdirs import user_data_path


def default_library() -> Path:
    return user_data_path("stepsight", appauthor=False) / "library"
