from tests.conftest import run_ingest
from tests.footage import ColourEncoder, write_video


def write_task(folder, task, *steps):
    (folder / task).mkdir(parents=True, exist_ok=True)
    (folder / task / "card.md").write_text(f"# {task}\n\n" + "".join(f"1. {step}\n" for step in steps))
    return folder / task


def test_step_texts_are_not_encoded_again_after_a_restart(open_app, tmp_path, monkeypatch):
    app = open_app()
    run_ingest(app, write_task(tmp_path / "files", "fence", "Paint it red", "Paint it blue"))
    before = app.runs.learner.current(None).repertoire.recogniser.texts
    app.close()
    monkeypatch.delattr(ColourEncoder, "encode_texts")
    assert (open_app().runs.learner.current(None).repertoire.recogniser.texts == before).all()


def test_only_a_change_to_one_of_its_tasks_makes_a_run_learn_again(app, ingest, tmp_path):
    fence = write_task(tmp_path / "files", "fence", "Paint it red", "Paint it blue")
    ingest(fence)
    task = app.stores.find_task("fence").id
    known = app.runs.learner.current(task)
    ingest(write_task(tmp_path / "files", "gate", "Paint it green", "Paint it white"))
    assert app.runs.learner.current(task) is known
    assert len(app.runs.learner.current(None).routines) == 2

    write_video(fence / "monday.mp4", [("red", 6), ("blue", 6)])
    (fence / "steps.csv").write_text("video,task,step,start,end\nmonday,fence,Paint it red,0,6\n")
    ingest(fence)
    assert app.runs.learner.current(task).repertoire.recogniser.prototypes is not None


def test_a_server_embeds_written_steps_before_the_first_run(app, ingest, tmp_path, monkeypatch):
    ingest(write_task(tmp_path / "files", "fence", "Paint it red", "Paint it blue"))
    app.runs.learner.prepare("colours", lambda: False)
    asked, encode = [], app.models.encoder.encode_texts
    monkeypatch.setattr(
        app.models.encoder, "encode_texts", lambda texts: asked.extend(texts) or encode(texts)
    )
    assert app.runs.learner.current(None).repertoire.members
    assert not any("Paint" in text for text in asked)
