"""A text in runs, for marking its unsupported words."""

from collections.abc import Iterator, Sequence
from itertools import groupby
from typing import NamedTuple

from beamwright.checking.verdict import Kind, Unsupported


class Run(NamedTuple):
    text: str
    kind: Kind | None


def runs(text: str, spans: Sequence[Unsupported]) -> Iterator[Run]:
    """Where spans overlap, the shorter shows."""
    kinds: list[Kind | None] = [None] * len(text)
    for span in sorted(spans, key=lambda span: span.start - span.end):
        kinds[span.start : span.end] = [span.kind] * (span.end - span.start)
    for kind, pairs in groupby(zip(text, kinds, strict=False), key=lambda pair: pair[1]):
        yield Run("".join(character for character, _ in pairs), kind)
