import io

import pytest
from PIL import Image

from tests.footage import colour_of, write_video

STEPS = "video,task,step,start,end\na,paint,prime,0,2\na,paint,coat,2,5\nb,paint,undercoat,0,1\nb,paint,coat,1,2\n"


def upload(api, kind, files, **fields):
    response = api.post(f"/v1/{kind}", files=[("file", item) for item in files.items()], data=fields)
    assert response.status_code == 202, response.text
    return api.get(response.headers["Location"], params={"wait": 60}).json()


def edges(graph):
    return [(edge["from"], edge["to"], edge["count"]) for edge in graph["next"]]


@pytest.fixture
def film(tmp_path):
    return write_video(tmp_path / "a.mp4", [("red", 2), ("blue", 3)]).read_bytes()


@pytest.fixture
def filled(api, film):
    upload(api, "videos", {"a.mp4": film})
    upload(api, "annotations", {"steps.csv": STEPS})


def test_an_uploaded_video_is_found_and_plays_from_its_moment(api, film):
    job = upload(
        api, "videos", {"a.mp4": film, "a.vtt": "WEBVTT\n\n00:00.000 --> 00:02.000\nhello\n"}, task="paint"
    )
    assert [(file["file"], file["status"]) for file in job["files"]] == [("a.mp4", "added")]
    [video] = api.get("/v1/videos").json()["videos"]
    assert (video["name"], video["task"], video["duration"]) == ("a", "paint", 5)
    url = api.get("/v1/search", params={"q": "blue"}).json()["results"][0]["moments"][0]["url"]
    assert url.endswith("#t=2,5")
    part = api.get(url, headers={"Range": "bytes=4-99"})
    assert (part.status_code, part.content, part.headers["Content-Type"]) == (206, film[4:100], "video/mp4")
    assert colour_of(Image.open(io.BytesIO(api.get("/v1/videos/a/frame?time=3").content))) == "blue"


def test_lists_are_narrowed_by_name_and_then_paged(api):
    rows = [f"{name},paint,coat,0,1" for name in ("wall 3", "door", "Wall 1", "wall 2")]
    upload(api, "annotations", {"steps.csv": "\n".join(["video,task,step,start,end", *rows])})
    upload(api, "documents", {f"{name}.md": f"# {name}\n\n1. Sand.\n2. Coat.\n" for name in ("wall", "door")})

    def listed(kind, **query):
        page = api.get(f"/v1/{kind}", params=query).json()
        return [entry["name"] for entry in page[kind]], page["total"]

    assert listed("videos", name="WALL", limit=2) == (["Wall 1", "wall 2"], 3)
    assert listed("videos", name="WALL", offset=2, task="paint") == (["wall 3"], 3)
    assert listed("videos", name="roof") == ([], 0)
    assert listed("documents", name="oor") == (["door"], 1)
    assert listed("documents", offset=1) == (["wall"], 2)
    assert listed("documents", offset=10**6) == ([], 2)
    assert listed("videos", name="wall", offset=10**6) == ([], 3)


def test_only_what_a_record_needs_is_kept_of_uploads(app, api, film, tmp_path):
    upload(api, "videos", {"../../a.mp4": film, "bad.mp4": "no video"})
    assert upload(api, "videos", {"again.mp4": film})["files"][0]["status"] == "unchanged"
    assert [path.name for path in app.stores.library.uploads.rglob("*.*")] == ["a.mp4"]


@pytest.mark.usefixtures("filled")
def test_removal_leaves_no_trace(app, api):
    upload(api, "documents", {"card.md": "# Paint\n\n1. Sand the wall.\n2. Paint it blue.\n"})
    api.patch("/v1/tasks/paint/steps/prime", json={"name": "Prime it"})
    for path in ("videos/a", "videos/b", "documents/card"):
        assert api.delete(f"/v1/{path}").status_code == 200
    assert api.get("/v1/tasks").json() == {"tasks": [], "total": 0}
    assert not any(api.get("/v1/search?q=blue").json().values())
    folder = app.stores.library.folder
    left = {path.relative_to(folder).as_posix() for path in folder.rglob("*") if path.is_file()}
    assert {path for path in left if not path.startswith(("index/", "jobs/", "arrays/library/"))} == {
        *(".open", "library.json", "revision.json")
    }


