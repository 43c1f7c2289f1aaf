"""A floor under the probability of each token, for searches that would otherwise force a model off its ground."""

import math

import numpy as np

from beamwright.search.protocol import Decoder, Ints, Step


class FlooredDecoder:
    """The decoder, with every token of probability less than `min_p` forbidden."""

    def __init__(self, decoder: Decoder, min_p: float) -> None:
        self._decoder, self._floor = decoder, math.log(min_p)
        self.row_budget, self.release = decoder.row_budget, decoder.release

    def start(self, width: int) -> Step:
        return self._floored(self._decoder.start(width))

    def step(self, rows: Ints, tokens: Ints, width: int) -> Step:
        return self._floored(self._decoder.step(rows, tokens, width))

    def _floored(self, step: Step) -> Step:
        return step._replace(log_probs=np.where(step.log_probs < self._floor, -np.inf, step.log_probs))
