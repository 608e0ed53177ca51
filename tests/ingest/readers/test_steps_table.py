import csv
import datetime
from contextlib import suppress

import openpyxl
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from core.errors import BadInputError
from ingest.readers.annotations import read_annotations

HEADER = "video,task,step,start,end\n"
CLEAN = HEADER + "monday,latte,Grind,0,65.5\nmonday,latte,Tamp é,65.5,1250\n"
MEANING = [("monday", "latte", [("Grind", 0, 65.5), ("Tamp é", 65.5, 1250)])]


def meaning(path):
    return [
        (a.video, a.task, [(s.step, s.start_seconds, s.end_seconds) for s in a.segments])
        for a in read_annotations(path)
    ]


@pytest.fixture(scope="module")
def read(tmp_path_factory):
    path = tmp_path_factory.mktemp("table") / "steps.csv"

    def read(text, encoding="utf-8"):
        path.write_bytes(text.encode(encoding))
        return meaning(path)

    return read


@pytest.mark.parametrize(
    "text",
    [
        CLEAN.replace(",", ";").replace(".", ","),
        CLEAN.replace(",", "\t"),
        CLEAN.replace(HEADER, HEADER + ",,,s,mm:ss\n"),
        CLEAN + "Total,,,65.5,1315.5\n",
        CLEAN.replace("Grind", "\x1b[32mGrind\x1b[0m"),
        CLEAN.replace(",", " , "),
        CLEAN.replace("\n", "\r\n"),
        CLEAN.replace("\n", "\r"),
        CLEAN.replace("\n", "\n\n,,,,\n"),
        CLEAN.replace("\n", ",,\n"),
        "sep=,\nSteps of our videos,,,,\n\n" + CLEAN + "Checked on Friday\n",
        CLEAN.replace(HEADER, "Video Name,TASK,Step,Start (s),end_seconds\n"),
        CLEAN.replace("65.5", "1:05.5").replace("1250", "00:20:50"),
        CLEAN.replace("65.5", '"00:01:05,500"').replace("1250", "20m 50s"),
        CLEAN.replace("1250", '"1,250.0"'),
        CLEAN.replace("1250", "1.25E+03"),
        CLEAN.replace("monday,latte,Tamp", "MONDAY,Latte ,Tamp"),
        CLEAN.replace("monday,latte,Tamp", "monday,,Tamp"),
        CLEAN.replace("monday,latte,Tamp", HEADER + "monday,latte,Tamp"),
        "end,notes,step,video,start,task\n65.5,ok,Grind,monday,0,latte\n1250,,Tamp é,monday,65.5,latte",
    ],
)
def test_a_table_as_people_save_it_means_the_same(read, text):
    assert read(text) == MEANING


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16", "cp1252"])
def test_a_table_means_the_same_in_any_encoding(read, encoding):
    assert read(CLEAN, encoding) == MEANING


def test_a_workbook_gives_times_as_its_cells_show_them(tmp_path):
    workbook = openpyxl.Workbook()
    workbook.active.append(["Notes"])
    sheet = workbook.create_sheet()
    sheet.append(HEADER.strip().split(","))
    sheet.append([17, "latte", "Grind", 0.125, datetime.time(1, 5)])
    sheet.append([17, "latte", "Tamp", datetime.time(0, 1, 5, 500_000), datetime.timedelta(hours=1)])
    sheet["E2"].number_format = "h:mm"
    workbook.save(tmp_path / "steps.xlsx")
    assert meaning(tmp_path / "steps.xlsx") == [("17", "latte", [("Grind", 0.125, 65), ("Tamp", 65.5, 3600)])]


