"""Step annotations, from any of the files that hold them."""

from pathlib import Path

from ingest.readers.annotation import Annotation
from ingest.readers.datasets import CROSSTASK_TASKS, read_crosstask, read_crosstask_zip, read_dataset_json
from ingest.readers.steps_table import read_steps_table


def read_annotations(path: Path) -> list[Annotation]:
    """One annotation for each video, with its segments in the file's order."""
    if path.name.lower() == CROSSTASK_TASKS:
        return read_crosstask(path)
    readers = {".json": read_dataset_json, ".zip": read_crosstask_zip}
    return readers.get(path.suffix.lower(), read_steps_table)(path)
