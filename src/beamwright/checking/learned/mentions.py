"""Finding, with a small network, where a text gives a column's value in its own words."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import NamedTuple, Self

import numpy as np
import torch
from pydantic import TypeAdapter
from safetensors.torch import load_file, save_file

from beamwright.checking.learned.network import MentionNetwork
from beamwright.fitting import chosen_device
from beamwright.layers import padded
from beamwright.search import Floats, Ints
from beamwright.text.schema import FLAGS, Frame
from beamwright.text.tokens import END, GLUE, Vocabulary

HEARD = 2.0  # the logit that makes a mention
UNSURE = 2.0  # a mention fits any value, other than yes or no, whose logit is this near its best one
APART = 5  # tokens between two mentions that are not one


@dataclass
class Labels:
    """All of a finder but its tensors. A label is a column and a value."""

    words: list[str]
    labels: list[tuple[str, str]]
    alike: list[tuple[int, int]] = field(default_factory=list)  # labels said in each other's words: cheap, under £20
    margins: dict[int, float] = field(default_factory=dict)  # yes or no label -> the lead it needs in a model's texts
    signatures: dict[str, str] = field(default_factory=dict)  # column -> the word that nearly always says it ('usb')


class Mention(NamedTuple):
    at: int  # the word, not counting tokens that only mark spacing
    column: str
    value: str
    fits: bool  # The record has this value.


class MentionFinder:
    def __init__(self, labels: Labels) -> None:
        self.labels, self.words = labels, Vocabulary(labels.words)
        self.label_ids = {label: at for at, label in enumerate(labels.labels)}
        self.slot_ids = {slot: at for at, slot in enumerate(dict.fromkeys(slot for slot, _ in labels.labels))}
        self.label_slots = np.array([self.slot_ids[slot] for slot, _ in labels.labels], np.int64)
        self.network = MentionNetwork(len(self.words), self.label_slots.tolist()).eval()

    @classmethod
    def load(cls, folder: Path, device: str | None) -> Self:
        labels = TypeAdapter(Labels).validate_json((folder / "labels.json").read_bytes())
        return cls.holding(labels, load_file(folder / "weights.safetensors"), device)

    @classmethod
    def holding(cls, labels: Labels, weights: dict[str, torch.Tensor], device: str | None) -> Self:
        with torch.random.fork_rng([]):  # Building a network draws random numbers, which are the caller's.
            finder = cls(labels)
        finder.network.load_state_dict(weights)
        finder.network.to(chosen_device(device))
        return finder

    def save(self, folder: Path) -> None:
        (folder / "labels.json").write_bytes(TypeAdapter(Labels).dump_json(self.labels))
        weights = {name: tensor.half().cpu() for name, tensor in self.network.state_dict().items()}
        save_file(weights, folder / "weights.safetensors")

    def logits(self, tokens: Ints) -> tuple[Ints, Ints, Floats]:
        """Each mention's text and position, and the logits of its slot's values [mentions, labels]."""
        logits, slots = self.network.evidence(tokens), self.network.slots
        text, time, slot = np.nonzero(logits[..., :slots] > HEARD)
        return text, time, np.where(slot[:, None] == self.label_slots, logits[text, time, slots:], -np.inf)

    def mentions(self, frames: Sequence[Frame], templates: Sequence[list[str]], own: bool) -> list[list[Mention]]:
        """In a model's `own` texts, a yes or a no must lead clearly, and a column's usual word must be there."""
        labels = self.labels.labels
        texts, times, rivals = self.logits(
            padded([[*self.words.encode(one), END] for one in templates], fill=-1).numpy()
        )
        expected = self._expected(frames)[texts]  # [mentions, labels]
        margins = np.array([0.0 if value in FLAGS else -UNSURE for _, value in labels])
        if own:
            margins[list(self.labels.margins)] = list(self.labels.margins.values())
        ours, others = np.where(expected, rivals, -np.inf), np.where(expected, -np.inf, rivals)
        fits, other = (ours - margins).max(1) >= others.max(1), others.argmax(1)
        for one, twin in self.labels.alike:
            fits |= (other == one) & (ours[:, twin] > -np.inf)
        found: list[list[Mention]] = [[] for _ in templates]
        last: dict[tuple[int, int], int] = {}
        heard = np.where(fits, ours.argmax(1), other)
        for text, time, label, fit in zip(texts.tolist(), times.tolist(), heard.tolist(), fits.tolist(), strict=True):
            template, again = templates[text], (text, label) in last and time - last[text, label] <= APART
            last[text, label] = time
            signature = self.labels.signatures.get(labels[label][0]) if own and fit else None
            if template and not again and (signature is None or signature in template):
                at = min(time, len(template) - 1)
                column, value = labels[label]
                found[text].append(Mention(at - template[:at].count(GLUE), column, value, fit))
        return found

    def _expected(self, frames: Sequence[Frame]) -> np.ndarray:
        """[frames, labels]. The candidates of one frame come together."""
        expected, previous = np.zeros((len(frames), len(self.label_ids)), bool), None
        for at, frame in enumerate(frames):
            if frame is previous:
                expected[at] = expected[at - 1]
                continue
            labels = (self.label_ids.get((item.slot, item.value)) for item in frame.items)
            expected[at, [label for label in labels if label is not None]], previous = True, frame
        return expected