def test_removing_a_video_leaves_the_users_file(api, ingest, film, tmp_path):
    ingest(tmp_path / "a.mp4")
    api.delete("/v1/videos/a.mp4")
    assert (api.get("/v1/videos").json()["total"], (tmp_path / "a.mp4").read_bytes()) == (0, film)


@pytest.mark.usefixtures("filled")
def test_renames_merges_and_new_times_survive_ingesting_again(api, film):
    coat = api.get("/v1/videos/a").json()["segments"][1]["step_id"]
    api.patch("/v1/tasks/paint/steps/COAT", json={"name": "top coat"})
    api.post("/v1/tasks/paint/steps/undercoat/merge", json={"into": "prime"})
    segments = [{"step": "prime", "start": 0, "end": 3}, {"step": "top coat", "start": 3, "end": 4}]
    api.put("/v1/videos/a/segments", json={"segments": segments})
    upload(api, "videos", {"a.mp4": film})
    upload(api, "annotations", {"steps.csv": STEPS + "c,paint,undercoat,0,1\nc,paint,coat,1,2\n"})

    assert edges(api.get("/v1/tasks/paint/graph").json()) == [("prime", "top coat", 3)]
    last = api.get("/v1/videos/a").json()["segments"][1]
    assert (last["step_id"], last["start"], last["source"]) == (coat, 3, "correction")
    assert api.delete("/v1/videos/a/segments").json()["segments"][1]["start"] == 2


@pytest.mark.usefixtures("filled")
def test_a_video_given_another_task_takes_its_corrections_along(api):
    api.put("/v1/videos/a/segments", json={"segments": [{"step": "oil", "start": 0, "end": 3}]})
    moved = api.patch("/v1/videos/a", json={"task": "varnish"}).json()
    assert (moved["task"], [segment["step"] for segment in moved["segments"]]) == ("varnish", ["oil"])
    assert edges(api.get("/v1/tasks/paint/graph").json()) == [("undercoat", "coat", 1)]


@pytest.mark.usefixtures("filled")
@pytest.mark.parametrize(
    ("method", "path", "body", "status", "cause"),
    [
        ("GET", "/v1/tasks/pain/graph", None, 404, "Did you mean 'paint'"),
        ("GET", "/v1/videos/b/media", None, 404, "no picture"),
        ("GET", "/v1/tasks?limit=1001", None, 422, "limit"),
        ("GET", "/v1/search?q=%20", None, 422, "must not be blank"),
        ("GET", "/v1/jobs/none", None, 404, "no job"),
        ("POST", "/v1/ask", {"question": "why?", "vidoe": "a"}, 422, "vidoe"),
        ("PATCH", "/v1/tasks/paint/steps/prime", {"name": "Coat"}, 409, "Merge"),
        (
            "PUT",
            "/v1/videos/a/segments",
            {"segments": [{"step": "x", "start": 2, "end": 1}]},
            422,
            "ends before",
        ),
        (
            "PUT",
            "/v1/videos/a/segments",
            {"segments": [{"step": "x", "start": 2, "end": 99}]},
            422,
            "only 5 s",
        ),
    ],
)
def test_errors_are_problem_documents_that_name_the_cause(api, method, path, body, status, cause):
    response = api.request(method, path, json=body)
    assert (response.status_code, response.headers["Content-Type"]) == (status, "application/problem+json")
    assert response.json()["status"] == status
    assert cause in response.json()["detail"]


def test_every_operation_is_described_with_its_response(api):
    for path, operations in api.get("/openapi.json").json()["paths"].items():
        for operation in operations.values():
            assert operation.get("description"), path
            successes = {status: r for status, r in operation["responses"].items() if status.startswith("2")}
            assert "204" in successes or any("content" in r for r in successes.values()), path


def test_health_and_metrics(api):
    assert (api.get("/healthz").status_code, api.get("/readyz").status_code) == (200, 200)
    assert (
        'stepsight_request_seconds_count{route="GET /healthz",status="200"} 1.0' in api.get("/metrics").text
    )
