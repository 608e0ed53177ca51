from itertools import pairwise

import numpy as np
import pytest

from core.records import Frames, Utterance
from core.settings import Settings
from model.aligner import Footage, align
from model.evidence import stems
from model.models import Models
from model.sentences import unit_rows
from model.step_texts import MOST_SENTENCES, embed_steps, split_sentences
from tests.footage import COLOURS, ColourEncoder
from tests.narration import SECONDS, TEA, TEA_SAID


@pytest.fixture(scope="module")
def encode():
    return Models(Settings()).sentence_encoder(Settings().sentence_encoder).encode


def frames_of(*scenes):
    colours = [list(COLOURS).index(colour) for colour, seconds in scenes for _ in range(seconds)]
    return Frames(np.arange(len(colours), dtype=float), np.eye(len(COLOURS) + 1, dtype=np.float32)[colours])


def narrated(encode, lines, frames=None):
    speech = [
        Utterance(start_seconds=n * SECONDS, end_seconds=(n + 1) * SECONDS, text=line)
        for n, line in enumerate(lines)
    ]
    return Footage(len(lines) * SECONDS, frames, speech, encode(lines))


def peaks(alignment):
    return [placement and int(placement.peak_seconds // SECONDS) for placement in alignment.placements]


def test_steps_are_placed_by_speech_alone(encode):
    footage = narrated(encode, ["Hello and welcome back to my channel.", *TEA_SAID, "Thanks for watching."])
    assert peaks(align(footage, embed_steps(TEA, encode))) == [1, 2, 3, 4]


def test_steps_may_be_absent_or_in_another_order(encode):
    steps = [TEA[3], "Inflate the bicycle tyres", TEA[0], TEA[1], TEA[2]]
    assert peaks(align(narrated(encode, TEA_SAID), embed_steps(steps, encode))) == [3, None, 0, 1, 2]


def test_steps_within_one_long_utterance_are_told_apart(encode):
    text = " ".join(TEA_SAID)
    footage = Footage(40, None, [Utterance(start_seconds=0, end_seconds=40, text=text)], encode([text]))
    found = [placement.peak_seconds for placement in align(footage, embed_steps(TEA, encode)).placements]
    assert [int(peak // 11) for peak in found] == [0, 1, 2, 3]


def test_a_silent_video_is_cut_where_its_picture_changes():
    frames = frames_of(("green", 4), ("red", 15), ("blue", 6))
    steps = embed_steps(
        ["paint red", "paint green", "paint yellow", "paint blue"], None, ColourEncoder().encode_texts
    )
    found = [p and (p.start_seconds, p.end_seconds) for p in align(Footage(25, frames), steps).placements]
    assert found == [(4, 19), (0, 4), None, (19, 25)]


def test_one_step_may_be_only_said_and_another_only_seen(encode):
    lines = [TEA_SAID[0], "My aunt came to visit us last Sunday."]
    footage = narrated(encode, lines, frames_of(("white", SECONDS), ("red", SECONDS)))
    steps = embed_steps([TEA[0], "Show red"], encode, ColourEncoder().encode_texts)
    assert peaks(align(footage, steps)) == [0, 1]


def test_the_attention_matrices_are_distributions(encode):
    alignment = align(narrated(encode, TEA_SAID), embed_steps(TEA, encode))
    assert alignment.attention.shape == alignment.f2k.T.shape == (4, 32)
    assert alignment.f2k.sum(axis=1) == pytest.approx(1)
    assert alignment.k2f.sum() == pytest.approx(1)
    assert alignment.f2k[3::SECONDS].argmax(axis=1).tolist() == [0, 1, 2, 3]


def test_with_nothing_to_compare_no_step_is_shown(encode):
    assert align(Footage(8, frames_of(("red", 8))), embed_steps(TEA, encode)).placements == (None,) * 4


@pytest.mark.parametrize(("seconds", "count"), [(0, 3), (0.04, 1), (1, 30), (7200, 12)])
def test_placements_are_ordered_within_the_video_whatever_its_length(seconds, count):
    random = np.random.default_rng(0)

    def noise(rows):
        return unit_rows(random.normal(size=(len(rows), 16)))

    times = np.arange(0, max(seconds, 1), dtype=float)
    speech = [Utterance(start_seconds=seconds + 5, end_seconds=seconds + 5, text="\u266a")]
    footage = Footage(seconds, Frames(times, noise(times)), speech, noise(speech))
    alignment = align(footage, embed_steps(["?!", *["Stir"] * (count - 1)], noise, noise))
    placed = sorted((p.start_seconds, p.peak_seconds, p.end_seconds) for p in alignment.placements if p)
    assert np.isfinite(alignment.attention).all()
    assert all(0 <= start <= peak <= end <= (seconds or 5) for start, peak, end in placed)
    assert all(before[2] <= after[0] for before, after in pairwise(placed))


def test_words_match_across_inflections_and_without_spaces():
    assert stems("Chopped TOMATOES, slicing") == stems("chop tomato slice")
    assert set(stems("\u5207\u6d0b\u8471")) < set(stems("\u73b0\u5728\u5207\u6d0b\u8471"))


def test_a_step_is_cut_into_a_bounded_number_of_sentences():
    assert split_sentences("2. Add 1.5 cups. Stir!") == ["Add 1.5 cups.", "Stir!"]
    steps = embed_steps(["Stir. " * 500] * 10, None)
    assert len(steps.sentences) <= MOST_SENTENCES
    assert " ".join(steps.sentences).count("Stir") == 5000
