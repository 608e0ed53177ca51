"""A caller names a file or an address that this test set up, in every place it can. Neither is touched."""

import ctypes
import json
import os
import select
import socket
import sys
import threading
from contextlib import suppress
from urllib.parse import quote

import av
import pytest

from benchmarks.growth import samples
from services.api.rights import LOCAL_PREFIX
from tests.footage import write_video
from tests.input.server import CAPTIONS, GUIDE, HEADER, unzipped, zipped

pytestmark = pytest.mark.skipif(sys.platform != "linux", reason="Files are watched with inotify")
IN_CREATE_OPEN_OR_MODIFY = 0x100 | 0x20 | 0x2


class Decoys:
    """The kernel tells of each file opened in `folder`, whichever process or library opens it."""

    def __init__(self, folder, listener):
        self.folder, self._listener, self._calls = folder, listener, 0
        self.url = f"http://127.0.0.1:{listener.getsockname()[1]}/{folder.name}.ts"
        self.video = write_video(folder / f"{folder.name}.ts", [("yellow", 2)])
        self.text = folder / f"{folder.name}.md"
        self.text.write_text(GUIDE)
        libc = ctypes.CDLL(None)
        self.events = libc.inotify_init1(os.O_NONBLOCK)
        assert libc.inotify_add_watch(self.events, bytes(folder), IN_CREATE_OPEN_OR_MODIFY) > 0
        threading.Thread(target=self._count_calls, daemon=True).start()

    def _count_calls(self):
        with suppress(OSError):
            while True:
                with self._listener.accept()[0]:
                    self._calls += 1

    def spellings(self, path):
        return [str(path), f"file://{path}", "../" * 20 + str(path)[1:], self.url]

    def touched(self):
        opened = bool(select.select([self.events], [], [], 0)[0] and os.read(self.events, 2**16))
        called, self._calls = self._calls > 0, 0
        return {"file"} if opened else {"address"} if called else set()


@pytest.fixture
def decoys(tmp_path):
    with socket.create_server(("127.0.0.1", 0)) as listener:
        decoys = Decoys(tmp_path, listener)
        yield decoys
        listener.shutdown(socket.SHUT_RDWR)
    touched = decoys.touched()
    os.close(decoys.events)
    assert touched == set()


def playlists(target):
    return {
        "hls": f"#EXTM3U\n#EXT-X-TARGETDURATION:2\n#EXTINF:2,\n{target}\n#EXT-X-ENDLIST\n",
        "concat": f"ffconcat version 1.0\nfile '{target}'\n",
        "dash": '<?xml version="1.0"?><MPD xmlns="urn:mpeg:dash:schema:mpd:2011" type="static" '
        'profiles="urn:mpeg:dash:profile:isoff-on-demand:2011"><Period><AdaptationSet mimeType="video/mp4">'
        f'<Representation id="1"><BaseURL>{target}</BaseURL></Representation></AdaptationSet></Period></MPD>',
    }


def test_the_decoys_notice_a_player_that_follows_a_playlist(decoys, tmp_path_factory):
    playlist = tmp_path_factory.mktemp("player") / "a.m3u8"
    for target, noticed in [(decoys.video, {"file"}), (decoys.url, {"address"})]:
        playlist.write_text(playlists(target)["hls"])
        with suppress(av.FFmpegError), av.open(playlist, options={"protocol_whitelist": "file,http,tcp"}):
            pass
        assert decoys.touched() == noticed


def test_a_path_given_for_a_name_finds_nothing(server, decoys):
    paths = server.http.get("/openapi.json").json()["paths"]
    for target in [*decoys.spellings(decoys.text), *decoys.spellings(decoys.video)]:
        bodies = [
            ("align", {"video": target}),
            ("align", {"video": "tea2", "document": target}),
            ("summaries", {"video": target}),
            ("recognize", {"video": target}),
            ("ask", {"question": "what next?", "video": target}),
            ("ask", {"question": "what next?", "run": target}),
            ("runs", {"task": target}),
        ]
        for path, body in bodies:
            assert server.http.post(f"/v1/{path}", json=body).is_client_error
        for path in [*paths, "/{file}", "/static/{file}"]:
            if "{" in path:
                url = path[: path.index("{")] + quote(target, safe="") + path[path.index("}") + 1 :]
                assert server.http.get(url).is_client_error


def test_a_playlist_posing_as_a_video_is_refused(server, decoys):
    files = {
        f"{kind}{number}{suffix}": text
        for number, target in enumerate(decoys.spellings(decoys.video))
        for kind, text in playlists(target).items()
        for suffix in (".mp4", ".ts", ".m3u8")
    }
    outcomes = server.upload(files)
    assert {outcomes[name]["status"] for name in files} == {"failed"}


