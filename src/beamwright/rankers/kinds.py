"""The rankers that can be trained for a model, by name. They are imported late, since they need PyTorch."""

from pkgutil import resolve_name
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from beamwright.rankers.trained import TrainedRanker

TRAINED = {
    "pointwise": "beamwright.rankers.pointwise:Pointwise",
    "pairwise": "beamwright.rankers.pairwise:Pairwise",
    "stepwise": "beamwright.rankers.pointwise:Pointwise",
}


def ranker_class(kind: str) -> type[TrainedRanker]:
    return resolve_name(TRAINED[kind])
