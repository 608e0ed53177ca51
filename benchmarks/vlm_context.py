"""The pretrained VLM with and without graph context (InsTALL, Table 8). STEPSIGHT_MLLM* choose the model.

python -m benchmarks.vlm_context --data DIR
"""

import argparse
import tempfile
from collections.abc import Iterator, Mapping, Sequence
from contextlib import closing
from dataclasses import dataclass, replace
from pathlib import Path

from PIL.Image import Image

from benchmarks.figures import Figure, print_figures
from benchmarks.libraries import ingest
from benchmarks.sequences import load_recipes
from benchmarks.tally import Tally
from benchmarks.tracking_pixels import TEST_TAKES
from core.prediction import predict
from core.routine import Routine
from core.settings import Settings
from core.task import Task
from ingest.readers.text import read_json
from model.hindsight import track
from model.models import Models
from model.prototypes import Embed
from model.recogniser import learn_recogniser
from model.repertoire import Repertoire
from retrieval.ask.speaking import FRAME_PIXELS
from retrieval.words import stems
from services.application import Application
from store.media import frame_at

PARTS = ("handwash", "clips")
QUESTIONS = {"AR": "Which step is the person doing now?", "AP": "What is the next step?"}
CONTEXT_STEPS, ANSWER_WORDS = 3, 16
# The set's labels are numbers, which tell a pretrained model nothing. These names are model-labelled.
HANDWASH_NAMES = {
    "1": "rub palm to palm",
    "2": "rub the back of the {} hand",
    "3": "rub palms with fingers interlaced",
    "4": "rub the backs of the {} fingers",
    "5": "rub the {} thumb",
    "6": "rub the {} fingertips in the palm",
    "7": "rub the {} wrist",
}


@dataclass(frozen=True)
class Judge:
    """Asks in free words and maps the answer to the nearest name, as the paper does (Eq. 7)."""

    models: Models
    embed: Embed

    def ask(self, frame: Image, context: str, kind: str, names: Mapping[str, str]) -> str:
        answer = ""
        with closing(self.models.mllm().stream(context + QUESTIONS[kind], [frame])) as pieces:
            for piece in pieces:
                answer += piece
                if len(answer.split()) > ANSWER_WORDS or answer.endswith((".", "\n")):
                    break
        vectors = self.embed([answer, *names.values()])
        return list(names)[int((vectors[1:] @ vectors[0]).argmax())]


def graph_context(routine: Routine, path: Sequence[str], current: str | None = None) -> str:
    """The path, then the `current` step if the tracker has one, or else the step that the graph has next."""
    names, past = routine.task.steps, path[:-1] if current else path
    text = f"The task is {routine.task.name}. "
    if past:
        text += (
            f"The person did these steps: {', then '.join(names[step] for step in past[-CONTEXT_STEPS:])}. "
        )
    if current:
        return f'{text}Now the step is probably "{names[current]}".\n'
    return text + "".join(f'Usually the next step is "{names[s]}".\n' for s in predict(routine, path, 1).plan)


