"""Handwash's steps from the default encoder's frames, beside those from open_clip's in fp32."""

from collections.abc import Iterator, Sequence
from contextlib import closing
from pathlib import Path

import numpy as np

from benchmarks.inference import compare
from benchmarks.speed.encoding import AGAINST
from benchmarks.speed.plain_script import PlainScript
from benchmarks.speed.row import Bench, Comparison
from benchmarks.tracking_pixels import handwash
from core.records import Video
from core.settings import Settings
from ingest.inference import infer_steps
from model.encoder import FrameEncoder
from model.models import Models
from services.application import Application
from store.stores import TaskRecords

LABELLED = 3


class PlainModels(Models):
    def frame_encoder(self, name: str) -> FrameEncoder:
        return self._once(name, lambda: PlainScript(name))


def measure(bench: Bench) -> Iterator[Comparison]:
    own, plain = (
        accuracies(bench.data, bench.scratch / kind.__name__, kind) for kind in (Models, PlainModels)
    )
    for what, scores in own.items():
        mean, baseline = float(np.mean(scores)), float(np.mean(plain[what]))
        yield Comparison(what, mean, "%", AGAINST, baseline, "within a point", True)
        if len(scores) > 1:
            error = np.std(np.subtract(scores, plain[what]), ddof=1) / np.sqrt(len(scores))
            yield Comparison(f"The difference's standard error, over {len(scores)} draws", error, "points")


def accuracies(data: Path, library: Path, kind: type[Models]) -> dict[str, list[float]]:
    """One inference can turn on a single frame, so it is repeated with each take first in turn."""
    settings = Settings(library=library)
    models = kind(settings)
    live = next(handwash(data, library, models, models.sentence_encoder(settings.sentence_encoder).encode))
    with closing(Application(settings, models)) as app:
        takes = sorted(app.stores.library.videos, key=lambda video: video.name)
        draws = [takes[first:] + takes[:first] for first in range(len(takes))]
        return {
            "Steps followed live": [live.value],
            "Steps found without labels": [inferred(app, [], draw[1:]) for draw in draws],
            f"Steps found from {LABELLED} labelled takes": [
                inferred(app, draw[:LABELLED], draw[LABELLED:]) for draw in draws
            ],
        }


def inferred(app: Application, labelled: Sequence[Video], tested: Sequence[Video]) -> float:
    given = [*labelled, *(video.model_copy(update={"segments": ()}) for video in tested)]
    corrections = app.stores.task_records(str(tested[0].task_id)).corrections
    found = infer_steps(app.stores, app.models, TaskRecords(given, [], corrections)).segments
    return 100 * compare([(video, found.get(video.id, ())) for video in tested], by_name=bool(labelled))[0]
