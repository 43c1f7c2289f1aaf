"""Arguments that may be a record, a file, a corpus or standard input."""

import os
import re
from collections.abc import Iterator, Sequence
from pathlib import Path

from beamwright.errors import InputError
from beamwright.records import CORPORA, WRITABLE, Row, as_row, load_rows, read_rows
from beamwright.records.blocks import Block, as_blocks, read_blocks


def argument_rows(
    arguments: Sequence[str],
    text_column: str | None = None,
    slots: frozenset[str] = frozenset(),
    *,
    sheet: str | None = None,
    encoding: str | None = None,
) -> Iterator[Row]:
    for number, argument in enumerate(arguments, 1):
        if argument == "-" or os.path.exists(argument):  # noqa: PTH110 (Path.exists raises on a long record)
            yield from read_rows(argument, text_column, slots, sheet=sheet, encoding=encoding)
        elif argument.partition(":")[0] in CORPORA:
            yield from load_rows(argument, "test")
        elif re.fullmatch(r"[^\[(|{]*(\.\w+|/[^\])]*)", argument):
            raise InputError(f"{argument}: no such file")
        else:
            yield as_row(argument, f"record {number}")


def argument_blocks(
    arguments: Sequence[str],
    text_column: str | None = None,
    slots: frozenset[str] = frozenset(),
    *,
    sheet: str | None = None,
    encoding: str | None = None,
) -> Iterator[Block]:
    """The same rows in blocks, which have columns if they are those of one file."""
    if len(arguments) == 1 and (arguments[0] == "-" or os.path.isfile(arguments[0])):  # noqa: PTH113 (never raises)
        return read_blocks(None if arguments[0] == "-" else Path(arguments[0]), slots, sheet=sheet, encoding=encoding)
    return as_blocks(argument_rows(arguments, text_column, slots, sheet=sheet, encoding=encoding))


def check_output(output: Path | None, arguments: Sequence[str], suffixes: Sequence[str] = ()) -> None:
    """Refuse, before any work, an output that cannot be written or would replace an input."""
    if output is None:
        return
    if output.suffix.lower() not in (known := [*suffixes, *sorted(WRITABLE)]):
        raise InputError(f"cannot write {output}: its name must end in one of {', '.join(known)}")
    if output.is_dir() or not output.parent.is_dir():
        raise InputError(
            f"cannot write {output}: {'it is a folder' if output.is_dir() else 'its folder does not exist'}"
        )
    if output.exists() and any(os.path.exists(name) and output.samefile(name) for name in arguments):  # noqa: PTH110
        raise InputError(f"cannot write {output}: it is also an input")
