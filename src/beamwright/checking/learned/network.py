"""The fact checker's network: it hears which values a text says in its own words, and where."""

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn import functional

from beamwright.layers import dropout, linear
from beamwright.search import Floats, Ints

WINDOW = 5


class MentionNetwork(nn.Module):
    """Two convolutions give, at each position, a logit for each slot being mentioned there and one for each value."""

    def __init__(self, words: int, label_slots: list[int], width: int = 64) -> None:
        """A label is a slot and a value; `label_slots` numbers each label's slot."""
        super().__init__()
        self.label_slots, self.slots = label_slots, max(label_slots, default=0) + 1
        self.words = nn.Embedding(words + 1, width // 2, padding_idx=0)  # id 0 pads, so a token's id is raised by 1
        self.near = nn.Linear(WINDOW * width // 2, width)
        self.far = nn.Linear(WINDOW * width, width)
        self.labels = nn.Linear(width, self.slots + len(label_slots))
        nn.init.constant_(self.labels.bias[: self.slots], -2.0)

    def forward(self, tokens: Tensor) -> Tensor:
        """[texts, time], padded with -1 -> [texts, time, slots + labels]. Padding changes no text's logits."""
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


class MentionNetworkWithPrior(nn.Module):
    """The network as it is trained.

    Training texts omit facts, and slots go together, so a plain classifier learns to hear what is merely likely. Here
    a record's value comes either from a mention in the text or, if there is none, from a prior that sees the record's
    other slots. The prior takes up all that can be guessed without reading, and is dropped after training.
    """

    def __init__(self, network: MentionNetwork, contexts: int, word_dropout: float) -> None:
        super().__init__()
        self.network, self.word_dropout = network, word_dropout
        slots = torch.tensor(network.label_slots)
        self.register_buffer("in_slot", functional.one_hot(slots).float(), False)  # [labels, slots]
        self.from_labels = nn.Parameter(torch.zeros(len(slots), len(slots)))
        self.from_context = nn.Embedding.from_pretrained(torch.zeros(contexts, len(slots)), False, padding_idx=0)
        self.bias = nn.Parameter(torch.zeros(len(slots)))

    def loss(self, tokens: Tensor, labels: Tensor, context: Tensor, cues: list[tuple[int, int, int]]) -> Tensor:
        """`labels` [texts, labels] are the values said in words; `context` holds the act and placeholders.

        `cues` are likely mentions, as (text, position, slot).
        """
        if self.training:
            hidden = torch.rand(tokens.shape, device=tokens.device) < self.word_dropout
            tokens = tokens.masked_fill(hidden & (tokens > 0), 0)
        logits = self.network(tokens).float()
        with torch.autocast(tokens.device.type, enabled=False):
            cued = logits[torch.tensor(cues, dtype=torch.long).view(-1, 3).unbind(1)]
            return self._loss(logits, labels, context) - 2 * functional.logsigmoid(cued).sum() / len(tokens)

    def _loss(self, logits: Tensor, labels: Tensor, context: Tensor) -> Tensor:
        in_slot, slots = self.get_buffer("in_slot"), self.network.slots
        mention = logits[..., :slots].sigmoid()  # [texts, time, slots]
        value = _exp(logits[..., slots:])
        value = value / (value @ in_slot @ in_slot.T)  # [texts, time, labels], summing to 1 in each slot
        said, where = mention.amax(1), (functional.logsigmoid(logits[..., :slots])).softmax(1)
        heard = (where @ in_slot.T * value).sum(1)  # [texts, labels]

        others = labels @ (self.from_labels * (1 - in_slot @ in_slot.T))
        # The factor lets these few weights move as fast as the network's many. 'Absent' has odds of 1.
        odds = _exp(3 * (self.bias + others + self.from_context(context).sum(1)))
        unsaid = (1 - said) / (1 + odds @ in_slot)  # [texts, slots]: the chance of 'absent'
        present = (said @ in_slot.T * heard + unsaid @ in_slot.T * odds + 1e-4).log()
        given = labels @ in_slot
        likelihood = torch.where(given > 0, (present * labels) @ in_slot / given.clamp(min=1), (unsaid + 1e-4).log())
        # Each mention is judged on its own later, so each must tell the value. This term and the next also keep
        # training from settling on the prior alone, where the likelihood has no gradient left.
        each = (where * ((value * labels[:, None]) @ in_slot + 1e-2).log()).sum(1)
        alive = functional.logsigmoid(logits[..., :slots].amax(1))
        echoes = mention.sum(1) - said  # One peak per mention lets repeats be counted.
        return (0.03 * echoes - likelihood - (given > 0) * (0.5 * each + 0.1 * alive)).sum(1).mean()


def _exp(x: Tensor) -> Tensor:
    return torch.exp2(x.clamp(-20, 20) * 1.442695)
