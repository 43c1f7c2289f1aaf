"""The choices that training makes by generating texts for its validation records."""

from collections.abc import Sequence
from typing import Any, NamedTuple

from beamwright.generator.generator import Generator
from beamwright.metrics import evaluate
from beamwright.records import Row, group_references
from beamwright.text.learning import Pair

FEWEST_RECORDS, MOST_RECORDS = 200, 600  # Fewer cannot tell a gain from chance.
TOLERANCE = 0.3  # the BLEU that consensus may lose here and stay on: with this much data it mostly helps


class Standing(NamedTuple):
    passed: int  # records that a search gave a faithful text
    bleu: float


class Validation:
    def __init__(self, pairs: Sequence[Pair]) -> None:
        self.references = group_references(Row(record, (text,)) for record, text in pairs)
        self.enough = len(self.references) >= FEWEST_RECORDS

    def standing(self, generator: Generator, **options: Any) -> Standing:
        records = list(self.references)[:: -(-len(self.references) // MOST_RECORDS)]
        results = generator.generate(records, **options)
        scores = evaluate([result.text for result in results], [self.references[one] for one in records], ["bleu"])
        return Standing(sum(result.way in ("search", "wider") for result in results), scores["bleu"])

    def defaults(self, generator: Generator) -> dict[str, Any]:
        """Consensus is off where it does harm, and on small data, which teaches it too little."""
        helps = self.enough and self.standing(generator).bleu > self.standing(generator, consensus=0).bleu - TOLERANCE
        return {} if helps else {"consensus": 0}
