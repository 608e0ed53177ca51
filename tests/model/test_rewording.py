import pytest

from core.settings import Settings
from model.models import Models
from model.rewording import Wording, same_steps


@pytest.fixture(scope="module")
def grouped():
    encode = Models(Settings()).sentence_encoder(Settings().sentence_encoder).encode

    def grouped(*sources):
        wordings = [
            Wording(label, encode([label]), frozenset([str(source)]), (position + 0.5) / len(labels))
            for source, labels in enumerate(sources)
            for position, label in enumerate(labels)
        ]
        return [[wordings[index].label for index in group] for group in same_steps(wordings)]

    return grouped


@pytest.mark.parametrize(
    "pair",
    [
        ["Whisk the eggs", "Beat the eggs"],
        ["Jack up the car", "Raise the car with the jack"],
        ["Preheat the oven to 350 F", "Heat oven to 180 C"],
        ["Season with salt and pepper", "Add salt and pepper"],
    ],
)
def test_one_step_in_other_words_is_joined(grouped, pair):
    assert grouped(pair[:1], pair[1:]) == [pair]


@pytest.mark.parametrize(
    "pair",
    [
        ["Loosen the lug nuts", "Tighten the lug nuts"],
        ["Chop the onion", "Fry the onion"],
        ["Chop the onion", "Chop the garlic"],
        ["Chop the scallion", "Add the chopped scallion"],
        ["Add 2 tbsp flour to the bowl", "Add 2 tbsp water to the bowl"],
        ["Turn on the oven", "Turn off the oven"],
        ["Rub the left thumb", "Rub the right thumb"],
        ["Step_1", "Step_2"],
    ],
)
def test_different_steps_in_like_words_stay_apart(grouped, pair):
    assert grouped(pair[:1], pair[1:]) == []


def test_two_steps_of_one_source_are_not_joined_through_a_third(grouped):
    groups = grouped(["Whisk the eggs", "Whisk the eggs well"], ["Whisk eggs"])
    assert [len(group) for group in groups] == [2]
    assert "Whisk eggs" in groups[0]
