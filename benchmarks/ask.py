"""How often `ask` answers rightly and with a citation, or declines, under default settings.

python -m benchmarks.ask --data DIR [--questions test|tuning] [--library DIR] [--show]
"""

import argparse
import statistics
import tempfile
import time
from collections import defaultdict
from contextlib import closing
from pathlib import Path
from typing import Any

from fastapi.testclient import TestClient

from benchmarks.libraries import ingest
from benchmarks.questions import Holdings, Question, load_questions
from benchmarks.questions.folder import true_videos, write_folder
from benchmarks.questions.grading import MOST_CITATIONS, fault
from core.settings import Settings
from services.api.access import Access
from services.api.app import create_app
from services.application import Application


def build(app: Application, data: Path, holdings: Holdings, folder: Path) -> None:
    started = time.perf_counter()
    folder.mkdir(exist_ok=True)
    write_folder(data, holdings, folder)
    ingest(app, folder)
    if app.stores.graph.count("Document") != len(holdings.documents):
        raise SystemExit(f"The library must hold these {len(holdings.documents)} documents.")
    print(f"Built the library in {time.perf_counter() - started:.0f} s")


def show(question: Question, response: dict[str, Any], reason: str) -> None:
    wanted = question.model_dump(exclude_defaults=True, exclude={"kind", "question"})
    print(
        f"\n[{question.kind}: {reason}] {question.question}\n  wanted {wanted}\n  said   {response['answer']}"
    )
    for citation in response["citations"][:MOST_CITATIONS]:
        place = [
            citation.get(field) for field in ("kind", "document", "instruction", "video", "start", "end")
        ]
        print("  cited ", *(part for part in place if part is not None), repr(citation["text"])[:80])


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--data", type=Path, required=True)
    parser.add_argument("--questions", choices=["test", "tuning"], default="test")
    parser.add_argument(
        "--library", type=Path, help="Keeps the library here, or reuses the one that is here."
    )
    parser.add_argument("--show", action="store_true", help="Lists the failures.")
    arguments = parser.parse_args()
    asked = load_questions(arguments.questions)
    videos = true_videos(arguments.data, asked.library)
    rows: dict[str, list[bool]] = defaultdict(list)
    seconds = []
    with tempfile.TemporaryDirectory() as scratch:
        library = (arguments.library or Path(scratch) / "library").resolve()
        # The library refers to its files, so they are kept beside it.
        folder = library.with_name(f"{library.name}-files")
        # Settings that are not validated are not read from the environment either.
        with closing(Application(Settings.model_construct(library=library))) as app:
            if not app.stores.graph.count("Document"):
                build(app, arguments.data, asked.library, folder)
            elif not all((folder / Path(path).name).is_file() for path in asked.library.documents):
                raise SystemExit(f"{library} was not built for the {arguments.questions} questions.")
            client = TestClient(create_app(app, Access(token="benchmark")), base_url="http://localhost")
            for question in asked.questions:
                started = time.perf_counter()
                response = (
                    client.post("/v1/ask", json={"question": question.question}).raise_for_status().json()
                )
                seconds.append(time.perf_counter() - started)
                reason = fault(question, response, videos)
                if reason and arguments.show:
                    show(question, response, reason)
                total = "Right, with a citation" if question.answerable else "Declined"
                rows[total].append(reason is None)
                rows[f"{total}: {question.kind}"].append(reason is None)
                if question.answerable:
                    rows[f"{total} that comes first"].append(not fault(question, response, videos, 1))
    print()
    for measure, results in sorted(rows.items()):
        print(f"{measure:<42}{sum(results):>3} of {len(results):<3}{statistics.mean(results):>7.1%}")
    print(f"Seconds a question: median {statistics.median(seconds):.2f}, most {max(seconds):.1f}")


if __name__ == "__main__":
    main()
