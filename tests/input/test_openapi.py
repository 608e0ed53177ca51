"""Schemathesis on the spec, against a filled library."""

from unittest.mock import Mock

import pytest
import schemathesis
from hypothesis import HealthCheck, Phase, given, seed, settings
from hypothesis import strategies as st

from core.settings import Settings
from services.api.access import Access
from services.api.app import create_app
from tests.colour_tasks import STEPS, picture, send
from tests.input.server import serving
from tests.paintshop import eventually

SPEC = create_app(Mock(settings=Settings()), Access()).openapi()
OPERATIONS = [(method.upper(), path) for path, methods in SPEC["paths"].items() for method in methods]
TEA_STEPS = [STEPS[colour] for colour in ("red", "green", "blue")]
STEP_FIELDS = ("step", "needs", "into", "steps", "history", "q", "query", "question")


@pytest.fixture(scope="module")
def server(tmp_path_factory):
    """Its own, since the calls remove and rename what it holds."""
    with serving(tmp_path_factory.mktemp("fuzzed")) as served:
        yield served


@pytest.fixture(scope="module")
def schema():
    return schemathesis.openapi.from_dict(SPEC)


@pytest.fixture
def known(server):
    """By field, values that mean something: made-up names would only ever reach a 404."""
    http = server.http
    for job in http.get("/v1/jobs", params={"limit": 1000}).json()["jobs"]:
        if job["state"] in ("queued", "running"):
            http.delete(f"/v1/jobs/{job['id']}")
    eventually(lambda: all(job["state"] != "running" for job in http.get("/v1/jobs").json()["jobs"]))
    videos = [http.get(f"/v1/videos/{name}").json() for name in ("tea2", "tea3", "toast2")]
    if [video.get("task") for video in videos] != ["tea", "tea", "toast"] or http.get(
        "/v1/documents/guide"
    ).is_error:
        for video in videos:
            http.delete(f"/v1/videos/{video.get('id')}")
        server.fill()
    server.upload({"absent.vtt": "WEBVTT\n\n00:00.000 --> 00:01.000\nNo picture.\n"})
    for run in http.get("/v1/runs", params={"limit": 1000}).json()["runs"]:
        http.delete(f"/v1/runs/{run['id']}")
    runs = [http.post("/v1/runs", json={"task": task}).json()["id"] for task in ("tea", "tea", None)]
    for run in runs[:2]:
        http.post(f"/v1/runs/{run}/frames", content=picture("red"))
    http.post(f"/v1/runs/{runs[0]}/finish")
    return dict.fromkeys(STEP_FIELDS, (*TEA_STEPS * 4, "toast the bread", "what comes next?")) | {
        "task": ["tea", "tea", "tea", "toast"],
        "video": ["tea2", "tea3", "toast2", "absent"],
        "document": ["guide"],
        "run": runs,
        "job_id": [job["id"] for job in http.get("/v1/jobs").json()["jobs"]],
    }


def with_known(value, known, random, field=None):
    if isinstance(value, dict):
        return {key: with_known(inner, known, random, key) for key, inner in value.items()}
    if isinstance(value, list):
        return [with_known(inner, known, random, field) for inner in value]
    return (
        random.choice(known[field])
        if isinstance(value, str) and field in known and random.random() < 0.9
        else value
    )


@pytest.mark.parametrize(("method", "path"), OPERATIONS)
def test_no_request_gets_a_server_error(server, schema, known, long, method, path):
    operation = schema[path][method]
    cases = st.one_of([operation.as_strategy(generation_mode=mode) for mode in schemathesis.GenerationMode])

    @seed(1)
    @settings(
        max_examples=100 if long else 10,
        deadline=None,
        database=None,
        phases=[Phase.generate],
        suppress_health_check=list(HealthCheck),
    )
    @given(cases, st.randoms(use_true_random=True))
    def call(case, random):
        for part in ("path_parameters", "query", "body"):
            setattr(case, part, with_known(getattr(case, part), known, random))
        # An optional task is seldom drawn, and most calls get no further without one.
        if isinstance(case.body, dict) and path in ("/v1/predict", "/v1/check") and random.random() < 0.8:
            case.body.setdefault("task", "tea")
        answer = case.call(base_url=server.url, timeout=120)
        assert answer.status_code < 500, (answer.text, (server.folder / "log").read_text()[-3000:])

    call()


def unbounded(schema, place):
    if "$ref" in schema:
        yield from unbounded(SPEC["components"]["schemas"][schema["$ref"].rpartition("/")[2]], place)
    is_file = schema.get("format") == "binary" or "contentMediaType" in schema
    bounds = {"string": {"maxLength", "enum", "const"}, "array": {"maxItems"}}.get(schema.get("type"))
    if bounds and not (bounds & schema.keys() or is_file or place.endswith(" file")):
        yield place
    for inner in [*schema.get("anyOf", ()), *filter(None, [schema.get("items")])]:
        yield from unbounded(inner, place)
    for name, inner in schema.get("properties", {}).items():
        yield from unbounded(inner, f"{place} {name}")


def test_every_text_and_list_in_a_request_has_a_limit():
    places = []
    for method, path in OPERATIONS:
        operation = SPEC["paths"][path][method.lower()]
        for parameter in operation.get("parameters", ()):
            places += unbounded(parameter["schema"], f"{method} {path} {parameter['name']}")
        for content in operation.get("requestBody", {}).get("content", {}).values():
            places += unbounded(content.get("schema", {}), f"{method} {path}")
    assert places == []


FRAMES = st.one_of(
    st.sampled_from(["red", "green", "blue", "white", "black"]).map(
        lambda colour: {"content": picture(colour)}
    ),
    st.lists(st.floats(-1e29, 1e29), min_size=7, max_size=7).map(lambda row: {"json": {"features": row}}),
)


@pytest.mark.parametrize("task", ["tea", None])
def test_any_frames_at_any_times_give_a_report_whose_steps_lie_in_order(server, known, long, task):
    @settings(max_examples=60 if long else 6, deadline=None, derandomize=True)
    @given(st.lists(st.tuples(FRAMES, st.floats(1e-6, 5) | st.floats(1e-6, 1e8)), max_size=12))
    def follow(frames):
        run, time = server.http.post("/v1/runs", json={"task": task}).json()["id"], 100.0
        send(server.http, run, ["red"])
        for frame, gap in frames:
            answer = server.http.post(
                f"/v1/runs/{run}/frames", params={"time": (time := time + gap)}, **frame
            )
            assert answer.status_code < 500, answer.text
            assert answer.is_error or 0 <= answer.json()["confidence"] <= 1
        steps = server.http.post(f"/v1/runs/{run}/finish").raise_for_status().json()["steps"]
        assert all(0 <= step["start"] <= step["end"] for step in steps)
        assert [step["start"] for step in steps] == sorted(step["start"] for step in steps)

    follow()
