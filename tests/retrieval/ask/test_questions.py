import pytest

from retrieval.ask.questions import read_question


@pytest.mark.parametrize(
    ("question", "intent"),
    [
        ("what comes after Step_3?", "after"),
        ("The tyre is off. Now what?", "after"),
        ("Before I sand it, what do I do?", "before"),
        ("How do I begin a latte?", "first"),
        ("what's the last thing to do", "last"),
        ("What are the steps to make tea?", "steps"),
        ("show me the steps for tea", "steps"),
        ("Show me the milk being steamed", "show"),
        ("How long after boiling do I pour?", "duration"),
        ("What temperature before the bread goes in?", "heat"),
        ("How many screws?", "amount"),
        ("Which tools do I need?", "tools"),
        ("What do I tighten the bolt with?", "tool"),
        ("What ingredients do I need?", "ingredients"),
        ("what comes after Check the folder size", "after"),
        ("what comes after Show the temperature steps?", "after"),
        ("Can I skip the primer?", "place"),
        ("Do I sand before priming?", "place"),
        ("What colour is the wire?", "look"),
        ("Why does the dough rest?", "open"),
    ],
)
def test_a_question_is_read_for_what_it_is_after(question, intent):
    assert read_question(question).intent == intent


def test_the_thing_to_measure_is_its_focus():
    question = read_question("How much brown sugar do I need for the chai?")
    assert (question.words, question.focus) == (("brown", "sugar", "chai"), ("brown", "sugar"))
