"""Texts for a table at a template's speed: one row of each shape is worded and checked, and the rest are filled in."""

from collections.abc import Collection, Hashable, Iterable, Sequence
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np

from beamwright.errors import InputError
from beamwright.generator.cell_classes import IRREGULAR, Cells, ColumnClasses
from beamwright.generator.checks import without
from beamwright.generator.editing import UNEDITED, suspects
from beamwright.generator.memory import Memory
from beamwright.generator.options import Options
from beamwright.generator.result import Result, Way
from beamwright.limits import MAX_FACTS
from beamwright.records import Fact, Record, Row, slot_key
from beamwright.records.blocks import Block, CellKey
from beamwright.records.rows import RECORD_NAMES, column_roles
from beamwright.text.grammar import Fitted, Gap, Template
from beamwright.text.patterns import escaped
from beamwright.text.schema import Frame

if TYPE_CHECKING:
    from beamwright.generator.generator import Generator

MOST_KINDS = 1 << 15  # of rows, whose wording is remembered
SAMPLE_BLOCKS, FEWEST_ROWS, ROWS_A_SHAPE = 8, 1000, 2  # what a table's first blocks must have, for filling to pay
Kind = tuple[int, ...]  # of a row: the class of each of its cells, then how each pair of columns compares


class Wording(NamedTuple):
    template: Template
    way: Way


