"""The generator's work for many clients at once. Nothing here keeps the event loop for longer than one record."""

import asyncio
import base64
from collections.abc import AsyncIterator, Collection, Iterable
from dataclasses import replace
from itertools import groupby
from typing import Any, NamedTuple

from beamwright.checking.verdict import Verdict
from beamwright.errors import InputError
from beamwright.generator import checks
from beamwright.generator.generator import Generator
from beamwright.generator.memory import Memory
from beamwright.generator.result import Result
from beamwright.limits import MAX_EXPLAINED_CHARACTERS, MAX_FACTS, MAX_QUEUED_RECORDS, MAX_SERVED_CHARACTERS
from beamwright.records import Record, Row, as_rows
from beamwright.report.page import explain_frame
from beamwright.serve import messages, uploads
from beamwright.serve.batching import LARGEST_TURN, Batcher, HasLeft
from beamwright.text.schema import Frame, Schema

FACT_CHARACTERS = 10  # What a fact weighs in a turn, besides its own characters.
_ANY_SLOTS = Schema()


class BadFact(InputError):
    def __init__(self, message: str, slot: str) -> None:
        super().__init__(message)
        self.slot = slot


class _Claim(NamedTuple):
    frame: Frame
    foreign: bool  # the model cannot read the record, but the checker can
    text: str
    allow_missing: bool


class Service:
    def __init__(self, generator: Generator, ignore: Collection[str], options: dict[str, Any]) -> None:
        self.generator, self.ignore, self.options = generator, ignore, generator.options(**options)
        self.batcher, self._memory = Batcher(MAX_QUEUED_RECORDS), Memory()
        schema = generator.voice.schema
        # Options that cannot work fail here, and no client pays for the first search.
        generator.search([schema.frame(Record((), next(iter(schema.acts.values()), None)))], self.options)

    async def generate(self, records: Iterable[Any], has_left: HasLeft) -> list[bytes]:
        """Each result as JSON, which is made in the turns: a large answer at once would hold up other clients."""
        frames = [self._frame(row, self.ignore) async for row in self._rows(records)]
        return await self.batcher.map(self._speak_json, frames, list(map(_size, frames)), has_left)

    async def table(self, request: messages.TableRequest, has_left: HasLeft) -> messages.TableAnswer:
        reading = request.model_dump(include={"text_column", "sheet", "encoding"})
        table, notes = await uploads.read(request.name, request.content, slots=self.generator.slots, **reading)
        ignore = [*self.ignore, *request.ignore]
        frames = [self._frame(row, ignore) async for row in self._rows(row.loaded() for row in table)]
        results = await self.batcher.map(self._speak, frames, list(map(_size, frames)), has_left)
        name, content = await uploads.write(request.name, table, [result.columns() for result in results])
        rows = list(map(messages.table_row, (row.place for row in table), results, strict=True))
        return messages.TableAnswer(results=rows, notes=notes, name=name, content=base64.b64encode(content).decode())

    async def check(self, request: messages.CheckRequest, has_left: HasLeft) -> list[bytes]:
        """Each result as JSON."""
        framed = [self._frame_to_check(row) async for row in self._rows(request.records)]
        claims = [_Claim(*one, text, request.allow_missing) for one, text in zip(framed, request.texts, strict=True)]
        sizes = [_size(claim.frame) + len(claim.text) for claim in claims]
        return await self.batcher.map(self._judge, claims, sizes, has_left)

    async def explain(self, record: Any, has_left: HasLeft) -> messages.ExplainAnswer:
        frames = [self._frame(row, self.ignore, MAX_EXPLAINED_CHARACTERS) async for row in self._rows([record])]
        [answer] = await self.batcher.map(self._write_up, frames, [LARGEST_TURN], has_left)
        return answer

    async def _rows(self, records: Iterable[Any]) -> AsyncIterator[Row]:
        for row in as_rows(records, slots=self.generator.slots):
            yield row
            await asyncio.sleep(0)

    def _frame_to_check(self, row: Row) -> tuple[Frame, bool]:
        """A checker that is named, and so not the model's own, takes any record."""
        try:
            return self._frame(row, self.ignore), False
        except InputError:
            if not isinstance(self.options.checker, str):
                raise
            frame = _ANY_SLOTS.frame(checks.without(row, self.ignore, _ANY_SLOTS), row.place)
            return _within(MAX_SERVED_CHARACTERS, frame, row.place), True

    def _frame(self, row: Row, ignore: Collection[str], most: int = MAX_SERVED_CHARACTERS) -> Frame:
        try:
            frame = self.generator.frame(row, ignore)
        except InputError:
            # Find the fact at fault, so that a form can point at its field. A bad act fails even with no facts.
            self.generator.frame(replace(row, record=Record((), row.record.act)), ignore)
            for fact in row.record.facts[:MAX_FACTS]:
                try:
                    self.generator.frame(replace(row, record=Record((fact,), row.record.act)), ignore)
                except InputError as error:
                    raise BadFact(str(error), fact.slot) from None
            raise
        return _within(most, frame, row.place)

    def _speak(self, frames: list[Frame]) -> list[Result]:
        return self.generator.speak(frames, self.options, self._memory)

    def _speak_json(self, frames: list[Frame]) -> list[bytes]:
        return [messages.encoded(messages.generated(result)) for result in self._speak(frames)]

    def _judge(self, claims: list[_Claim]) -> list[bytes]:
        verdicts: list[Verdict] = []
        for foreign, group in groupby(claims, key=lambda claim: claim.foreign):
            frames, texts = zip(*((claim.frame, claim.text) for claim in group), strict=True)
            if foreign:
                verdicts += checks.check([frame.record for frame in frames], texts, checker=self.options.checker)
            else:
                verdicts += self.generator.judge(frames, texts, self.options.checker)
        checked = (
            messages.checked(claim.text, verdict.allowing_missing() if claim.allow_missing else verdict)
            for claim, verdict in zip(claims, verdicts, strict=True)
        )
        return list(map(messages.encoded, checked))

    def _write_up(self, frames: list[Frame]) -> list[messages.ExplainAnswer]:
        pages = (explain_frame(self.generator, frame, self.options) for frame in frames)
        return [messages.ExplainAnswer(result=messages.generated(page.result), html=page.html) for page in pages]


def _within(most: int, frame: Frame, place: str) -> Frame:
    if (characters := _characters(frame)) > most:
        raise InputError.at(place, f"the record's facts have {characters:,} characters; the limit here is {most:,}")
    return frame


def _characters(frame: Frame) -> int:
    return sum(len(fact.subject or "") + len(fact.slot) + len(fact.value) for fact in frame.record.facts)


def _size(frame: Frame) -> int:
    return FACT_CHARACTERS * (1 + len(frame.record.facts)) + _characters(frame)
