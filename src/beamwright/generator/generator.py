"""The generator: a model, and the searches that turn records into texts with it."""

import os
from collections.abc import Collection, Iterable, Iterator, Sequence
from dataclasses import replace
from itertools import chain, islice
from pathlib import Path
from typing import TYPE_CHECKING, Any

from beamwright.checking.kinds import load_checker
from beamwright.checking.protocol import Checker, StoredChecker
from beamwright.checking.statements import check_whole
from beamwright.checking.verdict import Verdict
from beamwright.errors import InputError
from beamwright.generator import folder as folders
from beamwright.generator.checks import texts_for, without
from beamwright.generator.editing import edited
from beamwright.generator.filling import Filler
from beamwright.generator.loading import open_model
from beamwright.generator.memory import Memory
from beamwright.generator.options import Options, resolve
from beamwright.generator.result import Candidate, Result
from beamwright.generator.searching import CHECKED_AT_ONCE, Searcher, Watcher, chunks
from beamwright.generator.voice import Voice
from beamwright.records import Row, as_rows
from beamwright.records.blocks import as_blocks
from beamwright.records.rows import row_columns
from beamwright.search import Found
from beamwright.text.schema import DEFAULT_ACT, Frame

if TYPE_CHECKING:
    from beamwright.rankers.trained import TrainedRanker

CHUNK = 2048  # records held at a time


