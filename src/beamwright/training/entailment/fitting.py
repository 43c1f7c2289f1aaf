"""Trains low-rank changes to the base model (Hu et al., 2021) on a stream of spoiled passages."""

from collections.abc import Callable, Iterator
from itertools import islice
from pathlib import Path
from random import Random
from statistics import fmean

import torch
from safetensors.torch import save_file
from tokenizers import Tokenizer
from torch import Tensor, nn
from torch.nn import functional

from beamwright.checking.entailment.encoding import Encoded, Tag, encode, pad
from beamwright.checking.entailment.network import FROZEN, Tagger, base_file
from beamwright.training.entailment.describing import linked
from beamwright.training.entailment.infoboxes import Infoboxes
from beamwright.training.entailment.inventing import invented
from beamwright.training.entailment.passages import Example, Passage
from beamwright.training.entailment.relations import Relations
from beamwright.training.entailment.spoiling import Spoiler
from beamwright.training.entailment.utterances import Utterances, e2e_pairs, sgd_pairs

RANK, RATE, WARM_UP, COOLING = 32, 7e-4, 40, 0.5  # The rate falls to nothing over the last `COOLING` of the steps.
BATCH_TOKENS, LONGEST, SORTED_AT_ONCE, SAVED_EVERY = 1024, 256, 600, 100
WEIGHTS = torch.tensor([2.5, 1.0, 1.2])  # by tag: a wrong value is few tokens, and matters as much as a long invention
KEPT = 0.75  # of the learned change. Nearer to its base, the model doubts fewer true texts of unseen relations.
UNKNOWN = -100  # the target that `cross_entropy` passes over
Labelled = tuple[Encoded, Example]


class _LowRank(nn.Module):
    def __init__(self, name: str, weight: Tensor, bias: Tensor) -> None:
        super().__init__()
        self.weight, self.bias = weight.bfloat16(), bias.bfloat16()
        self.adapted = not name.startswith(tuple(f"layers.{number}." for number in range(FROZEN)))
        if self.adapted:
            self.down = nn.Parameter(torch.randn(RANK, weight.shape[1]) / weight.shape[1] ** 0.5)
            self.up = nn.Parameter(torch.zeros(len(weight), RANK))

    def forward(self, x: Tensor) -> Tensor:
        y = functional.linear(x, self.weight, self.bias)
        if self.adapted:
            y = y + functional.linear(functional.linear(x, self.down.bfloat16()), self.up.bfloat16())
        return y


def examples(data: Path, random: Random) -> Iterator[Example]:
    relations, infoboxes = Relations(data / "rel2text/train.jsonl"), Infoboxes(data / "infotabs/train.jsonl")
    shares: dict[Callable[[Random], Passage], int] = {
        relations.passage: 24,
        relations.deeds: 12,
        lambda random: linked(random, [relations.passage, relations.deeds, invented], relations.name(random)): 12,
        invented: 23,
        infoboxes.passage: 9,
        infoboxes.claims: 7,
        Utterances(sgd_pairs(data / "sgd/turns.jsonl")).passage: 9,
        Utterances(e2e_pairs(data / "e2e/trainset.csv")).passage: 4,
    }
    spoiler = Spoiler(random, relations.slots)
    while True:
        passage = random.choices(list(shares), list(shares.values()))[0](random)
        spoiler.spoil(passage)
        yield passage.example()


def batches(stream: Iterator[Example], random: Random) -> Iterator[list[Labelled]]:
    """Examples of like length, so that little is padding."""
    tokenizer = Tokenizer.from_file(str(base_file("tokenizer.json")))
    while True:
        pool = [(encode(tokenizer, one.facts, one.text), one) for one in islice(stream, SORTED_AT_ONCE)]
        made: list[list[Labelled]] = [[]]
        for pair in sorted(pool, key=lambda pair: len(pair[0].tokens)):
            if (length := len(pair[0].tokens)) <= LONGEST:
                if (len(made[-1]) + 1) * length > BATCH_TOKENS:
                    made.append([])
                made[-1].append(pair)
        yield from random.sample(made, len(made))


def loss(tagger: Tagger, batch: list[Labelled]) -> Tensor:
    words, facts = tagger(pad([encoded for encoded, _ in batch], multiple=8))
    word_tags, fact_tags = torch.full((2, *words.shape[:2]), UNKNOWN).numpy()
    for row, (encoded, example) in enumerate(batch):
        for at, (_, end) in encoded.words.items():
            if (tag := example.character_tags[end - 1]) is not None:
                word_tags[row, at] = tag
        for positions, tag in zip(encoded.facts, example.fact_tags, strict=True):
            if tag is not None:
                fact_tags[row, positions] = tag

    def summed(logits: Tensor, tags: Tensor) -> Tensor:
        return functional.cross_entropy(logits.reshape(-1, len(Tag)), tags.flatten(), WEIGHTS, reduction="sum")

    return (summed(words, torch.from_numpy(word_tags)) + summed(facts, torch.from_numpy(fact_tags)) / 2) / BATCH_TOKENS


def fit(data: Path, folder: Path, steps: int) -> None:
    """Write the adapter to `folder`. A checkpoint there is taken up where it stopped."""
    torch.manual_seed(0)
    tagger = Tagger(base_file("model.safetensors"), _LowRank, torch.bfloat16)
    others = [parameter for parameter in tagger.parameters() if parameter is not tagger.roles]
    optimiser = torch.optim.AdamW([{"params": others}, {"params": [tagger.roles]}], betas=(0.9, 0.98), fused=True)
    checkpoint, done, losses = folder / "checkpoint.pt", 0, []
    if checkpoint.exists():
        done, weights, state = torch.load(checkpoint, weights_only=True)
        tagger.load_state_dict(weights)
        optimiser.load_state_dict(state)
    random = Random(done)
    for step, batch in zip(range(done + 1, steps + 1), batches(examples(data, random), random), strict=False):
        rate = RATE * min(step / WARM_UP, 1, (steps + 1 - step) / (COOLING * steps))
        optimiser.param_groups[0]["lr"], optimiser.param_groups[1]["lr"] = rate, 4 * rate
        (error := loss(tagger, batch)).backward()
        nn.utils.clip_grad_norm_(tagger.parameters(), 1.0)
        optimiser.step()
        optimiser.zero_grad()
        losses.append(error.item())
        if step % SAVED_EVERY == 0 or step == steps:
            print(f"step {step}: loss {fmean(losses[-SAVED_EVERY:]):.4f}", flush=True)
            torch.save((step, tagger.state_dict(), optimiser.state_dict()), checkpoint)
    adapter = {name: one * (KEPT if name.endswith(".up") else 1) for name, one in tagger.state_dict().items()}
    save_file({name: one.half() for name, one in adapter.items()}, folder / "adapter.safetensors")
