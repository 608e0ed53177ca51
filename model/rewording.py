"""Finds the steps that are one step in different words."""

import re
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from core.records import Vectors
from model.evidence import stems

SAME_STEP = 0.6
# The cosine lost between a step at the very start of one source and one at the very end of another.
DISTANCE_COST = 0.3
# "Add the milk" and "Add the sugar" come this near on their verb alone.
SAME_VERB = 0.7

# Sentence vectors follow the nouns, so "chop the onion" lies beside "fry the onion". A line here is one action.
_ACTIONS = (
    "cut chop dice slice mince julienne halve trim shred grate",
    "peel skin",
    "heat warm preheat cook fry saute sear brown boil simmer steam froth foam bake roast grill toast melt poach",
    "cool chill refrigerate freeze",
    "mix stir whisk beat combine blend toss",
    "wash rinse wet clean scrub",
    "dry",
    "drain strain",
    "add pour sprinkle season drizzle",
    "crack break",
    "grind mill crush",
    "brew steep",
    "serve",
    "loosen unscrew undo",
    "tighten screw fasten",
    "remove detach delete discard uninstall",
    "attach install mount insert fit",
    "connect plug",
    "disconnect unplug",
    "open uncover unlock",
    "close shut cover lock",
    "raise lift",
    "lower",
    "inspect check verify examine test",
    "copy transfer",
)
_ACTION_OF = {stem: action for action, line in enumerate(_ACTIONS) for stem in stems(line)}
_CONTRASTS = [
    set(line.split()) for line in ("left right", "front rear back", "up down", "first second third")
]
_NO_THINGS = set(stems("a an the your some in on of and with it add tsp tbsp teaspoon tablespoon cup g ml"))


@dataclass(frozen=True)
class Wording:
    """A step as its `sources` have it; two steps that share a source are different steps.

    `vectors` embed its label and any fuller texts. `position` is where it comes, from 0 to 1.
    """

    label: str
    vectors: Vectors
    sources: frozenset[str]
    position: float


def same_steps(wordings: Sequence[Wording]) -> list[list[int]]:
    """The groups of two or more that are one step, each in rising order. The closest pairs join first."""
    firsts = np.cumsum([0, *(len(wording.vectors) for wording in wordings[:-1])])
    vectors = np.concatenate([wording.vectors for wording in wordings])
    cosines = np.maximum.reduceat(np.maximum.reduceat(vectors @ vectors.T, firsts, axis=0), firsts, axis=1)
    positions = np.array([wording.position for wording in wordings])
    scores = cosines - DISTANCE_COST * np.abs(positions[:, None] - positions)
    groups = [[index] for index in range(len(wordings))]
    sources = [set(wording.sources) for wording in wordings]
    leader = list(range(len(wordings)))
    pairs = np.argwhere(np.triu(scores >= SAME_STEP, 1))
    for one, other in pairs[np.argsort(-scores[*pairs.T], kind="stable")].tolist():
        a, b = leader[one], leader[other]
        if sources[a] & sources[b] or scores[np.ix_(groups[a], groups[b])].mean() < SAME_STEP:
            continue
        if any(
            _differ(wordings[i].label, wordings[j].label, float(cosines[i, j]))
            for i in groups[a]
            for j in groups[b]
        ):
            continue
        for index in groups[b]:
            leader[index] = a
        groups[a], groups[b], sources[a] = groups[a] + groups[b], [], sources[a] | sources[b]
    return [sorted(group) for group in groups if len(group) > 1]


def _differ(one: str, other: str, cosine: float) -> bool:
    """Whether the words themselves say that these are two steps."""
    a, b = (re.findall(r"[^\W_]+", text.casefold()) for text in (one, other))
    does_a, does_b = _actions(a), _actions(b)
    if does_a and does_b and not does_a & does_b:
        return True
    only_a, only_b = set(a) - set(b), set(b) - set(a)
    if any(only_a & contrast and only_b & contrast for contrast in _CONTRASTS):
        return True
    if len(only_a | only_b) <= 4 and {"on", "off"} <= only_a | only_b and len({"on", "off"} & only_a) == 1:
        return True
    # "Step 1" and "Step 2", or "Valve A" and "Valve B", but not two temperatures for one oven.
    if only_a and only_b and all(len(word) <= 1 + word.isdigit() for word in only_a | only_b):
        return True
    only_adding = does_a == does_b == _actions(["add"])
    return (only_adding or (a[:1] == b[:1] and cosine < SAME_VERB)) and not _things(a) & _things(b)


def _actions(words: Sequence[str]) -> set[int]:
    """Participles don't count: adding the chopped onion is not chopping it."""
    verbs = stems(" ".join(word for word in words if not word.endswith("ed")))
    return {_ACTION_OF[stem] for stem in verbs if stem in _ACTION_OF}


def _things(words: Sequence[str]) -> set[str]:
    """What a step acts on: not its verb, its amounts, or the bowl that it all goes into."""
    things = re.split(r"(?<=\w) (?:to|into|onto) ", " ".join(words[1:]))[0]
    return {stem for stem in stems(things) if stem.isalpha()} - _NO_THINGS
