"""Fixed, model-labelled questions for `ask`, each set with the part of the data that its library holds.

`test.json` is never changed and never tuned on. `tuning.json` asks about other documents and videos.
"""

from pathlib import Path
from typing import Literal

from core.records import Record


class Question(Record):
    """A right answer holds all of `facts`; "a|b" means either. The other fields say what bears it out.

    That is one of a `document`'s `instructions` (counted from 0) or its ingredient or tool that mentions
    `listed`; a segment of a `task`'s step that starts like one of `steps`; one of a transcribed `video`'s
    true `segments`; or any of the five `clips` of one step.
    """

    kind: Literal["order", "amount", "tool", "show", "near miss", "unrelated"]
    question: str
    facts: tuple[str, ...] = ()
    document: str | None = None
    instructions: tuple[int, ...] = ()
    listed: str | None = None
    task: str | None = None
    steps: tuple[str, ...] = ()
    video: str | None = None
    segments: tuple[int, ...] = ()
    clips: str | None = None

    @property
    def answerable(self) -> bool:
        return self.kind not in ("near miss", "unrelated")


class Holdings(Record):
    """Paths of documents, names of annotated tasks, YouCook2 ids, and the prefixes of clips' names."""

    documents: tuple[str, ...]
    tasks: tuple[str, ...]
    transcripts: tuple[str, ...]
    clips: tuple[str, ...]


class QuestionSet(Record):
    labels: Literal["model-labelled"]
    library: Holdings
    questions: tuple[Question, ...]


def load_questions(name: str) -> QuestionSet:
    return QuestionSet.model_validate_json(Path(__file__).with_name(f"{name}.json").read_bytes())
