"""What the page shows of one search for one record."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

from beamwright.generator.options import Options
from beamwright.generator.searching import Searcher
from beamwright.records import Fact, Record
from beamwright.report.beam import Strip, own_steps, strips
from beamwright.report.finalists import Finalist, finalists
from beamwright.report.prefixes import Prefixes, Text
from beamwright.search import Expansion, Found
from beamwright.text.schema import Frame

MOST_EXPANSIONS = 500  # listed, beside those that led to the winner


class Expanded(NamedTuple):
    number: int
    word: str
    priority: float
    winning: bool


class Dive(NamedTuple):
    """Expansions in a row, each of the child of the one before."""

    prefix: str
    expansions: list[Expanded]


class Heat(NamedTuple):
    words: list[str]
    facts: list[tuple[Fact, list[float]]]  # how much of the fact is unsaid as each word is proposed


@dataclass
class Search:
    record: Record
    options: Options
    words: list[str]  # of the text that won
    finalists: list[Finalist]
    candidates: int
    heat: Heat | None
    strips: list[Strip] = field(default_factory=list)
    dives: list[Dive] = field(default_factory=list)
    expansions: int = 0

    @property
    def best(self) -> Text:
        return self.finalists[0].scored.whole


def describe(
    searcher: Searcher,
    frames: Sequence[Frame],
    options: Options,
    found: Found,
    trace: list,
    source: int,
    chosen: str | None = None,
) -> Search:
    """`chosen` is the text that won, if the check of the finished texts overruled the search."""
    prefixes = Prefixes(searcher, frames[source], found, source, chosen)
    steps = [] if options.search == "best-first" else list(own_steps(trace, source))
    words = [prefixes.word(node) for node in prefixes.path(prefixes.winner)]
    best = finalists(prefixes, found.candidates, steps, options, searcher.ranker(frames, options))
    count = len(prefixes.possible(found.candidates.nodes[source]))
    search = Search(frames[source].record, options, words, best, count, _heat(prefixes, words))
    if options.search == "best-first":
        expansions = list(_own_expansions(prefixes, trace))
        search.dives, search.expansions = _dives(prefixes, expansions), len(expansions)
    else:
        search.strips = list(strips(prefixes, steps, options))
    return search


def _own_expansions(prefixes: Prefixes, trace: Sequence[Expansion]) -> Iterator[tuple[int, float]]:
    for nodes, priorities in trace:
        own = prefixes.tree.source(nodes) == prefixes.source
        yield from zip(nodes[own].tolist(), priorities[own].tolist(), strict=True)


def _dives(prefixes: Prefixes, expansions: Sequence[tuple[int, float]]) -> list[Dive]:
    dives: list[Dive] = []
    last = None
    for number, (node, priority) in enumerate(expansions, 1):
        if number <= MOST_EXPANSIONS or node in prefixes.winning:
            if prefixes.parent(node) != last:
                dives.append(Dive(prefixes.text(prefixes.parent(node)), []))
            word = "start" if node == prefixes.root else prefixes.word(node)
            dives[-1].expansions.append(Expanded(number, word, priority, node in prefixes.winning))
            last = node
    return dives


def _heat(prefixes: Prefixes, words: list[str]) -> Heat | None:
    unsaid = prefixes.voice.unsaid(prefixes.frame, prefixes.tokens(prefixes.winner))
    return Heat(words, list(unsaid.items())) if unsaid else None
