"""A trained summariser: a few small networks that vote, and how a video is laid out for them."""

from dataclasses import dataclass

import numpy as np
import torch
from torch import nn

from core.cuts import Array
from core.records import Vectors
from model.summarizer.cues import knowledge_cues, smooth, video_cues
from model.summarizer.moments import Moments
from model.summarizer.network import GroundedSummarizer, Inputs
from model.summarizer.saved import Design, Weights
from model.summarizer.terms import timed_terms

HIDDEN = 16
# Adam moves every weight at one pace, so an input's scale sets how fast it is learned, and how fast overfitted.
PAIR_SCALE, CUE_SCALE, TERM_SCALE = 2.0, 0.35, 0.2


def all_cues(moments: Moments) -> Array:
    return np.column_stack([video_cues(moments), knowledge_cues(moments)])


def network_inputs(moments: Moments, design: Design) -> Inputs:
    count = len(moments.times)

    def sized(vectors: Vectors | None, size: int) -> Vectors:
        return np.zeros((count, size), np.float32) if vectors is None else vectors[:, :size]

    # Frames from one camera all point one way; what tells them apart is how they differ.
    frames = None if moments.frames is None else moments.frames - moments.frames.mean(axis=0)
    pairs = np.column_stack([sized(frames, design.frame_size), sized(moments.speech, design.speech_size)])
    cues = ((all_cues(moments) - design.cue_means) / design.cue_deviations).clip(-5, 5)
    places = {term: place for place, term in enumerate(design.vocabulary)}
    terms = np.zeros((count, len(places)), np.float32)
    for moment, term in timed_terms(moments, set(design.common_words)):
        if term in places:
            terms[moment, places[term]] += 1
    known = moments.knowledge if design.knowledge_size else None
    return Inputs(
        pairs=torch.from_numpy(PAIR_SCALE * pairs),
        cues=torch.from_numpy(CUE_SCALE * cues).float(),
        terms=torch.from_numpy(TERM_SCALE * terms),
        knowledge=torch.tensor(known.sentences) if known else None,
        match=torch.from_numpy(known.said + known.seen) if known else None,
    )


def new_network(design: Design) -> GroundedSummarizer:
    pair_size = design.frame_size + design.speech_size
    return GroundedSummarizer(
        pair_size, len(design.cue_means), len(design.vocabulary), max(design.knowledge_size, 1), HIDDEN
    )


@dataclass(frozen=True)
class TrainedSummarizer:
    design: Design
    networks: nn.ModuleList

    def importance(self, moments: Moments) -> Array:
        """(T,): the probability that each moment shows a step."""
        inputs = network_inputs(moments, self.design)
        with torch.inference_mode():
            votes = torch.stack([network(inputs).sigmoid() for network in self.networks])
        return smooth(votes.mean(dim=0).numpy(), 1)

    def weights(self) -> Weights:
        return {name: tensor.numpy() for name, tensor in self.networks.state_dict().items()}


def load_summarizer(design: Design, weights: Weights) -> TrainedSummarizer:
    networks = nn.ModuleList(new_network(design) for _ in range(design.members))
    networks.load_state_dict({name: torch.from_numpy(array) for name, array in weights.items()})
    return TrainedSummarizer(design, networks.eval())
