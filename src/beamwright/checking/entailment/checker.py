"""Joins the tagger's opinion of each word and each fact with the exact rules' findings."""

import warnings
from collections.abc import Collection, Iterator, Sequence
from dataclasses import replace
from functools import cached_property
from itertools import groupby
from typing import TYPE_CHECKING

import numpy as np
from anyascii import anyascii

from beamwright.checking.entailment.encoding import Tag
from beamwright.checking.entailment.language import is_english
from beamwright.checking.entailment.opinions import WORD, Opinion, doubt, opinions
from beamwright.checking.exact import ExactRules, Findings
from beamwright.checking.values import ValueChecker
from beamwright.checking.verdict import Kind, Status, Unsupported, Verdict
from beamwright.errors import InputError, import_extra
from beamwright.records import Fact, Record
from beamwright.text.schema import DEFAULT_ACT, NON_VALUES, Schema, act_key, value_key

if TYPE_CHECKING:
    from beamwright.checking.entailment.model import Model

THRESHOLD = 0.5  # of doubt in a word or a fact; docs/results/checking.md says how it was chosen
OWN_THRESHOLD = 0.05  # A search seeks out the tagger's slips, so a model's own texts are unverified from this doubt on.


class EntailmentChecker(ValueChecker):
    """A search is steered by the cheap checks that this inherits, and the model reads its best texts."""

    finalists = 5
    threshold = THRESHOLD

    def __init__(
        self, schema: Schema, optional: Collection[str] = (), model: Model | None = None, own_texts: bool = False
    ) -> None:
        """With no `model` it is loaded at first need. If that fails, there is a warning and texts are unverified."""
        super().__init__(schema, optional)
        self._given_model, self._own_texts = model, own_texts

    @classmethod
    def load(cls, folder: None, schema: Schema, device: str | None) -> EntailmentChecker:
        return cls(schema, model=_bundled())

    @property
    def model(self) -> Model | None:
        return self._given_model or self._own_model

    @cached_property
    def _own_model(self) -> Model | None:
        try:
            return _bundled()
        except InputError as error:
            warnings.warn(f"texts will be unverified: {error}", stacklevel=1)
            return None

    def check(self, records: Sequence[Record], texts: Sequence[str]) -> list[Verdict]:
        if not (model := self.model):
            return super().check(records, texts)
        pairs = list(zip(records, texts, strict=True))
        obstacles = {pair: _obstacle(*pair) for pair in pairs}
        readable = [pair for pair, obstacle in obstacles.items() if not obstacle]
        readings = zip(readable, self.read(model, readable), strict=True)
        verdicts = {pair: self.verdict(*pair, *reading) for pair, reading in readings}
        return [verdicts.get(pair) or self._unread(*pair, obstacles[pair]) for pair in pairs]

    def read(self, model: Model, pairs: Sequence[tuple[Record, str]]) -> Iterator[tuple[Findings, Opinion]]:
        """The model is shown each figure as the text spells it, so that it has only to judge whose the figure is."""
        findings = [ExactRules(record.facts, self.schema).read(text) for record, text in pairs]
        shown = [
            {fact: replace(fact, value=exact.spellings.get(fact, fact.value)) for fact in record.facts}
            for (record, _), exact in zip(pairs, findings, strict=True)
        ]
        respelled = [([*facts.values()], text) for facts, (_, text) in zip(shown, pairs, strict=True)]
        for exact, facts, (words, judged) in zip(findings, shown, opinions(model, respelled), strict=True):
            yield exact, Opinion(words, {fact: judged[same] for fact, same in facts.items() if same in judged})

    def verdict(self, record: Record, text: str, exact: Findings, opinion: Opinion) -> Verdict:
        sure, openings = OWN_THRESHOLD if self._own_texts else self.threshold, _openings(text)

        def status(fact: Fact) -> Status:
            if fact not in opinion.facts or value_key(fact.value) in NON_VALUES.keys() - {"none"}:
                return "unverified"
            tags = opinion.facts[fact]
            if doubt(tags) <= self.threshold and fact not in exact.lacking:
                allowed = OWN_THRESHOLD if _has_untraced_name(fact, openings) else sure
                return "said" if doubt(tags) <= allowed else "unverified"
            contradicted = tags[Tag.WRONG] > (tags[Tag.ABSENT] if doubted else self.threshold)
            return "wrong" if contradicted else "missing"

        doubted = _joined(text, exact.unsupported, list(_doubted(text, opinion, self.threshold)))
        facts = tuple((fact, status(fact)) for fact in record.facts)
        if doubted or not self._own_texts:  # Lesser doubts would only blur the spans that are already found.
            return Verdict(facts, doubted)
        return Verdict(facts, tuple(span._replace(kind="unverified") for span in _doubted(text, opinion, sure)))

    def _unread(self, record: Record, text: str, obstacle: str) -> Verdict:
        """The exact rules' findings. A name or a word that is not found may have been translated."""
        exact = ExactRules(record.facts, self.schema).read(text, english=is_english(record, text))
        lacking = exact.lacking if text.strip() else set(record.facts)
        facts = tuple[tuple[Fact, Status], ...](
            (fact, "missing" if fact in lacking else "unverified") for fact in record.facts
        )
        rest = [Unsupported(0, len(text), text, "unverified", obstacle)] if text.strip() else []
        return Verdict(facts, (*exact.unsupported, *rest))


def _doubted(text: str, opinion: Opinion, threshold: float) -> Iterator[Unsupported]:
    """Each run of words with half the doubt that it takes, if one of them has all of it."""
    for doubtful, group in groupby(opinion.words.items(), lambda word: doubt(word[1]) > threshold / 2):
        spans, tags = zip(*group, strict=True)
        if doubtful and max(map(doubt, tags)) > threshold:
            start, end, total = spans[0][0], spans[-1][1], np.sum(tags, 0)
            kind: Kind = "wrong" if total[Tag.WRONG] > total[Tag.ABSENT] else "added"
            yield Unsupported(start, end, text[start:end], kind)


def _openings(text: str) -> set[str]:
    return {word[:3] for word in WORD.findall(anyascii(text).lower())}


def _has_untraced_name(fact: Fact, openings: set[str]) -> bool:
    """No word starts like one of a triple's names. 'Dutch' is right, but the tagger may accept any word there."""
    names = [name for name in (fact.subject, fact.value) if fact.subject and name and name[0].isupper()]
    return any(openings.isdisjoint(_openings(name)) for name in names)


def _bundled() -> Model:
    return import_extra("beamwright.checking.entailment.model", "hf").bundled()


def _obstacle(record: Record, text: str) -> str:
    """Why the model cannot judge the text, if it cannot."""
    if not WORD.search(text):
        return "the text has no words"
    if act_key(record.act) != DEFAULT_ACT:
        return "only statements are judged, not other dialogue acts"
    return "" if is_english(record, text) else "the text is not in English"


def _joined(text: str, exact: list[Unsupported], doubted: list[Unsupported]) -> tuple[Unsupported, ...]:
    """One span for each stretch. Where two overlap, the graver kind stands."""
    kinds: list[Kind] = ["wrong", "added", "unverified"]
    joined: list[Unsupported] = []
    for span in sorted([*exact, *doubted]):
        if joined and span.start < joined[-1].end:
            last = joined.pop()
            graver = min(last, span, key=lambda one: (kinds.index(one.kind), not one.reason))
            end = max(last.end, span.end)
            reason = graver.reason if (graver.start, graver.end) == (last.start, end) else ""
            span = Unsupported(last.start, end, text[last.start : end], graver.kind, reason)
        joined.append(span)
    return tuple(joined)
