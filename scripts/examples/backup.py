"""Back up a project: six programs, and one take that skips a step."""

import random

from desktop import Desktop
from takes import Facts, Step, Take, Task

FILES = (
    "photos/site.jpg",
    "photos/team.jpg",
    "drawings/floor.svg",
    "notes/meeting.txt",
    "budget.csv",
    "plan.txt",
)


def prepare(desktop: Desktop, facts: Facts) -> None:
    sizes = random.Random(facts["folder"])
    for name in (*FILES, "work1.tmp", "work2.tmp"):
        desktop.write(f"{facts['folder']}/{name}", "x" * sizes.randrange(200_000, 3_000_000))
    desktop.write("backup-drive/README.txt", "Archives are kept for 30 days.\n")
    desktop.write("backup-log.txt", "BACKUP LOG\n==========\nThursday  library  copied by Sam\n")
    desktop.write(".config/libfm/libfm.conf", "[config]\nconfirm_del=1\n[ui]\nbig_icon_size=96\n")


def measure(desktop: Desktop, facts: Facts) -> None:
    desktop.open(facts["folder"], "baobab", facts["folder"])
    for point in ((820, 250), (700, 380), (830, 420)):
        desktop.move(*point, frames=3)
        desktop.hold(0.6)


def clean(desktop: Desktop, facts: Facts) -> None:
    desktop.open(facts["folder"], "pcmanfm", facts["folder"])
    desktop.click(800, 520)
    desktop.press("Home", "End", "shift+Left")
    desktop.hold(1)
    desktop.press("shift+Delete")
    desktop.settle(quiet_seconds=1.5)
    desktop.hold(1.2)
    desktop.press("alt+y")
    desktop.settle(quiet_seconds=1.5)


def compress(desktop: Desktop, facts: Facts) -> None:
    desktop.terminal("Terminal", "black", "#5f5", "sh")
    desktop.type("tar czvf {folder}.tar.gz {folder}\n".format_map(facts))
    desktop.settle(quiet_seconds=1.5)


def inspect(desktop: Desktop, facts: Facts) -> None:
    desktop.open("tar.gz", "xarchiver", f"{facts['folder']}.tar.gz")
    for y in (218, 246, 274):
        desktop.click(95, y)
        desktop.hold(0.4)


def copy(desktop: Desktop, facts: Facts) -> None:
    desktop.terminal("Midnight Commander", "black", "white", "mc", "--nosubshell", ".", "backup-drive")
    desktop.press("ctrl+s")
    desktop.type(f"{facts['folder']}.t")
    desktop.press("F5")
    desktop.hold(1.4)
    desktop.press("Return")
    desktop.settle(quiet_seconds=1)


def log(desktop: Desktop, facts: Facts) -> None:
    desktop.terminal("Backup log", "#fbe7a1", "#402000", "nano", "+4", "backup-log.txt")
    desktop.type("{day:9} {folder:8} copied by {who}".format_map(facts))
    desktop.press("ctrl+s")


MEASURE = Step(
    "Check the folder size",
    measure,
    (
        "First, see how big the folder is. The disk usage chart shows what takes the space.",
        "Now I look at its size in the disk usage analyzer. It has to stay under two gigabytes.",
        "Let's find out how much space this needs. The rings show the biggest folders.",
        "A quick look at the folder size. Only a few megabytes, so it will fit.",
        "How large is it? The disk usage chart says we have plenty of room.",
    ),
)
CLEAN = Step(
    "Delete the temporary files",
    clean,
    (
        "In the file manager, select the temporary files and delete them for good.",
        "I start by clearing out the temp files. Shift and Delete, then confirm.",
        "These two temporary files are junk, so we remove them.",
        "Get rid of the leftover temp files. Nobody needs a copy of those.",
        "Next I throw away the temporary files in the file manager.",
    ),
)
COMPRESS = Step(
    "Compress the folder",
    compress,
    (
        "Open a terminal and pack the whole folder into one archive with tar.",
        "Then I compress it from the command line. Tar lists each file as it goes.",
        "Time to zip everything up. One tar command makes the compressed archive.",
        "In the terminal, run tar to squeeze the folder into a single file.",
        "Now the tar command, to compress the {folder} folder.",
    ),
)
INSPECT = Step(
    "Inspect the archive",
    inspect,
    (
        "Never trust it blindly. Open the archive and make sure every folder is inside.",
        "I look through the archive to verify that nothing is missing.",
        "Before it goes anywhere, we browse the contents. Drawings, notes, photos, all there.",
        "Inspect what you just made in the archive viewer. The files should all be listed.",
    ),
)
COPY = Step(
    "Copy the archive to the backup drive",
    copy,
    (
        "In Midnight Commander, press F5 to copy it over to the backup drive.",
        "Last, I send the file across to the backup drive, in the right-hand panel.",
        "Now we put a copy on the backup drive. Pick the file and hit F5.",
        "Finally, transfer the archive to the external drive. And that's it.",
        "I'm in a hurry, so straight onto the backup drive it goes.",
    ),
)
LOG = Step(
    "Write the log entry",
    log,
    (
        "To finish, add a line to the log with the day, the project and your name.",
        "I note it down in the backup log, so the others know it's been done.",
        "And we record today's backup in the log, and save.",
        "Write an entry in the log file. Say who did it, and when.",
        "One line in the log, and I'm done for the week.",
    ),
)

TASK = Task(
    "back up a project",
    prepare,
    (
        Take(
            "backup-monday",
            (MEASURE, CLEAN, COMPRESS, INSPECT, COPY, LOG),
            {"folder": "harbour", "day": "Monday", "who": "Ada"},
            "Here is how to back up a project.",
            narrated=True,
        ),
        Take(
            "backup-tuesday",
            (CLEAN, MEASURE, COMPRESS, INSPECT, LOG, COPY),
            {"folder": "school", "day": "Tuesday", "who": "Ben"},
            "Hello, it's backup time again.",
        ),
        Take(
            "backup-wednesday",
            (CLEAN, MEASURE, COMPRESS, INSPECT, COPY, LOG),
            {"folder": "museum", "day": "Wednesday", "who": "Cleo"},
            "Today we're saving the museum project.",
        ),
        Take(
            "backup-thursday",
            (MEASURE, CLEAN, COMPRESS, INSPECT, LOG, COPY),
            {"folder": "bridge", "day": "Thursday", "who": "Dev"},
            "This takes less than a minute.",
        ),
        Take(
            "backup-friday-rushed",
            (MEASURE, CLEAN, COMPRESS, COPY, LOG),
            {"folder": "garden", "day": "Friday", "who": "Eli"},
            "Friday afternoon, one backup to go.",
        ),
    ),
)
