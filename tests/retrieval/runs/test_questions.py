import pytest

from retrieval.runs.questions import RunQuestion, read_run_question

WORDINGS = {
    "doing": "What am I doing?|which step am I on|Where am I?|what's the current step?|What am I making right now",
    "next": "what next?|What\u2019s next|now what?|What should I do next?|what do I do now|OK, what comes after this?"
    "|what's the next step|Which step is next?|tell me what to do|what do I need to do next",
    "missed": "Did I miss anything?|have I skipped a step|what did I forget?|any mistakes so far?|Did I make a mistake"
    "|did i do anything wrong|Am I doing this right?|Is anything missing?|did I leave anything out"
    "|have I missed any steps",
    "left": "what's left?|Am I done?|how many steps are left|which steps remain",
    "so_far": "What have I done so far?|which steps did I complete",
}


@pytest.mark.parametrize(
    ("topic", "text"), [(t, text) for t, texts in WORDINGS.items() for text in texts.split("|")]
)
def test_rewordings_have_one_topic(topic, text):
    assert read_run_question(text) == RunQuestion(topic)


@pytest.mark.parametrize(
    ("text", "topic"),
    [
        ("Should I add salt?", "should"),
        ("should I do 'add salt' next", "should"),
        ("Is it OK to add salt now?", "should"),
        ("do I still need to add salt", "should"),
        ("can I skip add salt", "may_skip"),
        ("Did I already add salt?", "did"),
        ("did I forget to add salt?", "did_skip"),
    ],
)
def test_a_question_about_one_step_keeps_its_words(text, topic):
    assert read_run_question(text) == RunQuestion(topic, "add salt")


@pytest.mark.parametrize("text", ["How much salt?", "what comes after boiling the water?", "Why stir?", "?"])
def test_other_questions_are_left_to_the_library(text):
    assert read_run_question(text) is None
