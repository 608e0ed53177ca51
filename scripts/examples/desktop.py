"""A virtual X desktop that films itself.

Film time passes only when a screenshot is taken, one for each output frame, so a busy machine
gives the same film as an idle one.
"""

import os
import signal
import subprocess
import time
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path
from tempfile import TemporaryDirectory

from PIL import Image, ImageDraw, ImageGrab

WIDTH, HEIGHT = 1024, 640
FRAMES_PER_SECOND = 5
POINTER = [(0, 0), (0, 26), (7, 20), (12, 30), (16, 28), (12, 18), (20, 18)]

CONFIGURATION = {
    ".config/gtk-3.0/settings.ini": "[Settings]\ngtk-font-name=DejaVu Sans 13\ngtk-enable-animations=0\n"
    "gtk-cursor-blink=0\ngtk-icon-theme-name=Adwaita\n",
    ".config/gtk-4.0/settings.ini": "[Settings]\ngtk-font-name=DejaVu Sans 15\ngtk-enable-animations=0\n",
    ".gtkrc-2.0": 'gtk-font-name="DejaVu Sans 14"\ngtk-cursor-blink=0\ngtk-icon-theme-name="Adwaita"\n',
    ".config/openbox/rc.xml": """<openbox_config xmlns="http://openbox.org/3.4/rc">
        <theme><name>Clearlooks</name><font place="ActiveWindow"><size>15</size></font></theme>
        <applications>
          <application type="normal"><maximized>yes</maximized></application>
          <application type="dialog"><position force="yes"><x>center</x><y>center</y></position></application>
        </applications></openbox_config>""",
}


class Desktop:
    def __init__(self, home: Path, display: str, film: Callable[[Image.Image], None]) -> None:
        self.home = home
        self.display = display
        self.film = film
        self.frames = 0
        self.pointer = (WIDTH - 200, HEIGHT - 120)
        self.programs: list[subprocess.Popen[bytes]] = []
        self.environment = {
            "DISPLAY": display,
            "HOME": str(home),
            "PATH": os.defpath,
            "LANG": "C.UTF-8",
            "SHELL": "/bin/sh",
            "PS1": "$ ",
            "NO_AT_BRIDGE": "1",
            "GSK_RENDERER": "cairo",
            "GSETTINGS_BACKEND": "keyfile",
            "DBUS_SESSION_BUS_ADDRESS": "disabled:",
        }

    @property
    def seconds(self) -> float:
        return self.frames / FRAMES_PER_SECOND

    def write(self, name: str, content: str) -> None:
        (self.home / name).parent.mkdir(parents=True, exist_ok=True)
        (self.home / name).write_text(content)

    def start(self, *command: str) -> None:
        # Desktop programs show a warning banner to root.
        user = "nobody" if os.geteuid() == 0 else None
        if user:
            subprocess.run(["chown", "-R", user, self.home], check=True)
        self.programs.append(
            subprocess.Popen(
                command,
                cwd=self.home,
                env=self.environment,
                user=user,
                start_new_session=True,
                stdout=subprocess.DEVNULL,
                stderr=subprocess.DEVNULL,
            )
        )

    def stop(self, keep: int = 0) -> None:
        while len(self.programs) > keep:
            program = self.programs.pop()
            with suppress(ProcessLookupError):
                os.killpg(program.pid, signal.SIGKILL)
            program.wait()

    def open(self, title: str, *command: str) -> None:
        """Replaces the program on screen; the window manager stays."""
        self.stop(keep=1)
        self.start(*command)
        self.expect(title)

    def expect(self, title: str) -> None:
        self.xdotool("search", "--sync", "--onlyvisible", "--name", title)
        self.settle(quiet_seconds=1.5)
        self.hold(0.8)

    def xdotool(self, *arguments: object) -> None:
        command = ["xdotool", *map(str, arguments)]
        subprocess.run(command, env=self.environment, check=True, timeout=90, stdout=subprocess.DEVNULL)

    def screenshot(self) -> Image.Image:
        return ImageGrab.grab(xdisplay=self.display)

    def settle(self, quiet_seconds: float = 0.4) -> None:
        """Waits, off film, until the screen stops changing."""
        before = self.screenshot()
        for _ in range(15):
            time.sleep(quiet_seconds)
            if before == (before := self.screenshot()):
                return

    def hold(self, seconds: float = 1 / FRAMES_PER_SECOND) -> None:
        picture = self.screenshot()
        x, y = self.pointer  # X leaves the pointer out of screenshots.
        ImageDraw.Draw(picture).polygon([(x + dx, y + dy) for dx, dy in POINTER], "white", "black", 2)
        for _ in range(round(seconds * FRAMES_PER_SECOND)):
            self.film(picture)
            self.frames += 1

    def move(self, x: int, y: int, frames: int = 2) -> None:
        from_x, from_y = self.pointer
        for frame in range(1, frames + 1):
            self.pointer = (from_x + (x - from_x) * frame // frames, from_y + (y - from_y) * frame // frames)
            self.xdotool("mousemove", *self.pointer, "sleep", 0.05)
            self.hold()

    def click(self, x: int, y: int, times: int = 1) -> None:
        self.move(x, y)
        self.xdotool("click", "--repeat", times, "--delay", 60, 1)
        self.settle()
        self.hold(0.4)

    def drag(self, *points: tuple[int, int]) -> None:
        self.move(*points[0])
        self.xdotool("mousedown", 1)
        for point in points[1:]:
            self.move(*point, frames=1)
        self.xdotool("mouseup", 1)
        self.settle()

    def press(self, *keys: str) -> None:
        for key in keys:
            self.xdotool("key", key)
            self.settle()
            self.hold()

    def type(self, text: str, per_frame: int = 3) -> None:
        for start in range(0, len(text), per_frame):
            self.xdotool("type", "--delay", 40, "--", text[start : start + per_frame].replace("\n", "\r"))
            self.hold()
        self.settle()
        self.hold()

    def terminal(self, title: str, background: str, ink: str, *command: str) -> None:
        looks = ["-fa", "DejaVu Sans Mono", "-fs", "18", "-bg", background, "-fg", ink]
        # Full-screen programs can miss the resize if they start before the window is maximised.
        command = ("sh", "-c", 'sleep 1; exec "$@"', "sh", *command)
        self.open(title, "xterm", "-T", title, "-xrm", "*allowTitleOps: false", *looks, "-e", *command)


@contextmanager
def virtual_desktop(film: Callable[[Image.Image], None]) -> Iterator[Desktop]:
    with ExitStack() as stack:
        home = Path(stack.enter_context(TemporaryDirectory(prefix="demo-")))
        command = ["Xvfb", "-displayfd", "1", "-screen", "0", f"{WIDTH}x{HEIGHT}x24", "-noreset"]
        server = stack.enter_context(subprocess.Popen(command, stdout=subprocess.PIPE, text=True))
        stack.callback(server.terminate)
        assert server.stdout
        desktop = Desktop(home, f":{server.stdout.readline().strip()}", film)
        stack.callback(desktop.stop)
        for name, content in CONFIGURATION.items():
            desktop.write(name, content)
        desktop.start("openbox")
        subprocess.run(["xsetroot", "-solid", "#35586c"], env=desktop.environment, check=True)
        desktop.settle(quiet_seconds=1.2)
        yield desktop
