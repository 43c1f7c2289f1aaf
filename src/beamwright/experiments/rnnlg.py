"""The SC-LSTM experiments of Wen et al. (2015, 2016) and Malviya (2019), under RNNLG's own protocol."""

import json
import time
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

from beamwright.experiments.stages import Stages
from beamwright.generator.folder import MANIFEST
from beamwright.generator.generator import Generator
from beamwright.metrics.rnnlg import Protocol, Scorer, delexicalise, delexicalised_act
from beamwright.progress import console
from beamwright.rankers.slots import keyword_template
from beamwright.records import Row, corpus_file, corpus_rows
from beamwright.training.trainer import train

PUBLISHED = {"restaurant": (0.7525, 0.38), "hotel": (0.8482, 3.07), "laptop": (0.5116, 0.79), "tv": (0.5265, 2.31)}
KEEP = 5
# A sixth of hotel's rows are goodbye(), on which best-first search loops with some seeds and not with others.
SEEDS = {"hotel": 2}
AS_PUBLISHED: dict[str, Any] = {"search": "best-first", "beam": 10, "overgenerate": 20, "penalty": 10}
_STEERED: dict[str, Any] = {"beam": 5, "steps": range(0, 40, 3)}
OUR_SEARCHES = {
    "steered 5": _STEERED | {"consensus": 0},
    "steered 5, consensus": _STEERED | {"consensus": 64},
    "steered 5, learned consensus": _STEERED | {"consensus": "learned"},
}


class Domain:
    """One corpus in RNNLG's normal form, with its scorers and the folder for its models."""

    def __init__(self, name: str, output: Path, quick: bool) -> None:
        self.name, self.folder, self.quick = name, output / name, quick
        hindi = name == "hindi"
        self.keywords = corpus_file(f"{'hindi' if hindi else 'rnnlg'}/resource/detect.pair")
        mapping = None if hindi else corpus_file("rnnlg/resource/mapping.pair")
        self.protocol = Protocol.read(
            self.keywords, mapping, {"tv": "television", "hindi": "restaurant"}.get(name, name)
        )
        self.rows = {
            split: corpus_rows(name if hindi else f"rnnlg-{name}", split) for split in ("train", "valid", "test")
        }
        if hindi:  # Its addresses and phone numbers have capitals and punctuation, which the texts' normal form loses.
            for rows in self.rows.values():
                rows[:] = [replace(row, record=self.protocol.normalised(row.record)) for row in rows]
        if quick:
            self.rows |= {split: self.rows[split][:200] for split in ("valid", "test")}
        self.scorers = {split: Scorer(self.rows[split], self.protocol) for split in ("valid", "test")}
        # The Hindi texts translate the English values of these two.
        self.copied = {*self.protocol.keywords.general, "type"} - ({"goodformeal", "type"} if hindi else set())
        general = {slot: name for slot, name in self.protocol.keywords.general.items() if slot in self.copied}
        self.verbatim = replace(self.protocol, keywords=replace(self.protocol.keywords, general=general))
        known = {delexicalised_act(row.record) for row in self.rows["train"]}
        self.unseen = [at for at, row in enumerate(self.rows["test"]) if delexicalised_act(row.record) not in known]

    def model(self, seed: int) -> Generator:
        folder = self.folder / f"sclstm-{seed}"
        if not (folder / MANIFEST).exists():
            start = time.process_time()
            rows, valid = (list(map(self._normal, self.rows[split])) for split in ("train", "valid"))
            epochs = 2 if self.quick else None
            train(rows, folder, valid=valid, arch="sclstm", seed=seed, epochs=epochs, copy=self.copied, vary=False)
            console.print(f"{self.name}: trained {folder.name} in {time.process_time() - start:.0f} CPU seconds")
        return Generator.load(folder)

    def _normal(self, row: Row) -> Row:
        templates = (delexicalise(self.protocol.normalise(text), row.record) for text in row.references)
        return replace(row, references=tuple(self.protocol.relexicalise(text, row.record) for text in templates))

    def scores(self, seed: int, search: str, split: str) -> dict[str, Any]:
        def measure() -> dict[str, Any]:
            generator = self.model(seed)
            voice = generator.voice
            options = AS_PUBLISHED if search == "best-first" else OUR_SEARCHES[search]
            records = [row.record for row in self.rows[split]]
            known = list(filter(voice.schema.accepts, records))  # An act that training lacks gets no text.
            results = generator.generate(known, n_best=KEEP, keywords=self.keywords, **options)
            texts = {record: result.candidates for record, result in zip(known, results, strict=True)}
            templates = [
                [keyword_template(voice.template(one.tokens), self.protocol.keywords) for one in texts.get(record, ())]
                for record in records
            ]
            scores: dict[str, Any] = dict(self.scorers[split].score(templates))
            if self.verbatim != self.protocol:
                scores["verbatim_err"] = Scorer(self.rows[split], self.verbatim).score(templates)["err"]
            if split == "test" and self.unseen:
                scores["unseen"] = self.scorers[split].score(templates, self.unseen)
            return {"arch": "sclstm", "seed": seed, "search": search, **scores}

        return Stages(self.folder).run(f"{self.name} sclstm-{seed} {search} {split}", measure)

    def best(self, systems: Sequence[tuple[int, str]]) -> dict[str, Any]:
        """The test scores of the system that is best on validation, where a point of ERR weighs 0.01 BLEU."""
        valid = [self.scores(*system, "valid") for system in systems]
        chosen = max(valid, key=lambda scores: scores["bleu"] - scores["err"] / 100)
        return self.scores(chosen["seed"], chosen["search"], "test") | {"validation": valid}


