"""The learned checker: every fact must be said, every word known in its place, and every phrase's conditions met."""

from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import lru_cache
from pathlib import Path
from typing import TYPE_CHECKING, NamedTuple, Self

import numpy as np
from pydantic import TypeAdapter

from beamwright.checking.learned.lexicon import Cue, Cued, Lexicon, Ruled, Strange
from beamwright.checking.protocol import REPEAT, UNVERIFIED
from beamwright.checking.verdict import Kind, Status, Unsupported, Verdict
from beamwright.records import Record
from beamwright.search import Floats, Pools, Ranker
from beamwright.text.alignment import Aligned, align
from beamwright.text.clauses import segment_spans
from beamwright.text.conditions import Condition, equates
from beamwright.text.mentions import find, phrase
from beamwright.text.phrases import Sentence, sentence_of, sentence_spans
from beamwright.text.schema import FLAGS, Frame, Item, Schema, placeholder_for, placeholder_kind
from beamwright.text.tokens import END, GLUE, Vocabulary, Words, is_placeholder, to_tokens

if TYPE_CHECKING:
    from beamwright.checking.learned.mentions import Mention, MentionFinder

REMEMBERED = 1 << 14  # sentences


class Flaw(NamedTuple):
    """Words of a template, counted without those that only mark spacing."""

    start: int
    end: int
    kind: Kind
    reason: str = ""
    column: str = ""  # whose fact it contradicts


class Reading(NamedTuple):
    statuses: list[Status]  # of the frame's items
    flaws: list[Flaw]

    @property
    def cost(self) -> float:
        """As `checking.protocol.score` counts."""
        false = {flaw.reason or flaw for flaw in self.flaws if flaw.kind != "unverified" and not flaw.column}
        unverified = "unverified" in self.statuses or any(flaw.kind == "unverified" for flaw in self.flaws)
        errors = self.statuses.count("missing") + self.statuses.count("wrong") + len(false)
        return errors + REPEAT * self.statuses.count("repeated") + UNVERIFIED * unverified


class _Parsed(NamedTuple):
    """What a sentence is, whatever its record."""

    words: Sentence
    needs: int  # the bits of all its rules' conditions
    rules: list[Ruled]
    cues: list[Cued]
    strange: list[Strange]
    negated: list[int]  # the words that come next after a negation, small words aside


class _Said(NamedTuple):
    placeholders: list[str]
    values: list[tuple[str, str]]  # the record's columns and values that the network found
    cues: list[Cue]  # those whose conditions hold


@dataclass
class _Stored:
    lexicon: Lexicon
    has_network: bool = False


