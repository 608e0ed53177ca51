"""The words of the speech, each at its own moment: a sentence vector is too coarse in time to place a cut."""

from collections import Counter
from collections.abc import Collection, Iterable, Iterator, Sequence
from itertools import pairwise

from model.evidence import stems
from model.summarizer.moments import Moments

# Some captions end a sentence only when the next begins; nobody speaks slower than this.
SLOWEST_WORD_SECONDS = 0.8
# Shares of the spoken videos. A rarer term names a topic, and only helps to memorise the videos that have it.
COMMON_WORD_SHARE, TERM_SHARE = 0.45, 0.25
FEWEST_TERM_VIDEOS, MOST_TERMS = 10, 1000


def learn_vocabulary(videos: Sequence[Moments]) -> tuple[tuple[str, ...], tuple[str, ...]]:
    """The common words, and the terms worth learning."""
    spoken = [video for video in videos if video.footage.speech]

    def widespread(uses: Iterable[Iterable[str]], share: float) -> tuple[str, ...]:
        counts = Counter(term for terms in uses for term in sorted(set(terms)))
        fewest = max(share * len(spoken), FEWEST_TERM_VIDEOS)
        return tuple(term for term, count in counts.most_common(MOST_TERMS) if count >= fewest)

    said = (
        (word for utterance in video.footage.speech for word in stems(utterance.text)) for video in spoken
    )
    common = widespread(said, COMMON_WORD_SHARE)
    return common, widespread(((term for _, term in timed_terms(v, set(common))) for v in spoken), TERM_SHARE)


def timed_terms(moments: Moments, common: Collection[str]) -> Iterator[tuple[int, str]]:
    """(moment, term) for each word and pair of words, and again with rare words as what the documents make them.

    So "add the saffron" also counts as "the <thing>", which carries over to tasks never trained on.
    """
    known, heard = moments.knowledge, set()

    def role(word: str) -> str:
        if word in common:
            return word
        if known and word in known.things:
            return "<thing>"
        return "<written>" if known and word in known.words else "<other>"

    count = len(moments.times)
    for said in moments.footage.speech:
        words = stems(said.text)
        pace = min((said.end_seconds - said.start_seconds) / max(len(words), 1), SLOWEST_WORD_SECONDS)
        for at, (before, word) in enumerate(pairwise(["<start>", *words])):
            moment = min(int((said.start_seconds + pace * at) / moments.duration_seconds * count), count - 1)
            terms = {word, f"{before} {word}", f"{role(before) if at else before} {role(word)}"}
            if word not in common:
                terms.add(role(word) if word in heard else f"new {role(word)}")
            heard.add(word)
            yield from ((moment, term) for term in terms)
