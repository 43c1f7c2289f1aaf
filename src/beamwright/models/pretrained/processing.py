"""Showing transformers' logits processors the rows of a search, in the layout that they were built for."""

from collections.abc import Callable, Iterator, Sequence
from itertools import pairwise

import numpy as np
import torch
from torch import Tensor

from beamwright.search import Ints

Processor = Callable[[Tensor, Tensor], Tensor]  # (tokens so far, scores) -> scores, as in transformers
Processing = Callable[[Ints, Tensor, Tensor], None]
"""Changes scores in place: (each row's input, its generated tokens [rows, depth], its scores [rows, vocabulary])."""


def runs(values: Ints) -> Iterator[tuple[int, slice]]:
    """Each stretch of equal values. A slice of the scores, unlike a selection, is no copy."""
    starts = [0, *(np.flatnonzero(np.diff(values)) + 1).tolist(), len(values)]
    return ((int(values[start]), slice(start, stop)) for start, stop in pairwise(starts))


def each_alone(processors: Sequence[Processor], prefixes: Sequence[Tensor]) -> Processing:
    """Each input has processors of its own, so that its neighbours' padding does not count."""

    def process(sources: Ints, generated: Tensor, scores: Tensor) -> None:
        for source, rows in runs(sources):
            history = torch.hstack([prefixes[source].expand(rows.stop - rows.start, -1), generated[rows]])
            scores[rows] = processors[source](history, scores[rows])

    return process


def as_one_batch(processor: Processor, input_ids: Tensor, beams: int, padding: int) -> Processing:
    """A processor of `generate`'s may count on its batch: `beams` rows for each input, in order, padded alike."""

    def process(sources: Ints, generated: Tensor, scores: Tensor) -> None:
        # Where an input has more rows than beams, they take turns. Places that no row takes look like finished texts.
        earlier_rows = np.tril(sources[:, None] == sources, -1).sum(1)
        turns, places = earlier_rows // beams, sources * beams + earlier_rows % beams
        for turn in np.unique(turns):
            rows = np.flatnonzero(turns == turn)
            batch_tokens = generated.new_full((len(input_ids), generated.shape[1]), padding)
            batch_scores = scores.new_zeros(len(input_ids), scores.shape[1])
            batch_tokens[places[rows]], batch_scores[places[rows]] = generated[rows], scores[rows]
            history = torch.hstack([input_ids.to(generated.device), batch_tokens])
            scores[rows] = processor(history, batch_scores)[places[rows]]

    return process
