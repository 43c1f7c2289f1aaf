"""Remake the bundled writer's adapter: python benchmarks/draft_adapter.py DATA_FOLDER OUT.safetensors"""

import csv
import json
import random
import sys
import time
from functools import partial
from pathlib import Path

import torch
from safetensors.torch import save_file
from torch import nn

from beamwright.drafting.prompts import fact_prompt, person_prompt
from beamwright.fitting import Run, Schedule, fit
from beamwright.models.pretrained.finetuning import _length, _loss
from beamwright.models.pretrained.loading import load

BASE = "google/flan-t5-base"
RANK = 8
SCHEDULE = Schedule(epochs=2, batch_size=16, learning_rate=1.5e-3, bf16=True, keep_last=True)
COLUMN_REPEATS = 2  # in each epoch
NAMES_OF_EACH_KIND = 60


class LowRank(nn.Module):
    """A trainable change to a frozen linear layer: its weight gains `up @ down`."""

    def __init__(self, layer):
        super().__init__()
        self.down = nn.Parameter(torch.randn(RANK, layer.in_features) / layer.in_features**0.5)
        self.up = nn.Parameter(torch.zeros(layer.out_features, RANK))
        layer.register_forward_hook(lambda _, inputs, output: output + inputs[0] @ self.down.T @ self.up.T)


def read_lines(path):
    return [json.loads(line) for line in path.read_text("utf-8").splitlines()]


def rel2text(data, split):
    items = read_lines(data / "rel2text" / f"{split}.jsonl")
    return [(fact_prompt(*item["triples"][0].split(" | ", 2)), item["text"]) for item in items]


def columns():
    with Path(__file__).with_name("draft_columns.tsv").open(encoding="utf-8") as file:
        rows = csv.DictReader(file, delimiter="\t")
        return [(fact_prompt("It", row["label"], row["value"]), row["text"]) for row in rows]


def names(data):
    """Infobox titles, of people if the box gives a birth. The box's other keys stand for a table's headers."""
    found = {"yes": [], "no": []}
    for item in read_lines(data / "infotabs" / "train.jsonl"):
        record = {key.strip().lower(): values for key, values in item["record"].items()}
        labels = [key for key in record if key not in ("title", "born", "died")][-3:]
        answer = "yes" if "born" in record else "no"
        found[answer].append((person_prompt(record["title"][0], labels), answer))
    return [pair for pairs in found.values() for pair in random.Random(0).sample(pairs, NAMES_OF_EACH_KIND)]


def main(data, out):
    torch.manual_seed(0)
    network, tokenizer = load(BASE)
    network.requires_grad_(False)
    for part in filter(lambda part: hasattr(part, "set_attn_implementation"), network.modules()):
        part.set_attn_implementation("eager")
    layers = {name: part for name, part in network.named_modules() if isinstance(part, nn.Linear)}
    for layer in layers.values():
        layer.weight = nn.Parameter(layer.weight.bfloat16(), requires_grad=False)  # Saves a cast at each step.
    changes = {name: LowRank(layer) for name, layer in layers.items() if name != "lm_head"}

    def tokens(pairs):
        return [(tokenizer(prompt).input_ids, tokenizer(text).input_ids) for prompt, text in pairs]

    train = tokens(rel2text(data, "train") + COLUMN_REPEATS * columns() + names(data))
    valid = tokens(rel2text(data, "dev"))
    adapter, run = nn.ModuleList(changes.values()), Run(verbose=True)
    fit("writer", adapter, partial(_loss, network), lambda _: train, valid, SCHEDULE, run, _length)
    weights = {
        f"{name}.{side}": weight.detach().half()
        for name, change in changes.items()
        for side, weight in change.named_parameters()
    }
    save_file(weights, out)
    print(f"{len(train):,} examples an epoch; {time.process_time() / 60:.1f} CPU minutes")


if __name__ == "__main__":
    main(Path(sys.argv[1]), Path(sys.argv[2]))
