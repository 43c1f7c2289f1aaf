"""Long jobs: all rows are checked before any is generated, memory stays constant, and an interrupted job resumes."""

import glob
import hashlib
import json
import tempfile
from collections.abc import Collection, Iterable, Iterator, Mapping
from contextlib import contextmanager
from functools import lru_cache
from itertools import islice, starmap
from pathlib import Path
from typing import Any

from beamwright.errors import InputError
from beamwright.files import followed
from beamwright.generator.folder import MANIFEST
from beamwright.generator.generator import Generator
from beamwright.records import Fact, Record, Row, slot_key
from beamwright.records.spool import Spool

_DIGEST_CHARACTERS = 16


class Job:
    """Rows that the generator has accepted, kept on disk."""

    def __init__(self, generator: Generator, spool: Spool, ignore: Collection[str], options: dict[str, Any]) -> None:
        self.generator, self.spool, self.ignore, self.options = generator, spool, ignore, options
        self.size = 0
        self.column_names: set[str] = set()  # Of all rows: the objects of a JSON file may differ in their keys.
        settings = generator.options(**options)
        model = generator.voice.identity, generator.folder and (generator.folder / MANIFEST).read_bytes()
        keywords = settings.keywords and Path(settings.keywords).read_bytes()
        self._digest = hashlib.sha256(repr((model, sorted(ignore), settings, keywords)).encode())

    def add(self, row: Row) -> None:
        self._digest.update(repr(self.generator.frame(row, self.ignore).record).encode())
        facts = [(fact.slot, fact.value, fact.subject) for fact in row.record.facts]  # Dataclasses pickle slowly.
        self.spool.add((facts, row.record.act, row.references, row.columns, row.place))
        self.column_names.update(row.columns)
        self.size += 1

    def rows(self) -> Iterator[Row]:
        return (Row(Record(tuple(starmap(Fact, facts)), act), *rest) for facts, act, *rest in self.spool)

    def results(self, start: int = 0) -> Iterator[dict[str, Any]]:
        """The columns that generation adds to each row."""
        rows = islice(self.rows(), start, None)
        return (result.columns() for result in self.generator.stream(rows, ignore=self.ignore, **self.options))

    def table(self, results: Iterable[Mapping[str, Any]]) -> Iterator[dict[str, Any]]:
        """Each row's own columns with those of its result."""
        taken = frozenset(self.column_names)
        return (with_columns(row, added, taken=taken) for row, added in zip(self.rows(), results, strict=True))

    def journal(self, output: Path) -> Journal:
        """The journal of this job for `output`, which the caller has reserved. Those of other jobs are deleted."""
        target = followed(output)
        path = target.with_name(f".{target.name}.{self._digest.hexdigest()[:_DIGEST_CHARACTERS]}.partial")
        delete_journals(output, but=path)
        return Journal(path)

    def journalled_results(self, journal: Journal) -> Iterator[dict[str, Any]]:
        """`results`, first those that an earlier run left in the journal."""
        yield from journal.sound()
        yield from journal.written(self.results(journal.count))


class Journal:
    """Where results wait until all are there. Its name ties it to a model, options and records."""

    def __init__(self, path: Path) -> None:
        path.touch(0o600)  # The output that it becomes may be private.
        self.path = path
        self.count = self.bytes = 0  # Of the results that were read or written so far.

    def read(self, size: int) -> Iterator[dict[str, Any]]:
        """All the results of a job of this size."""
        yield from self.sound()
        if self.count != size:
            raise InputError(f"{self.path} was changed while the job ran: run the job again")

    def sound(self) -> Iterator[dict[str, Any]]:
        """The results up to the first damaged one: a kill can leave half a line, and a power cut anything."""
        self.count = self.bytes = 0
        with self.path.open("rb") as file:
            for line in file:
                try:
                    number, columns = json.loads(line)
                except ValueError, TypeError:
                    return
                if number != self.count or not line.endswith(b"\n"):
                    return
                self.count, self.bytes = self.count + 1, self.bytes + len(line)
                yield columns

    def written(self, results: Iterable[dict[str, Any]]) -> Iterator[dict[str, Any]]:
        """Pass the results on, and store them after those that `sound` gave."""
        with self.path.open("ab") as file:
            file.truncate(self.bytes)
            for columns in results:
                self.bytes += file.write(json.dumps([self.count, columns]).encode() + b"\n")
                self.count += 1
                yield columns


def delete_journals(output: Path, but: Path | None = None) -> None:
    target = followed(output)
    for path in target.parent.glob(f".{glob.escape(target.name)}.{'[0-9a-f]' * _DIGEST_CHARACTERS}.partial"):
        if path != but:
            path.unlink()


@contextmanager
def accepted(
    generator: Generator, rows: Iterable[Row], ignore: Collection[str], options: dict[str, Any]
) -> Iterator[Job]:
    with tempfile.TemporaryFile() as file:
        job = Job(generator, Spool(file), ignore, options)
        for row in rows:
            job.add(row)
        yield job


def with_columns(
    row: Row, added: Mapping[str, Any], prefix: str = "generated", taken: frozenset[str] = frozenset()
) -> dict[str, Any]:
    """The row's own columns and the added ones, which give way where the row or its table has `taken` a name."""
    columns = row.columns or {"mr": str(row.record)}
    names = free_names(tuple(added), taken or frozenset(columns), prefix)
    return columns | dict(zip(names, added.values(), strict=True))  # The | keeps a Parquet row's origin.


@lru_cache(maxsize=64)
def free_names(names: tuple[str, ...], taken: frozenset[str], prefix: str) -> tuple[str, ...]:
    keys, free = set(map(slot_key, taken)), []
    for name in names:
        while slot_key(name) in keys:
            name = f"{prefix}_{name}"
        free.append(name)
    return tuple(free)