class Filler:
    """For the blocks of one table."""

    def __init__(
        self, generator: Generator, options: Options, ignore: Collection[str] = (), text_column: str | None = None
    ) -> None:
        self.generator, self.options, self.ignore, self.text_column = generator, options, ignore, text_column
        self.schema, self.slots, self.memory = generator.voice.schema, generator.slots, Memory()
        # A checker or a ranker that reads the finished text can tell rows of one shape apart.
        by_shape = options.checker is None and isinstance(options.ranker, str) and not options.keywords
        self._shares = by_shape and options.n_best == 1 and not options.variety and generator.voice.writes_templates
        self.names = ("text", "faithful", "fact_check", "way", *["alternatives"] * (options.n_best > 1))
        self._header: frozenset[str] = frozenset()
        self._table = 0  # counts the changes of header, with each of which classes are numbered anew
        self._columns: dict[str, ColumnClasses] = {}
        self._compared: list[tuple[str, str]] = []
        self._wordings: dict[Hashable, Wording | None] = {}  # by shape; None where each row needs its own search
        self._formats: dict[Kind, str] = {}  # for str.format; "" where a row needs more than that
        self._kinds: dict[Kind, Wording | None] = {}

    def suits(self, first_blocks: Sequence[Block]) -> bool:
        """Whether a table that starts so is large, and repeats its shapes."""
        shapes, size = set[Hashable](), sum(block.size for block in first_blocks)
        for block in first_blocks:
            if not (keys := self._keys(block)) or size < FEWEST_ROWS:
                return False
            shapes.update(map(self._shape, set(self._row_kinds(keys, self._read(keys)))))
        return len(shapes) * ROWS_A_SHAPE <= size

    def kinds(self, block: Block) -> Sequence[Hashable]:
        """Something for each row that is equal only for rows of one shape; None where that is not known."""
        if not (keys := self._keys(block)) or self.options.avoid or self.options.max_chars:
            return [None] * block.size
        kinds = list(self._row_kinds(keys, self._read(keys)))
        known = {kind: (self._table, kind) for kind in set(kinds) if IRREGULAR not in self._shape(kind)}
        return list(map(known.get, kinds))

    def fill(self, block: Block) -> dict[str, list[Any]]:
        """The columns that generation adds to the block's rows."""
        texts, ways = self._filled(block, keys) if (keys := self._keys(block)) else ([""] * block.size, [])
        usual = texts, [True] * block.size, ["ok"] * block.size, ways or ["search"] * block.size, [None] * block.size
        added: dict[str, list[Any]] = dict(zip(self.names, usual, strict=False))
        unfilled = [] if all(texts) else [at for at, text in enumerate(texts) if not text]
        rest = sorted({*unfilled, *suspects(texts, self.options)})
        for at, result in zip(rest, self._spoken(self._frames(block, rest), self.options), strict=True):
            for name, value in result.columns().items():
                added[name][at] = value
        return added

    def _keys(self, block: Block) -> dict[str, Sequence[CellKey]]:
        """The cells of the columns that may be spoken; none if the block cannot be filled by shape."""
        if block.headed and block.columns and RECORD_NAMES.isdisjoint(map(slot_key, block.columns)):
            self.generator.voice.admit(block.columns, self.ignore, table=True)
        if not (self._shares and self.schema.closed and block.columns):
            return {}
        try:
            roles = column_roles(tuple(block.columns), self.text_column, self.slots)
            if roles.record or roles.triples or roles.act:
                return {}
            if self._header != frozenset(block.columns):
                self._start(block, roles.others)
            return {name: block.keys(name) for name in self._columns}
        except InputError:  # Row by row, it is raised with its place.
            return {}

    def _start(self, block: Block, names: Sequence[str]) -> None:
        header = Row(Record(tuple(Fact(name, "") for name in names)), columns=dict.fromkeys(block.columns))
        roots = {key.partition(".")[0] for key in self.slots} | self.slots
        known = self.schema.slots
        names = [
            fact.slot
            for fact in without(header, self.ignore, self.schema).facts
            if slot_key(fact.slot) in roots or not (slot_key(fact.slot) in known or self.schema.carries_others)
        ]
        most_values = max(1, MAX_FACTS // max(len(names), 1))
        self._header, self._table = frozenset(block.columns), self._table + 1
        self._columns = {name: ColumnClasses(self.schema, name.strip(), most_values) for name in names}
        by_key = {column.key: name for name, column in self._columns.items()}
        pairs = (pair for pair in self.schema.conditions_by_columns if len(pair) == 2 and by_key.keys() >= {*pair})
        self._compared = [(by_key[one], by_key[other]) for one, other in pairs]
        self._wordings, self._formats, self._kinds = {}, {}, {}

    def _read(self, keys: dict[str, Sequence[CellKey]]) -> list[Cells]:
        return [column.read(keys[name]) for name, column in self._columns.items()]

    def _row_kinds(self, keys: dict[str, Sequence[CellKey]], cells: Sequence[Cells]) -> Iterable[Kind]:
        orders = []
        for pair in self._compared:
            one, other = (np.array(self._columns[name].amounts(keys[name]), float) for name in pair)
            orders.append(((one <= other) + 2 * (one >= other)).tolist())  # 0 if either is no amount
        return zip(*(own.classes for own in cells), *orders, strict=True)

    def _shape(self, kind: Kind) -> tuple[Hashable, ...]:
        shapes = (column.classes[at].shape for column, at in zip(self._columns.values(), kind, strict=False))
        return *shapes, *kind[len(self._columns) :]

    def _filled(self, block: Block, keys: dict[str, Sequence[CellKey]]) -> tuple[list[str], list[Way]]:
        """Each row's text, or "" if it needs its own search; and each row's way, unless all are 'search'."""
        if len(self._formats) > MOST_KINDS:
            self._wordings, self._formats, self._kinds = {}, {}, {}
        while True:
            cells = self._read(keys)
            try:
                formats = list(map(self._formats.__getitem__, self._row_kinds(keys, cells)))
                break
            except KeyError:
                self._learn(block, list(self._row_kinds(keys, cells)), cells)
        texts = list(map(str.format, formats, *(own.fillers for own in cells), strict=True))
        if all(formats) and all(one is None or one.way == "search" for one in self._wordings.values()):
            return texts, []
        wordings = list(map(self._kinds.__getitem__, self._row_kinds(keys, cells)))
        for at, wording in enumerate(wordings):
            if wording and not texts[at]:
                texts[at] = self.schema.grammar.fill(wording.template, self._fillers(cells, at))
        return texts, [wording.way if wording else "search" for wording in wordings]

    def _learn(self, block: Block, kinds: Sequence[Kind], cells: Sequence[Cells]) -> None:
        """Word the new kinds of row. New wording may tell more cells apart, and then all must be classed again."""
        first_rows: dict[Kind, int] = {}
        for row, kind in enumerate(kinds):
            if kind not in self._formats:
                first_rows.setdefault(kind, row)
        self._word_shapes(block, first_rows)
        heeded = []
        for kind, row in first_rows.items():
            wording = self._kinds[kind] = self._wordings.get(self._shape(kind))
            fillers = self._fillers(cells, row)
            fitted = self.schema.grammar.fitted(wording.template, fillers) if wording else []
            heeded += [
                column.heed(gap)
                for gap, _ in fitted
                for column in self._columns.values()
                if column.placeholder == gap.placeholder
            ]
            self._formats[kind] = _format(fitted, fillers)
        if any(heeded):
            self._formats, self._kinds = {}, {}

    def _word_shapes(self, block: Block, first_rows: dict[Kind, int]) -> None:
        """Have the generator word and check the first row of each new shape."""
        frames: dict[Hashable, Frame] = {}
        for kind, row in first_rows.items():
            if (shape := self._shape(kind)) not in self._wordings and shape not in frames:
                [frame] = self._frames(block, [row])  # Also of an irregular row, so that errors come in order.
                frames |= {} if IRREGULAR in shape else {shape: frame}
        results = self._spoken(list(frames.values()), self.options.model_copy(update=UNEDITED))
        self._wordings.update(zip(frames, map(self._wording, frames.values(), results, strict=True), strict=True))

    def _wording(self, frame: Frame, result: Result) -> Wording | None:
        best = result.candidates[0]
        if not (best.tokens and best.text and result.faithful and str(best.verdict) == "ok"):
            return None
        template = self.generator.voice.wording(best.tokens)
        is_same = result.way in ("search", "wider") and self.schema.grammar.fill(template, frame.fillers) == best.text
        return Wording(template, result.way) if is_same else None

    def _fillers(self, cells: Sequence[Cells], row: int) -> dict[str, str]:
        return {column.placeholder: own.fillers[row] for column, own in zip(self._columns.values(), cells, strict=True)}

    def _frames(self, block: Block, rows: Iterable[int]) -> list[Frame]:
        return [self.generator.frame(block.row(at, self.text_column, self.slots), self.ignore) for at in rows]

    def _spoken(self, frames: Sequence[Frame], options: Options) -> list[Result]:
        return self.generator.speak(frames, options, self.memory) if frames else []


def _format(fitted: Sequence[tuple[Gap, Fitted]], fillers: dict[str, str]) -> str:
    """For str.format, with an argument for each of the fillers; "" if fitting has changed a value itself."""
    if not fitted or any(one.value != fillers[gap.placeholder] for gap, one in fitted):
        return ""
    fields = (f"{escaped(one.before)}{{{list(fillers).index(gap.placeholder)}}}" for gap, one in fitted)
    return "".join(fields) + escaped(fitted[-1][1].after)
