"""The generator's work for many clients at once. Nothing here keeps the event loop for longer than one record."""

import asyncio
import base64
from collections.abc import Collection, Iterable
from dataclasses import replace
from typing import Any, NamedTuple

from beamwright.errors import InputError
from beamwright.generator.generator import Generator
from beamwright.generator.memory import Memory
from beamwright.generator.result import Result
from beamwright.limits import MAX_FACTS, MAX_QUEUED_RECORDS
from beamwright.records import Record, Row, as_rows
from beamwright.report.page import explain_frame
from beamwright.serve import messages, uploads
from beamwright.serve.batching import LARGEST_TURN, Batcher, HasLeft
from beamwright.text.schema import Frame

FACT_CHARACTERS = 15  # What a fact weighs in a turn, besides its value.


class BadFact(InputError):
    def __init__(self, message: str, slot: str) -> None:
        super().__init__(message)
        self.slot = slot


class _Claim(NamedTuple):
    frame: Frame
    text: str
    allow_missing: bool


class Service:
    def __init__(self, generator: Generator, ignore: Collection[str], options: dict[str, Any]) -> None:
        self.generator, self.ignore, self.options = generator, ignore, generator.options(**options)
        self.batcher, self._memory = Batcher(MAX_QUEUED_RECORDS), Memory()
        schema = generator.voice.schema
        # Options that cannot work fail here, and no client pays for the first search.
        generator.search([schema.frame(Record((), next(iter(schema.acts.values()), None)))], self.options)

    async def generate(self, records: Iterable[Any], has_left: HasLeft, ignore: Collection[str] = ()) -> list[Result]:
        frames = await self._frames(records, ignore)
        return await self.batcher.map(self._speak, frames, list(map(_size, frames)), has_left)

    async def table(self, request: messages.TableRequest, has_left: HasLeft) -> messages.TableAnswer:
        reading = request.model_dump(include={"text_column", "sheet", "encoding"})
        table, notes = await uploads.read(request.name, request.content, slots=self.generator.slots, **reading)
        results = await self.generate((row.loaded() for row in table), has_left, request.ignore)
        name, content = await uploads.write(request.name, table, [result.columns() for result in results])
        rows = list(map(messages.table_row, (row.place for row in table), results))
        return messages.TableAnswer(results=rows, notes=notes, name=name, content=base64.b64encode(content).decode())

    async def check(self, request: messages.CheckRequest, has_left: HasLeft) -> list[messages.Checked]:
        frames = await self._frames(request.records)
        claims = [_Claim(*pair, request.allow_missing) for pair in zip(frames, request.texts, strict=True)]
        sizes = [_size(claim.frame) + len(claim.text) for claim in claims]
        return await self.batcher.map(self._judge, claims, sizes, has_left)

    async def explain(self, record: Any, has_left: HasLeft) -> messages.ExplainAnswer:
        [answer] = await self.batcher.map(self._write_up, await self._frames([record]), [LARGEST_TURN], has_left)
        return answer

    async def _frames(self, records: Iterable[Any], ignore: Collection[str] = ()) -> list[Frame]:
        """All records are accepted before any is worked on."""
        frames, ignore = [], [*self.ignore, *ignore]
        for row in as_rows(records, slots=self.generator.slots):
            frames.append(self._frame(row, ignore))
            await asyncio.sleep(0)
        return frames

    def _frame(self, row: Row, ignore: Collection[str]) -> Frame:
        try:
            return self.generator.frame(row, ignore)
        except InputError:
            # Find the fact at fault, so that a form can point at its field. A bad act fails even with no facts.
            self.generator.frame(replace(row, record=Record((), row.record.act)), ignore)
            for fact in row.record.facts[:MAX_FACTS]:
                try:
                    self.generator.frame(replace(row, record=Record((fact,), row.record.act)), ignore)
                except InputError as error:
                    raise BadFact(str(error), fact.slot) from None
            raise

    def _speak(self, frames: list[Frame]) -> list[Result]:
        return self.generator.speak(frames, self.options, self._memory)

    def _judge(self, claims: list[_Claim]) -> list[messages.Checked]:
        frames, texts = [claim.frame for claim in claims], [claim.text for claim in claims]
        return [
            messages.checked(claim.text, verdict.allowing_missing() if claim.allow_missing else verdict)
            for claim, verdict in zip(claims, self.generator.judge(frames, texts, self.options.checker), strict=True)
        ]

    def _write_up(self, frames: list[Frame]) -> list[messages.ExplainAnswer]:
        pages = (explain_frame(self.generator, frame, self.options) for frame in frames)
        return [messages.ExplainAnswer(result=messages.generated(page.result), html=page.html) for page in pages]


def _size(frame: Frame) -> int:
    return FACT_CHARACTERS + sum(FACT_CHARACTERS + len(fact.value) for fact in frame.record.facts)