class Generator:
    def __init__(
        self,
        voice: Voice,
        defaults: dict[str, Any] | None = None,
        folder: Path | None = None,
        *,
        checker: Checker | None = None,
        backup: Voice | None = None,
        device: str | None = None,
    ) -> None:
        """`defaults` are options that are saved with the model. `checker` is the model's own.

        `backup` is a model of sentence patterns with the same schema, for the records that `voice` fails.
        """
        self.voice, self.defaults, self.folder, self.device = voice, defaults or {}, folder, device
        self.checker, self.backup = checker or voice.default_checker(), backup
        self.rankers: dict[str, TrainedRanker] = {}
        self._named_checkers: dict[str, Checker] = {}

    @property
    def slots(self) -> frozenset[str]:
        """The keys of the spoken slots. A reader must not take one for the text, even if it is called 'output'."""
        return frozenset(key for key, slot in self.voice.schema.slots.items() if slot.use != "unspoken")

    @classmethod
    def load(
        cls, model: str | os.PathLike[str] | None = None, *, device: str | None = None, precision: str | None = None
    ) -> Generator:
        """Open a model folder, a Hugging Face model by its name or folder, or the bundled E2E model."""
        parts = open_model(model, device, precision)
        generator = cls(parts.voice, parts.defaults, parts.folder, checker=parts.checker, device=device)
        generator.rankers, generator.backup = parts.rankers, parts.backup
        return generator

    def save(self, folder: str | os.PathLike[str], *, overwrite: bool = False) -> None:
        folder = Path(folder)
        folders.check_free(folder, overwrite)
        manifest = folders.Manifest(kind=self.voice.kind, options=self.defaults)
        writers = {"model": self.voice.save} | {name: ranker.save for name, ranker in self.rankers.items()}
        writers |= {"backup": self.backup.save} if self.backup else {}
        if isinstance(self.checker, StoredChecker):
            manifest.checker, writers["checker"] = self.checker.kind, self.checker.save
        manifest.parts = {name: folders.write_part(folder, name, write) for name, write in writers.items()}
        folders.commit(folder, manifest)
        self.folder = folder

    def generate(self, records: Any, *, ignore: Collection[str] = (), **options: Any) -> list[Result]:
        """One result per record, in order.

        `records` holds dicts, MR strings or Records, or is a data frame or a file's Path. `ignore` names columns to
        leave unspoken, and `sheet` and `encoding` say how to read a file. The other options are those of `Options`.
        """
        return list(self.stream(records, ignore=ignore, **options))

    def stream(
        self,
        records: Any,
        *,
        ignore: Collection[str] = (),
        sheet: str | None = None,
        encoding: str | None = None,
        **options: Any,
    ) -> Iterator[Result]:
        """`generate`, lazily and in constant memory."""
        settings = self.options(**options)
        rows = as_rows(records, slots=self.slots, sheet=sheet, encoding=encoding)
        if settings.keywords:
            from beamwright.metrics.slot_errors import SlotKeywords  # The metrics are slow to import.
            from beamwright.rankers.slots import warn_if_references_fail

            first = list(islice(rows, 500))
            spoken = [replace(row, record=self.frame(row, ignore).record) for row in first]
            warn_if_references_fail(spoken, self.voice.schema, SlotKeywords.read(settings.keywords))
            rows = chain(first, rows)
        frames, memory = (self.frame(row, ignore) for row in rows), Memory()
        return (result for chunk in chunks(frames, CHUNK) for result in self.speak(chunk, settings, memory))

    def columns(
        self,
        records: Any,
        *,
        ignore: Collection[str] = (),
        sheet: str | None = None,
        encoding: str | None = None,
        **options: Any,
    ) -> dict[str, list[Any]]:
        """What `generate -o` adds to a table, as in `frame.assign(**generator.columns(frame))`.

        For a large table it is many times faster than `generate`, which builds a verdict for each row.
        """
        filler = Filler(self, self.options(**options), ignore)
        columns: dict[str, list[Any]] = {name: [] for name in filler.names}
        for block in as_blocks(records, self.slots, sheet=sheet, encoding=encoding):
            for name, cells in filler.fill(block).items():
                columns[name] += cells
        return columns

    def check(
        self,
        records: Any,
        texts: Iterable[str],
        *,
        ignore: Collection[str] = (),
        sheet: str | None = None,
        encoding: str | None = None,
        checker: str | Checker | None = None,
        allow_missing: bool = False,
    ) -> list[Verdict]:
        """The fact check of anyone's texts, one for each record. With `allow_missing`, facts may go unsaid."""
        rows = list(as_rows(records, slots=self.slots, sheet=sheet, encoding=encoding))
        texts = texts_for(rows, texts)
        verdicts = self.judge([self.frame(row, ignore) for row in rows], texts, checker)
        return [verdict.allowing_missing() for verdict in verdicts] if allow_missing else verdicts

    def judge(self, frames: Sequence[Frame], texts: Sequence[str], checker: Any = None) -> list[Verdict]:
        """`check`, for records that are framed already."""
        voice, judge = self.voice, self._checker(checker)
        pairs = zip(chunks((f.record for f in frames), CHECKED_AT_ONCE), chunks(texts, CHECKED_AT_ONCE), strict=True)
        return [verdict for chunk in pairs for verdict in check_whole(judge, voice.schema, voice.surface, *chunk)]

    def options(self, **given: Any) -> Options:
        options = resolve(given, self.defaults, self.voice)
        self._checker(options.checker)
        return options

    def frame(self, row: Row, ignore: Collection[str] = ()) -> Frame:
        """Raises InputError, with the row's place, for a record that this model cannot be asked to say."""
        record = without(row, ignore, self.voice.schema)
        self.voice.admit(row_columns(row), ignore)
        return self.voice.schema.frame(record, row.place)

    def speak(
        self, frames: Sequence[Frame], options: Options, memory: Memory | None = None, watcher: Watcher | None = None
    ) -> list[Result]:
        """A record with nothing to say gets an empty text, so that outputs stay aligned with rows."""
        silent = [not frame.items and frame.act == DEFAULT_ACT for frame in frames]
        sayable = [frame.sayable() for frame, skip in zip(frames, silent, strict=True) if not skip]
        searcher = replace(self._searcher(options), memory=memory, watcher=watcher)
        found = iter(edited(searcher, sayable, options, self.backup))
        results = [Result((Candidate("", Verdict()),)) if skip else next(found) for skip in silent]
        return [result.lacking(frame.unknown) for result, frame in zip(results, frames, strict=True)]

    def search(self, frames: Sequence[Frame], options: Options, trace: list | None = None) -> Found:
        """One search of one batch, with no fallback: the prefix tree and every candidate."""
        return self._searcher(options).search(frames, options, trace)

    def batches[T](self, frames: Iterable[T], options: Options) -> Iterator[list[T]]:
        """As many frames at a time as `search` should take."""
        return self._searcher(options).batches(frames, options)

    def _searcher(self, options: Options) -> Searcher:
        return Searcher(self.voice, self._checker(options.checker), self.rankers, by_shape=options.checker is None)

    def _checker(self, asked: Any) -> Checker:
        if isinstance(asked, str):
            if asked not in self._named_checkers:
                self._named_checkers[asked] = load_checker(asked, None, self.voice.schema, self.device)
            return self._named_checkers[asked]
        if asked is not None and not isinstance(asked, Checker):
            raise InputError("a checker is a name, or an object with a method check(records, texts)")
        return self.checker if asked is None else asked
