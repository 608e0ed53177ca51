"""Answers about a run, from its path. Their words are fixed; a trained model may choose the steps ahead."""

import re
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from core import reasons
from core.mistakes import find_mistakes
from core.routine import Routine
from model.advisers import Adviser
from model.prototypes import Embed
from model.watch import SURE_OF_STEP, sureness
from retrieval.runs.questions import RunQuestion, read_run_question
from retrieval.runs.run import Situation
from retrieval.words import stems

# MiniLM's cosine between a step's name and a rewording of it.
SAME_STEP_COSINE = 0.55
SURE = 0.6
HORIZON = 5


@dataclass(frozen=True)
class RunAnswer:
    """`step` is the id of the step that the answer is about, for citing a clip or an instruction of it."""

    text: str
    step: str | None = None


def answer_from_run(
    situation: Situation | None, adviser: Adviser, question: str, embed: Embed
) -> RunAnswer | None:
    """None if the question is not about the run. `embed` is the sentence encoder."""
    asked = read_run_question(question)
    if asked is None:
        return None
    if situation is None:
        return RunAnswer("This run has had no frame yet.")
    if situation.routine is None:
        return RunAnswer(
            "I can't tell which task this is. If it is in the library, start a run with its name."
        )
    answers = _Answers(situation, situation.routine, adviser)
    if asked.step:
        return answers.about(asked, embed)
    general = {"missed": answers.missed, "doing": answers.doing, "next": answers.next, "left": answers.left}
    return general.get(asked.topic, answers.so_far)()


