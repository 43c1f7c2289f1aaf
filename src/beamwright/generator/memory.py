"""What one job or server has found for each shape of record, so that a later batch need not search it again."""

import hashlib
from collections import OrderedDict
from collections.abc import Hashable

from beamwright.generator.options import Options
from beamwright.search import Hypothesis

MOST_TOKENS = 1_000_000  # about 30 MB; past it, the shapes that were least lately used are forgotten


class Memory:
    def __init__(self) -> None:
        self._found: OrderedDict[tuple[Options, bytes], list[Hypothesis]] = OrderedDict()
        self._tokens = 0

    def recall(self, shape: Hashable, options: Options) -> list[Hypothesis] | None:
        if found := self._found.get(key := _key(shape, options)):
            self._found.move_to_end(key)
        return found

    def keep(self, shape: Hashable, options: Options, found: list[Hypothesis]) -> None:
        # A text holds one record's values, and is made anew for each.
        self._found[_key(shape, options)] = [hypothesis._replace(text="") for hypothesis in found]
        self._tokens += _size(found)
        while self._tokens > MOST_TOKENS:
            self._tokens -= _size(self._found.popitem(last=False)[1])


def _key(shape: Hashable, options: Options) -> tuple[Options, bytes]:
    return options, hashlib.blake2b(repr(shape).encode(), digest_size=16).digest()


def _size(found: list[Hypothesis]) -> int:
    return sum(10 + len(hypothesis.tokens) for hypothesis in found)
