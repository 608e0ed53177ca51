"""The words of a text that carry its topic, compared by their stems."""

import re
from functools import lru_cache

from store.vectors.store import BM25

_WORD = re.compile(r"\d+(?:[./]\d+)?|[¼-¾⅐-⅞]|[^\W\d_]+")
_SENTENCE_END = re.compile(
    r"(?<=[^\W\d]{3}[.!?])\s+(?=[^\Wa-z]|[(\"])|(?<=[)\d°][.!?])\s+(?=[A-Z])|(?<=°[CF]\.)\s+"
)
NUMBER = re.compile(
    r"\d|[¼-¾⅐-⅞]|\b(one|two|three|four|five|six|seven|eight|nine|ten|eleven|twelve|fifteen|twenty|thirty|forty|"
    r"fifty|sixty|seventy|eighty|ninety|hundred|half|quarter|dozen|couple|few|once|twice)\b",
    re.IGNORECASE,
)


@lru_cache(maxsize=65_536)
def stem(word: str) -> int | None:
    """A number that all forms of the word share, or None for a word such as "the"."""
    indices = BM25.embed_query(word).indices
    return hash(word) if word[0].isnumeric() else indices[0] if indices else None


def tokens(text: str) -> list[str]:
    return _WORD.findall(text.casefold())


def topic_words(text: str) -> list[str]:
    return [word for word in dict.fromkeys(tokens(text)) if stem(word) is not None]


@lru_cache(maxsize=4096)
def stems(text: str) -> frozenset[int | None]:
    return frozenset(map(stem, tokens(text))) - {None}


def names(text: str, name: str) -> bool:
    """Whether the text holds the name word for word, whatever its letter case and punctuation."""
    return bool(wanted := tokens(name)) and f" {' '.join(wanted)} " in f" {' '.join(tokens(text))} "


def sentences(text: str) -> list[str]:
    return _SENTENCE_END.split(text)


def shortened(text: str, most_words: int, around: int = 0) -> str:
    """At most so many words of the text, with the word at index `around` among them."""
    words = text.split()
    first = max(0, min(around - most_words // 2, len(words) - most_words))
    kept = " ".join(words[first : first + most_words])
    return ("…" if first else "") + kept + ("…" if first + most_words < len(words) else "")
