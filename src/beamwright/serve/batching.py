"""One thread runs the model. Whatever arrives while it works shares its next call."""

import asyncio
from collections import deque
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from typing import Any, NamedTuple, TypeVar

BATCH_COST = 1_000  # in facts; it bounds how long a large request can hold up a small one
T = TypeVar("T")
R = TypeVar("R")
Work = Callable[[list[Any]], Sequence[Any]]


class Busy(Exception):
    """The queue is full."""


class _Piece(NamedTuple):
    work: Work
    items: list[Any]
    cost: int
    answer: asyncio.Future[Sequence[Any]]


class Batcher:
    def __init__(self, capacity: int) -> None:
        self.capacity, self.accepted = capacity, 0
        self._waiting: deque[_Piece] = deque()
        self._thread = ThreadPoolExecutor(1, "model")
        self._runner: asyncio.Task[None] | None = None

    @contextmanager
    def room_for(self, count: int) -> Iterator[None]:
        if self.accepted + count > self.capacity:
            raise Busy
        self.accepted += count
        try:
            yield
        finally:
            self.accepted -= count

    async def map(self, work: Callable[[list[T]], Sequence[R]], items: Sequence[T], costs: Sequence[int]) -> list[R]:
        """`work(items)`, in calls that are shared with other callers of the same `work`.

        Many items go in pieces, each of which queues at the back, so that callers take turns.
        """
        results: list[R] = []
        start = cost = 0
        for end, own in enumerate(costs, 1):
            cost += own
            if cost >= BATCH_COST or end == len(items):
                piece = _Piece(work, list(items[start:end]), cost, asyncio.get_running_loop().create_future())
                self._waiting.append(piece)
                if self._runner is None or self._runner.done():
                    self._runner = asyncio.create_task(self._run())
                results += await piece.answer
                start, cost = end, 0
        return results

    async def _run(self) -> None:
        while self._waiting:
            await self._settle()
            batch = [self._waiting.popleft()]
            cost = batch[0].cost
            while self._waiting and self._waiting[0].work is batch[0].work and cost < BATCH_COST:
                batch.append(self._waiting.popleft())
                cost += batch[-1].cost
            await self._answer(batch)

    async def _settle(self) -> None:
        """Let the event loop finish with the requests that have arrived: it shares the GIL with the model."""
        seen = 0
        while seen < len(self._waiting) < BATCH_COST:
            seen = len(self._waiting)
            for _ in range(6):  # The turns that a request takes from its socket to here.
                await asyncio.sleep(0)

    async def _answer(self, batch: list[_Piece]) -> None:
        items = [item for piece in batch for item in piece.items]
        try:
            results = await asyncio.get_running_loop().run_in_executor(self._thread, batch[0].work, items)
        except Exception as error:
            if len(batch) > 1:  # Only the caller whose item is at fault may fail.
                for piece in batch:
                    await self._answer([piece])
            elif not batch[0].answer.done():
                batch[0].answer.set_exception(error)
            return
        start = 0
        for piece in batch:
            if not piece.answer.done():  # Its caller may have been cancelled.
                piece.answer.set_result(results[start : start + len(piece.items)])
            start += len(piece.items)
