"""Follows docs/backup.md."""

import os
import re
import shutil
import subprocess
import sysconfig
from pathlib import Path

from tests.conftest import run_ingest
from tests.footage import write_video
from tests.paintshop import answers, api_of, ended, problems, upload, write_paintshop

PAGE = Path(__file__).parents[1] / "docs" / "backup.md"


def follow(sections, folder, library):
    blocks = [block for text in sections for block in re.findall(r"```sh\n(.*?)```", text, re.DOTALL)]
    path = os.pathsep.join([sysconfig.get_path("scripts"), os.environ["PATH"]])
    environment = os.environ | {"PATH": path, "STEPSIGHT_LIBRARY": str(library)}
    done = subprocess.run(
        ["bash", "-exc", "".join(blocks)], cwd=folder, env=environment, capture_output=True, text=True
    )
    assert done.returncode == 0, done.stdout + done.stderr


def test_a_library_is_backed_up_restored_on_another_machine_and_upgraded(open_app, tmp_path):
    sections = {text.partition("\n")[0]: text for text in PAGE.read_text().split("\n## ")}
    old, new = tmp_path / "old", tmp_path / "new"
    app = open_app(library=old / "library")
    run_ingest(app, write_paintshop(old / "videos"))
    api = api_of(app)
    ended(api, upload(api, write_video(tmp_path / "gate.mp4", [("white", 2)])))
    app.editor.rename_step("paint", "coat", "top coat")
    before = answers(api)
    app.close()

    follow([sections["Back up"]], old, old / "library")
    shutil.copytree(old / "videos", new / "videos")
    shutil.move(old / "library.tar.gz", new)
    shutil.rmtree(old)
    follow([sections["Restore"], sections["Upgrade"]], new, new / "none")

    restored = open_app(library=new / "restored")
    api = api_of(restored)
    assert (answers(api), problems(restored, deep=True)) == (before, [])
    assert [api.get(f"/v1/videos/{name}/frame").status_code for name in ("gate", "wall")] == [200, 200]
