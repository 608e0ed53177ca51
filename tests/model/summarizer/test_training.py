from dataclasses import replace

import numpy as np
import pytest
import torch

from core.cuts import Cut, covered
from core.errors import UnavailableError
from core.records import Frames, Utterance
from model.aligner import Footage
from model.sentences import unit_rows
from model.summarizer import training
from model.summarizer.default import default_importance
from model.summarizer.moments import Knowledge, read_moments
from model.summarizer.network import KnowledgeFusion
from model.summarizer.saved import Header, SavedSummarizer, read_summarizer
from model.summarizer.terms import timed_terms
from model.summarizer.trained import load_summarizer
from model.summarizer.training import Example, judge, train_summarizer


@pytest.fixture(autouse=True)
def enough_epochs_for_a_tiny_library(monkeypatch):
    monkeypatch.setattr(training, "MOST_EPOCHS", 10)


def example(seed, visible=True, written=False):
    """A minute with a step at a random time, which only the frames or only the knowledge give away."""
    random = np.random.default_rng(seed)
    steps = [Cut(start := 3 * random.integers(0, 15), start + 15)]
    times = np.arange(60.0)
    vectors = random.normal(0, 0.2, (60, 8)) + np.eye(8)[covered(steps, times) * int(visible)]
    moments = read_moments(Footage(60, Frames(times, unit_rows(vectors))), [], [], None)
    if written:
        seen = (0.2 * covered(steps, moments.times)[:, None] * [1, 0]).astype(np.float32)
        even, nothing = np.ones(len(seen)), frozenset()
        knowledge = Knowledge(np.eye(2, dtype=np.float32), 0 * seen, seen, even, even, nothing, nothing)
        moments = replace(moments, knowledge=knowledge)
    return Example(moments, steps)


@pytest.mark.parametrize("clue", [{"visible": True}, {"visible": False, "written": True}])
def test_it_learns_from_frames_or_from_knowledge_and_is_then_used(clue):
    examples, shares = [example(seed, **clue) for seed in range(10)], []
    _, held_out = train_summarizer(examples, on_progress=shares.append)
    (verdict,) = judge(examples, held_out)
    assert (verdict.kind, verdict.videos, verdict.used) == ("frames", 10, True)
    assert verdict.trained_f1 > 0.8 > verdict.untrained_f1
    assert shares == sorted(shares)
    assert shares[-1] == 1


def test_a_gain_that_rests_on_one_video_is_not_enough():
    examples = [example(seed) for seed in range(8)]
    held_out = [default_importance(e.moments) for e in examples]
    held_out[0] = covered(examples[0].steps, examples[0].moments.times) * 1.0
    (verdict,) = judge(examples, held_out)
    assert verdict.trained_f1 > verdict.untrained_f1
    assert not verdict.used


def test_a_video_s_own_steps_do_not_reach_its_held_out_importance():
    examples = [example(seed) for seed in range(5)]
    relabelled = [replace(examples[0], steps=[Cut(0, 60)]), *examples[1:]]
    first, second = train_summarizer(examples)[1], train_summarizer(relabelled)[1]
    assert first[0] == pytest.approx(second[0])
    assert first[1] != pytest.approx(second[1])


def test_a_kind_with_too_few_videos_is_not_trusted_however_well_it_scores():
    examples = [example(seed) for seed in range(4)]
    perfect = [covered(e.steps, e.moments.times) * 1.0 for e in examples]
    assert [(v.trained_f1, v.used) for v in judge(examples, perfect)] == [(1, False)]


def test_the_saved_file_gives_the_same_answers_and_a_seed_the_same_model(tmp_path):
    examples, path = [example(seed) for seed in range(5)], tmp_path / "model.safetensors"
    first, _ = train_summarizer(examples, seed=3)
    path.write_bytes(SavedSummarizer(Header(design=first.design, verdicts=()), first.weights()).to_bytes())
    saved, unseen = read_summarizer(path), example(99).moments
    loaded = load_summarizer(saved.header.design, saved.weights)
    assert loaded.importance(unseen) == pytest.approx(
        train_summarizer(examples, seed=3)[0].importance(unseen)
    )


def test_a_damaged_file_names_the_remedy(tmp_path):
    (tmp_path / "model.safetensors").write_bytes(b"not a model")
    with pytest.raises(UnavailableError, match="train summarizer"):
        read_summarizer(tmp_path / "model.safetensors")


def test_fusion_is_the_paper_s_equations_2_and_3():
    fusion, v, knowledge = KnowledgeFusion(3, 4), torch.randn(6, 4), torch.randn(2, 3)
    s = fusion.sentence(knowledge)
    s_hat = torch.einsum("kh,gh,ig->ki", v, fusion.w1.weight, s).softmax(dim=1) @ s
    pooled = fusion.convolution(s_hat.T).mean(dim=1).tanh()
    beta = torch.einsum("kh,gh,g->k", v, fusion.w2.weight, pooled).softmax(dim=0)
    assert torch.allclose(fusion(v, knowledge, torch.zeros(6, 2)) / 6, beta[:, None] * s_hat, atol=1e-6)


def test_a_rare_word_also_counts_as_what_the_documents_make_it():
    moments = example(0, written=True).moments
    speech = [Utterance(start_seconds=30, end_seconds=32, text="Add the salt")]
    known = replace(moments.knowledge, things=frozenset({"salt"}))
    terms = set(timed_terms(replace(moments, footage=Footage(60, None, speech), knowledge=known), {"the"}))
    assert {(20, "the salt"), (20, "the <thing>"), (20, "new <thing>"), (20, "new <other>")} <= terms
