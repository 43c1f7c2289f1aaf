"""Search over token ids. It knows nothing of text, files or architectures."""

from beamwright.search.beam import BeamStep, Steering
from beamwright.search.best_first import Expansion
from beamwright.search.plan import Found, Hypothesis, Plan, search
from beamwright.search.policy import FinishedPool, KeepSlots, Policy
from beamwright.search.protocol import Constraint, Decoder, Flags, Floats, Ints, Problem, ScoringDecoder, Step
from beamwright.search.ranking import Judge, Pools, Ranker, judging_once, text_ranker
from beamwright.search.tree import NONE, Tree

__all__ = [
    "NONE",
    "BeamStep",
    "Constraint",
    "Decoder",
    "Expansion",
    "FinishedPool",
    "Flags",
    "Floats",
    "Found",
    "Hypothesis",
    "Ints",
    "Judge",
    "KeepSlots",
    "Plan",
    "Policy",
    "Pools",
    "Problem",
    "Ranker",
    "ScoringDecoder",
    "Steering",
    "Step",
    "Tree",
    "judging_once",
    "search",
    "text_ranker",
]
