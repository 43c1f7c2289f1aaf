"""What the trained rankers share: an LSTM for the input, one for the text, and the text's rank by probability.

They read a search's token ids and the record, never the generator's state, so they serve any frozen model.
"""

from abc import ABC, abstractmethod
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple, Self

import numpy as np
import torch
from pydantic import TypeAdapter
from safetensors.torch import load_file, save_file
from torch import Tensor, nn

from beamwright.fitting import chosen_device
from beamwright.layers import padded
from beamwright.search import Floats, Ints, Pools, Ranker
from beamwright.text.mentions import phrase
from beamwright.text.schema import Frame
from beamwright.text.tokens import Vocabulary

EMBEDDING, HIDDEN = 50, 128
CHUNK = 256  # texts per pass


class Pool(NamedTuple):
    """One input's candidates, as a training example."""

    words: list[str]
    tokens: Ints  # [texts, time], padded with -1
    log_probs: Floats
    step: int | None
    quality: Floats  # by the labelling metric, as a share of the highest score in the data

    def places(self) -> Ints:
        """0 for the worst text. Of two that are equally good, the less probable is the worse."""
        return np.lexsort((self.log_probs, self.quality)).argsort()


@dataclass
class Setup:
    """All of a ranker but its tensors."""

    words: list[str]  # of the inputs; the first stands for unknown ones
    tokens: list[int]  # the generator's token ids that the ranker knows, sorted
    ranks: int  # the size of the training pools
    steps: tuple[int, ...] = ()  # the steering steps that the ranker tells apart
    literal: bool = False  # the generator writes values out, where others write placeholders


def input_words(frame: Frame, literal: bool) -> list[str]:
    """Unless `literal`, these depend only on the frame's shape."""
    words = [frame.act]
    for item in frame.items:
        if literal:
            words += [*phrase(item.fact.subject or ""), item.fact.slot, *phrase(item.fact.value)]
        else:
            words += filter(None, (item.subject, item.slot or item.predicate, item.placeholder or item.value))
    return words


def rank_bins(log_probs: Floats, bins: int) -> Ints:
    """How many texts are more probable than each, scaled so that a pool of any size spans the same `bins`."""
    return np.searchsorted(np.sort(-log_probs), -log_probs) * bins // len(log_probs)