def reproduce(name: str, output: Path, quick: bool) -> None:
    """Train, decode and score `rnnlg` (four English domains) or `hindi`. Stages finished in `output` are kept."""
    report = {}
    for domain in (Domain(domain, output, quick) for domain in (PUBLISHED if name == "rnnlg" else ["hindi"])):
        published = domain.best([(seed, "best-first") for seed in range(1 if quick else SEEDS.get(domain.name, 1))])
        scorer = domain.scorers["test"]
        report[domain.name] = {
            "SC-LSTM": published,
            "Beamwright": domain.best([(published["seed"], search) for search in OUR_SEARCHES]),
            "hand-crafted": scorer.score(scorer.handcrafted()),
            "references": scorer.reference_errors(),
            "rows": len(scorer.rows),
            "unseen": len(domain.unseen),
        }
    (output / "results.json").write_text(json.dumps(report, indent=1), "utf-8")
    (output / "results.md").write_text(table := _table(report), "utf-8")
    print(table, end="")


def _table(report: dict[str, dict[str, Any]]) -> str:
    lines = [
        "| Domain | System | BLEU | ERR % | Top-1 BLEU | Top-1 ERR % | Unseen acts: BLEU / ERR % |",
        "|---" * 7 + "|",
    ]
    for domain, found in report.items():
        if domain in PUBLISHED:
            lines.append("| {} | SC-LSTM, published | {:.4f} | {:.2f} | | | |".format(domain, *PUBLISHED[domain]))
        for system in ("SC-LSTM", "Beamwright"):
            scores = found[system]
            unseen = "{bleu:.4f} / {err:.2f}".format(**scores["unseen"]) if "unseen" in scores else ""
            if "verbatim_err" in scores:
                unseen += f"; ERR on slots said word for word, all rows: {scores['verbatim_err']:.2f}"
            figures = "{bleu:.4f} | {err:.2f} | {top1_bleu:.4f} | {top1_err:.2f}".format(**scores)
            lines.append("| {} | {arch}, {search} (seed {seed}) | {} | {} |".format(domain, figures, unseen, **scores))
        lines.append(f"| {domain} | hand-crafted | {found['hand-crafted']['bleu']:.4f} | | | | |")
        unseen = f"{found['unseen']} of {found['rows']} rows"
        lines.append(f"| {domain} | the references | | {found['references']['err']:.2f} | | | {unseen} |")
    return "\n".join(lines) + "\n"
