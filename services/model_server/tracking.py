"""The library's tracker beside its trained model, which has learned to read the tracker's path."""

from collections.abc import Callable
from dataclasses import dataclass

from PIL.Image import Image

from core.records import Vectors
from core.settings import Settings
from ingest.lessons import open_library, taught_tasks
from model.install.answers import knows
from model.install.network import Network
from model.models import Models
from model.recogniser import learn_recogniser
from model.repertoire import Repertoire


@dataclass(frozen=True)
class Tracking:
    """`embed` gives a picture's vector for the tracker."""

    repertoire: Repertoire
    embed: Callable[[Image], Vectors]


def learn_tracking(settings: Settings, models: Models, network: Network) -> Tracking | None:
    """Reads the records and takes no lock, so it works beside a server. None if no task can be tracked."""
    library = open_library(settings)
    tasks = [task for task in taught_tasks(library) if knows(network, task)]
    if not tasks:
        return None
    manifest = library.manifest
    names = models.sentence_encoder(manifest.sentence_encoder).encode
    repertoire = Repertoire(tasks, learn_recogniser(tasks, library.frames, names, None))

    def embed(image: Image) -> Vectors:
        vectors: Vectors = models.frame_encoder(manifest.encoder or "").encode_images([image])[0]
        return vectors

    return Tracking(repertoire, embed) if repertoire.members else None
