"""Cuts from training texts what their records do not support, so that a model does not learn to invent."""

from collections.abc import Collection, Sequence

import regex

from beamwright.checking.protocol import Checker
from beamwright.checking.verdict import Verdict
from beamwright.errors import InputError
from beamwright.generator.searching import CHECKED_AT_ONCE, chunks
from beamwright.records import Record, slot_key
from beamwright.text.learning import Pair
from beamwright.text.schema import Schema
from beamwright.text.sentences import sentence_spans
from beamwright.text.tokens import Span

_CLAUSE_JOINT = regex.compile(r"[,;] | (?:and|but|with|which|that|while) ")


def cleaned(
    pairs: Sequence[Pair], checker: Checker, slots: Collection[str] = (), ignore: Collection[str] = ()
) -> list[Pair]:
    """A false text loses each false clause, with the rest of its sentence.

    It is left out if that loses a fact too, or leaves it false. Texts that only omit, or are unverified, are kept.
    Only `slots`, if there are any, support a text, and never the columns in `ignore`.
    """
    wanted, ignored, schema = set(map(slot_key, slots)), set(map(slot_key, ignore)), Schema()

    def spoken(record: Record) -> Record:
        keys = (wanted or {slot_key(fact.slot) for fact in record.facts}) - ignored
        return schema.frame(Record(tuple(f for f in record.facts if slot_key(f.slot) in keys), record.act)).record

    def checked(some: Collection[Pair]) -> list[Verdict]:
        return [
            verdict
            for chunk in chunks(some, CHECKED_AT_ONCE)
            for verdict in checker.check([spoken(record) for record, _ in chunk], [text for _, text in chunk])
        ]

    verdicts = checked(pairs)
    cut = {at: (pairs[at][0], _cut(pairs[at][1], one)) for at, one in enumerate(verdicts) if one.false}
    kept: dict[int, Pair] = dict(enumerate(pairs))
    for (at, pair), after in zip(cut.items(), checked(cut.values()), strict=True):
        if pair[1] and not after.false and set(after.having("missing")) <= set(verdicts[at].having("missing")):
            kept[at] = pair
        else:
            del kept[at]
    if pairs and not kept:
        raise InputError("the checker finds every training text false: see why with 'beamwright check'")
    return list(kept.values())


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
