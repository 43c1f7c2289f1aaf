"""Facts stated plainly after a text's sentences ('Customer rating: 4 out of 5.'), which need no checker's judgement."""

from collections.abc import Sequence
from dataclasses import replace

from beamwright.checking.protocol import Checker
from beamwright.checking.verdict import Status, Unsupported, Verdict
from beamwright.records import Fact, Record
from beamwright.text.schema import Schema
from beamwright.text.surface import Surface


def check_whole(
    checker: Checker, schema: Schema, surface: Surface, records: Sequence[Record], texts: Sequence[str]
) -> list[Verdict]:
    """`checker` judges the sentences against the facts that are not stated plainly."""
    parts = [_parted(surface, record, text) for record, text in zip(records, texts, strict=True)]
    sentences = [
        (Record(tuple(fact for fact in record.facts if fact not in stated), record.act) if stated else record, prose)
        for record, (prose, stated) in zip(records, parts, strict=True)
    ]
    verdicts = checker.check(*zip(*sentences, strict=True)) if sentences else []
    for at, (record, text, (prose, stated)) in enumerate(zip(records, texts, parts, strict=True)):
        if stated:
            statuses: dict[Fact, Status] = dict(verdicts[at].facts)
            unsupported = verdicts[at].unsupported if prose else ()
            if not schema.states(record):  # 'No hotel has A' is not 'A'.
                start = len(text) - len(text[len(prose) :].lstrip())
                unsupported += (Unsupported(start, len(text), text[start:], "unverified", "the act is not said"),)
            facts = tuple((fact, statuses.get(fact, "said")) for fact in record.facts)
            verdicts[at] = replace(verdicts[at], facts=facts, unsupported=unsupported)
    return verdicts


def _parted(surface: Surface, record: Record, text: str) -> tuple[str, set[Fact]]:
    """The text before its closing statements, and their facts."""
    stated: set[Fact] = set()
    for fact in reversed(record.facts) if ":" in text or text.endswith("?") else ():
        before = text.removesuffix(surface.statement(fact))
        if before != text and surface.closed(before.rstrip()) == before.rstrip():
            text = before.rstrip()
            stated.add(fact)
    return text, stated
