"""InsTALL's seven tasks on CaptainCook4D's features: VQ, VQG, the tracker, and VQG with the tracker."""

import csv
import shutil
from collections.abc import Iterator
from contextlib import closing
from pathlib import Path

from benchmarks.figures import Figure
from benchmarks.libraries import ingest
from benchmarks.mllm_questions import Examination
from benchmarks.mllm_training import trained
from benchmarks.splits import Split, captaincook_splits
from core.encoders import PRECOMPUTED
from core.engines import Engine
from core.settings import Settings
from ingest.lessons import open_library, taught_tasks
from model.install.config import PRESETS, for_features
from model.install.fusion import WEIGHTS, Weights
from model.install.network import Network
from model.models import Models
from model.recogniser import learn_recogniser
from model.repertoire import Repertoire
from services.application import Application

# Of the training people, the one with 12 recordings.
VALIDATION_FOLD = 0
TRIED_WEIGHTS = (0.2, 0.35, 0.5, 0.65, 0.8)
MEASURES = {
    "TR": "task at the recording's end (TR)",
    "AR": "step (AR)",
    "live": "step or no step, as `follow` says it",
    "AP": "next step (AP)",
    "PP": "plan (PP), per place",
    "PP+": "plan, task given (PP+), per place",
    "wrong step": "place of a wrong step",
    "wrong order": "true or shuffled order",
    "off graph": "plans that leave the graph",
}


def measure(data: Path, work: Path, validate: bool) -> Iterator[Figure]:
    split = captaincook_splits(data, validate)[VALIDATION_FOLD if validate else 0]
    folder = work / ("validation" if validate else "features")
    settings = Settings(library=folder / "library", encoder=PRECOMPUTED)
    models = Models(settings)
    if not settings.library.exists():
        with closing(Application(settings, models=models)) as app:
            ingest(app, _training_folder(data, split, folder / "videos"))
    networks = {"VQG": train(settings, models, graph=True)}
    fusions = {"together": WEIGHTS[Engine.BOTH]}
    if validate:
        fusions |= {f"at {weight}": Weights(weight, weight, weight, weight) for weight in TRIED_WEIGHTS}
    else:
        networks["VQ"] = train(settings, models, graph=False)
    embed = models.sentence_encoder(settings.sentence_encoder).encode
    repertoire = Repertoire(split.tasks, learn_recogniser(split.tasks, split.frames.get, embed, None))
    examination = Examination(repertoire, networks, fusions)
    for trial in split.trials:
        examination.examine(trial, split.trials)
    tally = examination.tally
    for key, text in MEASURES.items():
        others = (name for name in ("tracker", *networks, *fusions) if name != "together")
        yield Figure(
            f"CaptainCook4D {text}, n = {len(tally.values[f'together {key}']):,}: together",
            tally[f"together {key}"],
            {name: tally[f"{name} {key}"] for name in others if f"{name} {key}" in tally.values},
        )
    for better, worse in (("VQG", "VQ"), ("together", "tracker")):
        for key in MEASURES if worse in (*networks, "tracker") else ():
            if f"{worse} {key}" in tally.values and key != "off graph":
                gain, error = examination.gain(f"{better} {key}", f"{worse} {key}")
                target = "10" if worse == "VQ" and key in ("AR", "AP") else ""
                yield Figure(f"{better} minus {worse}, {key}", gain, {"standard error": error}, target)


def train(settings: Settings, models: Models, graph: bool) -> Network:
    """Both get the same dialogs, steps and seed."""
    library, preset = open_library(settings), PRESETS["small"]
    config = for_features(preset.config, library.manifest.dimensions or 1).model_copy(update={"graph": graph})
    path = settings.library.with_name("vqg.safetensors" if graph else "vq.safetensors")
    return trained(library, models, taught_tasks(library), config, preset.schedule, path)


def _training_folder(data: Path, split: Split, folder: Path) -> Path:
    """As a user would lay it out."""
    folder.mkdir(parents=True, exist_ok=True)
    with (folder / "steps.csv").open("w", newline="", encoding="utf-8") as file:
        rows = csv.writer(file)
        rows.writerow(["video", "task", "step", "start", "end"])
        for task in split.tasks:
            for video in task.demonstrations:
                shutil.copyfile(
                    data / "captaincook4d" / "features" / f"{video.video_id}.npz",
                    folder / f"{video.video_id}.npz",
                )
                for span in video.spans:
                    rows.writerow(
                        [
                            video.video_id,
                            task.name,
                            task.steps[span.step],
                            span.start_seconds,
                            span.end_seconds,
                        ]
                    )
    return folder
