"""Who answers about steps: the graph and its tracker, the library's trained model, or the two together."""

from enum import StrEnum


class Engine(StrEnum):
    GRAPH = "graph"
    MODEL = "model"
    BOTH = "both"


ENGINE_HELP = "Who answers: the graph, the model of `stepsight train mllm`, or both together."
