"""The fact checker's network: it hears which values a text says in its own words, and where."""

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn import functional

from beamwright.layers import dropout, linear
from beamwright.search import Floats, Ints

WINDOW = 5


class Listener(nn.Module):
    """Two convolutions give each position's evidence, in nats, for each label (a slot and a value).

    Training texts omit facts, and slots go together, so a plain classifier learns to hear what is merely likely. Here a
    prior, computed from the record's other slots, takes up all that can be guessed without reading; the text can only
    add evidence to it. The prior is dropped after training.
    """

    def __init__(self, words: int, label_slots: list[int], width: int = 64) -> None:
        super().__init__()
        self.words = nn.Embedding(words + 1, width // 2, padding_idx=0)  # id 0 pads, so a token's id is raised by 1
        self.near = nn.Linear(WINDOW * width // 2, width)
        self.far = nn.Linear(WINDOW * width, width)
        self.labels = nn.Linear(width, max(len(label_slots), 1))
        slots = torch.tensor(label_slots, dtype=torch.long)
        self.register_buffer("slot_labels", (slots.unique()[:, None] == slots).float(), False)  # [slots, labels]

    def forward(self, tokens: Tensor) -> Tensor:
        """[texts, time], padded with -1 -> [texts, time, labels]. Padding changes no text's evidence."""
        real = (tokens >= 0)[..., None]
        near = linear(_windows(self.words(tokens + 1)), self.near.weight, self.near.bias).relu() * real
        near = dropout(near, 0.1, self.training)
        far = linear(_windows(near), self.far.weight, self.far.bias).relu()
        return (linear(near + far, self.labels.weight, self.labels.bias) + 30) * real - 30

    @torch.inference_mode()
    def evidence(self, tokens: Ints) -> Floats:
        """`forward`, for any number of texts: those of like length are read together, a cache's worth at a time."""
        evidence = np.full((*tokens.shape, self.labels.out_features), -30, np.float32)
        lengths = (tokens >= 0).sum(1)
        order = np.argsort(lengths)
        for start in range(0, len(order), 64):
            texts = order[start : start + 64]
            time = lengths[texts[-1]]
            evidence[texts, :time] = (
                self(torch.from_numpy(tokens[texts, :time]).to(self.labels.weight.device)).cpu().numpy()
            )
        return evidence


def _windows(x: Tensor) -> Tensor:
    """[texts, time, width] -> [texts, time, WINDOW * width]."""
    time, x = x.shape[1], functional.pad(x, (0, 0, WINDOW // 2, WINDOW // 2))
    return torch.cat([x[:, at : at + time] for at in range(WINDOW)], 2)


class ListenerWithPrior(nn.Module):
    def __init__(self, listener: Listener, contexts: int, word_dropout: float) -> None:
        super().__init__()
        self.listener, self.word_dropout = listener, word_dropout
        labels = listener.labels.out_features
        self.from_labels = nn.Parameter(torch.zeros(labels, labels))
        self.from_context = nn.Embedding(contexts, labels, padding_idx=0, _weight=torch.zeros(contexts, labels))
        self.bias = nn.Parameter(torch.full((labels,), -2.0))

    def loss(self, tokens: Tensor, labels: Tensor, context: Tensor) -> Tensor:
        """`labels` [texts, labels] are the values said in words; `context` holds the act and placeholders."""
        if self.training:
            tokens = tokens.masked_fill(
                (torch.rand(tokens.shape, device=tokens.device) < self.word_dropout) & (tokens > 0), 0
            )
        slot_labels = self.listener.get_buffer("slot_labels")
        evidence = functional.softplus(self.listener(tokens).float())
        others = labels @ (self.from_labels * (1 - slot_labels.T @ slot_labels))
        # The factor lets these few weights move as fast as the network's many.
        logits = evidence.amax(1) + 3 * (self.bias + others + self.from_context(context).sum(1)).float()
        # Each slot is a softmax over its values and 'absent', whose logit is 0.
        by_slot = functional.pad(logits[:, None] + (slot_labels - 1) * 1e4, (0, 1))  # [texts, slots, labels + 1]
        given = labels[:, None] * slot_labels
        wanted = (given * logits[:, None]).sum(2) / given.sum(2).clamp(min=1)
        sparsity = 0.002 * evidence.sum((1, 2))  # one short peak per mention, so that repeats can be counted
        return ((by_slot.logsumexp(2) - wanted).sum(1) + sparsity).mean()
