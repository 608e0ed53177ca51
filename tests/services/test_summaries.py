import base64
import io
import json
import zipfile
from contextlib import closing
from itertools import pairwise

import av
import numpy as np
import pysubs2
import pytest
from markdown_it import MarkdownIt
from PIL import Image
from typer.testing import CliRunner

from core.errors import BadInputError, ConflictError
from core.settings import Settings
from model.summarizer import training
from services.application import Application
from services.cli.main import app as cli
from tests.conftest import run_ingest
from tests.footage import ColourModels, colour_of, write_video

SCENES = [("black", 4), ("red", 6), ("black", 4), ("green", 4), ("blue", 2)]
ODD_NAME = "1. <b>mix</b> & [a](http://a.example) --> *now* `x` ![p](q) #"
NARRATION = [
    "Hi everyone and welcome back to my channel.",
    "Today I am going to show you one of my favourite things.",
    "Crack the eggs into a bowl and whisk them.",
    "Now melt the butter in the pan.",
    "Pour in the eggs and stir them slowly.",
    "Then sprinkle the cheese over the top.",
    "Fold the omelette over and slide it onto a plate.",
    "I hope you enjoyed this as much as I did.",
    "Thanks for watching and please subscribe.",
]


@pytest.fixture
def folder(tmp_path):
    write_video(tmp_path / "videos" / "paint" / "monday.mp4", SCENES)
    rows = ["video,task,step,start,end", "monday,paint,prime,4,10", f"monday,paint,{ODD_NAME},14,18"]
    (tmp_path / "videos" / "steps.csv").write_text("\n".join(rows))
    return tmp_path / "videos"


@pytest.fixture
def summary(api):
    return lambda **request: api.post("/v1/summaries", json=request)


@pytest.fixture
def annotated(folder, ingest):
    ingest(folder)


def spans(response):
    assert response.status_code == 200, response.text
    return [(round(s["start"], 1), round(s["end"], 1), s["step"]) for s in response.json()["segments"]]


def write_narration(path):
    path.parent.mkdir(exist_ok=True)
    captions = pysubs2.SSAFile()
    captions.events = [
        pysubs2.SSAEvent(12_000 * i, 12_000 * (i + 1), text) for i, text in enumerate(NARRATION)
    ]
    captions.save(str(path))
    return path


def test_an_annotated_video_is_cut_to_its_steps_and_follows_corrections(annotated, summary, api):
    assert spans(summary(video="monday")) == [(4, 10, "prime"), (14, 18, ODD_NAME)]
    assert spans(summary(video="monday.mp4", budget=0.2)) == [(6, 8, "prime"), (15, 17, ODD_NAME)]
    api.put("/v1/videos/monday/segments", json={"segments": [{"step": "sand", "start": 1, "end": 3}]})
    assert spans(summary(video="monday")) == [(1, 3, "sand")]


def test_a_query_finds_its_video_and_an_unrelated_one_is_declined(annotated, summary, ingest, tmp_path):
    ingest(write_narration(tmp_path / "omelette" / "sunday.vtt").parent)
    assert summary(query="how to make an omelette").json()["video"] == "sunday"
    assert summary(query="file a tax return").status_code == 404


def test_bad_requests_name_their_fault(annotated, summary):
    for request, fault in [
        ({}, "either a video or a query"),
        ({"video": "monday", "query": "paint"}, "either a video or a query"),
        ({"video": "monday", "budget": 25}, "budget"),
        ({"video": "monday", "budget": 0}, "budget"),
        ({"video": "monday", "budget": 1e-6}, "leaves less than"),
        ({"video": "monday", "format": "avi"}, "format"),
    ]:
        response = summary(**request)
        assert (response.status_code, fault in response.json()["detail"]) == (422, True), request


def test_narration_alone_loses_its_greeting_and_farewell(summary, ingest, tmp_path):
    ingest(write_narration(tmp_path / "sunday.vtt"))
    found = spans(summary(video="sunday"))
    assert 12 <= found[0][0] <= 27
    assert 80 <= found[-1][1] <= 96
    assert {step for _, _, step in found} <= set(NARRATION[2:7])
    assert "ingest its video file" in summary(video="sunday", format="mp4").json()["detail"]
    assert "> " in summary(video="sunday", format="markdown").text


def test_a_recipe_names_the_cuts_of_a_narrated_video_within_the_budget(summary, ingest, tmp_path):
    write_narration(tmp_path / "omelette" / "sunday.vtt")
    steps = ["Whisk the eggs in a bowl.", "Sprinkle with cheese.", "Fold the omelette onto a plate."]
    (tmp_path / "omelette" / "omelette.md").write_text("# Omelette\n\n" + "".join(f"1. {s}\n" for s in steps))
    ingest(tmp_path / "omelette")
    found = summary(video="sunday", budget=0.25).json()
    assert [segment["step"] for segment in found["segments"]] == steps
    assert found["summary_duration"] <= 0.25 * found["duration"]
    assert all(a["end"] <= b["start"] for a, b in pairwise(found["segments"]))


