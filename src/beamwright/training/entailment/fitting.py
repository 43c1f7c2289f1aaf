"""Trains low-rank changes to the base model (Hu et al., 2021) on a stream of spoiled passages."""

from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path
from random import Random
from typing import Any

import torch
from safetensors.torch import save_file
from tokenizers import Tokenizer
from torch import Tensor, nn
from torch.nn import functional
from torch.utils.data import DataLoader, IterableDataset, get_worker_info

from beamwright.checking.entailment.encoding import Tag
from beamwright.checking.entailment.network import FROZEN, Packed, Tagger, base_file
from beamwright.training.entailment.examples import BATCH_TOKENS, Labelled, Sources, batches

RANK, RATE, WARM_UP, COOLING = 16, 7e-4, 60, 0.7  # The rate falls to nothing over the last `COOLING` of the steps.
WEIGHTS = 2.5, 1.0, 1.2  # by tag: a wrong value is few tokens, and matters as much as a long invention
KEPT = 0.875  # of the learned change. Nearer to its base, the model doubts fewer true texts of unseen relations.
WRITERS = 2  # processes that make examples while a GPU trains
SAVED_EVERY = 250


class _Through(torch.autograd.Function):
    """The base's weights never change, so the gradient too is a product with a matrix that is packed once."""

    @staticmethod
    def forward(context: Any, x: Tensor, layer: Packed, transposed: Packed) -> Tensor:
        context.transposed = transposed
        return layer(x)

    @staticmethod
    def backward(context: Any, *gradients: Tensor) -> tuple[Tensor, None, None]:
        return context.transposed(*gradients), None, None


class LowRank(nn.Module):
    def __init__(self, name: str, weight: Tensor, bias: Tensor) -> None:
        super().__init__()
        self.fixed: Callable[[Tensor], Tensor]
        if weight.is_cpu:
            layers = Packed(weight, bias), Packed(weight.T.contiguous(), torch.zeros(weight.shape[1]))
            self.fixed = lambda x: _Through.apply(x, *layers)
        else:
            self.fixed = partial(functional.linear, weight=weight, bias=bias)
        self.adapted = not name.startswith(tuple(f"layers.{number}." for number in range(FROZEN)))
        if self.adapted:
            self.down = nn.Parameter(torch.randn(RANK, weight.shape[1]).to(weight.device) / weight.shape[1] ** 0.5)
            self.up = nn.Parameter(weight.new_zeros(len(weight), RANK))

    def forward(self, x: Tensor) -> Tensor:
        y = self.fixed(x)
        if not self.adapted:
            return y
        return torch.addmm(y.flatten(0, 1), x.flatten(0, 1) @ self.down.T, self.up.T).view_as(y)


class _Stream(IterableDataset):
    def __init__(self, data: Path, seed: str) -> None:
        self.data, self.seed, self.tokenizer = data, seed, base_file("tokenizer.json")

    def __iter__(self) -> Iterator[Labelled]:
        writer = get_worker_info()
        random = Random(f"{self.seed} {writer and writer.id}")
        return batches(Sources(self.data).examples(random), Tokenizer.from_file(str(self.tokenizer)), random)


def loss(tagger: Tagger, labelled: Labelled) -> Tensor:
    device = tagger.roles.device
    weights, *tags = (torch.as_tensor(one, device=device) for one in (WEIGHTS, labelled.word_tags, labelled.fact_tags))
    words, facts = (
        functional.cross_entropy(logits.reshape(-1, len(Tag)), own.flatten(), weights, reduction="sum")
        for logits, own in zip(tagger(labelled.batch), tags, strict=True)
    )
    return (words + facts / 2) / BATCH_TOKENS


def fit(data: Path, folder: Path, steps: int, seed: int) -> None:
    """Write the adapter to `folder`. A checkpoint there is taken up where it stopped."""
    torch.manual_seed(seed)
    device = "cuda" if torch.cuda.is_available() else "cpu"
    tagger = Tagger(base_file("model.safetensors"), LowRank, device=device)
    others = [parameter for parameter in tagger.parameters() if parameter is not tagger.roles]
    optimiser = torch.optim.AdamW([{"params": others}, {"params": [tagger.roles]}], betas=(0.9, 0.98), fused=True)
    checkpoint, done, losses = folder / "checkpoint.pt", 0, []
    if checkpoint.exists():
        done, weights, state = torch.load(checkpoint, device, weights_only=True)
        tagger.load_state_dict(weights)
        optimiser.load_state_dict(state)
    stream = DataLoader(_Stream(data, f"{seed} {done}"), batch_size=None, num_workers=WRITERS * (device == "cuda"))
    for step, labelled in zip(range(done + 1, steps + 1), stream, strict=False):
        rate = RATE * min(step / WARM_UP, 1, (steps + 1 - step) / (COOLING * steps))
        optimiser.param_groups[0]["lr"], optimiser.param_groups[1]["lr"] = rate, 4 * rate
        (error := loss(tagger, labelled)).backward()
        nn.utils.clip_grad_norm_(tagger.parameters(), 1.0)
        optimiser.step()
        optimiser.zero_grad()
        losses.append(error.detach())
        if step % SAVED_EVERY == 0 or step == steps:
            print(f"step {step}: loss {torch.stack(losses[-SAVED_EVERY:]).mean():.4f}", flush=True)
            torch.save((step, tagger.state_dict(), optimiser.state_dict()), checkpoint)
    adapter = {name: one * (KEPT if name.endswith(".up") else 1) for name, one in tagger.state_dict().items()}
    save_file({name: one.half().cpu() for name, one in adapter.items()}, folder / "adapter.safetensors")
