"""Rows that wait on disk, so that a table of any length needs little memory."""

import os
import pickle
from collections.abc import Iterator
from itertools import chain
from typing import IO, Any

from beamwright.records.record import BATCH_ROWS


class Spool:
    """Items in a temporary file of the caller's. They are stored in batches, which share their column names."""

    def __init__(self, file: IO[bytes]) -> None:
        self._file = file
        self._starts: list[int] = []
        self._unwritten: list[Any] = []

    def add(self, item: Any) -> None:
        self._unwritten.append(item)
        if len(self._unwritten) == BATCH_ROWS:
            self._starts.append(self._file.seek(0, os.SEEK_END))
            pickle.dump(self._unwritten, self._file)
            self._unwritten = []

    def batches(self) -> Iterator[list[Any]]:
        for start in self._starts:
            self._file.seek(start)
            yield pickle.load(self._file)
        if self._unwritten:
            yield self._unwritten

    def __iter__(self) -> Iterator[Any]:
        return chain.from_iterable(self.batches())
