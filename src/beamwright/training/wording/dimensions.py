"""The ways in which records differ, on any of which wording might depend."""

from collections import Counter
from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass, field, replace
from itertools import combinations
from typing import Literal

import numpy as np

from beamwright.search import Floats, Ints
from beamwright.text.conditions import ACT, Condition, Test
from beamwright.text.schema import Schema, placeholder_for, readable
from beamwright.text.spelling import quantity
from beamwright.training.wording.corpus import Corpus, placeholders

UNDEFINED = -1  # the outcome of a record whose cell is empty, or whose number lies between two bands
OTHER = ""  # the value that stands for all rare ones
MOST_VALUES, FEW_NUMBERS, MOST_PAIRS, MOST_MARGINS = 200, 4, 150, 10
MOSTLY = 4  # Wording that suits so many values for each that it does not is taken to suit new ones.
BELOW, EQUAL, ABOVE = range(3)
ABSENT, GIVEN = range(2)
_ORDERS: dict[frozenset[int], tuple[Test, bool]] = {
    frozenset({BELOW}): ("below", False),
    frozenset({BELOW, EQUAL}): ("at most", False),
    frozenset({EQUAL}): ("equal to", False),
    frozenset({EQUAL, ABOVE}): ("at least", False),
    frozenset({ABOVE}): ("above", False),
    frozenset({BELOW, ABOVE}): ("equal to", True),
}


@dataclass(eq=False)
class Dimension:
    """Sorts the training records into outcomes, numbered from 0."""

    kind: Literal["presence", "count", "value", "band", "comparison"]
    columns: tuple[str, ...]
    outcomes: Ints
    size: int
    values: list[str] = field(default_factory=list)  # each outcome's value
    bands: list[tuple[str, str]] = field(default_factory=list)  # each outcome's least and greatest value
    open: bool = False  # Records may bring values that training lacks.
    numbers: Floats | None = None  # each record's, for a band

    @property
    def is_margin(self) -> bool:
        """No condition can test one, so the wording that depends on it is left out."""
        return self.kind == "band" and len(self.columns) == 2

    def totals(self, texts: np.ndarray | slice = slice(None)) -> Ints:
        """How many of these texts have each outcome."""
        return np.bincount(self.outcomes[texts] + 1, minlength=self.size + 1)[1:]

    def conditions(self, allowed: Collection[int]) -> tuple[Condition, ...]:
        """What a record must meet to have one of these outcomes. For bands they are adjacent."""
        column = self.columns[0]
        match self.kind:
            case "presence":
                return (Condition(column, "given", negated=GIVEN not in allowed),)
            case "count":
                return (Condition(column, "several", negated=GIVEN not in allowed),)
            case "comparison":
                test, negated = _ORDERS[frozenset(allowed)]
                return (Condition(column, test, other=self.columns[1], negated=negated),)
            case "band":
                least = [Condition(column, "at least", (self.bands[min(allowed)][0],))] * (min(allowed) > 0)
                most = [Condition(column, "at most", (self.bands[max(allowed)][1],))] * (max(allowed) < self.size - 1)
                return (*least, *most)
        named = {self.values[outcome] for outcome in allowed}
        refused = set(self.values) - named - {OTHER}
        if OTHER in named or (self.open and 0 < MOSTLY * len(refused) <= len(named)):
            given = [Condition(column, "given")] * (column != ACT)
            return (Condition(column, "one of", tuple(sorted(refused)), negated=True), *given)
        return (Condition(column, "one of", tuple(sorted(named))),)