def handwash(data: Path, app: Application, judge: Judge) -> Iterator[Figure]:
    """The middle frame of every step of the test takes. AP has no truth at a take's last step."""
    ingest(app, data / "handwash")
    stores = app.stores
    whole = stores.routine(stores.find_task("wash hands").id).task
    tested = {stores.find_video(name).id: data / "handwash" / f"{name}.mp4" for name in TEST_TAKES}
    taught = tuple(video for video in whole.demonstrations if video.video_id not in tested)
    task = replace(whole, demonstrations=taught)
    repertoire = Repertoire([task], learn_recogniser([task], stores.library.frames, judge.embed, None))
    routine, tally = Routine(replace(task, steps=_worded(task))), Tally()
    names = routine.task.steps
    for video in (video for video in whole.demonstrations if video.video_id in tested):
        frames = stores.library.frames(video.video_id)
        estimates = list(track(repertoire, frames, task.id)) if frames else []
        own: list[str] = []
        for span, following in zip(video.spans, (*video.steps[1:], None), strict=True):
            middle = (span.start_seconds + span.end_seconds) / 2
            frame = frame_at(tested[video.video_id], middle, FRAME_PIXELS)
            now = [estimate for estimate in estimates if estimate.time <= middle][-1]
            tracked = graph_context(routine, now.path, now.step)
            # Algorithm 2: the model's answer joins the path of its next prompt.
            step = judge.ask(frame, graph_context(routine, own), "AR", names)
            own += [] if own[-1:] == [step] else [step]
            tally.add("AR own path", step == span.step)
            tally.add("AR tracker alone", now.step == span.step)
            for name, context in (("no graph", ""), ("tracked", tracked)):
                tally.add(f"AR {name}", judge.ask(frame, context, "AR", names) == span.step)
            if following:
                tally.add("AP tracker alone", predict(routine, now.path, 1).plan == (following,))
                for name, path in {"no graph": None, "tracked": now.path, "own path": own}.items():
                    context = "" if path is None else graph_context(routine, path)
                    tally.add(f"AP {name}", judge.ask(frame, context, "AP", names) == following)
    for kind in ("AR", "AP"):
        others = {name: tally[f"{kind} {name}"] for name in ("no graph", "own path", "tracker alone")}
        measure = f"Handwash {kind}, {len(tally.values[f'{kind} tracked'])} frames, the tracker's path"
        yield Figure(measure, tally[f"{kind} tracked"], others | {"chance": 100 / len(names)})


def _worded(task: Task) -> dict[str, str]:
    parts = {step: name.lower().split("_") for step, name in task.steps.items()}
    return {step: HANDWASH_NAMES[number].format(*side) for step, (_, number, *side) in parts.items()}


def clips(data: Path, judge: Judge) -> Iterator[Figure]:
    """A clip comes with no past, so its path is given: the steps that an error-free recording has before it."""
    labels = read_json(data / "clips.labels.json")
    recipes = {r.task.name.casefold(): r for r in load_recipes(data)}
    recipes = {name: recipes[name] for name in sorted({label["task"] for label in labels})}
    names = {step: name for recipe in recipes.values() for step, name in recipe.task.steps.items()}
    tally = Tally()
    for number, label in enumerate(labels):
        recipe = recipes[label["task"]]
        own = recipe.task.steps
        truth = next(step for step, name in own.items() if stems(label["step"]) <= stems(name))
        # The clips of a step get different recordings' paths, and the graph is mined without that recording.
        shown = [video for video in recipe.error_free() if truth in video.steps]
        video = shown[number % len(shown)]
        others = tuple(other for other in recipe.task.demonstrations if other is not video)
        routine, path = (
            Routine(replace(recipe.task, demonstrations=others)),
            video.steps[: video.steps.index(truth)],
        )
        frame = frame_at(data / "clips" / label["file"], 2.5, FRAME_PIXELS)
        tally.add("no graph", judge.ask(frame, "", "AR", names) == truth)
        tally.add("graph", judge.ask(frame, graph_context(routine, path), "AR", names) == truth)
        tally.add("graph alone", predict(routine, path, 1).plan == (truth,))
    baselines = {name: tally[name] for name in ("no graph", "graph alone")} | {"chance": 100 / len(names)}
    yield Figure(
        f"Clips AR, {len(labels)} frames, {len(names)} steps, a true path", tally["graph"], baselines
    )


def measure(data: Path, parts: Sequence[str], library: Path) -> Iterator[Figure]:
    with closing(Application(Settings(library=library))) as app:
        judge = Judge(app.models, app.models.sentence_encoder(app.settings.sentence_encoder).encode)
        if "handwash" in parts:
            yield from handwash(data, app, judge)
        if "clips" in parts:
            yield from clips(data, judge)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--data", type=Path, required=True, help="holds handwash/, clips/ and captaincook4d/")
    parser.add_argument("--only", nargs="+", choices=PARTS, default=list(PARTS))
    parser.add_argument("--library", type=Path, help="keeps the handwash frames from one run to the next")
    given = parser.parse_args()
    with tempfile.TemporaryDirectory() as scratch:
        print_figures(measure(given.data.resolve(), given.only, given.library or Path(scratch)))


if __name__ == "__main__":
    main()
