from itertools import islice

import numpy as np
import pytest
import torch
from transformers import AutoModelForCausalLM, LlamaConfig, MistralConfig

from model.install.choosing import grow_tree
from model.install.memory import Memory

END = 1
CANDIDATES = [[5, 6, 7, END], [5, 6, 8, 9, END], [5, 6, END], [5, 10, 11, END], [12, 13, END], [12, 14, END]]


@pytest.fixture(scope="module", params=[LlamaConfig, MistralConfig])
def empty(request):
    torch.manual_seed(0)
    sizes = {"hidden_size": 32, "intermediate_size": 64, "num_attention_heads": 4, "num_key_value_heads": 2}
    config = request.param(vocab_size=20, num_hidden_layers=2, initializer_range=0.3, **sizes)
    return Memory(AutoModelForCausalLM.from_config(config).eval())


def read(memory, *tokens):
    return memory.choose(memory.embed(tokens), CANDIDATES)[1]


def decoded_chance(model, prompt, candidate):
    """Token by token and with no cache, allowing only what some candidate goes on with."""
    chance = 1.0
    for depth, token in enumerate(candidate):
        allowed = sorted({other[depth] for other in CANDIDATES if other[:depth] == candidate[:depth]})
        logits = model(torch.tensor([prompt + candidate[:depth]])).logits[0, -1, allowed]
        chance *= logits.softmax(0)[allowed.index(token)].item()
    return chance


def test_one_pass_over_a_cache_gives_the_chances_of_constrained_decoding(empty):
    memory = read(read(empty, 2, 3, 4), 15)
    chances, _ = memory.choose(empty.embed([16, 17]), CANDIDATES)
    expected = [decoded_chance(empty.language_model, [2, 3, 4, 15, 16, 17], c) for c in CANDIDATES]
    assert chances == pytest.approx(expected, abs=1e-5)
    assert (chances.sum(), np.ptp(chances) > 0.1) == (pytest.approx(1), True)


def test_a_choice_leaves_the_question_in_the_memory_but_no_candidate(empty):
    before = read(empty, 2, 3)
    _, after = before.choose(empty.embed([4]), CANDIDATES)
    again, _ = after.choose(empty.embed([15]), CANDIDATES)
    assert (len(before), len(after)) == (2, 3)
    assert again == pytest.approx(empty.choose(empty.embed([2, 3, 4, 15]), CANDIDATES)[0], abs=1e-5)


def test_a_lone_candidate_is_certain_and_namesakes_share_their_chance(empty):
    question = empty.embed([2, 3])
    assert empty.choose(question, [[5, END]])[0].tolist() == [1]
    first, second = empty.choose(question, [[5, END], [6, END]])[0]
    twice = empty.choose(question, [[5, END], [6, END], [5, END]])[0]
    assert twice == pytest.approx([first / 2, second, first / 2])


def test_only_the_tokens_that_candidates_share_are_read():
    assert sorted(grow_tree(CANDIDATES).tokens) == [5, 6, 12]


def test_free_words_are_those_of_greedy_generation(empty):
    written = list(islice(read(empty, 2, 3).write(empty.embed([4]), stops=()), 6))
    expected = empty.language_model.generate(
        torch.tensor([[2, 3, 4]]), max_new_tokens=6, do_sample=False, eos_token_id=None
    )
    assert written == expected[0, 3:].tolist()
    assert list(empty.write(empty.embed([2, 3, 4]), stops=written[:1])) == []
