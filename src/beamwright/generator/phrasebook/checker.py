"""A phrasebook's fact check: the text is made of phrases whose conditions hold, and these say each fact."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import replace

from beamwright.checking.verdict import Status, Unsupported, Verdict
from beamwright.generator.pattern_voice import PatternVoice
from beamwright.generator.phrasebook.conditions import write_condition
from beamwright.models.patterns import FIRST_PATTERN
from beamwright.records import Record
from beamwright.text.conditions import ACT, Condition
from beamwright.text.patterns import Pattern
from beamwright.text.schema import Frame, Item, placeholder_column
from beamwright.text.tokens import Span


class BookChecker:
    def __init__(self, voice: PatternVoice) -> None:
        self.voice, self.schema = voice, voice.schema
        self.names = {key: slot.name for key, slot in voice.schema.slots.items()}

    def check(self, records: Sequence[Record], texts: Sequence[str]) -> list[Verdict]:
        return [self._verdict(self.schema.frame(record), text) for record, text in zip(records, texts, strict=True)]

    def _verdict(self, frame: Frame, text: str) -> Verdict:
        composition, bits = self.voice.composition(frame), self.voice.fact_bits(frame)
        said, implied, accounted = 0, ~composition.facts, bytearray(len(text))
        for choice in composition.choices:
            pattern = self.voice.patterns[choice.token - FIRST_PATTERN]
            implied |= 0 if pattern.text else choice.facts
            for start, end in self._places(pattern, frame, text):
                said |= choice.facts
                accounted[start:end] = b"\1" * (end - start)
        statuses: dict[Item, Status] = {
            item: "said" if bit & said else "implied" if bit & implied else "missing" for item, bit in bits.items()
        }
        by_fact = {item.fact: status for item, status in statuses.items()}
        facts = tuple((fact, by_fact.get(fact, "missing")) for fact in frame.record.facts)
        unsupported = tuple(self._unsupported(frame, text, accounted))
        if not (unsaid := composition.facts & ~said & ~implied):
            return Verdict(facts, unsupported)
        if not frame.items:
            unsupported += (Unsupported(0, 0, "", "unverified", "the act is not said"),)
        lacking = composition.unsayable() & unsaid
        wanted = [self._wanted(frame, item) for item, bit in bits.items() if bit & lacking]
        if lacking and not self.schema.states(frame.record):
            columns = ", ".join(dict.fromkeys(self.names[item.slot] for item in frame.items))
            act = self._described(Condition(ACT, "one of", (frame.record.act or frame.act,)))
            wanted = [f"a phrase {f'for all of {columns} ' * bool(columns)}when {act}"]
        note = f"the phrasebook lacks {', and '.join(dict.fromkeys(wanted))}" if wanted else ""
        return Verdict(facts, unsupported, note)

    def _places(self, pattern: Pattern, frame: Frame, text: str) -> Iterator[Span]:
        """Where the pattern, filled in, stands as whole sentences."""
        if not pattern.text:
            return
        surface, sentence = self.voice.surface, self.schema.grammar.fill(pattern.template, frame.fillers)
        start = text.find(sentence)
        while start >= 0:
            closed = surface.closed(sentence)
            end = start + len(closed if text.startswith(closed, start) else sentence)
            before, own = text[:start].rstrip(), text[start:end]
            ends = end == len(text) or (surface.closed(own) == own and (text[end].isspace() or not surface.space))
            if ends and surface.closed(before) == before:
                yield start, end
            start = text.find(sentence, start + 1)

    def _unsupported(self, frame: Frame, text: str, accounted: bytearray) -> Iterator[Unsupported]:
        for stretch in re.finditer(b"\0+", accounted):
            if not (words := text[slice(*stretch.span())].strip()):
                continue
            start = text.index(words, stretch.start())
            false = (
                (pattern, span)
                for pattern in self.voice.patterns
                if self._failing(pattern, frame)
                for span in self._places(pattern, frame, words)
            )
            if found := next(false, None):
                pattern, (begin, end) = found
                needs = " and ".join(map(self._described, self._failing(pattern, frame)))
                reason = f"'{words[begin:end]}' (only if {needs})"
                yield Unsupported(start + begin, start + end, words[begin:end], "wrong", reason)
            if not found or end - begin < len(words):
                yield Unsupported(start, start + len(words), words, "unverified", "wording that the phrasebook lacks")

    def _failing(self, pattern: Pattern, frame: Frame) -> list[Condition]:
        return [condition for condition in pattern.when if not self.schema.bits([condition]) & frame.holding]

    def _wanted(self, frame: Frame, item: Item) -> str:
        """The phrase that would say a fact, told by what keeps the nearest one from applying."""
        name, present = self.names[item.slot], {other.slot for other in frame.items}
        copying = [one for one in self.voice.patterns if item.placeholder in one.placeholders]
        saying = [one for one in self.voice.patterns if item.slot in one.says]
        obstacles = [
            [
                *(Condition(column, "given", negated=True) for column in one.columns if column not in present),
                *(
                    replace(own, negated=not own.negated)
                    for own in self._failing(one, frame)
                    if copying or own.column != item.slot
                ),
            ]
            for one in copying or saying
        ]
        needs = min(obstacles, key=len, default=[])
        if copying or (item.placeholder and not saying):
            when = f" when {' and '.join(map(self._described, needs))}" if needs else " on its own"
            return f"a phrase with {{{self.names[placeholder_column(item.placeholder)]}}}{when}"
        value = Condition(item.slot, "one of", (item.fact.value,))
        return f"a phrase that says {name} when {' and '.join(map(self._described, [value, *needs]))}"

    def _described(self, condition: Condition) -> str:
        return write_condition(condition, self.names)
