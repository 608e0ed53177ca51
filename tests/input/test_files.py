"""Files as they come: cut short, empty, under the wrong name, or saved by a spreadsheet."""

import pytest

from tests.input.server import HEADER

ROWS = [
    ["monday.mp4", "{task}", "Grind the beans", "0", "65.5"],
    ["monday.mp4", "{task}", "Pour the crème", "65.5", "90"],
    ["tuesday", "{task}", "Grind the beans", "3", "14"],
    ["tuesday", "{task}", "Pour the crème", "14", "30"],
    ["friday", "{task}", "Grind the beans", "1", "2"],
]
CLEAN = HEADER + "".join(",".join(row) + "\n" for row in ROWS)
GERMAN = CLEAN.replace(",", ";").replace("65.5", "65,5").replace("\n", "\r\n")
SAVED = {
    "semicolons and decimal commas": (GERMAN, "utf-8-sig"),
    "Windows code page": ("sep=;\r\n" + GERMAN, "cp1252"),
    "UTF-16 with tabs": (CLEAN.replace(",", "\t"), "utf-16"),
    "title and empty rows": ("Our steps,,,,\n,,,,\n" + CLEAN.replace("\n", "\n,,,,\n\n"), "utf-8"),
    "clock times": (CLEAN.replace("65.5", "00:01:05.5").replace(",90", ",1:30"), "utf-8"),
    "other case": (CLEAN.replace(HEADER, HEADER.upper()).replace("Grind the", "GRIND THE", 1), "utf-8"),
    "other spacing": (CLEAN.replace("Grind the beans", " Grind\xa0 the\u200b beans ", 1), "utf-8"),
}


def test_a_table_gives_one_graph_however_it_was_saved(server):
    def learned(task, text, encoding):
        server.upload({"steps.csv": text.replace("{task}", task).encode(encoding)})
        graph = server.http.get(f"/v1/tasks/{task}/graph").json()
        edges = [(edge["from"], edge["to"], edge["count"]) for edge in graph["next"]]
        videos = server.http.get("/v1/videos", params={"task": task}).json()["videos"]
        segments = [server.http.get(f"/v1/videos/{video['id']}").json()["segments"] for video in videos]
        return edges, [[(s["step"], s["start"], s["end"]) for s in some] for some in segments]

    clean = learned("clean", CLEAN, "utf-8")
    assert clean[0] == [("Grind the beans", "Pour the crème", 2)]
    assert {how: learned(how, *saved) for how, saved in SAVED.items()} == dict.fromkeys(SAVED, clean)


def causes(server, files):
    """Each file gets a name of its own, so that none is taken for another's captions."""
    names = {name: name.replace("a.", f"{number}.", 1) for number, name in enumerate(files)}
    outcomes = server.upload({names[name]: content for name, content in files.items()})
    return {
        name: outcomes[sent]["message"] if outcomes[sent]["status"] == "failed" else None
        for name, sent in names.items()
    }


def test_an_empty_file_is_called_empty(server, sound):
    names = [*sound.keys() - {"a.npz"}, "labels.csv", "labels.xlsx"]
    assert causes(server, dict.fromkeys(names, b"")) == dict.fromkeys(names, "The file is empty.")


@pytest.mark.parametrize(
    "name",
    ["a.mp4", "a.pdf", "a.docx", "steps.xlsx", "a.html", "a.json", "a.info.json", "COIN.json", "a.zip"],
)
def test_a_file_cut_short_is_called_so(server, sound, name):
    cause = server.refusal(name, sound[name][: len(sound[name]) // 3])
    assert "cut short" in cause or "cut-off" in cause


@pytest.mark.parametrize(
    ("real", "name", "cause"),
    [
        ("a.pdf", "a.docx", "is a PDF"),
        ("a.docx", "a.txt", "is a ZIP archive"),
        ("steps.xlsx", "a.docx", "not a Word document"),
        ("steps.xlsx", "steps.csv", ".xlsx"),
        ("steps.csv", "steps.xlsx", "of another kind"),
        ("a.mp4", "a.srt", "is a video"),
        ("a.mp4", "a.pdf", "is a video"),
        ("a.html", "a.mp4", "not a video"),
        ("a.html", "a.vtt", "is a web page"),
        ("a.md", "labels.csv", "No column is headed"),
        ("steps.xlsx", "a.xls", "Save it as .xlsx"),
        ("a.mp4", "a", "no extension"),
    ],
)
def test_a_file_under_another_kinds_name_is_named_with_the_cause(server, sound, real, name, cause):
    assert cause in server.refusal(name, sound[real])