@pytest.mark.parametrize(
    ("first", "second", "videos"),
    [
        ("monday", "monday.mp4", ["monday.mp4"]),
        ("lesson.1", "lesson.2", ["lesson.1", "lesson.2"]),
        ("a.mp4", "a.mov", ["a.mp4", "a.mov"]),
        ("aBcD", "AbcD", ["aBcD", "AbcD"]),
        ("latte\\monday.mp4", "./latte/monday", ["latte/monday.mp4"]),
        ("latte/monday", "tea/monday", ["latte/monday", "tea/monday"]),
    ],
)
def test_rows_are_grouped_by_the_video_they_name(read, first, second, videos):
    found = read(f"video,step,start,end\n{first},Grind,0,1\n{second},Tamp,1,2\n")
    assert [(video, task) for video, task, _ in found] == [(video, None) for video in videos]


def test_one_name_under_two_tasks_is_two_videos(read):
    assert read(HEADER + "a,tea,Boil,0,1\na,latte,,,\n") == [
        ("a", "tea", [("Boil", 0, 1)]),
        ("a", "latte", []),
    ]


def test_three_decimals_are_a_fraction_with_the_mark_the_file_uses(read):
    assert read(HEADER + "a,t,Boil,1.250,2.500")[0][2] == [("Boil", 1.25, 2.5)]
    assert read(HEADER.replace(",", ";") + "a;t;Boil;1,250;2,500")[0][2] == [("Boil", 1.25, 2.5)]


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("", "empty"),
        (HEADER, "no rows"),
        ("video,step,start\na,b,1", "No column is headed end"),
        (CLEAN + "a,t,Boil,9,3", "Line 4: ends at 3 s, before its start"),
        (CLEAN + "a,t,Boil,soon,3", "Line 4: 'soon' is not a time"),
        (CLEAN + "a,t,Boil,-1,3", "Line 4: '-1' is not a time"),
        (CLEAN + "a,t,Boil,nan,3", "Line 4: 'nan' is not a time"),
        (CLEAN + "a,t,Boil,1:75,300", "Line 4: '1:75' is not a time"),
        (CLEAN + "a,t,Boil,1,", "Line 4: the end is blank"),
        (CLEAN + ",t,Boil,1,2", "Line 4: the video is blank"),
        (CLEAN + "a,t,Boil,1,5,3,5", "Line 4: more cells"),
        (CLEAN + 'a,t,"Boil,1,2\na,t,Pour,2,3', "Line 4: the start is blank"),
        (CLEAN + 'a,t,Boil,0,"1,250"', "Line 4: '1,250' may be thousands or a fraction"),
        (CLEAN + "monday,tea,Boil,1,2\nmonday,,Pour,2,3", "Line 5: the task of 'monday' could be"),
    ],
)
def test_a_wrong_or_ambiguous_table_is_refused_with_its_line(read, text, cause):
    with pytest.raises(BadInputError, match=cause):
        read(text)


@settings(max_examples=60, deadline=None, derandomize=True)
@given(
    st.lists(
        st.tuples(st.from_regex(r'[a-zé][a-z,;"|]{0,8}', fullmatch=True), st.integers(0, 10**7)), min_size=1
    ),
    st.sampled_from(",;\t"),
)
def test_whatever_a_spreadsheet_writes_is_read_back_in_order(tmp_path_factory, steps, separator):
    path = tmp_path_factory.getbasetemp() / "steps.csv"
    rows = [(step, time / 1000, time / 1000) for step, time in steps]
    with path.open("w", newline="", encoding="utf-8") as file:
        csv.writer(file, delimiter=separator).writerows(
            [("video", "step", "start", "end"), *(("a", *row) for row in rows)]
        )
    assert meaning(path) == [("a", None, rows)]


@settings(max_examples=100, deadline=None, derandomize=True)
@given(st.text(alphabet='a1:.,;"e- \n\0', max_size=30))
def test_any_rows_give_sound_segments_or_a_clear_error(read, rows):
    with suppress(BadInputError):
        assert all(
            0 <= start <= end for *_, steps in read(f"{HEADER}a,t,s,{rows}") for _, start, end in steps
        )
