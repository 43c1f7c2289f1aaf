"""The generator: a model, and the searches that turn records into texts with it."""

import os
from collections.abc import Collection, Hashable, Iterable, Iterator, Sequence
from dataclasses import replace
from functools import partial
from itertools import chain, islice
from pathlib import Path
from typing import Any, TypeVar

from beamwright.checking.verdict import Verdict
from beamwright.errors import InputError
from beamwright.fitting import default_device
from beamwright.generator import folder as folders
from beamwright.generator.fallback import Attempt, faithfully
from beamwright.generator.memory import Memory
from beamwright.generator.options import Options, resolve
from beamwright.generator.planning import as_ranker, make_plan, rows_per_record
from beamwright.generator.recurrent_voice import RecurrentVoice
from beamwright.generator.result import ADDED_COLUMNS, Candidate, Result
from beamwright.generator.voice import Voice
from beamwright.limits import MAX_TEXT_CHARACTERS
from beamwright.metrics.slot_errors import SlotKeywords
from beamwright.rankers.learned_consensus import LearnedConsensus
from beamwright.rankers.pairwise import Pairwise
from beamwright.rankers.pointwise import Pointwise
from beamwright.rankers.slots import slot_error_ranker, warn_if_references_fail
from beamwright.rankers.trained import TrainedRanker
from beamwright.records import Record, Row, as_rows, slot_key
from beamwright.search import Found, Ranker, search
from beamwright.text.schema import DEFAULT_ACT, Frame

CHUNK = 2048  # records held at a time
TRAINED_RANKERS: dict[str, type[TrainedRanker]] = {"pointwise": Pointwise, "pairwise": Pairwise, "stepwise": Pointwise}
T = TypeVar("T")


