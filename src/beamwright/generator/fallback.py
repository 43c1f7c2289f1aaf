"""What to do when no text passes the fact check: search wider, say the record in parts, state the facts plainly."""

from collections.abc import Sequence
from dataclasses import replace
from typing import NamedTuple

from beamwright.checking.statements import check_whole
from beamwright.generator.options import Options
from beamwright.generator.result import Candidate, Result, Way
from beamwright.generator.searching import Attempt, Searcher
from beamwright.generator.voice import Voice
from beamwright.records import Fact, Record, slot_key
from beamwright.text.schema import Frame, Schema

WIDER_EVERY = 3


class _Spoken(NamedTuple):
    way: Way
    candidates: tuple[Candidate, ...]  # a search's best texts; for 'split' and 'plain', the sentences found

    @property
    def sentences(self) -> tuple[Candidate, ...]:
        return self.candidates if self.way == "split" else self.candidates[:1]


def faithfully(
    searcher: Searcher, frames: Sequence[Frame], options: Options, backup: Voice | None = None
) -> list[Result]:
    spoken = _speak(searcher, frames, options, backup)
    results = {at: Result(one.candidates, one.way) for at, one in enumerate(spoken) if one.way != "split"}
    parted = [at for at in range(len(frames)) if at not in results]
    results.update(zip(parted, _joined(searcher, [(frames[at], spoken[at].sentences) for at in parted]), strict=True))
    return [results[at] for at in range(len(frames))]


def wider(options: Options, max_tokens: int) -> Options:
    """The options in force, with more of the search."""
    changes = {
        "search": "steered",
        "ranker": "facts",
        "order": "total",
        "beam": max(5, min(options.beam, 10)),
        "steps": tuple(range(0, options.max_tokens or max_tokens, WIDER_EVERY)),
        "margin": options.margin and 2 * options.margin,
        "final": True,
        "keep_rollouts": True,
        "greedy_first": False,
        "consensus": 0,
    }
    return options.model_copy(update=changes)


def _speak(searcher: Searcher, frames: Sequence[Frame], options: Options, backup: Voice | None) -> list[_Spoken]:
    voice = searcher.voice
    ways: list[tuple[Way, Searcher, Options]] = [("search", searcher, options)]
    if not (voice.exhaustive and searcher.by_shape and options.ranker == "facts" and options.max_tokens is None):
        ways.append(("wider", searcher, wider(options, voice.max_tokens)))
    if backup:
        settings = Options(ranker="facts", steps=backup.steps("best"), checker=options.checker)
        ways.append(("split", replace(searcher, voice=backup), settings))
    spoken: dict[int, _Spoken] = {}
    failed: dict[int, list[tuple[Way, Attempt]]] = {at: [] for at in range(len(frames))}
    for way, trying, settings in ways:
        todo = [at for at in failed if trying.voice.fits(frames[at])]
        for at, tried in zip(todo, trying.attempts([frames[at] for at in todo], settings), strict=True):
            verdict = tried.candidates[0].verdict
            # More search cannot mend what a checker is unable to judge, but its own sentence patterns can.
            if tried.whole and (verdict.faithful or not (verdict.faulty or (backup and searcher.by_shape))):
                spoken[at] = _Spoken(way, tried.candidates[:1] if way == "split" else tried.candidates)
                del failed[at]
            else:
                failed[at].append((way, tried))

    splits = {}
    for at, attempts in failed.items():
        true = [(way, one) for way, one in attempts if one.whole and not one.candidates[0].verdict.false]
        doubted = [_Spoken(way, one.candidates) for way, one in true if not one.candidates[0].verdict.faulty]
        verified = [one.candidates[0] for _, one in true if not one.candidates[0].verdict.unsupported or not backup]
        fullest = min(reversed(verified), key=lambda one: len(one.verdict.having("missing")), default=None)
        if doubted and not voice.schema.states(frames[at].record):
            spoken[at] = doubted[0]
        elif voice.exhaustive and fullest:
            spoken[at] = _Spoken("split", (fullest,) if fullest.text else ())
        else:
            splits[at] = _split(voice.schema, frames[at].record, fullest)
    parts = [voice.schema.frame(part) for _, records in splits.values() for part in records]
    said = iter(_speak(searcher, parts, options.model_copy(update={"n_best": 1}), backup) if parts else ())
    for at, (opening, records) in splits.items():
        spoken[at] = _Spoken("split", (*opening, *(one for _ in records for one in next(said).sentences)))
    return [spoken[at] for at in range(len(frames))]


def _split(schema: Schema, record: Record, true: Candidate | None) -> tuple[tuple[Candidate, ...], list[Record]]:
    """A text for some of the facts, if the search found one, and smaller records for the others."""
    anchors = [fact for fact in record.facts if slot_key(fact.slot) == schema.anchor]
    others = [fact for fact in record.facts if fact not in anchors]
    if not schema.states(record) or len(others) < 2:
        return (), []
    if true:
        missing = true.verdict.having("missing")
        if 0 < len(missing) < len(others) and set(anchors).isdisjoint(missing):
            return (true,), [Record((*anchors, *missing), record.act)]
    middle = (len(others) + 1) // 2
    return (), [Record((*anchors, *half), record.act) for half in (others[:middle], others[middle:])]


def _joined(searcher: Searcher, parted: Sequence[tuple[Frame, Sequence[Candidate]]]) -> list[Result]:
    """Each record's sentences, then its other facts stated plainly, checked as one text."""
    schema, surface = searcher.voice.schema, searcher.voice.surface
    texts: list[str] = []
    ways: list[Way] = []
    for frame, sentences in parted:
        said: set[Fact] = {fact for one in sentences for fact, status in one.verdict.facts if status != "missing"}
        implied = {
            item.fact
            for item in frame.items
            if item.slot in schema.slots and item.value in schema.slots[item.slot].silent
        }
        statements = [
            surface.statement(fact) for fact in frame.record.facts if fact not in said and fact not in implied
        ]
        texts.append(surface.space.join([*(surface.closed(one.text) for one in sentences), *statements]))
        ways.append("plain" if statements or not sentences else "split")
    verdicts = check_whole(searcher.checker, schema, surface, [frame.record for frame, _ in parted], texts)
    return [Result((Candidate(text, one),), way) for text, one, way in zip(texts, verdicts, ways, strict=True)]
