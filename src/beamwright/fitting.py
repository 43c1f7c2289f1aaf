"""The one training loop, for generators and rankers."""

import math
import random
import time
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import torch
from torch import Tensor, nn

from beamwright.errors import InputError
from beamwright.files import replacing
from beamwright.progress import console, progress_bar

CHECKPOINT_SECONDS = 60


@dataclass(frozen=True)
class Schedule:
    epochs: int
    batch_size: int
    learning_rate: float
    weight_decay: float = 0.01
    anneal: bool = True  # warm up, then fall to zero; otherwise the rate is constant
    bf16: bool = False  # mixed precision, where the processor has it
    keep_last: bool = False  # the last epoch's weights, whatever their validation loss


@dataclass(frozen=True)
class Run:
    """What the trainings of one command share."""

    seed: int = 0
    device: str = "cpu"
    checkpoints: Path | None = None  # a folder from which an interrupted run resumes
    verbose: bool = False


def chosen_device(name: str | None = None) -> str:
    """The device of that name, if this machine has it. By default, CUDA if there is one."""
    if not name:
        return "cuda" if torch.cuda.is_available() else "cpu"
    present = ["cpu"]
    if count := torch.accelerator.device_count():
        kind = str(torch.accelerator.current_accelerator())
        present += [kind, *(f"{kind}:{index}" for index in range(count))]
    if str(name) not in present:
        raise InputError(f"there is no device '{name}' here: use {', '.join(present)}")
    return str(name)


def has_bf16(device: str) -> bool:
    """In hardware: emulated, it is slower than fp32."""
    if device.startswith("cuda"):
        with torch.cuda.device(device):
            return torch.cuda.is_bf16_supported(including_emulation=False)
    return device == "cpu" and torch.cpu._is_avx512_bf16_supported()


def trains_in_bf16(network: nn.Module, device: str) -> bool:
    """Under autocast cuDNN runs recurrent layers in fp16, whatever is asked, and small gradients would vanish."""
    by_cudnn = device.startswith("cuda") and any(isinstance(part, nn.RNNBase) for part in network.modules())
    return has_bf16(device) and not by_cudnn


def fit[Example](
    title: str,
    network: nn.Module,
    loss: Callable[[list[Example]], Tensor],
    examples: Callable[[random.Random], Sequence[Example]],
    valid: Sequence[Example],
    schedule: Schedule,
    run: Run,
    length: Callable[[Example], int] | None = None,
) -> float:
    """Train `network`, leave it in evaluation mode with its best epoch's weights, and return their validation loss.

    `loss` gives a batch's mean loss. `examples` is called for each epoch, so it can augment; it must always give
    equally many. Examples of like `length` share a batch. With no validation examples, the last epoch is best.
    """
    torch.manual_seed(run.seed)
    network.to(run.device)
    optimiser = torch.optim.AdamW(network.parameters(), weight_decay=schedule.weight_decay, fused=True)
    state: dict[str, Any] = {"epoch": 0, "batch": 0, "best_loss": math.inf, "best": None}
    checkpoint = _Checkpoint(run.checkpoints and run.checkpoints / f"{title}.pt", network, optimiser, state)
    if checkpoint.restore() and run.verbose:
        console.print(f"{title}: resuming after {state['epoch']} of {schedule.epochs} epochs")
    in_bf16 = schedule.bf16 and trains_in_bf16(network, run.device)
    precision = torch.autocast(run.device.split(":")[0], torch.bfloat16, in_bf16)
    valid_batches = _batches(valid, schedule.batch_size, length, random.Random(0))

    for epoch in range(state["epoch"], schedule.epochs):
        generator = random.Random(f"{run.seed} {epoch}")
        batches = _batches(examples(generator), schedule.batch_size, length, generator)
        network.train()
        with progress_bar(f"{title}: epoch {epoch + 1}/{schedule.epochs}", len(batches), run.verbose) as advance:
            advance(state["batch"])
            for index in range(state["batch"], len(batches)):
                done = (epoch + (index + 0.5) / len(batches)) / schedule.epochs
                scale = min(done / 0.05, (1 - done) / 0.95) if schedule.anneal else 1.0
                optimiser.param_groups[0]["lr"] = schedule.learning_rate * scale
                with precision:
                    batch_loss = loss(batches[index])
                optimiser.zero_grad()
                batch_loss.backward()
                nn.utils.clip_grad_norm_(network.parameters(), 1.0, foreach=True)
                optimiser.step()
                state["batch"] = index + 1
                checkpoint.save_if_due()
                advance(1)
        network.eval()
        with torch.no_grad(), precision:
            valid_loss = sum(loss(batch).item() * len(batch) for batch in valid_batches) / max(len(valid), 1)
        if valid_loss <= state["best_loss"] or schedule.keep_last:
            state.update(best_loss=valid_loss, best={k: v.clone() for k, v in network.state_dict().items()})
        state.update(epoch=epoch + 1, batch=0)
        if run.verbose and valid and (epoch + 1) % math.ceil(schedule.epochs / 10) == 0:
            console.print(f"{title}: epoch {epoch + 1}/{schedule.epochs}, validation loss {valid_loss:.4f}")

    checkpoint.save()
    network.load_state_dict(state["best"])
    network.eval()
    return state["best_loss"]


def _batches[Example](
    examples: Sequence[Example], size: int, length: Callable[[Example], int] | None, generator: random.Random
) -> list[list[Example]]:
    shuffled, batches = generator.sample(examples, len(examples)), []
    # Sorting within runs of 8 batches saves most padding; sorting all would make each batch too much alike.
    for start in range(0, len(shuffled), 8 * size):
        chunk = shuffled[start : start + 8 * size]
        if length:
            chunk.sort(key=length)
        batches += [chunk[at : at + size] for at in range(0, len(chunk), size)]
    generator.shuffle(batches)
    return batches


class _Checkpoint:
    """All that a resumed run needs to end exactly as an uninterrupted one would."""

    def __init__(self, path: Path | None, network: nn.Module, optimiser: torch.optim.Optimizer, state: dict) -> None:
        self.path, self.network, self.optimiser, self.state = path, network, optimiser, state
        self.saved_at = time.monotonic()

    def restore(self) -> bool:
        if not (self.path and self.path.exists()):
            return False
        network, optimiser, random_state, state = torch.load(self.path, map_location="cpu", weights_only=True)
        self.network.load_state_dict(network)
        self.optimiser.load_state_dict(optimiser)
        torch.set_rng_state(random_state)
        self.state.update(state)
        return True

    def save_if_due(self) -> None:
        if time.monotonic() - self.saved_at >= CHECKPOINT_SECONDS:
            self.save()

    def save(self) -> None:
        if self.path:
            self.path.parent.mkdir(parents=True, exist_ok=True)
            parts = (self.network.state_dict(), self.optimiser.state_dict(), torch.get_rng_state(), self.state)
            with replacing(self.path) as scratch:
                torch.save(parts, scratch)
        self.saved_at = time.monotonic()
