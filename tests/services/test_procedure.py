import json
import subprocess
import sys

import pytest

LATTE = ["Grind the beans", "Pull the shot", "Steam the milk", "Pour the milk"]
GRIND, PULL, STEAM, POUR = LATTE
VIDEOS = {
    "make a latte": [LATTE, [STEAM, GRIND, PULL, POUR]] * 3,
    "make cocoa": [[STEAM, "Stir in 1/2 spoon of cocoa", POUR]] * 3,
}
RULES = "/v1/tasks/make a latte/rules"


@pytest.fixture
def table(tmp_path):
    rows = [
        f"take{number},{task},{step},{at * 10},{at * 10 + 9}"
        for task, videos in VIDEOS.items()
        for number, steps in enumerate(videos)
        for at, step in enumerate(steps)
    ]
    path = tmp_path / "steps.csv"
    path.write_text("\n".join(["video,task,step,start,end", *rows]))
    return path


@pytest.fixture
def api(api, ingest, table):
    ingest(table)
    return api


def mistakes(api, *steps, **fields):
    found = api.post("/v1/check", json={"steps": steps, "task": "make a latte", **fields}).json()
    return [(mistake["kind"], mistake["index"], mistake["step"]) for mistake in found["mistakes"]]


def test_predict_tells_the_task_from_names_however_they_are_typed(api):
    found = api.post("/v1/predict", json={"history": ["  GRIND  the beans", "pull_the_shot."]}).json()
    assert (found["task"], found["next"][0]["step"], found["plan"]) == ("make a latte", STEAM, [STEAM, POUR])
    shared = api.post("/v1/predict", json={"history": [STEAM]}).json()
    assert 0.4 < shared["task_probability"] < 0.7
    done = api.post("/v1/predict", json={"history": LATTE}).json()
    assert (done["finished"], done["next"], done["plan"]) == (True, [], [])


def test_predict_names_the_step_that_was_probably_meant(api):
    for task in ("make a latte", None):
        answer = api.post("/v1/predict", json={"history": ["grind the baens"], "task": task})
        assert answer.status_code == 404
        assert f'Did you mean "{GRIND}"?' in answer.json()["detail"]
    assert "Give the task" in api.post("/v1/predict", json={}).json()["detail"]
    assert api.post("/v1/predict", json={"history": [" "]}).status_code == 422


def test_check_finds_each_kind_of_mistake(api):
    assert mistakes(api, GRIND, STEAM, PULL, POUR, finished=True) == []
    assert mistakes(api, PULL, GRIND, "Feed the cat", POUR) == [
        ("out_of_order", 0, PULL),
        ("wrong_step", 2, "Feed the cat"),
        ("missing_step", 3, STEAM),
    ]
    typo = api.post("/v1/check", json={"steps": [GRIND, "pul the shot"]}).json()["mistakes"][0]
    assert (typo["step_id"], typo["reason"].endswith(f'Did you mean "{PULL}"?')) == (None, True)


def test_a_renamed_step_answers_to_both_names(api):
    api.patch(f"/v1/tasks/make a latte/steps/{GRIND}", json={"name": "Grind"})
    for name in (GRIND, "grind"):
        assert api.post("/v1/predict", json={"history": [name]}).json()["next"][0]["step"] == PULL


def test_a_pin_holds_through_another_ingest_until_it_is_taken_back(api, ingest, table):
    pair = {"step": STEAM, "needs": PULL}
    assert [(r["step"], r["holds"]) for r in api.post(RULES, json=pair).json()["rules"]] == [(STEAM, True)]
    ingest(table)
    assert mistakes(api, GRIND, STEAM, PULL) == [("out_of_order", 1, STEAM)]
    requires = api.get("/v1/tasks/make a latte/graph").json()["requires"]
    assert [(r["step"], r["needs"]) for r in requires if r["origin"] == "pinned"] == [(STEAM, PULL)]
    assert api.delete(RULES, params=pair).json()["rules"] == []
    assert mistakes(api, GRIND, STEAM, PULL) == []
    assert api.delete(RULES, params=pair).status_code == 404


def test_a_strike_replaces_a_pin_and_lifts_the_mined_rule(api):
    api.post(RULES, json={"step": PULL, "needs": GRIND})
    api.post(RULES, json={"step": PULL, "needs": GRIND, "holds": False})
    assert [rule["holds"] for rule in api.get(RULES).json()["rules"]] == [False]
    assert mistakes(api, PULL, GRIND) == []


def test_rules_that_contradict_each_other_are_refused(api):
    api.post(RULES, json={"step": PULL, "needs": GRIND})
    api.post(RULES, json={"step": STEAM, "needs": PULL})
    assert api.post(RULES, json={"step": GRIND, "needs": STEAM}).status_code == 409
    assert api.post(RULES, json={"step": STEAM, "needs": GRIND, "holds": False}).status_code == 409
    assert api.post(RULES, json={"step": PULL, "needs": PULL}).status_code == 422
    assert api.post(RULES, json={"step": PULL, "needs": "Feed the cat"}).status_code == 404
    assert len(api.get(RULES).json()["rules"]) == 2


def test_a_rule_can_be_taken_back_after_its_step_was_merged(api):
    api.post(RULES, json={"step": STEAM, "needs": GRIND})
    api.post(f"/v1/tasks/make a latte/steps/{GRIND}/merge", json={"into": PULL})
    assert api.delete(RULES, params={"step": STEAM, "needs": PULL}).json()["rules"] == []


def test_the_commands_work_without_torch(app, ingest, table):
    ingest(table)
    app.close()
    script = (
        "import json, sys; from services.cli.main import app\n"
        "for words in json.loads(sys.argv[1]): app(words, standalone_mode=False)\n"
        "assert not {'torch', 'sklearn', 'scipy'} & set(sys.modules)"
    )
    commands = [["predict", GRIND], ["check", PULL, GRIND], ["rule", "list", "make a latte"]]
    words = [[*command, "--library", str(app.settings.library)] for command in commands]
    run = subprocess.run([sys.executable, "-c", script, json.dumps(words)], capture_output=True, text=True)
    assert run.returncode == 0, run.stderr
    assert f"  1. {PULL}" in run.stdout
    assert f'At step 1, out of order: "{PULL}" came too early.' in run.stdout
    assert "has no pinned or struck rules" in run.stdout


def test_a_documents_step_answers_to_its_first_sentence_and_its_old_name(api, ingest, tmp_path):
    path = tmp_path / "tea.md"
    path.write_text("# Tea\n\n1. Boil the water. It must not stand for long.\n2. Pour it.\n3. Drink it.\n")
    ingest(path)
    api.patch("/v1/tasks/Tea/steps/Drink it.", json={"name": "Sip"}).raise_for_status()
    assert mistakes(api, "boil the water", "pour it", "drink it", task="Tea", finished=True) == []
