"""The pretrained model that words a column."""

from collections import Counter
from collections.abc import Sequence
from importlib.resources import files
from math import exp
from typing import Any

import regex
import torch
from anyascii import anyascii
from safetensors.torch import load_file

from beamwright.drafting.admission import VALUE
from beamwright.drafting.columns import Column
from beamwright.drafting.english import with_article
from beamwright.drafting.prompts import WORKED_EXAMPLES, fact_prompt, person_prompt
from beamwright.generator.prompts import steer
from beamwright.models.pretrained.loading import load_model, load_tokenizer
from beamwright.search import Hypothesis
from beamwright.text.mentions import find

BASE = "google/flan-t5-base"
ADAPTER = files("beamwright") / "bundled" / "writer" / "adapter.safetensors"
SAMPLES, BEAM, MAX_TOKENS = 3, 4, 48
MOST_CHARACTERS = 30  # of a sample value
LEAST_SHARE = 0.03  # of the probability: a less likely wording is seldom good English


class Writer:
    def __init__(self, name: str | None = None, seed: int = 0) -> None:
        """With no `name`, the bundled adapter's model. Any other is shown worked examples instead."""
        self.model = load_model(name, "auto") if name else load_model(BASE, "bfloat16")
        self.tokenizer = load_tokenizer(name or BASE)
        self.preamble, self.seed = WORKED_EXAMPLES if name else "", seed
        if name is None:
            merge_adapter(self.model, str(ADAPTER))

    def sentences(self, columns: Sequence[Column]) -> dict[Column, list[str]]:
        """Each column's wordings with VALUE for its value, the likeliest over several sample values first."""
        asked = {fact_prompt("It", c.label, value): (c, value) for c in columns for value in self.samples(c)}
        required = {prompt: [] if column.kind == "flag" else [value] for prompt, (column, value) in asked.items()}
        shares: dict[Column, Any] = {column: Counter() for column in columns}
        for (column, value), best in zip(asked.values(), self.write(required), strict=True):
            for one in best:
                text = " ".join(one.text.split())
                for start, end in reversed(find(text, value) if column.kind != "flag" else []):
                    text = text[:start] + VALUE + text[end:]
                shares[column][text] += exp(one.log_prob)
        return {
            column: [text for text, share in found.most_common() if share >= LEAST_SHARE * found.total()]
            for column, found in shares.items()
        }

    def is_person(self, subject: Column | str, columns: Sequence[Column]) -> bool:
        """`subject` is a column of names, or a noun."""
        labels = [column.label for column in columns if column is not subject][:3]
        names = [with_article(subject)] if isinstance(subject, str) else self.samples(subject)
        answers = self.write({person_prompt(name, labels): [] for name in names})
        return sum(best[0].text.strip().lower().startswith("yes") for best in answers) > len(answers) / 2

    def write(self, required: dict[str, list[str]]) -> list[list[Hypothesis]]:
        """The best texts for each prompt, all of which hold its required phrases."""
        prompts = {self.preamble + prompt + "\n" * bool(self.preamble): phrases for prompt, phrases in required.items()}
        options: dict[str, Any] = {"beam": BEAM, "n_best": BEAM, "max_tokens": MAX_TOKENS, "stop": "\n"}
        return [one.best for one in steer(self.model, self.tokenizer, list(prompts), require=prompts, **options)]

    def samples(self, column: Column) -> list[str]:
        """Values in characters that any tokenizer has. Dates are spelled as the phrasebook will spell them."""
        if column.kind in ("flag", "date"):
            return ["yes" if column.kind == "flag" else "5 March 2021"]
        values = column.sample(SAMPLES, self.seed)
        values = [value[:4] if column.kind == "year" else column.with_unit(value) for value in values]
        plain = (regex.sub(r"[^-\w .,/%$£€°]", " ", regex.sub(r"\w+", lambda w: anyascii(w[0]), v)) for v in values)
        return [" ".join(value[:MOST_CHARACTERS].split()) or "X" for value in plain]


@torch.no_grad()
def merge_adapter(model: Any, path: str) -> None:
    """Add the adapter's low-rank change to each linear layer's weight."""
    weights = load_file(path)
    for layer in {name.rpartition(".")[0] for name in weights}:
        model.get_submodule(layer).weight += weights[f"{layer}.up"].float() @ weights[f"{layer}.down"].float()
