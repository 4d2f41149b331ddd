"""While the path model trains, a phrase's vector is its own plus those of its words.

So a phrase that no training fact has still means what its words mean in other phrases.
"""

import re

import numpy as np
import pandas as pd
import torch
from torch import Tensor, nn

from pathkb.arrays import offsets
from pathkb.graph.view import Vocabulary


class Words(nn.Module):
    """A parametrisation of step vectors, whose last rows are the phrases in both directions."""

    def __init__(self, vocabulary: Vocabulary, units: int) -> None:
        super().__init__()
        spelled = [re.findall(r"\w+", phrase.lower()) for phrase in vocabulary.phrases]
        lengths = np.array([len(words) for words in spelled], int)
        word, distinct = pd.factorize(np.array([w for words in spelled for w in words], object))
        self.vectors = nn.Parameter(torch.zeros(len(distinct), 2 * units))
        self.word = nn.Buffer(torch.tensor(word))
        self.starts = nn.Buffer(torch.tensor(offsets(lengths)[:-1]))

    def forward(self, own: Tensor) -> Tensor:
        if not len(self.word):
            return own
        phrases = nn.functional.embedding_bag(self.word, self.vectors, self.starts, mode="mean")
        steps = phrases.view(-1, own.shape[1])
        return own + nn.functional.pad(steps, (0, 0, len(own) - len(steps), 0))
