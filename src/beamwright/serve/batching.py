"""One thread runs the model, in short turns. Whatever arrives during a turn shares the next."""

import asyncio
import time
from collections import deque
from collections.abc import Awaitable, Callable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager, suppress
from typing import Any, NamedTuple

# A turn takes as many characters of records and texts as the last one would have finished in TURN_SECONDS.
TURN_SECONDS = 0.5
SMALLEST_TURN, LARGEST_TURN = 7_000, 20_000  # A slow model still needs batches; a quick turn may be luck.
GATHERING = 0.15  # the share of a turn's time that the next may wait for its clients to come back
Work = Callable[[list[Any]], Sequence[Any]]
HasLeft = Callable[[], Awaitable[bool]]


class Busy(Exception):
    """The queue is full."""


class Abandoned(Exception):
    """The client left before its turn."""


class _Piece(NamedTuple):
    work: Work
    items: list[Any]
    size: int
    has_left: HasLeft
    answer: asyncio.Future[Sequence[Any]]


class Batcher:
    def __init__(self, capacity: int) -> None:
        self.capacity, self.accepted = capacity, 0
        self._waiting: deque[_Piece] = deque()
        self._arrival = asyncio.Event()
        self._turn_sizes: dict[Work, float] = {}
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

    async def map[T, R](
        self, work: Callable[[list[T]], Sequence[R]], items: Sequence[T], sizes: Sequence[int], has_left: HasLeft
    ) -> list[R]:
        """`work(items)`, in calls that are shared with other callers of the same `work`.

        Many items go in pieces, each of which queues at the back, so that callers take turns.
        """
        results: list[R] = []
        start = size = 0
        for end, own in enumerate(sizes, 1):
            size += own
            if end == len(items) or size + sizes[end] > self._turn_size(work):
                answer = asyncio.get_running_loop().create_future()
                self._queue(_Piece(work, list(items[start:end]), size, has_left, answer))
                results += await answer
                start, size = end, 0
        return results

    def _turn_size(self, work: Work) -> float:
        return min(max(self._turn_sizes.get(work, 0), SMALLEST_TURN), LARGEST_TURN)

    def _queue(self, piece: _Piece) -> None:
        self._waiting.append(piece)
        if self._runner is None or self._runner.done():
            self._arrival = asyncio.Event()  # An event belongs to one loop, and an application may outlive its loop.
            self._runner = asyncio.create_task(self._run())
        self._arrival.set()

    async def _run(self) -> None:
        while self._waiting:
            if batch := await self._next_batch():
                started = time.perf_counter()
                await self._answer(batch)
                seconds = time.perf_counter() - started
                self._turn_sizes[batch[0].work] = sum(piece.size for piece in batch) * TURN_SECONDS / seconds
                await self._gather(len(self._waiting) + len(batch), GATHERING * min(seconds, TURN_SECONDS))

    async def _next_batch(self) -> list[_Piece]:
        batch: list[_Piece] = []
        work = self._waiting[0].work
        room = self._turn_size(work)
        while self._waiting and self._waiting[0].work == work and (not batch or self._waiting[0].size <= room):
            piece = self._waiting.popleft()
            if await piece.has_left():
                _fail(piece, Abandoned())
            else:
                batch.append(piece)
                room -= piece.size
        return batch

    async def _gather(self, pieces: int, seconds: float) -> None:
        """Most clients ask again once they are answered, and one large batch costs less than two small ones."""
        with suppress(TimeoutError):
            async with asyncio.timeout(seconds):
                while len(self._waiting) < pieces:
                    self._arrival.clear()
                    await self._arrival.wait()

    async def _answer(self, batch: list[_Piece]) -> None:
        items = [item for piece in batch for item in piece.items]
        try:
            results = await asyncio.get_running_loop().run_in_executor(self._thread, batch[0].work, items)
        except Exception as error:
            if len(batch) == 1:
                return _fail(batch[0], error)
            for piece in batch:  # Only the caller whose item is at fault may fail.
                await self._answer([piece])
            return
        start = 0
        for piece in batch:
            if not piece.answer.done():  # Its caller may have been cancelled.
                piece.answer.set_result(results[start : start + len(piece.items)])
            start += len(piece.items)


def _fail(piece: _Piece, error: Exception) -> None:
    if not piece.answer.done():
        piece.answer.set_exception(error)