def dimensions(schema: Schema, corpus: Corpus) -> list[Dimension]:
    """All that vary. Numbers are in equal bands for now."""
    cells = [example.cells for example in corpus.examples]
    found = [_values(ACT, [one[ACT] for one in cells], 1)]
    numbers: dict[str, Floats] = {}
    for key, slot in schema.slots.items():
        column = [one.get(key, ()) for one in cells]
        sizes = np.array(list(map(len, column)))
        found.append(Dimension("presence", (key,), np.minimum(sizes, 1), 2))
        if slot.listing:
            found.append(Dimension("count", (key,), np.where(sizes, sizes > 1, UNDEFINED), 2))
        amounts = np.array([quantity(own[0]) if len(own) == 1 else None for own in column], float)
        if np.isfinite(amounts).sum() > 0.7 * (sizes > 0).sum() and (slot.use == "copied" or not _are_flags(column)):
            numbers[key] = amounts
        if key in numbers and len(np.unique(amounts[np.isfinite(amounts)])) > FEW_NUMBERS and slot.use != "mixed":
            found.append(_equal_bands((key,), amounts))
            found += [_values(key, column, 1, slot.worded)] if slot.use == "copied" else []
        elif slot.use != "copied":
            found.append(_values(key, column, 1))
        elif corpus.is_repetitive or corpus.is_small or slot.familiar:
            found.append(replace(_values(key, column, 3), open=True))
        else:
            found.append(_values(key, column, 1, slot.worded))
    for rank, (one, other) in enumerate(comparable(schema, corpus, numbers)):
        order = np.sign(numbers[one] - numbers[other]) + 1
        found.append(Dimension("comparison", (one, other), np.nan_to_num(order, nan=UNDEFINED).astype(int), 3))
        found += _margins(schema, (one, other), numbers[one], numbers[other]) if rank < MOST_MARGINS else []
    return [one for one in found if np.count_nonzero(one.totals()) > 1 or one.kind == "comparison"]


def _are_flags(column: Sequence[tuple[str, ...]]) -> bool:
    return {value for own in column for value in own} <= {"0", "1"}


def _values(key: str, column: Sequence[tuple[str, ...]], fewest: int, only: Collection[str] | None = None) -> Dimension:
    counts = Counter(own[0] for own in column if len(own) == 1 and (only is None or own[0] in only))
    if len(counts) > MOST_VALUES or len(counts) > len(column) / 2 > 2:
        fewest = max(fewest, 2)
    values = [OTHER, *(value for value, count in counts.most_common(MOST_VALUES) if count >= fewest)]
    ids = {value: at for at, value in enumerate(values)}
    outcomes = [ids.get(own[0], ids[OTHER]) if len(own) == 1 else UNDEFINED for own in column]
    return Dimension("value", (key,), np.array(outcomes), len(values), values)


def _margins(schema: Schema, columns: tuple[str, str], one: Floats, other: Floats) -> list[Dimension]:
    """How far apart two numbers are, and by what share: 'thrashed' and 'soared' say more than which is greater."""
    apart = np.where(one == other, np.nan, np.abs(one - other))
    greater = np.maximum(np.abs(one), np.abs(other))
    measures = (
        apart,
        apart / np.where(one * other == 0, np.nan, greater),
    )  # Beside a zero the share only tells of that.
    is_likely = all(schema.slots[column].use == "copied" for column in columns) and np.isfinite(apart).sum() > 10
    return [_equal_bands(columns, measure) for measure in measures] if is_likely else []


def _equal_bands(columns: tuple[str, ...], numbers: Floats) -> Dimension:
    known = np.isfinite(numbers)
    count = 4 if known.sum() < 100 else 8
    edges = np.unique(np.quantile(numbers[known], np.arange(1, count) / count, method="lower"))
    outcomes = np.where(known, np.searchsorted(edges, np.nan_to_num(numbers)), UNDEFINED)
    return Dimension("band", columns, outcomes, len(edges) + 1, numbers=numbers)


def comparable(schema: Schema, corpus: Corpus, numbers: dict[str, Floats]) -> Iterator[tuple[str, str]]:
    """Pairs of columns that could be two readings of one measure: the likeliest first."""
    together = {
        pair for names in set(map(placeholders, corpus.holders)) for pair in combinations(sorted(names)[:12], 2)
    }
    likelihood, is_time = {}, {key: _holds_times(corpus, key) for key in numbers}
    for one, other in combinations(numbers, 2):
        if (np.isfinite(numbers[one]) & np.isfinite(numbers[other])).any() and is_time[one] == is_time[other]:
            lows, highs = (bound([numbers[one], numbers[other]], axis=1) for bound in (np.nanmin, np.nanmax))
            near = tuple(sorted(map(placeholder_for, (one, other)))) in together
            if are_named_alike(schema, one, other) or lows.max() <= highs.min():
                likelihood[one, other] = 2 * are_named_alike(schema, one, other) + near
    yield from sorted(likelihood, key=lambda pair: -likelihood[pair])[:MOST_PAIRS]


def _holds_times(corpus: Corpus, column: str) -> bool:
    return any(":" in value for example in corpus.examples[:100] for value in example.cells.get(column, ()))


def are_named_alike(schema: Schema, one: str, other: str) -> bool:
    """As 'old_price' and 'new_price' are."""
    return not set(readable(schema.slots[one].name).split()).isdisjoint(readable(schema.slots[other].name).split())