class LearnedChecker:
    kind = "learned"
    finalists = 1

    def __init__(self, schema: Schema, lexicon: Lexicon, finder: MentionFinder | None = None) -> None:
        """`finder` is a network for columns whose wording is too varied for cues."""
        self.schema, self.lexicon, self.finder, self.language = schema, lexicon, finder, schema.grammar.known
        self._parsed = lru_cache(REMEMBERED)(self._parse)

    @classmethod
    def load(cls, folder: Path, schema: Schema, device: str | None) -> Self:
        stored = TypeAdapter(_Stored).validate_json((folder / "lexicon.json").read_bytes())
        if not stored.has_network:
            return cls(schema, stored.lexicon)
        from beamwright.checking.learned.mentions import MentionFinder  # It needs PyTorch.

        return cls(schema, stored.lexicon, MentionFinder.load(folder, device))

    def save(self, folder: Path) -> None:
        stored = _Stored(self.lexicon, self.finder is not None)
        (folder / "lexicon.json").write_bytes(TypeAdapter(_Stored).dump_json(stored, exclude_defaults=True))
        if self.finder:
            self.finder.save(folder)

    def check(self, records: Sequence[Record], texts: Sequence[str]) -> list[Verdict]:
        frames = list(map(self.schema.frame, records))
        aligned = [align(self.schema, frame, text) for frame, text in zip(frames, texts, strict=True)]
        wordings = [one.delexicalised() for one in aligned]
        readings = self.read(frames, list(map(to_tokens, wordings)))
        doubted = [(at, other) for at, one in enumerate(aligned) if readings[at].cost for other in one.other_readings()]
        others = self.read([frames[at] for at, _ in doubted], [to_tokens(wording) for _, wording in doubted])
        for (at, wording), reading in zip(doubted, others, strict=True):
            if reading.cost < readings[at].cost:
                wordings[at], readings[at] = wording, reading
        parts = zip(aligned, texts, wordings, readings, strict=True)
        return [self._verdict(*one) for one in parts]

    def ranker(self, frames: Sequence[Frame], words: Vocabulary | None) -> Ranker | None:
        if words is None:
            return None

        def rank(pools: Pools) -> Floats:
            templates = [[words.entries[token] for token in row if token > END] for row in pools.tokens.tolist()]
            readings = self.read([frames[source] for source in pools.sources.tolist()], templates, own=True)
            return -np.array([reading.cost for reading in readings]) - pools.cut

        return rank

    def conditions(self, template: Sequence[str]) -> set[Condition]:
        """All that the phrases of a template depend on."""
        tokens = [token for token in template if token != GLUE]
        sentences = [self._parsed(tuple(tokens[start:end])) for start, end in sentence_spans(tokens, self.language)]
        needs = [
            when for one in sentences for when in (*(r.rule.when for r in one.rules), *(c.cue.when for c in one.cues))
        ]
        return {condition for when in needs for condition in when}

    def read(self, frames: Sequence[Frame], templates: Sequence[list[str]], own: bool = False) -> list[Reading]:
        """More is asked of a model's `own` templates, since a search seeks out the network's slips."""
        heard = self.finder.mentions(frames, templates, own) if self.finder and frames else [[]] * len(frames)
        return [self._read(*one) for one in zip(frames, templates, heard, strict=True)]

    def _read(self, frame: Frame, template: list[str], mentions: Sequence[Mention]) -> Reading:
        tokens = [token for token in template if token != GLUE] if GLUE in template else template
        said = _Said([token for token in tokens if token in frame.fillers], [], [])
        flaws: list[Flaw] = []
        for start, end in sentence_spans(tokens, self.language):
            parsed = self._parsed(tuple(tokens[start:end]))
            said.cues.extend(cue for *_, cue in parsed.cues if not self.schema.bits(cue.when) & ~frame.holding)
            if parsed.strange or parsed.negated or parsed.needs & ~frame.holding:
                heard = [mention.at - start for mention in mentions] if self.lexicon.partial else []
                found = self._flaws(frame, parsed, heard)
                flaws += [flaw._replace(start=flaw.start + start, end=flaw.end + start) for flaw in found]
        for mention in mentions:
            if mention.fits:
                said.values.append((mention.column, mention.value))
            elif any(item.slot == mention.column for item in frame.items):
                flaws.append(Flaw(mention.at, mention.at + 1, "wrong", column=mention.column))
            else:
                flaws.append(Flaw(mention.at, mention.at + 1, "added", f"{mention.column}[{mention.value}]"))
        wrong = {flaw.column for flaw in flaws if flaw.column}
        return Reading(["wrong" if one.slot in wrong else self._status(frame, one, said) for one in frame.items], flaws)

    def _status(self, frame: Frame, item: Item, said: _Said) -> Status:
        if item.subject:
            named = all(name in said.placeholders for name in (item.subject, item.placeholder) if name)
            return "unverified" if named else "missing"  # Nothing here knows what relates the two.
        if item.placeholder and item.placeholder not in said.placeholders:
            return (
                "said"
                if any(cue.column == item.slot and equates(cue.when, item.slot) for cue in said.cues)
                else "missing"
            )
        times = said.placeholders.count(item.placeholder) + said.values.count((item.slot, item.value))
        if times > 1 and placeholder_kind(item.placeholder) not in self.lexicon.repeatable:
            twins = sum(other[1:] == item[1:] for other in frame.items if not other.placeholder)
            return "repeated" if times > twins else "said"
        if times or any(cue.says(item.slot, item.value) for cue in said.cues):
            return "said"
        slot = self.schema.slots.get(item.slot)
        return "implied" if slot and item.value in slot.silent else "missing"

    def _flaws(self, frame: Frame, parsed: _Parsed, heard: list[int]) -> Iterator[Flaw]:
        words = parsed.words
        for start, end, rule in parsed.rules:
            if failed := [one for one in rule.when if not self.schema.bits([one]) & frame.holding]:
                yield self._broken(frame, Flaw(start, end, "wrong" if rule.sure else "unverified"), words, failed[0])
        for at, misplaced in parsed.strange:
            if misplaced:
                yield Flaw(at, at + 1, "wrong", column=placeholder_kind(words[at])[1:-1])
            elif words[at] in self.lexicon.values:
                yield Flaw(at, at + 1, "added", self.lexicon.values[words[at]])
            elif words[at][-1].isdecimal() and words[at] not in self.lexicon.words:
                yield Flaw(at, at + 1, "added")
            elif not (heard and self._beside_a_mention(words, at, heard)):
                yield Flaw(at, at + 1, "unverified")
        if self.schema.states(frame.record):
            plain = {phrase(item.value)[0] for item in frame.items if item.value and item.value not in FLAGS}
            denied = (at for at in parsed.negated if is_placeholder(words[at]) or words[at] in plain)
            yield from (Flaw(at, at + 1, "unverified", "a value after a negation") for at in denied)

    def _beside_a_mention(self, words: Sentence, at: int, heard: list[int]) -> bool:
        start, end = next(((start, end) for start, end in segment_spans(words, self.language) if at < end), (0, 0))
        return any(start <= place <= end for place in heard)

    def _broken(self, frame: Frame, flaw: Flaw, words: Sentence, condition: Condition) -> Flaw:
        columns = {item.slot for item in frame.items}
        given = columns.issuperset(filter(None, (condition.column, condition.other)))
        if flaw.kind == "wrong" and given and not condition.other:
            return flaw._replace(column=condition.column)
        quoted = " ".join(frame.fillers.get(word, word) for word in words[flaw.start : flaw.end])
        kind = "added" if flaw.kind == "wrong" and not given else flaw.kind
        return flaw._replace(kind=kind, reason=f"'{quoted}' (only if {self.schema.describe([condition])})")

    def _parse(self, tokens: tuple[str, ...]) -> _Parsed:
        words, lexicon, language = sentence_of(tokens), self.lexicon, self.language
        rules, negated, negating = lexicon.ruled(words, language), list[int](), False
        for at, word in enumerate(() if lexicon.strict or language.verb_last else words):
            if word in language.negators:
                negating = not negating  # 'not far from'
            elif negating and word not in language.small_words and word != "-":
                negated, negating = [*negated, at], False
        needs = self.schema.bits(condition for found in rules for condition in found.rule.when)
        return _Parsed(words, needs, rules, lexicon.cued(words, language), lexicon.strange(words, language), negated)

    def _verdict(self, aligned: Aligned, text: str, wording: Words, reading: Reading) -> Verdict:
        frame = aligned.frame
        statuses = {item.fact: status for item, status in zip(frame.items, reading.statuses, strict=True)}
        listed = Counter(item.placeholder for item in frame.items)
        lost = (item.fact for item in frame.items if item.fact in aligned.unsaid and listed[item.placeholder] > 1)
        statuses |= {fact: "missing" for fact in lost if statuses[fact] != "wrong"}
        for item in (item for item in frame.items if statuses[item.fact] == "missing" and not item.placeholder):
            if " " in item.value and placeholder_for(item.slot) in aligned.spans:  # Several words are no chance match.
                statuses[item.fact] = "said"
        facts = {item.slot: str(item.fact) for item in reversed(frame.items)}
        spans: list[Unsupported] = []
        for flaw in _distinct(reading.flaws):
            covered = wording.spans[flaw.start : flaw.end] or wording.spans[-1:] or [(0, 0)]
            start, end = min(covered)[0], covered[-1][1]
            if flaw.kind == "added" and any(find(fact.value, text[start:end]) for fact in frame.record.facts):
                flaw = Flaw(start, end, "unverified")  # It is part of a value, and may be a short way to say it.
            spans.append(Unsupported(start, end, text[start:end], flaw.kind, facts.get(flaw.column, flaw.reason)))
        note = "the checker cannot judge relations" * any(item.subject != "" for item in frame.items)
        return Verdict(tuple((fact, statuses.get(fact, "missing")) for fact in frame.record.facts), tuple(spans), note)


def _distinct(flaws: list[Flaw]) -> list[Flaw]:
    """In the text's order: of those that overlap the surest and shortest, and runs of one kind as one."""
    kept: list[Flaw] = []
    taken: set[int] = set()
    for flaw in sorted(flaws, key=lambda flaw: (flaw.kind == "unverified", flaw.end - flaw.start, flaw)):
        if taken.isdisjoint(range(flaw.start, flaw.end)):
            taken.update(range(flaw.start, flaw.end))
            kept.append(flaw)
    merged: list[Flaw] = []
    for flaw in sorted(kept):
        if merged and merged[-1].end == flaw.start and merged[-1][2:] == flaw[2:]:
            flaw = flaw._replace(start=merged.pop().start)
        merged.append(flaw)
    return merged
