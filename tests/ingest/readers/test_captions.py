import json
from contextlib import suppress
from itertools import pairwise
from pathlib import Path

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from core.errors import BadInputError
from ingest.readers.captions import caption_owners, embedded_captions, read_captions

FILES = Path(__file__).parent / "files"
SAID = [(1, 4.5, "Grind salt & pepper."), (65, 67, "42")]
SRT = (
    "1\n00:00:01,000 --> 00:00:04,500\n<i>Grind salt</i>\n& pepper.\n\n2\n00:01:05,000 --> 00:01:07,000\n42\n"
)
VTT = """WEBVTT - a title

STYLE
::cue { color: red }

opening
00:01.000 --> 00:04.500 align:start
<v Ann>Grind<00:01.500><c> salt</c><00:02.000><c> &amp; pepper.</c>

NOTE nobody says this

00:10.000 --> 00:20.000
[Music]

second cue
01:05.000 --> 01:07.000
42
"""
ASS = r"""[Script Info]
ScriptType: v4.00+

[Events]
Format: Layer, Start, End, Style, Name, MarginL, MarginR, MarginV, Effect, Text
Dialogue: 0,0:01:05.00,0:01:07.00,Default,,0,0,0,,42
Comment: 0,0:00:00.00,0:00:01.00,Default,,0,0,0,,nobody says this
Dialogue: 0,0:00:01.00,0:00:04.50,Default,,0,0,0,,{\i1}Grind salt\N& pepper.
"""
ROLLING = """WEBVTT

00:00.000 --> 00:01.990
\x20
now<00:00.500><c> stir</c><00:01.000><c> it</c>

00:01.990 --> 00:02.000
now stir it

00:02.000 --> 00:03.990
now stir it
now<00:02.500><c> stir</c><00:03.000><c> it</c>

00:03.990 --> 00:04.000
now stir it

00:04.000 --> 00:06.000
now stir it
and<00:05.000><c> pour</c>
"""


def timed(speech):
    return [(utterance.start_seconds, utterance.end_seconds, utterance.text) for utterance in speech]


@pytest.fixture(scope="module")
def read(tmp_path_factory):
    folder = tmp_path_factory.mktemp("captions")

    def read(name, content):
        (folder / name).write_bytes((content if isinstance(content, str) else json.dumps(content)).encode())
        return timed(read_captions(folder / name))

    return read


@pytest.mark.parametrize(
    ("name", "content"),
    [
        ("a.srt", SRT),
        ("a.srt", SRT.replace("\n", "\r\r\n")),
        ("a.srt", SRT.replace("\n\n", "\n")),
        ("a.srt", SRT.replace(",", ".").replace("00:0", "0:0")),
        ("a.srt", SRT + "\n3\n00:01:09,000 --> 00:0"),
        ("a.srt", VTT),
        ("a.vtt", VTT),
        ("a.ass", ASS),
        ("a.json", {"segments": [{"start": a, "end": b, "text": f" {text}"} for a, b, text in SAID]}),
        ("a.json", {"chunks": [{"timestamp": [a, b], "text": text} for a, b, text in SAID]}),
        (
            "a.json",
            {
                "transcription": [
                    {"offsets": {"from": a * 1000, "to": int(b * 1000)}, "text": t} for a, b, t in SAID
                ]
            },
        ),
    ],
    ids=range(11),
)
def test_every_format_gives_the_same_speech(read, name, content):
    assert read(name, content) == SAID


@pytest.mark.parametrize("text", [ROLLING, ROLLING.replace("\n \n", "\n\n")], ids=["as served", "trimmed"])
def test_rolling_captions_give_each_line_as_often_as_it_was_said(read, text):
    assert read("a.vtt", text) == [(0, 1.99, "now stir it"), (2, 3.99, "now stir it"), (4, 6, "and pour")]


