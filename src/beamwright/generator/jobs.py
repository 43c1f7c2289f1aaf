"""Long jobs: all rows are checked before any is generated, memory stays constant, and an interrupted job resumes."""

import hashlib
import json
import pickle
import tempfile
from collections.abc import Collection, Iterable, Iterator, Mapping
from contextlib import contextmanager
from itertools import islice, starmap
from pathlib import Path
from typing import IO, Any

from beamwright.generator.folder import MANIFEST
from beamwright.generator.generator import Generator
from beamwright.records import Fact, Record, Row, slot_key


class Job:
    """Rows that the generator has accepted, kept on disk."""

    def __init__(
        self, generator: Generator, spool: IO[bytes], ignore: Collection[str], options: dict[str, Any]
    ) -> None:
        self.generator, self.spool, self.ignore, self.options = generator, spool, ignore, options
        self.size = 0
        model = generator.voice.identity, generator.folder and (generator.folder / MANIFEST).read_bytes()
        self._digest = hashlib.sha256(repr((model, sorted(ignore), generator.options(**options))).encode())

    def add(self, row: Row) -> None:
        self._digest.update(repr(self.generator.frame(row, self.ignore).record).encode())
        facts = [(fact.slot, fact.value, fact.subject) for fact in row.record.facts]  # Dataclasses pickle slowly.
        pickle.dump((facts, row.record.act, row.references, row.columns, row.place), self.spool)
        self.size += 1

    def rows(self) -> Iterator[Row]:
        self.spool.seek(0)
        stored = (pickle.load(self.spool) for _ in range(self.size))
        return (Row(Record(tuple(starmap(Fact, facts)), act), *rest) for facts, act, *rest in stored)

    def results(self, start: int = 0) -> Iterator[dict[str, Any]]:
        """The columns that generation adds to each row."""
        rows = islice(self.rows(), start, None)
        return (result.columns() for result in self.generator.stream(rows, ignore=self.ignore, **self.options))

    def journal(self, output: Path) -> Path:
        """Where this job's results wait until all are there. Its name ties it to the model, options and records."""
        return output.with_name(f".{output.name}.{self._digest.hexdigest()[:16]}.partial")

    def journalled_results(self, journal: Path) -> Iterator[dict[str, Any]]:
        """`results`, first those that an earlier run left in the journal."""
        done = size = 0
        with journal.open("a+b", buffering=0) as file, journal.open("rb") as earlier:
            for line in earlier:
                if line.endswith(b"\n"):  # A kill can leave half a line.
                    done, size = done + 1, size + len(line)
                    yield json.loads(line)
            file.truncate(size)
            for columns in self.results(done):
                file.write(json.dumps(columns).encode() + b"\n")
                yield columns


@contextmanager
def accepted(
    generator: Generator, rows: Iterable[Row], ignore: Collection[str], options: dict[str, Any]
) -> Iterator[Job]:
    with tempfile.TemporaryFile() as spool:
        job = Job(generator, spool, ignore, options)
        for row in rows:
            job.add(row)
        yield job


def with_columns(row: Row, added: Mapping[str, Any], prefix: str = "generated") -> dict[str, Any]:
    """The row's own columns and the added ones, which give way where a name is taken."""
    columns = dict(row.columns or {"mr": str(row.record)})
    taken = {slot_key(str(name)) for name in columns}
    for name, value in added.items():
        while slot_key(name) in taken:
            name = f"{prefix}_{name}"
        columns[name] = value
    return columns
