import numpy as np

from core.records import Frames
from model.aligner import Footage
from model.discovery import discover_steps
from model.likeness import read_traits
from model.sentences import unit_rows


def filmed(order, seed, looks_seed=0):
    """Ten noisy seconds of each step, in a room of its own."""
    looks = np.random.default_rng(looks_seed).normal(size=(8, 256))
    random = np.random.default_rng(100 + seed)
    vectors = np.repeat(looks[order], 10, axis=0) + 3 * random.normal(size=256)
    vectors += random.normal(size=vectors.shape)
    frames = Frames(np.arange(len(vectors), dtype=float), unit_rows(vectors))
    return read_traits(Footage(len(vectors), frames))


def test_shared_steps_are_found_across_rooms_orders_and_omissions():
    orders = [[0, 1, 2, 3, 4], [0, 2, 1, 3, 4], [0, 1, 2, 4], [0, 1, 2, 3, 4]]
    found = discover_steps([filmed(order, seed) for seed, order in enumerate(orders)])
    assert [[stretch.step for stretch in stretches] for stretches in found] == orders
    assert [round(stretch.start_seconds, -1) for stretch in found[1]] == [0, 10, 20, 30, 40]


def test_what_one_video_alone_shows_is_no_step():
    orders = [[0, 1, 7, 2, 3], [0, 1, 2, 3], [0, 1, 2, 3], [0, 1, 2, 3]]
    found = discover_steps([filmed(order, seed) for seed, order in enumerate(orders)])
    assert [[stretch.step for stretch in stretches] for stretches in found] == [[0, 1, 2, 3]] * 4


def test_videos_of_different_things_have_no_steps():
    assert discover_steps([filmed([0, 1, 2, 3], seed, looks_seed=seed) for seed in range(3)]) == [[], [], []]
