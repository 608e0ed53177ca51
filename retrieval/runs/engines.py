"""Who follows a run: the tracker, the trained model, or both."""

from collections.abc import Callable
from typing import TYPE_CHECKING

from core.engines import Engine
from core.errors import BadInputError, ConflictError
from core.prediction import Prediction
from core.records import Vectors
from model.models import Models
from model.tracker import Estimate, Tracker
from retrieval.runs.frames import open_image
from retrieval.runs.learning import Knowledge

if TYPE_CHECKING:
    from model.install.stream import Sight

# No image encoder of a preset takes more pixels a side.
FRAME_SIDE = 512

# The estimate and, where the model knows the task, its prediction and what it has seen.
Followed = tuple[Estimate, Prediction | None, "Sight | None"]
# Takes a frame's time, vector and image file.
Follow = Callable[[float, Vectors, bytes | None], Followed]


def follow_with(engine: Engine, knowledge: Knowledge, models: Models, task_id: str | None) -> Follow:
    if engine != Engine.GRAPH:
        return _follow_with_model(engine, knowledge, models, task_id)
    tracker = Tracker(knowledge.repertoire, task_id)
    return lambda time, vector, _: (tracker.update(time, vector), None, None)


def _follow_with_model(engine: Engine, knowledge: Knowledge, models: Models, task_id: str | None) -> Follow:
    network = models.trained.network()

    from model.install.answers import knows, require
    from model.install.following import Follower
    from model.install.fusion import WEIGHTS

    routines = {
        task: knowledge.routines[task] for task in ([task_id] if task_id else knowledge.repertoire.members)
    }
    if not any(knows(network, routine.task) for routine in routines.values()):
        require(network, next(iter(routines.values())).task)
    config, width = network.config, knowledge.repertoire.recogniser.dimensions
    if config.encoder is None and (knowledge.encoder or config.frame_width != width):
        raise ConflictError(
            "The model was trained without frames like this library's. Ingest videos with steps, and run "
            "`stepsight train mllm` again."
        )
    encoder = models.trained.encoder(config.encoder) if config.encoder else None
    tracker = Tracker(knowledge.repertoire, task_id) if engine == Engine.BOTH else None
    follower = Follower(network, routines, tracker, WEIGHTS[engine])

    def follow(time: float, vector: Vectors, image: bytes | None) -> Followed:
        if encoder is None:
            estimate = follower.update(time, vector)
        elif image is None:
            raise BadInputError("The model was trained on pictures: send an image, not `features`.")
        else:
            estimate = follower.update(time, vector, lambda: encoder.encode([open_image(image, FRAME_SIDE)]))
        foreseen = follower.predict(estimate)
        return estimate, foreseen, follower.stream.sight if foreseen else None

    return follow
