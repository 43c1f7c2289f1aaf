"""The endless stream of spoiled passages, and its batches."""

from collections.abc import Callable, Iterator
from itertools import islice
from pathlib import Path
from random import Random
from typing import NamedTuple

import numpy as np
from tokenizers import Tokenizer

from beamwright.checking.entailment.encoding import Batch, Encoded, encode, pad
from beamwright.training.entailment.corpora import modifiers
from beamwright.training.entailment.describing import linked
from beamwright.training.entailment.graphs import Graphs
from beamwright.training.entailment.infoboxes import Infoboxes
from beamwright.training.entailment.inventing import invented
from beamwright.training.entailment.passages import Example, Passage
from beamwright.training.entailment.relations import Relations
from beamwright.training.entailment.spoiling import Spoiler
from beamwright.training.entailment.stories import story
from beamwright.training.entailment.styling import restyle
from beamwright.training.entailment.utterances import Utterances, e2e_pairs, sgd_pairs

SHARES = {
    "relations": 22,
    "deeds": 6,
    "linked": 5,
    "graphs": 38,
    "stories": 9,
    "invented": 9,
    "infoboxes": 4,
    "claims": 5,
    "sgd": 6,
    "e2e": 2,
}
BATCH_TOKENS, LONGEST, SORTED_AT_ONCE = 1024, 256, 600
UNKNOWN = -100  # the target that `cross_entropy` passes over


class Labelled(NamedTuple):
    """The tags are [rows, tokens]."""

    batch: Batch
    word_tags: np.ndarray
    fact_tags: np.ndarray


class Sources:
    def __init__(self, data: Path) -> None:
        relations, infoboxes = Relations(data / "rel2text/train.jsonl"), Infoboxes(data / "infotabs/train.jsonl")
        self._slots, self._modifiers = relations.slots, modifiers(data / "infotabs/train.jsonl")
        self._writers: dict[str, Callable[[Random], Passage]] = {
            "relations": relations.passage,
            "deeds": relations.deeds,
            "linked": lambda random: linked(
                random, [relations.passage, relations.deeds, invented], relations.name(random)
            ),
            "graphs": Graphs(infoboxes.names()).passage,
            "stories": story,
            "invented": invented,
            "infoboxes": infoboxes.passage,
            "claims": infoboxes.claims,
            "sgd": Utterances(sgd_pairs(data / "sgd/turns.jsonl")).passage,
            "e2e": Utterances(e2e_pairs(data / "e2e/trainset.csv")).passage,
        }

    def examples(self, random: Random) -> Iterator[Example]:
        spoiler = Spoiler(random, self._slots, self._modifiers)
        while True:
            passage = self._writers[random.choices(list(SHARES), list(SHARES.values()))[0]](random)
            spoiler.spoil(passage)
            restyle(passage, random)
            yield passage.example()


def batches(stream: Iterator[Example], tokenizer: Tokenizer, random: Random) -> Iterator[Labelled]:
    """Examples of like length, so that little is padding."""
    while True:
        pool = [(encode(tokenizer, one.facts, one.text), one) for one in islice(stream, SORTED_AT_ONCE)]
        made: list[list[tuple[Encoded, Example]]] = [[]]
        for pair in sorted(pool, key=lambda pair: len(pair[0].tokens)):
            if (length := len(pair[0].tokens)) <= LONGEST:
                if (len(made[-1]) + 1) * length > BATCH_TOKENS:
                    made.append([])
                made[-1].append(pair)
        yield from map(_labelled, random.sample(made, len(made)))


def _labelled(pairs: list[tuple[Encoded, Example]]) -> Labelled:
    batch = pad([encoded for encoded, _ in pairs], multiple=8)
    word_tags, fact_tags = np.full((2, *batch.tokens.shape), UNKNOWN)
    for row, (encoded, example) in enumerate(pairs):
        for at, (_, end) in encoded.words.items():
            if (tag := example.character_tags[end - 1]) is not None:
                word_tags[row, at] = tag
        for positions, tag in zip(encoded.facts, example.fact_tags, strict=True):
            if tag is not None:
                fact_tags[row, positions] = tag
    return Labelled(batch, word_tags, fact_tags)
