"""The search protocol over either path."""

import threading
from collections.abc import Callable, Sequence
from itertools import pairwise
from typing import Protocol

import numpy as np
import torch
from torch import Tensor

from beamwright.models.pretrained.slots import Slots
from beamwright.models.pretrained.stopping import Stopping
from beamwright.search import Floats, Ints, Step

ROW_BUDGET = 4096
STEP_ROWS = 384  # Each has a logit for every token of the vocabulary.
Processor = Callable[[Tensor, Tensor], Tensor]  # (tokens so far, scores) -> scores, as in transformers
_ONE_AT_A_TIME = threading.RLock()  # The kernels share their scratch arrays, and each already uses every core.


class Path(Protocol):
    vocabulary: int | None  # how many of the logits are real, if some are padding

    def read_prompts(self) -> None: ...

    def logits(self, rows: Ints) -> Tensor:
        """Read each row's last token, and score the next."""

    def likeliest(self, scores: Tensor, width: int, softmax: bool) -> tuple[Ints, Floats]: ...


class PretrainedDecoder:
    row_budget = ROW_BUDGET

    def __init__(
        self, path: Path, slots: Slots, stopping: Stopping, processors: Sequence[Processor], softmax_first: bool
    ) -> None:
        """There is a processor for each input, or none.

        transformers' beam search processes log-probabilities (`softmax_first`), and its other searches logits.
        """
        self._path, self._slots, self._stopping = path, slots, stopping
        self._processors, self._softmax_first = processors, softmax_first and bool(processors)

    def start(self, width: int) -> Step:
        with _ONE_AT_A_TIME, torch.no_grad():
            self._path.read_prompts()
        return self._expand(self._slots.prefix_ends, width)

    def step(self, rows: Ints, tokens: Ints, width: int) -> Step:
        return self._expand(self._slots.extend(rows, tokens), width)

    def release(self, rows: Ints) -> None:
        self._slots.release(rows)

    def _expand(self, rows: Ints, width: int) -> Step:
        with _ONE_AT_A_TIME, torch.no_grad():
            found = [self._likeliest(part, width) for part in np.array_split(rows, -(-len(rows) // STEP_ROWS))]
        tokens, log_probs = (np.concatenate(parts) for parts in zip(*found, strict=True))
        return Step(rows, tokens, log_probs, self._stopping.ends(self._slots, rows, tokens))

    def _likeliest(self, rows: Ints, width: int) -> tuple[Ints, Floats]:
        scores, slots = self._path.logits(rows), self._slots
        if self._processors:
            history = torch.from_numpy(slots.token[slots.lineage(rows)]).to(scores.device)
            sources, lengths = slots.source[rows], slots.position[rows] + 1
            changes = np.flatnonzero(np.diff(sources) | np.diff(lengths)) + 1
            for start, stop in pairwise([0, *changes.tolist(), len(rows)]):
                alike = scores[start:stop, : self._path.vocabulary]
                given = alike.log_softmax(1) if self._softmax_first else alike
                alike[:] = self._processors[sources[start]](history[start:stop, -lengths[start] :], given)
        return self._path.likeliest(scores, width, not self._softmax_first)
