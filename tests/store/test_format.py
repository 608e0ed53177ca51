"""Libraries of other versions."""

import subprocess
import sys

import pytest


@pytest.mark.parametrize(
    "command", [["tasks"], ["serve", "--port", "0"], ["doctor"], ["dialogs"]], ids=lambda c: c[0]
)
def test_a_newer_format_is_refused_and_not_a_byte_is_written(tmp_path, command):
    (tmp_path / "library.json").write_text(
        '{"format": 2, "id": "a1", "sentence_encoder": "new", "more": true}'
    )
    before = tmp_path.stat().st_mtime_ns, (tmp_path / "library.json").stat().st_mtime_ns
    main = [sys.executable, "-c", "from services.cli.main import main; main()"]
    done = subprocess.run(
        [*main, *command, "--library", tmp_path], capture_output=True, text=True, timeout=120
    )
    assert (done.returncode, "has format 2" in done.stdout + done.stderr) == (1, True)
    assert [path.name for path in tmp_path.iterdir()] == ["library.json"]
    assert (tmp_path.stat().st_mtime_ns, (tmp_path / "library.json").stat().st_mtime_ns) == before
