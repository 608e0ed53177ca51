"""Kim, Lee and Hwang's summariser (Instructional Video Summarization using Attentive Knowledge Grounding).

Frame and sentence embeddings stand in for LXMERT, and sentence embeddings for BERT's CLS.
Shapes: T moments, m knowledge sentences, h hidden units.
"""

from dataclasses import dataclass

import torch
from torch import Tensor, nn

# Untrained, F2K follows the pretrained encoders' cosines; W1 learns the correction.
MATCH_SHARPNESS = 10.0
TERM_CHANNELS = 4


@dataclass(frozen=True)
class Inputs:
    """`pairs` (T, d) holds each (frame, sentence) pair, `cues` (T, c) and `terms` (T, v) what else is known.

    `knowledge` (m, d') holds the sentences S_i, and `match` (T, m) their cosines with each pair. Without
    documents both are None.
    """

    pairs: Tensor
    cues: Tensor
    terms: Tensor
    knowledge: Tensor | None
    match: Tensor | None


class VideoEncoding(nn.Module):
    """Eq. 1, then self-attention for the global context and a BiLSTM for the temporal one."""

    def __init__(self, pair_size: int, cue_size: int, term_size: int, hidden: int) -> None:
        super().__init__()
        self.pair = nn.Sequential(nn.Dropout(0.3), nn.Linear(pair_size, hidden))
        self.cue = nn.Linear(cue_size, hidden)
        self.term = nn.Parameter(torch.zeros(term_size, TERM_CHANNELS))
        self.term_dropout = nn.Dropout(0.4)
        self.phrase = nn.Conv1d(TERM_CHANNELS, hidden, kernel_size=7, padding=3)
        self.dropout = nn.Dropout1d(0.15)
        self.attention = nn.MultiheadAttention(hidden, num_heads=1)
        self.lstm = nn.LSTM(hidden, hidden // 2, bidirectional=True)

    def forward(self, inputs: Inputs) -> Tensor:
        """v, (T, h)."""
        phrases = self.phrase((self.term_dropout(inputs.terms) @ self.term).T).T
        v = self.dropout((self.pair(inputs.pairs) + self.cue(inputs.cues) + phrases).T).T
        v = v + self.attention(v, v, v, need_weights=False)[0]
        contextual: Tensor = self.lstm(v[:, None])[0][:, 0]
        return contextual


class KnowledgeFusion(nn.Module):
    """KV fusion: frame-to-knowledge attention, then knowledge-to-frame attention."""

    def __init__(self, knowledge_size: int, hidden: int) -> None:
        super().__init__()
        self.sentence = nn.Linear(knowledge_size, hidden)
        self.w1 = nn.Linear(hidden, hidden, bias=False)
        self.w2 = nn.Linear(hidden, hidden, bias=False)
        self.convolution = nn.Conv1d(hidden, hidden, kernel_size=3, padding=1)

    def forward(self, v: Tensor, knowledge: Tensor, match: Tensor) -> Tensor:
        """v-hat, (T, h)."""
        s = self.sentence(knowledge)
        # Eq. 2, F2K: alpha_i^k = softmax_i(v_k W1 s_i), s-hat_k = sum_i alpha_i^k s_i
        alpha = (self.w1(v) @ s.T + MATCH_SHARPNESS * match).softmax(dim=1)
        s_hat = alpha @ s
        # Eq. 3, K2F: beta^k = softmax_k(v_k W2 s), v-hat_k = beta^k s-hat_k, s a convolution over the s-hats
        procedure = self.convolution(s_hat.T).mean(dim=1).tanh()
        beta = (self.w2(v) @ procedure).softmax(dim=0)
        # Times T, or knowledge would fade as videos get longer.
        v_hat: Tensor = len(v) * beta[:, None] * s_hat
        return v_hat


class GroundedSummarizer(nn.Module):
    def __init__(
        self, pair_size: int, cue_size: int, term_size: int, knowledge_size: int, hidden: int
    ) -> None:
        super().__init__()
        self.video = VideoEncoding(pair_size, cue_size, term_size, hidden)
        self.fusion = KnowledgeFusion(knowledge_size, hidden)
        self.classifier = nn.Sequential(
            nn.Dropout(0.3), nn.Linear(2 * hidden, hidden), nn.GELU(), nn.Linear(hidden, 1)
        )
        # A straight path from the cues, which a few videos are enough to learn.
        self.shortcut = nn.Parameter(torch.zeros(cue_size))

    def forward(self, inputs: Inputs) -> Tensor:
        """(T,) logits of FC([v_k | v-hat_k]), which Eq. 4 trains with binary cross-entropy."""
        v = self.video(inputs)
        v_hat = (
            torch.zeros_like(v)
            if inputs.knowledge is None
            else self.fusion(v, inputs.knowledge, inputs.match)
        )
        logits: Tensor = self.classifier(torch.cat([v, v_hat], dim=1))[:, 0] + inputs.cues @ self.shortcut
        return logits
