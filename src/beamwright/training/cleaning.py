"""Cuts from training texts what their records do not support, so that a model does not learn to invent."""

from collections.abc import Sequence

import regex

from beamwright.checking.protocol import Checker
from beamwright.checking.verdict import Verdict
from beamwright.text.learning import Pair
from beamwright.text.sentences import sentence_spans
from beamwright.text.tokens import Span

_CLAUSE_JOINT = regex.compile(r"[,;] | (?:and|but|with|which|that|while) ")


def cleaned(pairs: Sequence[Pair], checker: Checker) -> list[Pair]:
    """A false text loses each false clause, with the rest of its sentence.

    It is left out if that loses a fact too, or leaves it false. Texts that only omit, or are unverified, are kept.
    """
    verdicts = _checked(pairs, checker)
    cut = {at: (pairs[at][0], _cut(pairs[at][1], one)) for at, one in enumerate(verdicts) if one.false}
    kept: dict[int, Pair] = dict(enumerate(pairs))
    for (at, pair), after in zip(cut.items(), _checked(list(cut.values()), checker), strict=True):
        if pair[1] and not after.false and set(after.having("missing")) <= set(verdicts[at].having("missing")):
            kept[at] = pair
        else:
            del kept[at]
    return list(kept.values())


def _checked(pairs: Sequence[Pair], checker: Checker) -> list[Verdict]:
    return checker.check([record for record, _ in pairs], [text for _, text in pairs])


def _cut(text: str, verdict: Verdict) -> str:
    false: list[Span] = [(span.start, span.end) for span in verdict.unsupported if span.kind != "unverified"]
    sentences = []
    for start, end in sentence_spans(text):
        sentence = text[start:end].strip()
        if flaws := [max(first, start) for first, last in false if first < end and start < last]:
            joints = [joint.start() for joint in _CLAUSE_JOINT.finditer(text, start, end) if joint.start() < min(flaws)]
            mark = sentence[-1] if sentence[-1] in ".!?" else ""
            sentence = text[start : joints[-1]].strip() + mark if joints else ""
        sentences.append(sentence)
    return " ".join(filter(None, sentences))
