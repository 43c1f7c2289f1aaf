"""The search protocol over either path."""

import threading
from typing import Protocol

import numpy as np
import torch
from torch import Tensor

from beamwright.models.pretrained.processing import Processing, runs
from beamwright.models.pretrained.slots import Slots
from beamwright.models.pretrained.stopping import Stopping
from beamwright.search import Floats, Ints, Step

ROW_BUDGET = 2048
STEP_ROWS = 192  # Each has a logit for every token of the vocabulary.
_ONE_AT_A_TIME = threading.RLock()  # The kernels share their scratch arrays, and each already uses every core.


class Path(Protocol):
    vocabulary: int | None  # how many of the logits are real, if some are padding

    def read_prompts(self) -> None: ...

    def logits(self, rows: Ints, unshifted: bool) -> Tensor:
        """Read each row's last token, and score the next. Unless `unshifted`, a row may be off by a constant."""

    def likeliest(self, scores: Tensor, width: int, softmax: bool) -> tuple[Ints, Floats]: ...


class PretrainedDecoder:
    row_budget = ROW_BUDGET

    def __init__(
        self, path: Path, slots: Slots, stopping: Stopping, processing: Processing | None, softmax_first: bool
    ) -> None:
        """transformers' beam search processes log-probabilities (`softmax_first`), and its other searches logits."""
        self._path, self._slots, self._stopping = path, slots, stopping
        self._processing, self._softmax_first = processing, softmax_first and bool(processing)

    def start(self, width: int, asked: Ints | None = None) -> Step:
        with _ONE_AT_A_TIME, torch.no_grad():
            self._path.read_prompts()
        return self._expand(self._slots.prefix_ends, width, asked)

    def step(self, rows: Ints, tokens: Ints, width: int, asked: Ints | None = None) -> Step:
        return self._expand(self._slots.extend(rows, tokens), width, asked)

    def release(self, rows: Ints) -> None:
        self._slots.release(rows)

    def _expand(self, rows: Ints, width: int, asked: Ints | None) -> Step:
        parts = np.array_split(np.arange(len(rows)), -(-len(rows) // STEP_ROWS))
        with _ONE_AT_A_TIME, torch.no_grad():
            found = [self._scored(rows[part], width, None if asked is None else asked[part]) for part in parts]
        tokens, log_probs = (np.concatenate(pieces) for pieces in zip(*found, strict=True))
        return Step(rows, tokens, log_probs, self._stopping.ends(self._slots, rows, tokens))

    def _scored(self, rows: Ints, width: int, asked: Ints | None) -> tuple[Ints, Floats]:
        """Each row's likeliest tokens and then those asked for, with their log-probabilities."""
        scores = self._processed(rows)
        tokens, log_probs = self._path.likeliest(scores, width, not self._softmax_first)
        if asked is None:
            return tokens, log_probs
        compared = torch.from_numpy(np.hstack([tokens[:, :1], asked])).to(scores.device)
        best, others = scores.gather(1, compared).tensor_split([1], 1)
        below_best = torch.where(others > -torch.inf, others - best, others).cpu().numpy()
        return np.hstack([tokens, asked]), np.hstack([log_probs, log_probs[:, :1] + below_best])

    def _processed(self, rows: Ints) -> Tensor:
        slots = self._slots
        scores = self._path.logits(rows, unshifted=bool(self._processing) and not self._softmax_first)
        if self._processing:
            history = torch.from_numpy(slots.token[slots.lineage(rows)]).to(scores.device)
            for depth, alike in runs(slots.depth(rows)):
                given = scores[alike, : self._path.vocabulary]
                if self._softmax_first:
                    given[:] = given.log_softmax(1)
                self._processing(slots.source[rows[alike]], history[alike, history.shape[1] - depth :], given)
        return scores
