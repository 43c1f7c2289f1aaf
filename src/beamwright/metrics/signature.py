"""The settings that a score depends on, in sacrebleu's form, so that two scores can be told to be comparable."""

from collections.abc import Sequence
from importlib.metadata import version

SETTINGS = {
    "bleu": "case:lc|tok:13a+script|order:4|smooth:exp",
    "nist": "case:lc|tok:13a+script|order:5",
    "rouge_l": "case:lc|tok:ptb+script|beta:1.2",
    "cider": "case:lc|tok:ptb+script|order:4|sigma:6",
    "chrf": "case:mixed|nc:6|nw:0|space:no|beta:2",
    "ter": "case:lc|tok:space",
    "meteor": "case:lc|tok:ptb+script|lang:en|meteor:1.5",
}
WEBNLG_SETTINGS = "case:lc|tok:webnlg2017|order:4|smooth:none|maxrefs:3"


def signature(settings: str, references: Sequence[Sequence[str]]) -> str:
    """`references` are those of each output that was scored, without the blank ones."""
    counts = set(map(len, references))
    nrefs = counts.pop() if len(counts) == 1 else "var"
    return f"nrefs:{nrefs}|{settings}|version:beamwright-{version('beamwright')}"
