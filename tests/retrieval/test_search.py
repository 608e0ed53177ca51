import json

import pytest

from tests.footage import write_video

CHATTER = [
    "Thanks for coming back.",
    "It is a lovely day.",
    "My cat is watching us.",
    "That looks about right.",
]


def narrate(path, lines, seconds=120):
    """A sentence every four seconds: `lines` at their times, and chatter between."""
    path.parent.mkdir(parents=True, exist_ok=True)
    said = {at: CHATTER[at // 4 % 4] for at in range(0, seconds, 4)} | lines
    segments = [{"start": at, "end": at + 4, "text": text} for at, text in said.items()]
    path.write_text(json.dumps({"segments": segments}))


@pytest.fixture
def folder(tmp_path):
    (tmp_path / "videos").mkdir()
    return tmp_path / "videos"


@pytest.fixture
def find(api):
    return lambda query, **options: api.get("/v1/search", params={"q": query, **options}).json()["results"]


def shows(result, seconds):
    moment = result["moments"][0]
    return moment["start"] <= seconds <= moment["end"] <= moment["start"] + 16.001


def test_speech_is_found_by_its_words_and_by_its_meaning(folder, ingest, find):
    narrate(folder / "a.json", {40: "Tighten the M8 bolt.", 80: "Tighten the M6 bolt."})
    narrate(folder / "b.json", {60: "Rinse the vegetables under the tap."})
    ingest(folder)
    by_words, by_meaning = find("M6 bolt")[0], find("wash veggies")[0]
    assert (by_words["video"], by_words["moments"][0]["text"]) == ("a", "Tighten the M6 bolt.")
    assert shows(by_words, 82)
    assert by_meaning["video"] == "b"
    assert shows(by_meaning, 62)
    assert find("quantum field theory")[0]["score"] < 0.1 < 0.8 < by_words["score"]


def test_words_spread_over_neighbouring_sentences_beat_one_sentence_with_some(folder, ingest, find):
    narrate(folder / "a.json", {20: "Add the cumin and garlic."})
    narrate(folder / "b.json", {60: "In goes the cumin.", 64: "Then paprika.", 68: "And add some garlic."})
    ingest(folder)
    best = find("add cumin, paprika and garlic")[0]
    assert best["video"] == "b"
    assert shows(best, 66)


def test_a_long_video_does_not_crowd_out_the_others(folder, ingest, find):
    narrate(folder / "long.json", dict.fromkeys(range(0, 1200, 4), "Whisk the eggs."), seconds=1200)
    narrate(folder / "short.json", {20: "Now we whisk those eggs with a fork."})
    ingest(folder)
    assert {result["video"] for result in find("whisk the eggs", limit=2)} == {"long", "short"}


def test_a_moment_where_sources_agree_comes_first_with_its_steps_bounds(folder, ingest, find):
    write_video(folder / "a.mp4", [("blue", 10), ("red", 12), ("blue", 20), ("red", 8)])
    narrate(folder / "a.json", {44: "Paint it red."}, seconds=48)
    (folder / "steps.csv").write_text("video,task,step,start,end\na,fence,Paint it red,41,49\n")
    ingest(folder)
    agreed, seen, *_ = find("paint it red")[0]["moments"]
    assert (agreed["start"], agreed["end"], agreed["step"]) == (41, 49, "Paint it red")
    assert agreed["text"] == "Paint it red."
    assert (seen["start"], seen["end"], seen["step"], seen["text"]) == (10, 22, None, None)
    assert 1 > agreed["score"] > seen["score"]


def test_a_video_is_found_by_its_name_or_its_task_and_a_task_narrows_the_search(folder, ingest, find):
    write_video(folder / "replace_the_toner.mp4", [("white", 2)])
    rows = "a,make a latte,Step_3,0,5\na,make a latte,Step_4,5,9\nb,change a tyre,Step_3,2,7\n"
    (folder / "steps.csv").write_text("video,task,step,start,end\n" + rows)
    ingest(folder)
    toner = find("replace toner")[0]
    assert (toner["video"], toner["moments"][0]["end"]) == ("replace_the_toner", 2)
    assert find("make a latte")[0]["video"] == "a"
    assert find("step 4")[0]["moments"][0]["step"] == "Step_4"
    assert [result["video"] for result in find("Step_3", task="change a tyre")] == ["b"]


def test_an_odd_query_gives_sound_moments(folder, ingest, find):
    narrate(folder / "a.json", {0: "Stir."}, seconds=8)
    ingest(folder)
    for query in ("the", "?!", "把水倒入杯子", "stir " * 90):
        [result] = find(query)
        assert all(0 <= m["start"] < m["end"] <= 8 and 0 <= m["score"] <= 1 for m in result["moments"])


def write_steps(folder, **videos):
    rows = [
        f"{video},tea,{step},{10 * at},{10 * at + 8}"
        for video, steps in videos.items()
        for at, step in enumerate(steps.split(", "))
    ]
    (folder / "steps.csv").write_text("\n".join(["video,task,step,start,end", *rows]))


def test_a_step_comes_with_its_place_in_the_graph_and_its_clips_as_they_are_now(folder, ingest, api):
    def pouring():
        return api.get("/v1/search", params={"q": "pour the water"}).json()["steps"][0]

    usual = "Boil the kettle, Pour the water, Add milk"
    write_steps(folder, a=usual, b=usual, c=usual, d="Boil the kettle, Pour the water, Add lemon")
    ingest(folder)
    step = pouring()
    assert (step["step"], step["task"], step["requires"]) == ("Pour the water", "tea", ["Boil the kettle"])
    assert step["previous"] == [{"step": "Boil the kettle", "probability": 1}]
    assert [(s["step"], s["probability"]) for s in step["next"]] == [("Add milk", 0.75), ("Add lemon", 0.25)]
    assert [(c["video"], c["start"], c["end"]) for c in step["clips"]] == [(v, 10, 18) for v in "abc"]
    assert api.get("/v1/search", params={"q": "quantum field theory"}).json()["steps"] == []

    for video in "ab":
        api.delete(f"/v1/videos/{video}").raise_for_status()
    step = pouring()
    assert [s["probability"] for s in step["next"]] == [0.5, 0.5]
    assert [clip["video"] for clip in step["clips"]] == ["c", "d"]


def test_a_video_where_sources_agree_is_found_behind_many_that_only_name_the_step(folder, ingest, find):
    write_steps(folder, **{f"v{number:02}": "Pour the water" for number in range(40)})
    narrate(folder / "v39.json", {0: "Pour the water."}, seconds=20)
    ingest(folder)
    assert [result["video"] for result in find("pour the water", limit=3)] == ["v39", "v00", "v01"]
