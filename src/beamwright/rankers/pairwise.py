"""The pairwise ranker of Hargreaves, Vlachos and Emerson (2021), with Copeland's order: the most wins first."""

import numpy as np
import torch
from torch import Tensor
from torch.nn import functional

from beamwright.rankers.trained import Pool, TrainedRanker

GAP = 0.01  # the least difference in quality that makes a training pair
PAIRS = 1 << 14  # judged at a time


class Pairwise(TrainedRanker):
    """The LSTM reads each text once; only the last layer is quadratic in the number of texts."""

    texts_at_once = 2

    def beats(self, context: Tensor, texts: Tensor, rows: slice = slice(None)) -> Tensor:
        """[rows, texts]: the logit that the row's text is better than the column's."""
        first, second = texts.chunk(2, 1)
        return self.out(((context + first[rows])[:, None] + second).relu())[..., 0].float()

    def scores(self, context: Tensor, texts: Tensor) -> Tensor:
        count = len(texts)
        size = max(1, PAIRS // count)
        won = torch.cat([self.beats(context, texts, slice(at, at + size)) > 0 for at in range(0, count, size)])
        # Each pair is judged once, above the diagonal.
        wins = won.triu(1).sum(1) + (~won).triu(1).sum(0)
        return 2 * wins / max(count - 1, 1) - 1

    def pool_loss(self, context: Tensor, texts: Tensor, pool: Pool) -> Tensor:
        quartiles, lead = pool.places() * 4 // len(texts), pool.quality[:, None] - pool.quality
        counted = (quartiles[:, None] != quartiles) & (np.abs(lead) >= GAP)
        logits = self.beats(context, texts)
        weights = logits.new_tensor(counted / max(counted.sum(), 1))
        return functional.binary_cross_entropy_with_logits(
            logits, logits.new_tensor(lead > 0), weights, reduction="sum"
        )
