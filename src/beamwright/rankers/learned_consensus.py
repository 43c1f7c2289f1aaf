"""Learned consensus: a small network predicts the n-grams and the length of a record's references.

It stands in for hundreds of samples, at the cost of one pass per record.
"""

import random
from collections import Counter, defaultdict
from collections.abc import Hashable, Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn import functional

from beamwright.fitting import Run, Schedule, fit
from beamwright.layers import linear, padded
from beamwright.rankers.consensus import expected_bleu, look_up, ngrams
from beamwright.search import Floats, Pools, Ranker
from beamwright.text.schema import Frame
from beamwright.text.tokens import Vocabulary

WIDTH = 48
MOST_GRAMS, MOST_SHAPES = 12_000, 10_000
LIKELIHOOD = 0.1  # the weight of the generator's log-probability per token, which guards the grammar
# 32 equally likely ratios of a reference's length to the predicted one.
_LENGTHS = (0.2 * torch.special.ndtri((torch.arange(32) + 0.5) / 32)).exp().numpy()


@dataclass
class ConsensusSizes:
    features: list[str]
    grams: int
    references: float  # how many a training record has, on average


class LearnedConsensus(nn.Module):
    def __init__(self, sizes: ConsensusSizes) -> None:
        super().__init__()
        self.sizes, self.features = sizes, Vocabulary(sizes.features)
        self.register_buffer("grams", torch.zeros(sizes.grams, dtype=torch.long))  # hashes, in unsigned order
        self.facts = nn.Embedding(len(self.features), WIDTH, padding_idx=0)
        self.mix = nn.Linear(WIDTH, WIDTH)
        self.out = nn.Linear(WIDTH, sizes.grams + 1)

    def forward(self, frames: Sequence[Frame]) -> Tensor:
        """[frames, grams + 1]: the logit that a reference holds each n-gram, then the log of its length."""
        hidden = self.facts(padded([self.features.encode(_features(f)) for f in frames], self.out.weight.device)).sum(1)
        return linear(hidden + self.mix(hidden).relu(), self.out.weight, self.out.bias)

    def ranker(self, frames: Sequence[Frame]) -> Ranker:
        with torch.inference_mode():
            predicted = self(frames).cpu().numpy()
        known = self.get_buffer("grams").cpu().numpy().view(np.uint64)

        def rank(pools: Pools) -> Floats:
            grams = ngrams(pools.tokens, np.zeros_like(pools.sources))
            at, found = look_up(known, grams)
            chances = found / (1 + np.exp(-predicted[pools.sources[:, None], at].clip(-30, 30)))
            lengths = np.exp(predicted[pools.sources, -1:]) * _LENGTHS
            bleu = expected_bleu(grams, chances, pools.lengths, lengths, self.sizes.references)
            return bleu * np.exp(LIKELIHOOD * pools.log_probs / pools.lengths)

        return rank


def _features(frame: Frame) -> list[str]:
    parts = (
        (i.slot, f"{i.slot}={i.value}", f"{i.slot} {i.placeholder}", f"{i.subject} {i.placeholder}")
        for i in frame.items
    )
    return [f"act {frame.act}", *(name for names in parts for name in names)]


Reference = tuple[Frame, list[int]]  # with the text as token ids


class _Shape(NamedTuple):
    """A training example: all the references of the records of one shape."""

    frame: Frame
    references: int
    log_length: float
    grams: np.ndarray
    holders: np.ndarray  # how many references hold each n-gram


def _shapes(references: Sequence[Reference]) -> list[_Shape]:
    by_shape: defaultdict[Hashable, list[Reference]] = defaultdict(list)
    for reference in references:
        by_shape[reference[0].shape()].append(reference)
    shapes = []
    for group in random.Random(0).sample(list(by_shape.values()), min(len(by_shape), MOST_SHAPES)):
        texts = padded([text for _, text in group[:200]], fill=-1).numpy()
        grams = ngrams(texts, np.zeros(len(texts), int))
        held = np.unique(grams[grams > 0], return_counts=True)
        shapes.append(_Shape(group[0][0], len(texts), np.log((texts >= 0).sum(1).mean()), *held))
    return shapes


def train_consensus(references: Sequence[Reference], valid: Sequence[Reference], run: Run) -> LearnedConsensus:
    shapes = _shapes(references)
    every, inverse = np.unique(np.concatenate([shape.grams for shape in shapes]), return_inverse=True)
    totals = np.bincount(inverse, np.concatenate([shape.holders for shape in shapes]))
    common = np.sort(np.argsort(-totals, kind="stable")[:MOST_GRAMS])
    known, texts = every[common], sum(shape.references for shape in shapes)

    torch.manual_seed(run.seed)
    features = Counter(name for shape in shapes for name in _features(shape.frame)).most_common(3000)
    per_record = min(16.0, len(references) / len({frame.record for frame, _ in references}))
    network = LearnedConsensus(ConsensusSizes(["", *(name for name, _ in features)], len(known), per_record))
    with torch.no_grad():  # Start from the prediction that ignores the record.
        network.get_buffer("grams").copy_(torch.from_numpy(known.view(np.int64)))
        network.facts.weight *= 0.2
        network.out.weight *= 0.1
        network.out.bias[:-1] = torch.from_numpy(totals[common] / texts).logit(1e-6).clamp(max=5)
        network.out.bias[-1] = float(np.mean([shape.log_length for shape in shapes]))

    def loss(batch: list[_Shape]) -> Tensor:
        holders = np.zeros((len(batch), len(known)), np.float32)
        for row, shape in zip(holders, batch, strict=True):
            at, found = look_up(known, shape.grams)
            row[at[found]] = shape.holders[found]
        size, length = torch.tensor([shape[1:3] for shape in batch], dtype=torch.float, device=run.device).T
        out = network([shape.frame for shape in batch]).float()
        held = (out[:, :-1] * torch.from_numpy(holders).to(run.device)).sum(1)
        per_text = functional.softplus(out[:, :-1]).sum(1) + 200 * (out[:, -1] - length) ** 2
        return (size * per_text - held).mean() * len(shapes) / texts

    schedule = Schedule(
        min(60, max(15, 20_000 // len(shapes))), 64 if len(shapes) > 1500 else 16, 1e-2, 0.05, bf16=True
    )
    fit("consensus", network, loss, lambda _: shapes, _shapes(valid), schedule, run)
    return network
