from core.names import step_id, task_id
from core.records import Corrections, Inference, Segment, Video
from core.task import gather_task

TEA = task_id("tea")


def segments(*steps, source="annotation"):
    return tuple(
        Segment(step=step, start_seconds=n, end_seconds=n + 1, source=source) for n, step in enumerate(steps)
    )


def video(name, own=()):
    return Video(id=name, name=name, task="tea", segments=own)


def named(task):
    return [[task.steps[step] for step in shown.steps] for shown in task.demonstrations]


def test_a_name_in_another_case_or_spacing_is_the_same_step_under_its_commonest_spelling():
    videos = [
        video("a", segments("boil  WATER")),
        video("b", segments("Boil water")),
        video("c", segments("Boil water")),
    ]
    assert named(gather_task(videos)) == named(gather_task(videos[::-1])) == [["Boil water"]] * 3


def test_people_outrank_chapters_and_chapters_outrank_the_aligner():
    chapters = segments("chapter", source="chapter")
    videos = [
        video("a", segments("noted")),
        video("b", chapters + segments("noted")),
        video("c", chapters),
        video("d"),
    ]
    corrections = Corrections(task_id=TEA, segments={"a": segments("corrected", source="correction")})
    inference = Inference(task_id=TEA, segments=dict.fromkeys("abcd", segments("aligned", source="aligner")))
    assert named(gather_task(videos, (), corrections, inference)) == [
        ["corrected"],
        ["noted"],
        ["chapter"],
        ["aligned"],
    ]


def test_a_renamed_step_keeps_its_id_and_answers_to_both_names():
    boil = step_id(TEA, "boil")
    videos = [video("a", segments("boil")), video("b", segments("heat the water"))]
    task = gather_task(videos, (), Corrections(task_id=TEA, names={boil: "Heat the water"}))
    assert task.steps == {boil: "Heat the water"}


def test_a_model_does_not_merge_away_a_step_that_a_person_named():
    boil, heat = step_id(TEA, "boil"), step_id(TEA, "heat")
    videos, inference = [video("a", segments("boil", "heat"))], Inference(task_id=TEA, merges={boil: heat})
    assert named(gather_task(videos, (), None, inference)) == [["heat", "heat"]]
    assert named(gather_task(videos, (), Corrections(task_id=TEA, names={boil: "Boil"}), inference)) == [
        ["Boil", "heat"]
    ]
