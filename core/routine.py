"""How one task is usually done: what prediction and checking need, learned from the task on demand."""

from core.mining import mine_graph
from core.task import Task


class Routine:
    """Keep one for as long as its task is unchanged. Safe to share between threads."""

    def __init__(self, task: Task) -> None:
        self.task = task
        self.graph = mine_graph(task)
