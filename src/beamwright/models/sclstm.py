"""The semantically conditioned LSTM (Wen et al., 2015): a reading gate wears down the slots still unsaid."""

import math
from collections.abc import Sequence

import torch
from torch import Tensor, nn
from torch.nn import functional

from beamwright.layers import dropout, linear, tanh
from beamwright.models.recurrent import Advance, Features, Network, shifted
from beamwright.text.schema import Frame
from beamwright.text.tokens import Vocabulary


class SCLSTM(Network):
    def __init__(
        self, features: Vocabulary, words: int, width: int = 80, gates_see_slots: bool = True, dropout: float = 0.1
    ) -> None:
        super().__init__()
        self.width, self.gates_see_slots, self.dropout = width, gates_see_slots, dropout
        self.feature_count = len(features)
        self.act_ids = [at for at, name in enumerate(features.entries) if name.startswith("act ")]
        self.slot_ids = [at for at in range(1, len(features)) if at not in self.act_ids]
        slots = len(self.slot_ids)
        self.words = nn.Embedding(words, width)
        self.gates = nn.Linear(2 * width + slots * gates_see_slots, 3 * width, bias=False)
        self.reading_gate = nn.Linear(2 * width + slots, slots, bias=False)
        self.candidate = nn.Linear(2 * width, width, bias=False)
        self.from_act = nn.Linear(len(self.act_ids) + slots, width, bias=False)
        self.out = nn.Linear(width, words, bias=False)
        # Embeddings pass through a sigmoid, and an open reading gate keeps slots until training finds their words.
        nn.init.normal_(self.words.weight, std=2.0)
        with torch.no_grad():
            self.reading_gate.weight[:, :width] += 6 / width

    @staticmethod
    def features(frame: Frame, flawed: bool = False) -> Features:
        bits: list[str] = []
        for item in frame.items:
            bit = f"{item.subject} {item.slot} {item.placeholder or item.value}".strip()
            bits += [] if item.loose else [f"{bit} again" if bit in bits else bit]
        return ((f"act {frame.act}",), *((bit,) for bit in bits))

    def begin(self, inputs: Tensor) -> tuple[Sequence[Tensor], Tensor]:
        bits = self.out.weight.new_zeros(len(inputs), self.feature_count).scatter_(1, inputs.flatten(1), 1.0)
        return (bits[:, self.act_ids],), functional.pad(bits[:, self.slot_ids], (2 * self.width, 0))

    def _cell(self, act: Tensor, word: Tensor, hidden: Tensor, cell: Tensor, slots: Tensor) -> tuple[Tensor, ...]:
        seen = torch.cat([word, hidden], 1)
        with_slots = torch.cat([seen, slots], 1)
        write, keep, show = (
            linear(with_slots if self.gates_see_slots else seen, self.gates.weight).sigmoid().chunk(3, 1)
        )
        slots = slots * linear(with_slots, self.reading_gate.weight).sigmoid()
        plan = tanh(linear(torch.cat([act, slots], 1), self.from_act.weight))
        cell = write * tanh(linear(seen, self.candidate.weight)) + keep * cell + plan
        return show * tanh(cell), cell, slots

    def _unpack(self, state: Tensor) -> Sequence[Tensor]:
        return state.split([self.width, self.width, len(self.slot_ids)], 1)

    def advance(self, context: Sequence[Tensor], sources: Tensor, state: Tensor, tokens: Tensor) -> Advance:
        before = self._unpack(state)
        hidden, cell, slots = self._cell(context[0][sources], self.words(tokens).sigmoid(), *before)
        costs = torch.stack([_gate_penalty(before[2] - slots), slots.sum(1)], 1)
        return Advance(torch.cat([hidden, cell, slots], 1), linear(hidden, self.out.weight), costs)

    @torch.inference_mode()
    def unsaid(self, inputs: Tensor, tokens: Tensor) -> dict[int, list[float]]:
        (act,), first = self.begin(inputs)
        states = [self._unpack(first)]
        for word in self.words(shifted(tokens)).sigmoid().unbind(1):
            states.append(self._cell(act, word, *states[-1]))
        left = torch.cat([slots for _, _, slots in states[1:]])  # [time, slots]
        return dict(zip(self.slot_ids, left.T.tolist(), strict=True))

    def loss(self, inputs: Tensor, tokens: Tensor) -> Tensor:
        """Per text: -log10 p, the slots lost at the first step, those left at the last, and the gate penalties."""
        (act,), first = self.begin(inputs)
        states = [self._unpack(first)]
        for word in dropout(self.words(shifted(tokens)).sigmoid(), self.dropout, self.training).unbind(1):
            states.append(self._cell(act, word, *states[-1]))
        hidden = torch.stack([state[0] for state in states[1:]], 1)  # [batch, time, width]
        slots = torch.stack([state[2] for state in states], 1)  # [batch, time + 1, slots]
        said, read = tokens > 0, slots[:, :-1] - slots[:, 1:]
        logits = self.out(dropout(hidden, self.dropout, self.training)[said])
        words = functional.cross_entropy(logits, tokens[said], reduction="sum") / math.log(10)
        left = slots[torch.arange(len(tokens)), (tokens > 0).cumsum(1).argmax(1) + 1]
        return (words + read[:, 0].sum() + left.sum() + _gate_penalty(read[said]).sum()) / len(tokens)


def _gate_penalty(read: Tensor) -> Tensor:
    """1e-4 * 100^|change|, summed over slots: reading several slots at one step is dear."""
    return 1e-4 * torch.exp2(read * math.log2(100)).sum(-1)
