"""A trained summariser's one file: safetensors, with its settings and its test results in the header."""

from dataclasses import dataclass
from pathlib import Path

import safetensors.numpy
from safetensors import SafetensorError, safe_open

from core.errors import UnavailableError
from core.records import Record, Vectors

# Rises when the cues or the network change. A file of another version is passed over.
VERSION = "1"
FEWEST_VIDEOS = 5

Weights = dict[str, Vectors]


class Design(Record):
    """What the networks read. A size of 0 means that no training video had it."""

    members: int
    frame_size: int
    speech_size: int
    knowledge_size: int
    common_words: tuple[str, ...]
    vocabulary: tuple[str, ...]
    cue_means: tuple[float, ...]
    cue_deviations: tuple[float, ...]


class Verdict(Record):
    """Mean F1 on held-out `videos` of one `kind`, and whether the model is `used` for that kind."""

    kind: str
    videos: int
    trained_f1: float
    untrained_f1: float
    used: bool


class Header(Record):
    design: Design
    verdicts: tuple[Verdict, ...]


@dataclass(frozen=True)
class SavedSummarizer:
    header: Header
    weights: Weights

    def is_used_for(self, kind: str) -> bool:
        return any(verdict.used for verdict in self.header.verdicts if verdict.kind == kind)

    def to_bytes(self) -> bytes:
        return safetensors.numpy.save(
            self.weights, {"version": VERSION, "header": self.header.model_dump_json()}
        )


def read_summarizer(path: Path) -> SavedSummarizer | None:
    try:
        with safe_open(path, "numpy") as file:
            metadata = file.metadata() or {}
            if metadata.get("version") != VERSION:
                return None
            names = file.keys()
            weights = {name: file.get_tensor(name) for name in names}
            return SavedSummarizer(Header.model_validate_json(metadata["header"]), weights)
    except FileNotFoundError:
        return None
    except (SafetensorError, KeyError, ValueError) as error:
        raise UnavailableError(
            f"The library's {path.name} is damaged. Delete it, or run `stepsight train summarizer` again."
        ) from error
