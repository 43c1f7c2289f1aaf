"""Jobs on large tables whose rows repeat their shapes. They take one pass, and are quicker to redo than to resume."""

import tempfile
from collections.abc import Iterable, Iterator
from itertools import chain
from pathlib import Path
from typing import Any

from beamwright.files import replacing
from beamwright.generator.jobs import free_names
from beamwright.records import write_rows
from beamwright.records.blocks import Block
from beamwright.records.parquet import write_extended
from beamwright.records.rows import as_row
from beamwright.records.spool import Spool
from beamwright.records.write import write_table

Filled = tuple[Block, dict[str, list[Any]]]  # a block, and the columns that `Filler.fill` adds to it


def write_filled(output: Path, filled: Iterator[Filled]) -> None:
    """Write each row's own columns with the added ones."""
    block, added = first = next(filled)
    filled = chain([first], filled)
    if not block.uniform:
        return _write_uneven(output, filled, tuple(added))
    names = free_names(tuple(added), frozenset(block.columns), "generated")
    if block.arrow is not None and output.suffix.lower() == ".parquet":
        with replacing(output) as scratch:
            write_extended(scratch, ((one.arrow, dict(zip(names, more.values(), strict=True))) for one, more in filled))
    else:
        write_table(output, [*block.columns, *names], ([*one.columns.values(), *more.values()] for one, more in filled))


def _write_uneven(output: Path, filled: Iterable[Filled], added_names: tuple[str, ...]) -> None:
    """The rows wait on disk, since the last may bring a column that has the name of an added one."""
    taken: set[str] = set()
    with tempfile.TemporaryFile() as file:
        spool = Spool(file)
        for block, added in filled:
            for at, values in enumerate(zip(*added.values(), strict=True)):
                _, item = block.item(at)
                columns = item if isinstance(item, dict) else as_row(item).columns
                taken.update(columns)
                spool.add((columns, values))
        names = free_names(added_names, frozenset(taken), "generated")
        write_rows(output, (columns | dict(zip(names, values, strict=True)) for columns, values in spool))


def accepted_texts(filled: Iterable[Filled]) -> Iterator[str]:
    """No text is given before all rows are known to be sound."""
    with tempfile.TemporaryFile() as file:
        spool = Spool(file)
        for text in chain.from_iterable(added["text"] for _, added in filled):
            spool.add(text)
        yield from spool