class Generator:
    def __init__(self, voice: Voice, defaults: dict[str, Any] | None = None, folder: Path | None = None) -> None:
        self.voice, self.defaults, self.folder = voice, defaults or {}, folder
        self.rankers: dict[str, TrainedRanker] = {}

    @property
    def slots(self) -> frozenset[str]:
        """The keys of the spoken slots. A reader must not take one for the text, even if it is called 'output'."""
        return frozenset(key for key, slot in self.voice.schema.slots.items() if slot.use != "unspoken")

    @classmethod
    def load(
        cls, model: str | os.PathLike[str] | None = None, *, device: str | None = None, precision: str | None = None
    ) -> "Generator":
        """Open a model folder, a Hugging Face model by its name or folder, or the bundled E2E model."""
        folder, device = folders.BUNDLED if model is None else Path(model), device or default_device()
        if model is not None and folders.is_published(model):
            published = _pretrained(f"{model}: no such model folder, and for a Hugging Face model").published(
                os.fspath(model), device, precision
            )
            return cls(published, published.defaults)
        manifest = folders.read_manifest(folder)
        part = folders.open_part(folder, manifest, "model")
        if manifest.kind != RecurrentVoice.kind:
            voice = _pretrained(f"{model}:").load(part, device, precision)
        elif precision in (None, "fp32"):
            voice = RecurrentVoice.load(part, device)
        else:
            raise InputError(f"the precision '{precision}' is for pretrained models; this one works in fp32")
        generator = cls(voice, manifest.options, folder)
        for name in manifest.parts.keys() & TRAINED_RANKERS.keys():
            part = folders.open_part(folder, manifest, name)
            generator.rankers[name] = TRAINED_RANKERS[name].load(part, device)
        return generator

    def save(self, folder: str | os.PathLike[str], *, overwrite: bool = False) -> None:
        folder = Path(folder)
        folders.check_free(folder, overwrite)
        writers = {"model": self.voice.save} | {name: ranker.save for name, ranker in self.rankers.items()}
        parts = {name: folders.write_part(folder, name, write) for name, write in writers.items()}
        folders.commit(folder, folders.Manifest(kind=self.voice.kind, options=self.defaults, parts=parts))
        self.folder = folder

    def generate(self, records: Any, *, ignore: Collection[str] = (), **options: Any) -> list[Result]:
        """One result per record, in order.

        `records` holds dicts, MR strings or Records, or is a data frame or a file's Path. `ignore` names columns to
        leave unspoken. The other options are those of `Options`.
        """
        return list(self.stream(records, ignore=ignore, **options))

    def stream(self, records: Any, *, ignore: Collection[str] = (), **options: Any) -> Iterator[Result]:
        """`generate`, lazily and in constant memory."""
        settings = self.options(**options)
        rows = as_rows(records, slots=self.slots)
        if settings.keywords:
            first = list(islice(rows, 500))
            spoken = [replace(row, record=self.frame(row, ignore).record) for row in first]
            warn_if_references_fail(spoken, self.voice.schema, SlotKeywords.read(settings.keywords))
            rows = chain(first, rows)
        frames, memory = (self.frame(row, ignore) for row in rows), Memory()
        return (result for chunk in chunks(frames, CHUNK) for result in self.speak(chunk, settings, memory))

    def check(self, records: Any, texts: Iterable[str], *, ignore: Collection[str] = ()) -> list[Verdict]:
        """The fact check of anyone's texts, one for each record."""
        rows, texts = list(as_rows(records, slots=self.slots)), [texts] if isinstance(texts, str) else list(texts)
        if len(rows) != len(texts):
            raise InputError(f"there are {len(rows)} records but {len(texts)} texts")
        for row, text in zip(rows, texts, strict=True):
            if len(text) > MAX_TEXT_CHARACTERS:
                raise InputError.at(
                    row.place, f"the text has {len(text)} characters; the limit is {MAX_TEXT_CHARACTERS}"
                )
        pairs = zip(chunks((self.frame(row, ignore) for row in rows), 512), chunks(texts, 512), strict=True)
        return [verdict for chunk in pairs for verdict in self.voice.check(*chunk)]

    def options(self, **given: Any) -> Options:
        return resolve(given, self.defaults, self._forecast is not None)

    def frame(self, row: Row, ignore: Collection[str] = ()) -> Frame:
        """Raises InputError, with the row's place, for a record that this model cannot be asked to say."""
        record = row.record
        ignored = {slot_key(name) for name in ignore}
        if "fact_check" in row.columns:  # A table that `generate` wrote can be read again.
            ignored |= set(map(slot_key, ADDED_COLUMNS)) - self.slots
        if ignored:
            record = Record(tuple(fact for fact in record.facts if slot_key(fact.slot) not in ignored), record.act)
        return self.voice.schema.frame(record, row.place)

    def speak(self, frames: Sequence[Frame], options: Options, memory: Memory | None = None) -> list[Result]:
        """A record with nothing to say gets an empty text, so that outputs stay aligned with rows."""
        silent = [not frame.items and frame.act == DEFAULT_ACT for frame in frames]
        frames = [frame for frame, skip in zip(frames, silent, strict=True) if not skip]
        attempt = partial(self._attempt, memory)
        if options.fallback:
            results = iter(faithfully(self.voice, attempt, frames, options))
        else:
            results = (Result(tried.candidates) for tried in attempt(frames, options))
        return [Result((Candidate("", Verdict()),)) if skip else next(results) for skip in silent]

    def search(self, frames: Sequence[Frame], options: Options, trace: list | None = None) -> Found:
        """One search of one batch, with no fallback: the prefix tree and every candidate."""
        policy = self.voice.policy(options.length_exponent)
        forecast = self._forecast.ranker(frames) if self._forecast and options.consensus == "learned" else None
        plan = make_plan(options, self._ranker(frames, options), policy, self.voice.max_tokens, forecast)
        problem = self.voice.problem(frames, plan)
        return search(replace(problem, seeds=[seed + (options.seed << 32) for seed in problem.seeds]), plan, trace)

    def batches(self, frames: Iterable[T], options: Options) -> Iterator[list[T]]:
        """As many frames at a time as `search` should take."""
        size = self.voice.batch_rows // rows_per_record(options, self.voice.max_tokens)
        return chunks(frames, max(1, min(size, self.voice.batch_records)))

    def _ranker(self, frames: Sequence[Frame], options: Options) -> Ranker | None:
        if callable(options.ranker):
            return as_ranker(options.ranker)
        if options.ranker == "slots":
            if not (options.keywords and isinstance(self.voice, RecurrentVoice)):
                raise InputError("the ranker 'slots' needs a keyword file, and a model that writes placeholders")
            return slot_error_ranker(SlotKeywords.read(options.keywords), self.voice.template)
        if options.ranker in self.rankers:
            return self.rankers[options.ranker].ranker(frames)
        if options.ranker in TRAINED_RANKERS:
            raise InputError(f"this model has no {options.ranker} ranker: train one with 'beamwright train-ranker'")
        if options.ranker not in ("facts", "none"):
            raise InputError(f"unknown ranker '{options.ranker}'")
        return self.voice.fact_ranker(frames) if options.ranker == "facts" else None

    @property
    def _forecast(self) -> LearnedConsensus | None:
        return self.voice.forecast if isinstance(self.voice, RecurrentVoice) else None

    def _attempt(self, memory: Memory | None, frames: Sequence[Frame], options: Options) -> list[Attempt]:
        if not options.greedy_first:
            return self._searched(memory, frames, options)
        attempts = self._searched(memory, frames, Options(search="greedy", max_tokens=options.max_tokens))
        flawed = [
            at for at, one in enumerate(attempts) if not one.passes or one.candidates[0].verdict.having("repeated")
        ]
        for at, attempt in zip(flawed, self._searched(memory, [frames[at] for at in flawed], options), strict=True):
            attempts[at] = attempt
        return attempts

    def _searched(self, memory: Memory | None, frames: Sequence[Frame], options: Options) -> list[Attempt]:
        """Search each shape once. A ranker that reads the finished text can tell records of one shape apart."""
        shapes: Sequence[Hashable]
        if callable(options.ranker):
            shapes, memory = [frame.record for frame in frames], None
        else:
            shapes = list(map(self.voice.shape, frames))
        distinct = dict(zip(shapes, frames, strict=True))
        found = {key: known for key in distinct if (known := memory and memory.recall(key, options))}
        new = sorted((key for key in distinct if key not in found), key=lambda key: len(distinct[key].items))
        for batch in self.batches(new, options):
            searched = self.search([distinct[key] for key in batch], options).best(options.n_best)
            for key, best in zip(batch, searched, strict=True):
                found[key] = best
                if memory:
                    memory.keep(key, options, best)
        pairs = [
            (frame, hypothesis.tokens) for frame, key in zip(frames, shapes, strict=True) for hypothesis in found[key]
        ]
        realised = (one for chunk in chunks(pairs, 1024) for one in self.voice.realise(*zip(*chunk, strict=True)))
        attempts = []
        for key in shapes:
            texts = list(zip(found[key], realised, strict=False))
            candidates = (Candidate(r.text, r.verdict, h.score, tuple(h.tokens), h.cut) for h, r in texts)
            attempts.append(Attempt(tuple(candidates), texts[0][1].garbled))
        return attempts


def _pretrained(opening: str) -> Any:
    """Imported late: transformers is an extra, and slow to load."""
    try:
        from beamwright.generator.pretrained_voice import PretrainedVoice
    except InputError as error:
        raise InputError(f"{opening} {error}") from None
    return PretrainedVoice


def chunks(items: Iterable[T], size: int) -> Iterator[list[T]]:
    remaining = iter(items)
    return iter(lambda: list(islice(remaining, size)), [])
