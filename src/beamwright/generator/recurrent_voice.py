"""A small recurrent model that writes templates, with its learned fact checker."""

import zlib
from collections.abc import Hashable, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
import torch
from pydantic import TypeAdapter
from safetensors.torch import load_file, save_file

from beamwright.checking.learned.checker import FactChecker, LearnedChecker, Lexicon
from beamwright.errors import InputError
from beamwright.fitting import default_device
from beamwright.generator.voice import Voice
from beamwright.layers import padded
from beamwright.models.recurrent import Network, RecurrentDecoder
from beamwright.models.sclstm import SCLSTM
from beamwright.models.seq2seq import Seq2Seq
from beamwright.rankers.learned_consensus import ConsensusSizes, LearnedConsensus
from beamwright.records import Fact
from beamwright.search import KeepSlots, Plan, Policy, Problem, Ranker
from beamwright.text.schema import Frame, Schema
from beamwright.text.surface import Surface
from beamwright.text.tokens import END, Vocabulary, is_placeholder

ARCHITECTURES: dict[str, type[Seq2Seq] | type[SCLSTM]] = {"seq2seq": Seq2Seq, "sclstm": SCLSTM}
LENGTH_EXPONENT = 0.65
Example = tuple[list[list[int]], list[int]]  # feature ids and token ids


@dataclass
class RecurrentSpec:
    """All of a model but its tensors."""

    arch: str
    sizes: dict[str, Any]
    max_tokens: int
    schema: Schema
    surface: Surface
    lexicon: Lexicon
    words: list[str]  # the unknown word, the end token, the placeholders, then the rest
    features: list[str]
    forecast: ConsensusSizes | None = None


class RecurrentVoice(Voice):
    kind = identity = "recurrent"
    words: Vocabulary

    def __init__(self, description: RecurrentSpec, checker: FactChecker) -> None:
        self.description, self.checker = description, checker
        self.schema, self.surface, self.max_tokens = description.schema, description.surface, description.max_tokens
        self.words, self.features = checker.words, Vocabulary(description.features)
        self.network: Network = ARCHITECTURES[description.arch](self.features, len(self.words), **description.sizes)
        self.forecast = LearnedConsensus(description.forecast) if description.forecast else None
        self._placeholders = sum(map(is_placeholder, self.words.entries[END + 1 :]))

    @classmethod
    def load(cls, folder: Path, device: str | None, precision: str | None) -> "RecurrentVoice":
        if precision not in (None, "fp32"):
            raise InputError(f"the precision '{precision}' is for pretrained models; this one works in fp32")
        description = TypeAdapter(RecurrentSpec).validate_json((folder / "description.json").read_bytes())
        with torch.random.fork_rng([]):  # Building a network draws random numbers, which are the caller's.
            voice = cls(description, FactChecker(Vocabulary(description.words), description.lexicon))
        tensors = load_file(folder / "weights.safetensors")
        voice.checker.known_pairs = tensors.pop("known_pairs").numpy().cumsum(dtype=np.int64)
        voice._networks().load_state_dict(tensors)
        voice._networks().to(device or default_device()).eval()
        return voice

    def save(self, folder: Path) -> None:
        (folder / "description.json").write_bytes(TypeAdapter(RecurrentSpec).dump_json(self.description))
        tensors = {
            name: (t.half() if t.is_floating_point() else t).cpu() for name, t in self._networks().state_dict().items()
        }
        gaps = torch.from_numpy(np.diff(self.checker.known_pairs, prepend=0)).int()
        save_file(tensors | {"known_pairs": gaps}, folder / "weights.safetensors")

    def round_weights(self) -> None:
        """Weights are stored in half precision: make this model the one that will be loaded."""
        self._networks().half().float().eval()

    def _networks(self) -> torch.nn.Module:
        parts = {"generator": self.network, "checker": self.checker.network, "forecast": self.forecast}
        return torch.nn.ModuleDict({name: part for name, part in parts.items() if part})

    def policy(self, length_exponent: float | None) -> Policy:
        return KeepSlots(LENGTH_EXPONENT if length_exponent is None else length_exponent)

    def shape(self, frame: Frame) -> Hashable:
        return frame.shape()

    def fits(self, frame: Frame) -> bool:
        return all(
            item.placeholder in self.words.ids
            if item.placeholder
            else item.subject or (item.slot, item.value) in self.checker.label_ids
            for item in frame.items
        )

    def feature_ids(self, frame: Frame, flawed: bool = False) -> list[list[int]]:
        return [self.features.encode(bag) for bag in self.network.features(frame, flawed)]

    def inputs(self, bags: Sequence[list[list[int]]]) -> torch.Tensor:
        """[records, act and facts, features]."""
        most = max(map(len, bags))
        rows = [bag for record in bags for bag in (*record, *[[]] * (most - len(record)))]
        return padded(rows, next(self.network.parameters()).device).view(len(bags), most, -1)

    def loss(self, batch: Sequence[Example]) -> torch.Tensor:
        inputs = self.inputs([bags for bags, _ in batch])
        return self.network.loss(inputs, padded([ids for _, ids in batch], inputs.device))

    def problem(self, frames: Sequence[Frame], plan: Plan | None = None) -> Problem:
        banned = np.ones((len(frames), END + 1 + self._placeholders), bool)
        for row, frame in zip(banned, frames, strict=True):
            row[self.words.encode(frame.fillers)] = False
        banned[:, 0], banned[:, END] = True, False
        return Problem(
            RecurrentDecoder(self.network, self.inputs([self.feature_ids(frame) for frame in frames]), banned),
            [frame.record for frame in frames],
            [zlib.crc32(repr(frame.shape()).encode()) for frame in frames],
            lambda source, tokens: self.surface.realise(self.template(tokens), frames[source].fillers),
        )

    def template(self, tokens: Sequence[int]) -> list[str]:
        return [self.words.entries[token] for token in tokens if token > END]

    def unsaid(self, frame: Frame, tokens: Sequence[int]) -> dict[Fact, list[float]]:
        bags = self.feature_ids(frame)
        inputs = self.inputs([bags])
        by_feature = self.network.unsaid(inputs, torch.tensor([tokens], device=inputs.device))
        pairs = zip(frame.items, bags[1:], strict=True) if by_feature else ()
        return {item.fact: by_feature[bag[0]] for item, bag in pairs if bag[0] in by_feature}

    def default_checker(self) -> LearnedChecker:
        return LearnedChecker(self.schema, self.checker)

    def realise(self, frames: Sequence[Frame], tokens: Sequence[list[int]]) -> list[str]:
        pairs = zip(frames, tokens, strict=True)
        return [self.surface.realise(self.template(ids), frame.fillers) for frame, ids in pairs]

    def garbled(self, tokens: Sequence[list[int]]) -> list[bool]:
        return self.checker.garbled(padded(tokens, fill=-1).numpy()).tolist()

    @property
    def has_consensus(self) -> bool:
        return self.forecast is not None

    def consensus(self, frames: Sequence[Frame]) -> Ranker | None:
        return self.forecast.ranker(frames) if self.forecast else None
