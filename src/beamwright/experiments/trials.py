"""One generator on one corpus: each system decodes each split once, and what it wrote is kept."""

import zlib
from collections.abc import Callable, Sequence
from typing import Any, NamedTuple

from beamwright.experiments.fallout import Fallout, fallout
from beamwright.experiments.paper import Recipe
from beamwright.experiments.stages import Stages
from beamwright.generator.generator import Generator
from beamwright.generator.options import Options
from beamwright.generator.searching import chunks
from beamwright.progress import progress_bar
from beamwright.rankers.kinds import TRAINED
from beamwright.records import Row, corpus_rows, group_references
from beamwright.text.schema import Frame

MOST_VALID = 600


class Split(NamedTuple):
    frames: list[Frame]
    references: list[tuple[str, ...]]


def read_splits(corpus: str, most: int | None) -> dict[str, list[Row]]:
    """A row per record. Where the test set has categories that training lacks, 'test' leaves those to 'unseen'."""
    valid, test = corpus_rows(corpus, "valid"), corpus_rows(corpus, "test")
    if "seen" in test[0].columns:
        seen, unseen = ([row for row in test if row.columns["seen"] == mark] for mark in (True, False))
        splits = {"valid": valid, "test": seen, "unseen": unseen}
    else:
        splits = {
            name: [Row(record, tuple(texts)) for record, texts in group_references(rows).items()]
            for name, rows in {"valid": valid, "test": test}.items()
        }
    splits["valid"] = thinned(splits["valid"], MOST_VALID)
    return {name: thinned(rows, most or len(rows)) for name, rows in splits.items()}


def thinned(rows: list[Row], most: int) -> list[Row]:
    """Evenly spaced rows, since corpora are sorted by size and subject."""
    return rows[:: -(-len(rows) // most)]


class Trials:
    def __init__(
        self,
        generator: Generator,
        recipe: Recipe,
        splits: dict[str, list[Row]],
        stages: Stages,
        make_ranker: Callable[[str], None],
    ) -> None:
        self.generator, self.recipe, self.stages, self.make_ranker = generator, recipe, stages, make_ranker
        self.splits = {
            name: Split([generator.frame(row) for row in rows], [row.references for row in rows])
            for name, rows in splits.items()
        }

    def texts(self, options: Options, *splits: str) -> list[str]:
        return [text for split in splits for text in self._decoded(options, split)["texts"]]

    def bleu(self, options: Options, *splits: str) -> float:
        references = [texts for split in splits for texts in self.splits[split].references]
        return self.recipe.evaluate(self.texts(options, *splits), references)["bleu"]

    def fact_errors(self, options: Options, split: str) -> float:
        """Facts missing, wrong or added, per hundred, by the generator's own checker."""
        return 100 * self._decoded(options, split)["errors"] / sum(len(f.items) for f in self.splits[split].frames)

    def p_value(self, a: Options, b: Options) -> float:
        references = self.splits["test"].references
        return self.recipe.compare(self.texts(a, "test"), self.texts(b, "test"), references)["bleu"].p_value

    def fallout(self, options: Options) -> Fallout:
        return Fallout(
            *self._stage("fallout", options, lambda _: fallout(self.generator, *self.splits["valid"], options))
        )

    def _decoded(self, options: Options, split: str) -> dict[str, Any]:
        return self._stage(split, options, lambda name: self._decode(name, self.splits[split].frames, options))

    def _stage(self, kind: str, options: Options, compute: Callable[[str], Any]) -> Any:
        """A ranker is trained when a search first needs it."""
        if isinstance(options.ranker, str) and options.ranker in TRAINED:
            self.make_ranker(options.ranker)
        digest = zlib.crc32(options.model_dump_json(exclude_defaults=True).encode())
        name = f"{kind}-{options.search}-{options.ranker}-{options.beam}-{digest:08x}"
        return self.stages.run(name, lambda: compute(name))

    def _decode(self, title: str, frames: Sequence[Frame], options: Options) -> dict[str, Any]:
        # Records of one shape are searched once, so keep them in one chunk.
        order = sorted(range(len(frames)), key=lambda at: (len(frames[at].items), repr(frames[at].shape())))
        texts, errors = [""] * len(frames), 0
        with progress_bar(title, len(frames)) as advance:
            for chunk in chunks(order, 256):
                for at, result in zip(chunk, self.generator.speak([frames[at] for at in chunk], options), strict=True):
                    texts[at] = result.text
                    errors += result.verdict.errors - len(result.verdict.having("repeated"))
                advance(len(chunk))
        return {"texts": texts, "errors": errors}
