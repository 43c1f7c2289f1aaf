"""Listing the phrases with which a model says some rows, as a new phrasebook or as additions to one."""

from collections import Counter
from collections.abc import Collection, Hashable, Iterable, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any, NamedTuple

from beamwright.errors import InputError
from beamwright.generator.editing import UNEDITED
from beamwright.generator.filling import Filler
from beamwright.generator.generator import Generator
from beamwright.generator.options import Options
from beamwright.generator.pattern_voice import PatternSpec
from beamwright.generator.phrasebook.document import Document
from beamwright.generator.phrasebook.voice import BookVoice
from beamwright.generator.phrasebook.writing import book_text, explicit, phrases_text, save_text, silent_patterns
from beamwright.generator.result import Result
from beamwright.records import Row
from beamwright.records.blocks import Block
from beamwright.text.patterns import Pattern
from beamwright.training.cutting import column_order, patterns_used, spare_patterns

ADDED_COST = 20.0  # on top of an added phrase's own, so that the rows that a book covered keep their texts
RARE = 0.002  # If this share of the rows has a phrase to itself, fresh rows will often need new ones (Good and Turing).


@dataclass
class Group:
    """Rows that are worded alike."""

    first: Row
    rows: int = 0


@dataclass
class Uses:
    """How a book says some rows."""

    rows: Counter[Pattern] = field(default_factory=Counter)
    examples: dict[Pattern, str] = field(default_factory=dict)
    uncovered: list[Group] = field(default_factory=list)


class Listed(NamedTuple):
    added: int
    phrases: int  # that the book has now
    rows: int
    uncovered: int


def list_phrases(
    generator: Generator,
    blocks: Iterable[Block],
    path: Path,
    ignore: Collection[str] = (),
    text_column: str | None = None,
    **options: Any,
) -> Listed:
    """Write the phrases that these rows need, commonest first. A book that is there already is only added to."""
    voice, settings = generator.voice, generator.options(**options)
    if not (voice.writes_templates and voice.schema.closed):
        raise InputError("phrases come from a model that 'train' made from slots; with no examples, run 'draft'")
    old = BookVoice.read(path) if path.exists() else None
    fillers = [Filler(generator, settings, ignore, text_column)]
    fillers += [Filler(_speaker(old), Options(), ignore, text_column)] if old else []
    groups = _groups(blocks, fillers)
    needy, total = _uses(old, groups, ignore).uncovered if old else groups, sum(group.rows for group in groups)
    frames = [generator.frame(group.first, ignore) for group in needy]
    needed = patterns_used(
        generator, [(frame, group.rows) for frame, group in zip(frames, needy, strict=True)], settings
    )
    is_open = not voice.patterns or [*needed.values()].count(1) > RARE * total  # A network's sentences never end.
    spare = spare_patterns(generator, frames, settings) if is_open and not old else []
    patterns = _additions(old, generator, list(needed)) if old else list(dict.fromkeys([*needed, *spare]))
    if not (old or patterns):
        raise InputError("the model has no faithful sentence for any of these rows")

    def text(listed: Sequence[Pattern], notes: dict[Pattern, str]) -> str:
        if old:
            return old.document.text + _like(old.document.text, phrases_text(voice.schema, listed, notes))
        return book_text(PatternSpec(voice.schema, voice.surface, list(listed), column_order(generator)), notes)

    # The book composes for itself, so it is its own choices that are counted. What it never chooses is left out.
    book, start = BookVoice(Document(text(patterns, {}), str(path))), len(old.patterns) if old else 0
    uses = _uses(book, groups, ignore, settings)
    notes = {}
    for pattern, read in sorted(
        zip(patterns, book.patterns[start:], strict=False), key=lambda pair: -uses.rows[pair[1]]
    ):
        if count := uses.rows[read]:
            notes[pattern] = f"{count:,} row{'s' * (count > 1)}" + f", such as: {uses.examples[read]}" * bool(read.text)
        elif pattern in spare:
            notes[pattern] = "A spare, for other rows."
    if notes:
        save_text(path, text(list(notes), notes))
    size = len(book.patterns) - len(patterns) + len(notes)
    return Listed(size - start, size, total, sum(group.rows for group in uses.uncovered))


def _groups(blocks: Iterable[Block], fillers: Sequence[Filler]) -> list[Group]:
    """Rows are in one group if they have one shape for each of these models."""
    by_kind: dict[Hashable, Group] = {}
    by_shape: dict[Hashable, Group] = {}
    slots = frozenset().union(*(filler.slots for filler in fillers))
    for block in blocks:
        for at, kinds in enumerate(zip(*(filler.kinds(block) for filler in fillers), strict=True)):
            if (group := by_kind.get(kinds)) is None:
                row = block.row(at, fillers[0].text_column, slots)
                group = by_shape.setdefault(tuple(_shape(filler, row) for filler in fillers), Group(row))
                if None not in kinds:
                    by_kind[kinds] = group
            group.rows += 1
    return list(by_shape.values())


def _shape(filler: Filler, row: Row) -> Hashable:
    frame, options = filler.generator.frame(row, filler.ignore), filler.options
    if options.variety or options.avoid or options.max_chars:
        return frame.record
    return filler.generator.voice.shape(frame), bool(frame.unknown)


def _speaker(book: BookVoice) -> Generator:
    return Generator(book, dict(book.defaults))


def _uses(book: BookVoice, groups: Sequence[Group], ignore: Collection[str], like: Options | None = None) -> Uses:
    editorial = like.model_dump(include={"variety", *UNEDITED}, exclude_defaults=True) if like else {}
    results: Iterable[Result] = _speaker(book).stream((group.first for group in groups), ignore=ignore, **editorial)
    uses = Uses()
    for group, result in zip(groups, results, strict=True):
        uses.uncovered += [] if result.verdict.faithful else [group]
        for pattern in book.chosen(result.candidates[0].tokens):
            uses.rows[pattern] += group.rows
            if pattern not in uses.examples:
                fillers = book.schema.frame(group.first.record).fillers
                uses.examples[pattern] = book.schema.grammar.fill(pattern.template, fillers)
    return uses


def _additions(old: BookVoice, generator: Generator, needed: Sequence[Pattern]) -> list[Pattern]:
    """Of a column that the book's list leaves out, nothing is added."""
    schema, is_listed = generator.voice.schema, old.document.contents.columns is not None
    return [
        replace(pattern, cost=pattern.cost + ADDED_COST)
        for pattern in (*needed, *silent_patterns(schema))
        if not is_listed or old.schema.slots.keys() >= explicit(schema, pattern).reads
    ]


def _like(book: str, addition: str) -> str:
    """The addition, with the book's line ends."""
    addition = "\n" * (not book.endswith("\n")) + addition
    return addition.replace("\n", "\r\n") if "\r\n" in book else addition
