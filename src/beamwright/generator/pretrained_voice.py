"""A Hugging Face model that speaks records, fine-tuned or as published."""

import json
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path

from pydantic import TypeAdapter

from beamwright.checking.entailment.checker import EntailmentChecker
from beamwright.checking.protocol import Checker
from beamwright.checking.values import Coverage
from beamwright.fitting import chosen_device
from beamwright.generator.voice import Voice
from beamwright.limits import MAX_PHRASES
from beamwright.models.pretrained.finetuning import record_tokens
from beamwright.models.pretrained.linearise import Speller, as_respelled, linearise, restore
from beamwright.models.pretrained.model import LanguageModel
from beamwright.records import Fact, Record
from beamwright.search import Plan, Policy, Problem
from beamwright.text.mentions import find
from beamwright.text.schema import FLAGS, NON_VALUES, Frame, Schema, entity_text, value_key
from beamwright.text.surface import Surface


@dataclass
class PretrainedSpec:
    """What a folder holds besides transformers' own files."""

    schema: Schema = field(default_factory=Schema)
    max_tokens: int = 100
    optional_words: set[str] = field(default_factory=set)
    instruction: str = ""  # for a model that has not been fine-tuned


class PretrainedVoice(Voice):
    kind = "pretrained"
    batch_rows = 400_000

    def __init__(self, model: LanguageModel, description: PretrainedSpec) -> None:
        self.model, self.description = model, description
        self.schema, self.surface, self.max_tokens = description.schema, Surface(), description.max_tokens
        self.identity = f"{model.model.name_or_path} {model.asked_precision}"
        self.batch_records = model.batch_size(5 * self.max_tokens)
        self._speller, self._rules = Speller(model.tokenizer), model.rules(self.max_tokens)

    @classmethod
    def load(cls, folder: Path, device: str | None, precision: str | None) -> PretrainedVoice:
        return cls.described(json.loads((folder / "description.json").read_bytes()), folder, device, precision)

    @classmethod
    def described(cls, spec: dict, folder: Path, device: str | None, precision: str | None) -> PretrainedVoice:
        model = LanguageModel.load(str(folder), chosen_device(device), precision)
        return cls(model, TypeAdapter(PretrainedSpec).validate_python(spec))

    @classmethod
    def published(cls, name: str, device: str | None, precision: str | None) -> PretrainedVoice:
        description = PretrainedSpec(instruction="Write a sentence that states these facts: ")
        return cls(LanguageModel.load(name, chosen_device(device), precision), description)

    def save(self, folder: Path) -> None:
        (folder / "description.json").write_bytes(TypeAdapter(PretrainedSpec).dump_json(self.description))
        self.model.model.save_pretrained(folder)
        self.model.tokenizer.save_pretrained(folder, save_jinja_files=False)  # A part of a folder has no subfolders.

    @property
    def defaults(self) -> dict:
        """Chosen on WebNLG's validation set. With the facts seen to, texts need less reward for their length."""
        defaults = {"steps": list(self.steps("normal")), "margin": 3.0, "length_exponent": 0.5}
        # A model that was not taught the task seldom passes the check, however long the search.
        return (
            defaults | {"fallback": False, "horizon": self.model.horizon} if self.description.instruction else defaults
        )

    def policy(self, length_exponent: float | None) -> Policy:
        return self._rules.policy(length_exponent)

    def default_checker(self) -> Checker:
        return EntailmentChecker(self.schema, self.description.optional_words, own_texts=True)

    def language_model(self) -> LanguageModel:
        return self.model

    def steps(self, effort: str) -> tuple[int, ...]:
        return tuple(range(2, self.max_tokens, 4) if effort == "best" else range(4, self.max_tokens, 8))

    def fits(self, frame: Frame) -> bool:
        return self.model.room(self._tokens(frame.record, {})) >= self.max_tokens

    def problem(self, frames: Sequence[Frame], plan: Plan | None = None) -> Problem:
        rules = self._rules.following(plan) if plan else self._rules
        records = [frame.record for frame in frames]
        originals: list[dict[str, str]] = [{} for _ in frames]
        tokens = list(map(self._tokens, records, originals, strict=True))
        for record, source in zip(records, tokens, strict=True):
            self.model.check(source, rules.max_tokens, f"{record!s:.40}...")
        problem = self.model.problem(records, tokens, rules)
        return replace(
            problem,
            render=lambda source, generated: self._text(generated, originals[source]),
            spell=lambda source, text: self.model.spell(as_respelled(text, originals[source])),
        )

    def forced(self, frame: Frame, text: str, missing: Sequence[Fact]) -> Sequence[str]:
        """The absent values, and those that the text has word for word, so that none makes way for another."""
        absent = Coverage(frame, self.description.optional_words).absent(text)
        # A value that texts may put in their own words is absent only if the checker says so.
        absent |= {fact.value for fact in missing if fact.subject not in absent and not find(text, fact.value)}
        facts = frame.record.facts
        wordings = {fact.value: fact.value for fact in facts if value_key(fact.value) not in (*FLAGS, *NON_VALUES)}
        wordings |= {name: entity_text(name) for fact in facts if fact.subject for name in (fact.subject, fact.value)}
        self._speller.respell(linearise(frame.record), originals := dict[str, str]())
        writable = {
            name: wording
            for name, wording in wordings.items()
            if find(self._text(self.model.spell(as_respelled(f" {wording}", originals)), originals), wording)
        }
        if absent.isdisjoint(writable):
            return ()
        return [wording for name, wording in writable.items() if name in absent or find(text, wording)][:MAX_PHRASES]

    def realise(self, frames: Sequence[Frame], tokens: Sequence[list[int]]) -> list[str]:
        texts = []
        for frame, generated in zip(frames, tokens, strict=True):
            self._speller.respell(linearise(frame.record), originals := dict[str, str]())
            texts.append(self._text(generated, originals))
        return texts

    def _tokens(self, record: Record, originals: dict[str, str]) -> list[int]:
        text = self._speller.respell(linearise(record), originals)
        if self.description.instruction:
            return self.model.tokens(self.description.instruction + text)
        return record_tokens(self.model, text)

    def _text(self, tokens: list[int], originals: dict[str, str]) -> str:
        return restore(self._rules.stopping.text(tokens).strip(), originals)
