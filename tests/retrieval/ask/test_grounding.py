import pytest

from retrieval.ask.grounding import is_borne_out, whole_sentences
from retrieval.ask.questions import read_question

EVIDENCE = "Whisk 2 cups milk with 1/2 cup flour in a saucepan."


@pytest.mark.parametrize(
    ("sentence", "borne_out"),
    [
        ("You need 1/2 cup of flour.", True),
        ("Use 1/2 cup flour in a saucepan.", True),
        ("You need 2 cups of flour.", False),
        ("You need 3 cups of flour.", False),
        ("You need 1/2 cup of flour and butter.", False),
        ("Do not use 1/2 cup flour.", False),
        ("Use 1/2 cup flour after the milk.", False),
        ("You need flour.", False),
        ("The flour goes in a saucepan.", False),
    ],
)
def test_a_sentence_passes_only_if_it_answers_from_the_evidence(sentence, borne_out):
    assert is_borne_out(sentence, read_question("How much flour?"), EVIDENCE) is borne_out


def test_the_questions_own_claim_is_not_confirmed_without_evidence():
    question = read_question("Do I whisk the milk with honey?")
    assert not is_borne_out("You whisk the milk with honey in a saucepan.", question, EVIDENCE)


def test_streamed_pieces_become_sentences_and_a_cut_off_one_is_dropped():
    pieces = ["Add 1", ".5 cups", " of milk. ", "Stir", " well. Then you"]
    assert list(whole_sentences(pieces)) == ["Add 1.5 cups of milk.", "Stir well."]
