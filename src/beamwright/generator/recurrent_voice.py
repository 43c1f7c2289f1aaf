"""A small recurrent model that writes templates."""

import zlib
from collections.abc import Hashable, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import numpy as np
import torch
from pydantic import TypeAdapter
from safetensors.torch import load_file, save_file

from beamwright.checking.protocol import UNVERIFIED
from beamwright.errors import InputError
from beamwright.fitting import chosen_device
from beamwright.generator.voice import Voice
from beamwright.layers import padded
from beamwright.models.recurrent import Features, Network, RecurrentDecoder
from beamwright.models.sclstm import SCLSTM
from beamwright.models.seq2seq import Seq2Seq
from beamwright.rankers.learned_consensus import ConsensusSizes, LearnedConsensus
from beamwright.records import Fact
from beamwright.search import Flags, Ints, KeepSlots, Plan, Policy, Problem, Ranker
from beamwright.text.schema import Frame, Schema, placeholder_for, placeholder_kind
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
    words: list[str]  # the unknown word, the end token, the placeholders, then the rest
    features: list[str]
    consensus: ConsensusSizes | None = None
    told: list[int] = field(default_factory=list)  # the schema's conditions that are part of the network's input
    needs_subject: bool = False  # no training record lacked one


class RecurrentVoice(Voice):
    kind = identity = "recurrent"
    writes_templates = derails = True
    words: Vocabulary

    def __init__(self, spec: RecurrentSpec) -> None:
        if spec.arch not in ARCHITECTURES:
            raise InputError(f"the model's architecture '{spec.arch}' is not listed in ARCHITECTURES")
        self.spec, self.schema, self.surface, self.max_tokens = spec, spec.schema, spec.surface, spec.max_tokens
        self.words, self.features = Vocabulary(spec.words), Vocabulary(spec.features)
        self.network: Network = ARCHITECTURES[spec.arch](self.features, len(self.words), **spec.sizes)
        self.learned_consensus = LearnedConsensus(spec.consensus) if spec.consensus else None
        self.known_pairs: Ints = np.zeros(0, np.int64)  # sorted: the pairs of adjacent tokens seen in training
        self._placeholders = sum(map(is_placeholder, self.words.entries[END + 1 :]))
        kinds = [placeholder_kind(token) if is_placeholder(token) else token for token in spec.words]
        first = {kind: at for at, kind in reversed(list(enumerate(kinds)))}
        self._kinds = np.array([first[kind] for kind in kinds])

    @classmethod
    def load(cls, folder: Path, device: str | None, precision: str | None) -> RecurrentVoice:
        spec = TypeAdapter(RecurrentSpec).validate_json((folder / "description.json").read_bytes())
        return cls.holding(spec, load_file(folder / "weights.safetensors"), device, precision)

    @classmethod
    def holding(
        cls, spec: RecurrentSpec, tensors: dict[str, torch.Tensor], device: str | None, precision: str | None
    ) -> RecurrentVoice:
        if precision not in (None, "fp32"):
            raise InputError(f"the precision '{precision}' is for pretrained models; this one works in fp32")
        with torch.random.fork_rng([]):  # Building a network draws random numbers, which are the caller's.
            voice = cls(spec)
        voice.known_pairs = tensors.pop("known_pairs").numpy().cumsum(dtype=np.int64)
        voice._networks().load_state_dict(tensors)
        voice._networks().to(chosen_device(device)).eval()
        return voice

    def save(self, folder: Path) -> None:
        (folder / "description.json").write_bytes(TypeAdapter(RecurrentSpec).dump_json(self.spec))
        tensors = {
            name: (t.half() if t.is_floating_point() else t).cpu() for name, t in self._networks().state_dict().items()
        }
        gaps = torch.from_numpy(np.diff(self.known_pairs, prepend=0)).int()
        save_file(tensors | {"known_pairs": gaps}, folder / "weights.safetensors")

    def round_weights(self) -> None:
        """Weights are stored in half precision: make this model the one that will be loaded."""
        self._networks().half().float().eval()

    def _networks(self) -> torch.nn.Module:
        parts = {"generator": self.network, "consensus": self.learned_consensus}
        return torch.nn.ModuleDict({name: part for name, part in parts.items() if part})

    def policy(self, length_exponent: float | None) -> Policy:
        return KeepSlots(LENGTH_EXPONENT if length_exponent is None else length_exponent)

    def shape(self, frame: Frame) -> Hashable:
        return frame.shape()

    def fits(self, frame: Frame) -> bool:
        if self.spec.needs_subject and placeholder_for(self.schema.anchor) not in frame.fillers:
            return False
        return all(
            item.placeholder in self.words.ids
            if item.placeholder
            else item.subject or not item.value or item.value in self.schema.slots[item.slot].worded
            for item in frame.items
        )

    def feature_ids(self, frame: Frame, flawed: bool = False) -> list[list[int]]:
        return [self.features.encode(bag) for bag in features(self.spec.arch, self.spec.told, frame, flawed)]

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
            lambda source, tokens: self.surface.realise(
                self.template(tokens), frames[source].fillers, self.schema.grammar
            ),
        )

    def template(self, tokens: Sequence[int]) -> list[str]:
        return [self.words.entries[token] for token in tokens if token > END]

    def unsaid(self, frame: Frame, tokens: Sequence[int]) -> dict[Fact, list[float]]:
        bags = self.feature_ids(frame)
        inputs = self.inputs([bags])
        by_feature = self.network.unsaid(inputs, torch.tensor([tokens], device=inputs.device))
        pairs = zip(frame.items, bags[1:], strict=True) if by_feature else ()
        return {item.fact: by_feature[bag[0]] for item, bag in pairs if bag[0] in by_feature}

    def realise(self, frames: Sequence[Frame], tokens: Sequence[list[int]]) -> list[str]:
        pairs = zip(frames, tokens, strict=True)
        return [self.surface.realise(self.template(ids), frame.fillers, self.schema.grammar) for frame, ids in pairs]

    def garbled(self, tokens: Sequence[list[int]]) -> list[bool]:
        return self._garbled(padded(tokens, fill=-1).numpy()).tolist()

    def flaws(self) -> Ranker:
        return lambda pools: UNVERIFIED * self._garbled(pools.tokens)

    def learn_pairs(self, texts: Sequence[list[int]]) -> None:
        chunks = (padded(texts[start : start + 4096], fill=-1).numpy() for start in range(0, len(texts), 4096))
        pairs = np.unique(np.concatenate([np.unique(self._pairs(chunk)) for chunk in chunks]))
        self.known_pairs = pairs[pairs >= 0]

    def _garbled(self, tokens: Ints) -> Flags:
        """Which texts join two tokens that no training text joins."""
        pairs = self._pairs(tokens)
        known = self.known_pairs[np.searchsorted(self.known_pairs, pairs) % len(self.known_pairs)] == pairs
        return np.any(~known & (pairs >= 0), axis=1)

    def _pairs(self, tokens: Ints) -> Ints:
        """[texts, time], padded with -1 -> a number for each token and the one before it; -1 for padding."""
        kinds = self._kinds[tokens]
        before = np.hstack([np.full((len(tokens), 1), END), kinds[:, :-1]])
        return np.where(tokens >= 0, before * len(self.words) + kinds, -1)

    @property
    def has_consensus(self) -> bool:
        return self.learned_consensus is not None

    def consensus(self, frames: Sequence[Frame]) -> Ranker | None:
        return self.learned_consensus.ranker(frames) if self.learned_consensus else None


def features(arch: str, told: Sequence[int], frame: Frame, flawed: bool) -> Features:
    """The network's input. The conditions that hold go with the act, since they bear on the whole text."""
    act, *facts = ARCHITECTURES[arch].features(frame, flawed)
    return ((*act, *(f"act if {bit}" for bit in told if frame.holding >> bit & 1)), *facts)
