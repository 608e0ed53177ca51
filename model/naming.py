"""Names discovered steps with a phrase from what is said during them."""

import re
from collections import Counter
from collections.abc import Sequence

import numpy as np

from core.names import name_key
from core.records import Vectors
from model.discovery import Stretches, step_count, without_steps
from model.evidence import stems
from model.likeness import Stretch, Traits
from model.sentences import unit_rows
from model.step_texts import Encode

MOST_WORDS, MOST_LETTERS, PHRASES_TRIED = 8, 60, 20
# What a phrase gains, in cosine, for reading as a command, and loses for each word past the fourth.
COMMAND_BONUS, WORD_COST = 0.15, 0.01

GREETING = 0.4

_GREETINGS = (
    "Hi everyone, welcome back, today I will show you",
    "Thanks for watching, hope you enjoyed it, subscribe",
)
_CLAUSE_END = re.compile(
    r"[.,;:!?](?:\s|$)|[\u3001\u3002\uff01\uff0c\uff1f]"
    r"|\s(?=(?:and|then|so|but|because|which|while|until|if|when|now|i|we)\b)",
    re.IGNORECASE,
)
_LEAD_IN = re.compile(
    r"(?:(?:and|then|so|but|now|next|first|last|finally|okay|ok|well|um|uh|just|also|simply|i|we|you|let|'s|'m"
    r"|'re|'ll|'ve|'d|am|are|will|can|could|should|gonna|do is|go ahead|(?:going|want|need|have|like|time) to"
    r"|(?:start|begin) by)\b\s*)*",
    re.IGNORECASE,
)
_NO_VERB = re.compile(
    r"(?:the|an?|this|that|these|those|it|its|they|there|here|he|she|my|our|your|each|every|all|some|one|what|how"
    r"|which|who|if|when|while|until|because|in|on|at|for|from|to|with|of|into|under|before|after|about|as|or|not"
    r"|no|nothing|nobody|only|is|was|have|has|got|do|don't|think|know|like|love|want|see|mean|\d+)\b",
    re.IGNORECASE,
)
_PREPOSITIONS = {"to", "of", "with", "for", "at", "from", "into", "in", "on", "or", "that", "under", "over"}
_LOOSE_ENDS = (_PREPOSITIONS - {"in", "on", "over"}) | {"the", "a", "an", "my", "our", "your", "some", "is"}


def name_steps(videos: Sequence[Traits], found: Stretches, encode: Encode) -> tuple[list[str], Stretches]:
    """A different name for each step, and the stretches less those that speech shows to be no step."""
    said = _said(videos, found)
    if not any(said):
        return [f"Step {step + 1}" for step in range(len(said))], found
    greetings = encode(_GREETINGS)
    edges = [step for step in (0, len(said) - 1) if said[step] and len(said) > 3]
    dropped = {step for step in edges if (greetings @ _meaning(said[step])).max() > GREETING}
    # Where nearly every step is spoken of, a wordless one is the rest of the one before: said, then done.
    if 4 * len(wordless := {step for step, heard in enumerate(said) if not heard}) <= len(said):
        found = [_absorbing(stretches, wordless) for stretches in found]
    elif not any(video.footage.frames for video in videos):
        dropped |= wordless  # With no picture either, there is nothing that shows a step.
    found = without_steps(found, dropped)
    said = _said(videos, found)
    meanings = np.array([_meaning(heard) if heard else np.zeros_like(greetings[0]) for heard in said])
    contrasts = meanings - 0.5 * meanings.mean(axis=0)
    words = [Counter(stem for text, _ in heard for stem in set(stems(text))) for heard in said]
    everywhere = sum(words, Counter[str]())
    names: dict[str, str] = {}
    for step, heard in enumerate(said):
        own = {stem: count**2 / everywhere[stem] for stem, count in words[step].items()}
        phrases = sorted(
            {phrase for text, _ in heard for phrase in _phrases(text) if name_key(phrase) not in names}
        )
        phrases.sort(
            key=lambda phrase: -sum(own.get(stem, 0) for stem in set(stems(phrase))) - 3 * _commands(phrase)
        )
        name = f"Step {step + 1}"
        if phrases := phrases[:PHRASES_TRIED]:
            style = [COMMAND_BONUS * _commands(p) - WORD_COST * max(len(p.split()) - 4, 0) for p in phrases]
            name = phrases[int(np.argmax(encode(phrases) @ contrasts[step] + style))]
        names[name_key(name) if name_key(name) not in names else str(step)] = name
    return list(names.values()), found


def _said(videos: Sequence[Traits], found: Stretches) -> list[list[tuple[str, Vectors]]]:
    """For each step, the utterances that lie mostly within it or fill most of it, with their vectors."""
    said: list[list[tuple[str, Vectors]]] = [[] for _ in range(step_count(found))]
    for video, stretches in zip(videos, found, strict=True):
        if video.footage.speech_vectors is None:
            continue
        for utterance, vector in zip(video.footage.speech, video.footage.speech_vectors, strict=True):
            for step, start, end, _ in stretches:
                shared = min(end, utterance.end_seconds) - max(start, utterance.start_seconds)
                if 2 * shared >= min(end - start, utterance.end_seconds - utterance.start_seconds):
                    said[step].append((utterance.text, vector))
    return said


def _absorbing(stretches: Sequence[Stretch], steps: set[int]) -> list[Stretch]:
    kept: list[Stretch] = []
    for stretch in stretches:
        if stretch.step not in steps:
            kept.append(stretch)
        elif kept:
            kept[-1] = kept[-1]._replace(end_seconds=stretch.end_seconds)
    return kept


def _meaning(heard: Sequence[tuple[str, Vectors]]) -> Vectors:
    return unit_rows(np.mean([vector for _, vector in heard], axis=0))


def _phrases(text: str) -> list[str]:
    """Its clauses, less "and now we're going to" and the like."""
    phrases = []
    for clause in _CLAUSE_END.split(text.replace("\u2019", "'")):
        words = _LEAD_IN.sub("", clause.strip(), count=1).split()
        if len(words) > MOST_WORDS:
            words = words[
                : max((n for n in range(3, MOST_WORDS + 1) if words[n] in _PREPOSITIONS), default=MOST_WORDS)
            ]
        while words and words[-1] in _LOOSE_ENDS:
            words.pop()
        phrase = " ".join(words)
        if len(stems(phrase)) >= 2 and len(phrase) <= MOST_LETTERS and phrase[0].isalnum():
            phrases.append(phrase[0].upper() + phrase[1:])
    return phrases


def _commands(phrase: str) -> float:
    """1 for what reads like "Sort the rows", a half for what may start with a verb, and else 0."""
    first, second = [*phrase.lower().split(), ""][:2]
    if (
        _NO_VERB.match(phrase)
        or first.endswith(("ing", "ed"))
        or (first.endswith("s") and first[-2:] != "ss")
    ):
        return 0.0
    return 1.0 if second in {"the", "a", "an", "some", "your", "our", "my", "up", "out", "in", "off"} else 0.5
