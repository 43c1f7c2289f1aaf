"""Why one text came behind another, in words that follow 'it'."""

from collections.abc import Iterator
from typing import NamedTuple

from beamwright.checking.verdict import Status, Unsupported
from beamwright.generator.options import Options
from beamwright.report.prefixes import Text

TIE = 1e-6  # Scores that were added and taken apart again differ by rounding.
_FACT_FLAWS: dict[Status, str] = {
    "missing": "leaves out",
    "wrong": "contradicts",
    "repeated": "repeats",
    "unverified": "cannot be shown to state",
}
_WORDING_FLAWS = {"wrong": "wrongly says", "added": "adds", "unverified": "has the unverified words"}


class Scored(NamedTuple):
    """A text, and the numbers that it was ordered by. Higher is better."""

    whole: Text
    ranker: float
    model: float
    typical: float = 0.0  # consensus, which is only asked about the ranker's best texts


def why_behind(loser: Scored, rival: Scored, options: Options) -> str:
    # The orders 'quartile' and 'threshold' leave most pairs to the model.
    ranker_counts = options.order in ("total", "penalty") or options.consensus or loser.model > rival.model
    if loser.ranker < rival.ranker - TIE and ranker_counts:
        return _ranked_lower(loser, rival, options)
    tied = options.ranker == "facts" and loser.ranker < rival.ranker + TIE
    but = "is just as true to the record, but " if tied else ""
    if loser.typical < rival.typical:
        texts = "the training texts" if options.consensus == "learned" else "the model's own samples"
        return f"{but}is worded less like {texts}"
    return f"{but}is less likely under the model" if loser.model < rival.model else "scores the same, but came later"


def _ranked_lower(loser: Scored, rival: Scored, options: Options) -> str:
    gap = f"{rival.ranker - loser.ranker:.2g}"
    if options.ranker != "facts":
        return f"loses {gap} more with the ranker"
    if flaws := own_flaws(loser.whole, rival.whole):
        return flaws
    if options.max_chars and len(loser.whole.text) > len(rival.whole.text):
        return "is longer"
    return f"loses {gap} more in the stricter check that steers the search"


def own_flaws(text: Text, rival: Text | None = None) -> str:
    """The flaws that the rival does not share."""
    shared = set(_flaws(rival)) if rival else set()
    return " and ".join(flaw for flaw in dict.fromkeys(_flaws(text)) if flaw not in shared)


def quoted(span: Unsupported) -> str:
    """The words, with the fact that they contradict or the condition that they need."""
    if f"'{span.text}'".casefold() in span.reason.casefold():
        return span.reason
    return f"“{span.text}”" + (f" ({span.reason})" if span.reason else "")


def _flaws(text: Text) -> Iterator[str]:
    for status, verb in _FACT_FLAWS.items():
        if facts := text.verdict.having(status):
            yield f"{verb} {', '.join(map(str, facts))}"
    contradicted = set(map(str, text.verdict.having("wrong")))
    for span in text.verdict.unsupported:
        if span.reason not in contradicted:
            yield f"{_WORDING_FLAWS[span.kind]} {quoted(span)}"
    if text.garbled:
        yield "joins words that no training text joins"
    if text.cut:
        yield "is unfinished"
