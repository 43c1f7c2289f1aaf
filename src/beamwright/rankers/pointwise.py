"""The pointwise ranker of Hargreaves, Vlachos and Emerson (2021): it learns to spot the worst quarter of a pool."""

import math
from collections.abc import Callable

import numpy as np
from torch import Tensor
from torch.nn import functional

from beamwright.rankers.trained import Pool, Setup, TrainedRanker

LOSSES: dict[str, Callable[[Tensor], Tensor]] = {
    "rmae": Tensor.abs,
    "log-cosh": lambda error: error + functional.softplus(-2 * error) - math.log(2),
    "squared": Tensor.square,
}


class Pointwise(TrainedRanker):
    """Linear in the number of texts."""

    texts_at_once = 1

    def __init__(self, setup: Setup, loss: str = "rmae") -> None:
        super().__init__(setup)
        self.cost = LOSSES[loss]

    def scores(self, context: Tensor, texts: Tensor) -> Tensor:
        scores = self.out((context + texts).relu())[:, 0].float()
        return scores - scores.mean()

    def pool_loss(self, context: Tensor, texts: Tensor, pool: Pool) -> Tensor:
        """Only differences within a pool matter, so the targets are centred as the scores are."""
        scores, targets = self.scores(context, texts), np.where(pool.places() < len(texts) // 4, -1.0, 1.0)
        return self.cost(scores - scores.new_tensor(targets - targets.mean())).mean()
