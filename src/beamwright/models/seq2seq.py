"""An attention encoder-decoder: self-attention over the facts, and an LSTM that attends to them."""

from collections.abc import Sequence

import torch
from torch import Tensor, nn
from torch.nn import functional

from beamwright.layers import dropout, linear, tanh
from beamwright.models.recurrent import Advance, Features, Network, shifted
from beamwright.text.schema import Frame
from beamwright.text.tokens import Vocabulary


class Seq2Seq(Network):
    def __init__(
        self,
        features: Vocabulary,
        words: int,
        width: int = 128,
        hidden: int = 192,
        layers: int = 1,
        dropout: float = 0.1,
    ) -> None:
        super().__init__()
        self.dropout = dropout
        self.features_in = nn.Embedding(len(features), width, padding_idx=0)
        layer = nn.TransformerEncoderLayer(width, 4, 2 * width, 0.0, batch_first=True, norm_first=True)
        self.encoder = nn.TransformerEncoder(layer, layers, nn.LayerNorm(width), enable_nested_tensor=False)
        self.summary = nn.Linear(width, width)
        self.first_cell = nn.Linear(width, hidden)
        self.words = nn.Embedding(words, width)
        self.lstm = nn.LSTM(width, hidden, batch_first=True)
        self.query = nn.Linear(hidden, width)
        self.mix = nn.Linear(hidden + width, hidden)
        self.out = nn.Linear(hidden, width)
        self.word_bias = nn.Parameter(torch.zeros(words))
        nn.init.normal_(self.words.weight, std=width**-0.5)
        self.scale = width**0.5 / 2
        self.token_gates: Tensor | None = None
        # Training hides hints at random, because a new value comes without one.
        self.register_buffer("hint", torch.tensor([name.startswith("hint ") for name in features.entries]), False)

    @staticmethod
    def features(frame: Frame, flawed: bool = False) -> Features:
        bags: list[tuple[str, ...]] = [(f"act {frame.act}", "flawed") if flawed else (f"act {frame.act}",)]
        for item in frame.items:
            named = {
                "hint" if item.placeholder else "value": item.value,
                "copy": item.placeholder,
                "subject": item.subject,
                "predicate": item.predicate,
                "slot": item.slot,
            }
            bags.append((*(f"{kind} {name}" for kind, name in named.items() if name), *["loose"] * item.loose))
        return tuple(bags)

    def train(self, mode: bool = True) -> Seq2Seq:
        self.token_gates = None
        return super().train(mode)

    def _encode(self, inputs: Tensor) -> tuple[Tensor, Tensor, Tensor]:
        """The facts [batch, facts, width], an attention mask [batch, 1, facts], and their sum [batch, width]."""
        padding = (inputs == 0).all(2)
        if self.training:
            inputs = inputs * ~(
                self.get_buffer("hint")[inputs] & (torch.rand(inputs.shape, device=inputs.device) < 0.15)
            )
        memory = self.encoder(self.features_in(inputs).sum(2), src_key_padding_mask=padding)
        memory = memory.masked_fill(padding[..., None], 0)
        return memory, torch.where(padding, -1e9, 0.0)[:, None], memory.sum(1) / 4

    def _read_out(self, hidden: Tensor, memory: Tensor, mask: Tensor) -> Tensor:
        """[batch, time, hidden] -> what the vocabulary's embeddings are matched with, [batch, time, width]."""
        query = linear(hidden, self.query.weight, self.query.bias)
        attention = torch.baddbmm(mask, query, memory.transpose(1, 2), alpha=memory.shape[2] ** -0.5).softmax(2)
        mixed = linear(torch.cat([hidden, attention @ memory], 2), self.mix.weight, self.mix.bias).relu()
        return linear(dropout(mixed + hidden, self.dropout, self.training), self.out.weight, self.out.bias)

    def loss(self, inputs: Tensor, tokens: Tensor) -> Tensor:
        memory, mask, total = self._encode(inputs)
        read = (
            dropout(self.words(shifted(tokens)) * self.scale, self.dropout, self.training)
            + self.summary(total)[:, None]
        )
        cell = self.first_cell(total)[None].float()
        hidden = dropout(self.lstm(read, (torch.zeros_like(cell), cell))[0], self.dropout, self.training)
        logits = functional.linear(self._read_out(hidden, memory, mask), self.words.weight, self.word_bias)
        return functional.cross_entropy(logits.flatten(0, 1), tokens.flatten(), ignore_index=0)

    def begin(self, inputs: Tensor) -> tuple[Sequence[Tensor], Tensor]:
        memory, mask, total = self._encode(inputs)
        # The LSTM's input is a token's part plus a record's part: each is multiplied once, not at every step.
        weight, recurrent, *biases = self.lstm.all_weights[0]
        if self.token_gates is None:
            self.token_gates = linear(self.words.weight * self.scale, weight, biases[0] + biases[1])
        cell = self.first_cell(total)
        context = (memory, mask, linear(self.summary(total), weight), self.token_gates, recurrent)
        return context, torch.cat([torch.zeros_like(cell), cell], 1)

    def advance(self, context: Sequence[Tensor], sources: Tensor, state: Tensor, tokens: Tensor) -> Advance:
        memory, mask, record_gates, token_gates, recurrent = context
        hidden, cell = state.chunk(2, 1)
        gates = linear(hidden.contiguous(), recurrent)
        gates += token_gates.index_select(0, tokens)
        gates += record_gates.index_select(0, sources)
        candidate = tanh(gates.chunk(4, 1)[2])
        write, keep, _, show = gates.sigmoid_().chunk(4, 1)
        cell = torch.addcmul(keep * cell, write, candidate)
        hidden = show * tanh(cell)
        out = self._read_out(hidden[:, None], memory.index_select(0, sources), mask.index_select(0, sources))
        return Advance(torch.cat([hidden, cell], 1), linear(out[:, 0], self.words.weight, self.word_bias))
