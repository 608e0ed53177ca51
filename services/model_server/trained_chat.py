"""The trained model as a chat: the messages' images are a run's frames, and the last words a question on it."""

import hashlib
import re
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from functools import partial
from itertools import islice

import numpy as np

from core.engines import Engine
from core.errors import BadInputError, NotFoundError
from core.records import Vectors
from core.routine import Routine
from model.chat import Conversation, Picture, Reply
from model.install import prompts
from model.install.answers import foresee
from model.install.following import Follower
from model.install.fusion import WEIGHTS
from model.install.network import Network
from model.install.trained import Trained
from model.tracker import Estimate, Tracker
from retrieval.runs.questions import read_run_question
from services.model_server.tracking import Tracking
from store.step_names import suggestion

KEPT_RUNS = 8
NOTHING = "None"
MAX_QUESTION = 1000
# The words that it was trained on, beside those that a run understands.
OWN_QUESTIONS = {"now": "doing", "which step": "doing", "which task": "task", "plan": "left"}
ABOUT_TASK = re.compile(r"\b(task|recipe|making|cooking)\b", re.IGNORECASE)


@dataclass
class _Run:
    follower: Follower
    frames: int = 0
    estimate: Estimate | None = None


class TrainedChat:
    """A client sends its whole conversation each time. One that goes on from a recent one pays for its new frames."""

    def __init__(self, trained: Trained, learn: Callable[[Network], Tracking | None]) -> None:
        self._trained, self._learn = trained, learn
        self._tracking: Tracking | None = None
        self._weights = WEIGHTS[Engine.MODEL]
        self._network: Network | None = None
        self._routines: dict[str, Routine] = {}
        self._runs: dict[bytes, _Run] = {}
        if encoder := self._current().config.encoder:
            trained.encoder(encoder)

    def answer(self, conversation: Conversation, reply: Reply) -> None:
        network = self._current()
        parts = [
            part for message in conversation.messages if message.role == "user" for part in message.parts
        ]
        question = " ".join(part for part in conversation.messages[-1].parts if isinstance(part, str))
        if len(question) > MAX_QUESTION:
            raise BadInputError(f"The trained model takes questions of up to {MAX_QUESTION:,} characters.")
        routines = self._candidates(conversation.task)
        run = self._follow(network, routines, [part for part in parts if not isinstance(part, str)], reply)
        if reply.stopped.is_set():
            return
        text = prompts.hint_text(run.follower.hint(run.estimate)) + prompts.asking(question)
        sight, vocabulary = run.follower.stream.sight, network.vocabulary
        reply.prompt_tokens = len(sight) + len(vocabulary.encode(text))
        chosen = self._choose(run, routines, _topic(question))
        tokens: Iterable[int] = (
            sight.write(text, conversation.temperature) if chosen is None else vocabulary.spell(chosen)
        )
        for token in islice(tokens, conversation.most_tokens):
            reply.add(token, vocabulary.decode)
            if reply.stopped.is_set():
                break
        reply.end()

    def _current(self) -> Network:
        if (network := self._trained.network()) is not self._network:
            tracking = self._learn(network)
            members = tracking.repertoire.members.values() if tracking else ()
            tasks = [member.task for member in members] or network.tasks.values()
            self._network, self._tracking, self._runs = network, tracking, {}
            self._weights = WEIGHTS[Engine.BOTH if tracking else Engine.MODEL]
            self._routines = {task.id: Routine(task) for task in tasks}
        return network

    def _candidates(self, task: str | None) -> dict[str, Routine]:
        if task is None:
            return self._routines
        for task_id, routine in self._routines.items():
            if task.casefold() in (task_id, routine.task.name.casefold()):
                return {task_id: routine}
        names = (routine.task.name for routine in self._routines.values())
        raise NotFoundError(
            f'The model was not trained on a task "{task}". {suggestion(task, names)}'.strip()
        )

    def _follow(
        self,
        network: Network,
        routines: dict[str, Routine],
        frames: Sequence[Picture | Vectors],
        reply: Reply,
    ) -> _Run:
        config, keys = network.config, [" ".join(routines).encode()]
        for frame in frames:
            if config.encoder and not isinstance(frame, Picture):
                raise BadInputError("This model was trained on pictures: send images, not `features`.")
            if not config.encoder and (isinstance(frame, Picture) or len(frame) != config.frame_width):
                raise BadInputError(
                    f"This model takes a frame as a `features` part of {config.frame_width} numbers."
                )
            own = frame.key if isinstance(frame, Picture) else frame.tobytes()
            keys.append(hashlib.sha256(keys[-1] + own).digest())
        known = next((key for key in reversed(keys) if key in self._runs), None)
        run = self._runs.pop(known) if known else self._start(network, routines)
        for frame in frames[run.frames :]:
            if reply.stopped.is_set():
                break
            time, last = run.frames * config.frame_seconds, run.frames == len(frames) - 1
            if isinstance(frame, Picture):
                image = frame.open()
                vector = self._tracking.embed(image) if self._tracking else np.zeros(0, np.float32)
                encode = partial(self._trained.encoder(config.encoder or "").encode, [image])
                run.estimate = run.follower.update(time, vector, encode, last)
            else:
                run.estimate = run.follower.update(time, frame, None, last)
            run.frames += 1
        self._runs = dict([*self._runs.items(), (keys[run.frames], run)][-KEPT_RUNS:])
        return run

    def _start(self, network: Network, routines: dict[str, Routine]) -> _Run:
        given = next(iter(routines)) if len(routines) == 1 else None
        tracker = Tracker(self._tracking.repertoire, given) if self._tracking else None
        return _Run(Follower(network, routines, tracker, self._weights))

    def _choose(self, run: _Run, routines: dict[str, Routine], topic: str | None) -> str | None:
        """The answer on the graph, a name to a line. None if the question is about something else."""
        if topic not in ("task", "doing", "next", "left", "so_far"):
            return None
        estimate = run.estimate
        if estimate is None and len(routines) > 1:
            raise BadInputError("Send at least one frame, or name the `task`.")
        if estimate and estimate.task is None and len(routines) > 1:
            return NOTHING
        routine = routines[estimate.task.id] if estimate and estimate.task else next(iter(routines.values()))
        if topic == "task":
            return routine.task.name
        steps = path = estimate.path if estimate else ()
        if topic == "doing":
            steps = (estimate.step,) if estimate and estimate.step else ()
        elif topic != "so_far":
            sight, hint = run.follower.stream.sight, run.follower.hint(estimate)
            horizon = 1 if topic == "next" else prompts.HORIZON
            steps = foresee(sight, hint, routine, path, horizon, self._weights.next, len(routines) == 1).plan
        return "\n".join(routine.task.steps[step] for step in steps) or NOTHING


def _topic(question: str) -> str | None:
    """Frames with no words ask for the current step."""
    if own := OWN_QUESTIONS.get(question.casefold().strip(" ?.") or "now"):
        return own
    asked = read_run_question(question)
    if asked and asked.topic == "doing" and ABOUT_TASK.search(question):
        return "task"
    return asked.topic if asked else None
