"""Reading an uploaded table and writing its result, each in a process of its own.

A small compressed file can take minutes to read. A process can be stopped at a deadline, and holds up no other client.
"""

import asyncio
import pickle
import re
import subprocess
import sys
import tempfile
from collections.abc import Callable
from contextlib import chdir
from pathlib import Path
from typing import Any, NamedTuple

from beamwright.errors import InputError
from beamwright.limits import MAX_TABLE_ROWS, MAX_TABLE_SECONDS, MAX_TABLE_UNPACKED_BYTES
from beamwright.records import WRITABLE, Row, read_rows, write_rows

_TOO_LARGE = "use the command 'beamwright generate' for a larger one"


class PackedRow(NamedTuple):
    """Rows cross between processes one by one, so that the event loop need not load a whole table at once."""

    place: str
    pickled: bytes

    def loaded(self) -> Row:
        return pickle.loads(self.pickled)


async def read(name: str, content: bytes, **options: Any) -> tuple[list[PackedRow], list[str]]:
    """The rows, and the reader's notes. `options` are those of `read_rows`."""
    return await _apart(_read, f"table{_suffixes(name)}", content, options)


async def write(name: str, rows: list[PackedRow], added: list[dict[str, Any]]) -> tuple[str, bytes]:
    """The name and content of the file that `generate -o` would write: in the upload's format, or else CSV."""
    suffix = _suffixes(name).removesuffix(".gz")
    own_name = f"texts{suffix if suffix in WRITABLE else '.csv'}"
    content, _ = await _apart(_write, own_name, rows, added)
    return own_name, content


def _suffixes(name: str) -> str:
    """All that is used of a client's file name."""
    found = re.search(r"\.[a-z]{1,8}(\.gz)?\Z", name.lower())
    return found[0] if found else ""


def _read(name: str, content: bytes, options: dict[str, Any]) -> list[PackedRow]:
    Path(name).write_bytes(content)
    rows: list[PackedRow] = []
    size = 0
    for row in read_rows(name, **options):
        rows.append(PackedRow(row.place, pickle.dumps(row)))
        size += len(rows[-1].pickled)
        if len(rows) > MAX_TABLE_ROWS:
            raise InputError(f"a table may have {MAX_TABLE_ROWS:,} rows here: {_TOO_LARGE}")
        if size > MAX_TABLE_UNPACKED_BYTES:
            raise InputError(f"a table may take {MAX_TABLE_UNPACKED_BYTES:,} bytes here, once read: {_TOO_LARGE}")
    return rows


def _write(name: str, packed: list[PackedRow], added: list[dict[str, Any]]) -> bytes:
    from beamwright.generator.jobs import with_columns  # Reading need not wait for the generator's imports.

    rows = [row.loaded() for row in packed]
    taken = frozenset(column for row in rows for column in row.columns)
    write_rows(name, (with_columns(row, own, taken=taken) for row, own in zip(rows, added, strict=True)))
    return Path(name).read_bytes()


async def _apart(function: Callable[..., Any], *arguments: Any) -> tuple[Any, list[str]]:
    """What the function returns in an empty folder, and the lines that it prints."""
    with tempfile.TemporaryDirectory() as folder:
        command = [sys.executable, "-P", "-X", "utf8", "-c", f"from {__name__} import work; work()"]
        try:
            ended = await asyncio.to_thread(
                subprocess.run,
                command,
                input=pickle.dumps((folder, function, arguments)),
                capture_output=True,
                timeout=MAX_TABLE_SECONDS,
            )
        except subprocess.TimeoutExpired:
            raise InputError(f"a table may take {MAX_TABLE_SECONDS} seconds to read or write: {_TOO_LARGE}") from None
    printed = ended.stderr.decode(errors="replace")
    if ended.returncode:
        raise RuntimeError(printed)
    if isinstance(outcome := pickle.loads(ended.stdout), InputError):
        raise outcome
    return outcome, printed.splitlines()


def work() -> None:
    """The other process's side of `_apart`."""
    folder, function, arguments = pickle.load(sys.stdin.buffer)
    with chdir(folder):
        try:
            outcome = function(*arguments)
        except InputError as error:
            outcome = InputError(str(error))
    pickle.dump(outcome, sys.stdout.buffer)