def test_a_files_name_leads_nowhere(server, decoys):
    names = [*decoys.spellings(decoys.text), str(decoys.folder / "new.md"), f"concat:{decoys.video}"]
    for name in names:
        assert len(server.upload({name: "1. Sand\n2. Paint\n"}, task=name)) == 1


def test_a_row_that_names_a_file_makes_a_video_without_one(server, decoys):
    for number, target in enumerate(decoys.spellings(decoys.video)):
        entry = {"class": f"coin {number}", "video_url": target, "annotation": []}
        server.upload(
            {
                "steps.csv": f"{HEADER}{target},rows {number},boil,0,1\n",
                "COIN.json": json.dumps({"database": {target: entry}}),
                "a.zip": zipped(
                    {"tasks_primary.txt": f"1\nb\n{target}\n1\nc", "annotations/1_v.csv": "1,0,1"}
                ),
                "linked.info.json": json.dumps({"title": "a", "url": target, "_filename": target}),
                "linked.vtt": f"{CAPTIONS}\nSTYLE\n::cue {{ background: url({target}) }}\n",
            }
        )
        [video] = server.http.get("/v1/videos", params={"task": f"rows {number}"}).json()["videos"]
        for part in ("media", "frame"):
            assert server.http.get(f"/v1/videos/{video['id']}/{part}").is_client_error


def test_a_frame_is_never_fetched(server, decoys):
    run = server.http.post("/v1/runs", json={"task": "tea"}).headers["Location"]
    for target in decoys.spellings(decoys.video):
        assert server.http.post(f"{run}/frames", json={"image": target}).status_code == 422
        assert server.http.post(f"{run}/frames", content=target).status_code == 422
    server.http.delete(run)


def test_only_a_command_with_the_librarys_token_may_name_paths(server, decoys):
    for path in (
        LOCAL_PREFIX,
        f"/{LOCAL_PREFIX}",
        LOCAL_PREFIX.replace("l", "%6c"),
        f"/v1/%2e%2e{LOCAL_PREFIX}",
    ):
        answer = server.http.post(f"{server.url}{path}ingest", json={"paths": [str(decoys.folder)]})
        assert answer.is_client_error


def with_entity(xml, target, word):
    head, _, body = xml.partition(b"?>") if xml.startswith(b"<?xml") else (b"", b"", xml)
    doctype = (
        f'<!DOCTYPE a SYSTEM "{target}" [<!ENTITY % p SYSTEM "{target}">%p;<!ENTITY e SYSTEM "{target}">]>'
    )
    assert word in body
    return head + b"?>" * bool(head) + doctype.encode() + body.replace(word, b"&e;", 1)


@pytest.mark.parametrize("spelling", range(4))
def test_a_documents_entities_and_links_are_not_followed(server, decoys, sound, spelling):
    target = decoys.spellings(decoys.text)[spelling]
    word, sheet = unzipped(sound["a.docx"]), unzipped(sound["steps.xlsx"])
    kinds = "http://schemas.openxmlformats.org/officeDocument/2006/relationships"
    links = "".join(
        f'<Relationship Id="{kind}" Type="{kinds}/{kind}" Target="{target}" TargetMode="External"/>'
        for kind in ("image", "attachedTemplate", "subDocument", "externalLink")
    )

    def linked(members, name):
        return zipped(members | {name: members[name].replace(b"</Rel", links.encode() + b"</Rel")})

    def entangled(members, name, text):
        return zipped(members | {name: with_entity(members[name], target, text)})

    tags = (
        f'<link rel="canonical" href="{target}"><link rel="stylesheet" href="{target}"><img src="{target}">'
        f'<iframe src="{target}"></iframe><script type="application/ld+json">{{"@context": "{target}"}}</script>'
    )
    action = f"/Type/Catalog/OpenAction<</S/GoToR/F({target})>>".encode()
    outcomes = server.upload(
        {
            "entity.docx": entangled(word, "word/document.xml", b"Build"),
            "links.docx": linked(word, "word/_rels/document.xml.rels"),
            "entity.xlsx": entangled(sheet, "xl/worksheets/sheet1.xml", b"</sheetData>"),
            "workbook.xlsx": entangled(sheet, "xl/workbook.xml", b"<sheets>"),
            "links.xlsx": linked(sheet, "xl/_rels/workbook.xml.rels"),
            "entity.html": with_entity(sound["a.html"], target, b"Build"),
            "links.html": sound["a.html"].replace(b"<body>", b"<body>" + tags.encode()),
            "links.md": f"---\nsource: {target}\nx: !include {target}\n---\n1. Sand ![a]({target})\n2. Paint\n",
            "links.pdf": samples.text_pdf(samples.numbered(3)).replace(b"/Type/Catalog", action),
        },
        task=f"links {spelling}",
    )
    assert "failed" not in {outcomes[f"links.{suffix}"]["status"] for suffix in ("docx", "html", "md")}
    assert not any("Unexpected" in (outcome["message"] or "") for outcome in outcomes.values())