def test_a_line_repeated_in_ordinary_captions_is_kept(read):
    text = "00:01.000 --> 00:02.000\nStir.\n\n00:02.000 --> 00:03.000\nStir.\n"
    assert read("a.vtt", text) == [(1, 2, "Stir."), (2, 3, "Stir.")]


def test_keys_in_brackets_are_speech_and_sounds_are_not(read):
    text = "00:01.000 --> 00:02.000\n♪ (upbeat music) Press [Tab] then <Enter> [Applause]\n"
    assert read("a.vtt", text) == [(1, 2, "Press [Tab] then <Enter>")]


def test_captions_of_a_silent_video_are_no_error(read):
    assert read("a.vtt", "WEBVTT\n") == read("a.json", {"text": "", "segments": []}) == []


@pytest.mark.parametrize(
    ("name", "content", "cause"),
    [
        ("a.srt", "", "empty"),
        ("a.vtt", "<html>Not found</html>", "is a web page"),
        ("a.vtt", "Not found", "not captions"),
        ("a.srt", SRT.replace("00:01:07,000", "later"), "Line 7"),
        ("a.json", {"text": "Hello"}, "no timed speech"),
        ("a.json", {"segments": [{"end": 1, "text": "Hi"}]}, "Segment 1: start"),
    ],
)
def test_wrong_captions_are_refused_with_the_cause(read, name, content, cause):
    with pytest.raises(BadInputError, match=cause):
        read(name, content)


@settings(max_examples=150, deadline=None, derandomize=True)
@given(st.lists(st.sampled_from([*(SRT + VTT).splitlines(), "00:09.000 --> 00:03.000", "0:", "\0"])))
def test_any_lines_give_ordered_speech_or_a_clear_error(read, lines):
    with suppress(BadInputError):
        assert all(first[1] <= second[0] for first, second in pairwise(read("a.vtt", "\n".join(lines))))


@pytest.mark.parametrize(
    ("file", "owners"),
    [
        ("monday.en.vtt", ["monday.en", "monday"]),
        ("monday.pt-BR.srt", ["monday.pt-BR", "monday"]),
        ("monday.eng.sdh.srt", ["monday.eng.sdh", "monday"]),
        ("monday.mp4.json", ["monday"]),
        ("lesson.1.vtt", ["lesson.1"]),
        ("make.tea.vtt", ["make.tea"]),
        ("lesson.1.info.json", ["lesson.1"]),
    ],
)
def test_a_file_belongs_to_the_video_it_is_named_after(file, owners):
    assert caption_owners(Path(file)) == owners


@pytest.mark.parametrize("file", ["captioned.mkv", "captioned.mp4"])
def test_a_subtitle_track_is_read_and_a_forced_one_is_not(file):
    assert timed(embedded_captions(FILES / file)) == [(1, 2.5, "Grind, then tamp é."), (3, 4, "Pour.")]


def test_a_video_without_a_subtitle_track_has_no_captions():
    assert embedded_captions(FILES / "narrated.webm") == ()


@pytest.mark.parametrize(
    ("file", "count", "last"),
    [
        ("bom-utf-16-le.srt", 7, "awareness day"),
        ("bom-utf-8.srt", 7, "awareness day"),
        ("whisper_segments_only.json", 3, "te veranderen."),
        ("whisper_words_en.json", 10, "I really miss you."),
        ("windows-1252.srt", 40, "Regarde-moi!"),
        ("youtube_auto_overlapping.srt", 52, "you"),
        ("youtube_auto_tutorial.en.vtt", 140, "Watch this next video."),
        ("youtube_dl_old_style.vtt", 3, "this will happen is I'm telling"),
        ("youtube_manual.en.srt", 40, "Paratrichodorus teres."),
    ],
)
def test_real_captions_are_read_whole_and_once(real_data, file, count, last):
    texts = [utterance.text for utterance in read_captions(real_data / "subtitles" / file)]
    assert len(texts) == count
    assert texts[-1].endswith(last)
    assert not any("<" in text or "\ufffd" in text or text in after for text, after in pairwise(texts))