class Reader(nn.Module):
    """An LSTM's final hidden state and cell.

    Padding goes in front, and the biases are the weights of an input that is 0 there, so padding changes nothing.
    """

    def __init__(self, symbols: int) -> None:
        super().__init__()
        self.embedding = nn.Embedding(symbols + 1, EMBEDDING, padding_idx=0)
        self.lstm = nn.LSTM(EMBEDDING + 1, HIDDEN, bias=False, batch_first=True)
        self.lstm.all_weights[0][0].data[HIDDEN : 2 * HIDDEN, -1] = 1  # Start by remembering.

    def forward(self, ids: Ints) -> Tensor:
        """[texts, time], padded behind with -1 -> [texts, 2 * HIDDEN]."""
        lengths = (ids >= 0).sum(1)
        order = np.argsort(lengths)
        states = [self._read(ids[rows], lengths[rows]) for rows in np.split(order, range(CHUNK, len(order), CHUNK))]
        return torch.cat(states)[order.argsort()]

    def _read(self, ids: Ints, lengths: Ints) -> Tensor:
        # oneDNN compiles a kernel for each shape, so round both sizes up.
        table = np.zeros((-(-len(ids) // 16) * 16, -(-lengths.max() // 4) * 4), np.int64)
        table[: len(ids)][np.arange(table.shape[1], 0, -1) <= lengths[:, None]] = ids[ids >= 0] + 1
        shifted = torch.from_numpy(table).to(self.embedding.weight.device)
        hidden, cell = self.lstm(torch.cat([self.embedding(shifted), (shifted > 0)[..., None]], 2))[1]
        return torch.cat([hidden[0], cell[0]], 1)[: len(ids)]


class TrainedRanker(nn.Module, ABC):
    """The first dense layer is a sum of parts, so each input and each text goes through it once."""

    texts_at_once: int

    def __init__(self, setup: Setup) -> None:
        super().__init__()
        self.setup, self.words, self.tokens = setup, Vocabulary(setup.words), np.array(setup.tokens)
        self.input_reader, self.text_reader = Reader(len(setup.words)), Reader(len(setup.tokens) + 1)
        self.from_input = nn.Linear(2 * HIDDEN, HIDDEN)
        self.from_text = nn.Linear(2 * HIDDEN, self.texts_at_once * HIDDEN, bias=False)
        self.from_rank = nn.Parameter(torch.zeros(setup.ranks, self.texts_at_once * HIDDEN))
        self.from_step = nn.Parameter(0.3 * torch.randn(len(setup.steps) + 1, HIDDEN) * bool(setup.steps))
        self.out = nn.Linear(HIDDEN, 1)

    @abstractmethod
    def scores(self, context: Tensor, texts: Tensor) -> Tensor:
        """One pool's input [HIDDEN] and texts [texts, texts_at_once * HIDDEN] -> scores from about -1 to 1."""

    @abstractmethod
    def pool_loss(self, context: Tensor, texts: Tensor, pool: Pool) -> Tensor: ...

    def loss(self, pools: Sequence[Pool]) -> Tensor:
        time = max(pool.tokens.shape[1] for pool in pools)
        tokens = np.vstack(
            [np.pad(p.tokens, ((0, 0), (0, time - p.tokens.shape[1])), constant_values=-1) for p in pools]
        )
        contexts = self._inputs([pool.words for pool in pools]) + self.from_step[[self._stage(p.step) for p in pools]]
        texts = self._texts(tokens, [pool.log_probs for pool in pools])
        return torch.stack(list(map(self.pool_loss, contexts, texts, pools, strict=True))).mean()

    def ranker(self, frames: Sequence[Frame]) -> Ranker:
        """For one search of these frames."""
        with torch.inference_mode():
            inputs = self._inputs([input_words(frame, self.setup.literal) for frame in frames])

        @torch.inference_mode()
        def rank(pools: Pools) -> Floats:
            groups = list(pools.groups())
            contexts = (
                inputs[pools.sources[[group.start for group in groups]]] + self.from_step[self._stage(pools.step)]
            )
            texts = self._texts(pools.tokens, [pools.log_probs[group] for group in groups])
            return torch.cat(list(map(self.scores, contexts, texts, strict=True))).cpu().numpy()

        return rank

    def _inputs(self, words: Sequence[list[str]]) -> Tensor:
        return self.from_input(self.input_reader(padded(list(map(self.words.encode, words)), fill=-1).numpy()))

    def _texts(self, tokens: Ints, log_probs: Sequence[Floats]) -> Sequence[Tensor]:
        """A tensor for each pool."""
        at = np.searchsorted(self.tokens, tokens) % len(self.tokens)
        ids = np.where(tokens < 0, -1, np.where(self.tokens[at] == tokens, at + 1, 0))
        ranks = np.concatenate([rank_bins(pool, self.setup.ranks) for pool in log_probs])
        return (self.from_text(self.text_reader(ids)) + self.from_rank[ranks]).split(list(map(len, log_probs)))

    def _stage(self, step: int | None) -> int:
        """0 for the final choice; another step counts as the nearest one that was trained on."""
        if step is None or not self.setup.steps:
            return 0
        return 1 + int(np.abs(np.array(self.setup.steps) - step).argmin())

    def save(self, folder: Path) -> None:
        (folder / "setup.json").write_bytes(TypeAdapter(Setup).dump_json(self.setup))
        save_file({name: tensor.cpu() for name, tensor in self.state_dict().items()}, folder / "weights.safetensors")

    @classmethod
    def load(cls, folder: Path, device: str | None) -> Self:
        with torch.random.fork_rng([]):
            ranker = cls(TypeAdapter(Setup).validate_json((folder / "setup.json").read_bytes()))
        ranker.load_state_dict(load_file(folder / "weights.safetensors"))
        return ranker.to(chosen_device(device)).eval()