class _Answers:
    def __init__(self, situation: Situation, routine: Routine, adviser: Adviser) -> None:
        self._estimate, self._routine, self._adviser = situation.estimate, routine, adviser
        self._path = situation.estimate.path
        self._ended = situation.ended
        self._plan = adviser.predict(routine, self._path, HORIZON).plan
        self._finished = situation.ended or not self._plan

    def doing(self) -> RunAnswer:
        estimate, task = self._estimate, self._routine.task.name
        if estimate.step:
            hedge = "" if estimate.confidence >= SURE else "probably "
            return RunAnswer(f'You are {hedge}on {self._name(estimate.step)}, in "{task}".', estimate.step)
        last = f" The last one was {self._name(self._path[-1])}." if self._path else ""
        state = f'This run of "{task}" has ended.' if self._ended else f'I see no step of "{task}" right now.'
        return RunAnswer(state + last)

    def next(self) -> RunAnswer:
        plan = self._plan
        if not plan:
            return self.left()
        after = f"After {self._name(self._path[-1])}, next" if self._path else "The first step"
        return RunAnswer(f"{after} is {self._name(plan[0])}.{self._skipped()}", plan[0])

    def left(self) -> RunAnswer:
        plan = self._rest()
        if plan:
            return RunAnswer(f"Still to do: {self._names(plan)}.{self._skipped()}", plan[0])
        last = self._estimate.step
        ending = f"{self._name(last)} is the last step." if last else "No step is left."
        return RunAnswer(ending + self._skipped(), last)

    def so_far(self) -> RunAnswer:
        return RunAnswer(f"So far: {self._names(self._path)}." if self._path else "I have seen no step yet.")

    def missed(self) -> RunAnswer:
        """Someone who asks also wants to hear of what is too unsure to warn of."""
        done = self._estimate.done
        mistakes = find_mistakes(self._routine, self._path, self._finished)
        if not mistakes:
            return RunAnswer(f"No, I saw nothing missed or out of order. {self.left().text}")
        sure = min(sureness(mistake, done) for mistake in mistakes) >= SURE_OF_STEP
        told = " ".join(mistake.reason for mistake in mistakes)
        return RunAnswer(f"{'Yes.' if sure else 'Perhaps.'} {told}", mistakes[0].step)

    def about(self, question: RunQuestion, embed: Embed) -> RunAnswer | None:
        words, past = question.step, question.topic in ("did", "did_skip")
        if re.search(r"\b(or|instead|without|before|after)\b", words) and not self._holders(words):
            return None
        step, plainly = self._step_meant(words, embed)
        if step is None:
            # "Can I use honey?" asks how, not when: the documents may know.
            if past or re.match(r"(use|substitute|replace|swap|see|watch|need|have)\b", words):
                return None
            return RunAnswer(f'No, I find no such step in "{self._routine.task.name}". {self.next().text}')
        if past:
            seen = step in self._path
            verdict = "Yes" if seen != (question.topic == "did_skip") else "No"
            answer = RunAnswer(f"{verdict}, I {'saw' if seen else 'have not seen'} {self._name(step)}.", step)
        else:
            answer = self._may_skip(step) if question.topic == "may_skip" else self._should(step)
        if plainly:
            return answer
        return RunAnswer(
            f"No step is called that. If you mean {self._name(step)}: {answer.text}", answer.step
        )

    def _should(self, step: str) -> RunAnswer:
        name, routine, plan = self._name(step), self._routine, self._plan
        if step == self._estimate.step:
            return RunAnswer(f"Yes, you are on {name} now.", step)
        if step in self._path and step not in plan:
            return RunAnswer(f"No, {name} is done already. {self.next().text}", step)
        number = routine.numbers[step]
        for mistake in find_mistakes(routine, (*self._path, step)):
            if mistake.kind == "wrong_step" and mistake.index == len(self._path):
                return RunAnswer(f"No. {mistake.reason}", step)
        ahead = self._rest()
        if needs := [
            s for s in ahead if s not in self._path and routine.ordering.before[routine.numbers[s], number]
        ]:
            grounds = reasons.rule(routine, routine.numbers[needs[0]], number).text
            return RunAnswer(f"No, not yet. {self._name(needs[0])} comes before {name}: {grounds}.", needs[0])
        if step in self._missing():
            return RunAnswer(f"Yes, {name} was skipped and is overdue.", step)
        if plan and plan[0] != step:
            return RunAnswer(f"Yes, {name} can come now, though {self._name(plan[0])} usually does.", step)
        return RunAnswer(f"Yes, {name} is next.", step)

    def _may_skip(self, step: str) -> RunAnswer:
        if next(known.optional for known in self._routine.graph.steps if known.id == step):
            return RunAnswer(f"Yes, {self._name(step)} is optional.", step)
        return RunAnswer(f"No, {self._name(step)} is part of the task.", step)

    def _rest(self) -> tuple[str, ...]:
        return self._adviser.predict(self._routine, self._path, len(self._routine.ids)).plan

    def _missing(self) -> list[str]:
        mistakes = find_mistakes(self._routine, self._path, self._finished)
        return [mistake.step for mistake in mistakes if mistake.kind == "missing_step"]

    def _skipped(self) -> str:
        return f" I have not seen {self._names(missing)}." if (missing := self._missing()) else ""

    def _holders(self, words: str) -> list[str]:
        wanted = stems(words)
        return [step for step, name in self._routine.task.steps.items() if wanted and wanted <= stems(name)]

    def _step_meant(self, words: str, embed: Embed) -> tuple[str | None, bool]:
        """The step nearest to the words, if any is near, and whether it is plainly the one meant."""
        names, wanted = self._routine.task.steps, stems(words)
        steps = self._holders(words)
        if len(steps) == 1:
            return steps[0], True
        candidates = steps or list(names)
        vectors = embed([words, *(names[step] for step in candidates)])
        cosines = vectors[1:] @ vectors[0]
        best = candidates[int(np.argmax(cosines))]
        # "Delete the archive" is neither "delete the files" nor "inspect the archive".
        borrowed = (wanted - stems(names[best])) & stems(" ".join(names.values()))
        near = bool(steps) or cosines.max() >= SAME_STEP_COSINE
        return best if near else None, not borrowed or stems(names[best]) <= wanted

    def _name(self, step: str) -> str:
        return f'"{self._routine.task.steps[step].rstrip(".")}"'

    def _names(self, steps: Sequence[str]) -> str:
        return ", ".join(map(self._name, steps))