def test_a_silent_video_without_steps_loses_its_long_stills(summary, ingest, tmp_path):
    ingest(write_video(tmp_path / "slides.mp4", [("red", 30), ("green", 30), ("blue", 30)], rate=1))
    found = spans(summary(video="slides"))
    assert [(start // 30, step) for start, _, step in found] == [(0, "Part 1"), (1, "Part 2"), (2, "Part 3")]
    assert all(end - start <= 8 for start, end, _ in found)


def test_a_busy_silent_video_without_steps_is_sampled_throughout(summary, ingest, tmp_path):
    ingest(write_video(tmp_path / "busy.mp4", [("red", 2), ("green", 2)] * 35, rate=1))
    assert [(start + end) // 70 for start, end, _ in spans(summary(video="busy"))] == [0, 1, 2, 3]


def test_chapters_keep_a_step_s_name_as_text(annotated, summary):
    response = summary(video="monday", format="vtt")
    assert response.headers["content-type"].startswith("text/vtt")
    assert response.text == (
        "WEBVTT\n\n1\n00:00:04.000 --> 00:00:10.000\nprime\n\n2\n00:00:14.000 --> 00:00:18.000\n"
        "1. &lt;b&gt;mix&lt;/b&gt; &amp; [a](http://a.example) --&gt; *now* `x` ![p](q) #\n"
    )


def test_the_guide_is_one_file_with_a_picture_for_each_step(annotated, summary):
    tokens = MarkdownIt().parse(summary(video="monday", format="markdown").text)
    inline = [child for token in tokens for child in token.children or ()]
    assert {child.type for child in inline} == {"text", "image"}
    assert f"2. {ODD_NAME}" in [child.content for child in inline]
    jpegs = [base64.b64decode(c.attrs["src"].partition(",")[2]) for c in inline if c.type == "image"]
    assert [colour_of(Image.open(io.BytesIO(jpeg))) for jpeg in jpegs] == ["red", "green"]


def test_the_zip_has_the_guide_beside_its_pictures(annotated, summary):
    archive = zipfile.ZipFile(io.BytesIO(summary(video="monday", format="zip").content))
    assert sorted(archive.namelist()) == ["guide.md", "step-01.jpg", "step-02.jpg"]
    assert 'src="step-02.jpg"' in MarkdownIt().render(archive.read("guide.md").decode())


def test_the_cut_video_has_a_plain_name_and_leaves_nothing_behind(summary, ingest, tmp_path, monkeypatch):
    ingest(write_video(tmp_path / 'a"; b=c.mp4', SCENES))
    (tmp_path / "scratch").mkdir()
    monkeypatch.setattr("tempfile.tempdir", str(tmp_path / "scratch"))
    response = summary(video='a"; b=c', format="mp4", budget=0.5)
    assert response.headers["content-disposition"] == 'attachment; filename="a-b-c-summary.mp4"'
    with av.open(io.BytesIO(response.content)) as container:
        assert 9.5 <= container.duration / av.time_base <= 10
    assert not list((tmp_path / "scratch").iterdir())


def test_the_command_writes_new_files_and_never_over_one(folder, tmp_path):
    settings = Settings(library=tmp_path / "library")
    with closing(Application(settings, models=ColourModels(settings))) as app:
        run_ingest(app, folder)

    def run(*words):
        return CliRunner().invoke(
            cli, ["summarize", "monday", "--library", str(tmp_path / "library"), *words]
        )

    assert json.loads(run("--json", "--output", str(tmp_path / "short.VTT")).stdout)["method"] == "steps"
    assert (tmp_path / "short.VTT").read_text().startswith("WEBVTT")
    source = folder / "paint" / "monday.mp4"
    before = source.read_bytes()
    assert isinstance(run("--output", str(source)).exception, ConflictError)
    assert source.read_bytes() == before
    for words in (["--format", "mp4"], ["-o", str(tmp_path / "a.txt")], ["--format", "vtt", "-o", "a.mp4"]):
        assert isinstance(run(*words).exception, BadInputError)


def test_training_on_too_few_videos_says_what_it_needs(annotated, api):
    response = api.post("/v1/train/summarizer")
    assert response.status_code == 409
    assert "at least 5 videos" in response.json()["detail"]
    assert "has 1." in response.json()["detail"]


def write_takes(folder, task):
    """Nine minutes of features with a step somewhere in each. The last, from 24 to 39 s, is not annotated."""
    random, rows = np.random.default_rng(0), ["video,task,step,start,end"]
    folder.mkdir()
    for take, start in enumerate([3, 36, 12, 42, 21, 6, 30, 15, 24]):
        working = (np.arange(60) >= start) & (np.arange(60) < start + 15)
        np.savez(folder / f"take{take}", features=np.eye(8)[1 * working] + random.normal(0, 0.1, (60, 8)))
        rows.append(f"take{take},{task.format(take)},do it,{start},{start + 15}")
    (folder / "steps.csv").write_text("\n".join(rows[:-1]))
    return folder


@pytest.fixture
def train(api, monkeypatch):
    monkeypatch.setattr(training, "MOST_EPOCHS", 12)
    return lambda: api.get(api.post("/v1/train/summarizer").headers["location"], params={"wait": 60}).json()


def test_a_trained_model_is_used_for_the_kind_of_video_it_won_on(api, train, summary, ingest, tmp_path):
    ingest(write_takes(tmp_path / "features", task="work {}"), encoder="precomputed")
    api.patch("/v1/videos/take8", json={"task": "new work"})
    ingest(write_narration(tmp_path / "sunday.vtt"))
    assert summary(video="take8").json()["method"] == "untrained"
    assert [(v["kind"], v["videos"], v["used"]) for v in train()["result"]["verdicts"]] == [
        ("frames", 8, True)
    ]
    found = summary(video="take8").json()
    assert found["method"] == "trained"
    assert (found["segments"][0]["start"], found["segments"][-1]["end"]) == pytest.approx((24, 39), abs=3)
    assert summary(video="sunday").json()["method"] == "untrained"


def test_a_model_is_not_used_where_the_inferred_steps_are_as_good(train, summary, ingest, tmp_path):
    ingest(write_takes(tmp_path / "features", task="work"), encoder="precomputed")
    (verdict,) = train()["result"]["verdicts"]
    assert verdict["untrained_f1"] > 0.9
    assert not verdict["used"]
    assert summary(video="take8").json()["method"] == "untrained"
