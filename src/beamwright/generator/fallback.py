"""What to do when no text passes the fact check: search wider, then split the record, then state the facts plainly."""

from collections.abc import Callable, Sequence
from typing import NamedTuple

from beamwright.checking.verdict import Verdict
from beamwright.generator.options import Options
from beamwright.generator.result import Candidate, Result, Way
from beamwright.generator.voice import Voice
from beamwright.records import Fact, Record, slot_key
from beamwright.text.schema import DEFAULT_ACT, Frame


class Attempt(NamedTuple):
    candidates: tuple[Candidate, ...]
    garbled: bool

    @property
    def true(self) -> bool:
        """The best text is a whole sentence and says nothing false, though it may leave facts out."""
        best = self.candidates[0]
        return not (self.garbled or best.cut or best.verdict.added or best.verdict.having("wrong"))

    @property
    def passes(self) -> bool:
        return self.true and self.candidates[0].verdict.faithful


Attempting = Callable[[Sequence[Frame], Options], list[Attempt]]


class _Spoken(NamedTuple):
    result: Result
    sentences: Sequence[Candidate]  # the model's own, without the facts stated plainly


def faithfully(voice: Voice, attempt: Attempting, frames: Sequence[Frame], options: Options) -> list[Result]:
    return [spoken.result for spoken in _speak(voice, attempt, frames, options)]


def _speak(voice: Voice, attempt: Attempting, frames: Sequence[Frame], options: Options) -> list[_Spoken]:
    results: dict[int, _Spoken] = {}
    failed: dict[int, Attempt] = {}
    todo = [at for at, frame in enumerate(frames) if voice.fits(frame)]
    wider = Options(
        ranker="facts",
        beam=max(5, min(options.beam, 10)),
        steps=tuple(range(0, voice.max_tokens, 3)),
        n_best=options.n_best,
        margin=options.margin and 2 * options.margin,
        max_tokens=options.max_tokens,
    )
    ways: dict[Way, Options] = {"search": options, "wider": wider}
    for way, settings in ways.items():
        for at, tried in zip(todo, attempt([frames[at] for at in todo], settings), strict=True):
            if tried.passes:
                results[at] = _Spoken(Result(tried.candidates, way), tried.candidates[:1])
            else:
                failed[at] = tried
        todo = [at for at in todo if at not in results]

    splits = {at: _split(voice, frame, failed.get(at)) for at, frame in enumerate(frames) if at not in results}
    parts = [voice.schema.frame(part) for _, records in splits.values() for part in records]
    spoken = iter(_speak(voice, attempt, parts, options.model_copy(update={"n_best": 1})) if parts else ())
    for at, (opening, records) in splits.items():
        results[at] = _joined(voice, frames[at].record, opening, [next(spoken) for _ in records])
    return [results[at] for at in range(len(frames))]


def _split(voice: Voice, frame: Frame, tried: Attempt | None) -> tuple[Candidate | None, list[Record]]:
    """A text for some of the facts, if the search found one, and smaller records for the others."""
    schema, record = voice.schema, frame.record
    anchors = [fact for fact in record.facts if slot_key(fact.slot) == schema.anchor]
    others = [fact for fact in record.facts if fact not in anchors]
    # Only plain statements about one thing can be split: 'no hotel has A and B' is not 'none has A; none has B'.
    states = frame.act == DEFAULT_ACT or (frame.act == next(iter(schema.acts), "") and anchors)
    if not states or len(anchors) > 1 or len(others) < 2:
        return None, []
    if tried and tried.true:
        missing = tried.candidates[0].verdict.having("missing")
        if len(missing) < len(others) and set(anchors).isdisjoint(missing):
            return tried.candidates[0], [Record((*anchors, *missing), record.act)]
    middle = (len(others) + 1) // 2
    return None, [Record((*anchors, *half), record.act) for half in (others[:middle], others[middle:])]


def _joined(voice: Voice, record: Record, opening: Candidate | None, parts: Sequence[_Spoken]) -> _Spoken:
    sentences = [*filter(None, [opening]), *(sentence for part in parts for sentence in part.sentences)]
    statuses = {fact: status for one in sentences for fact, status in one.verdict.facts if status != "missing"}
    unsaid: tuple[Fact, ...] = tuple(fact for fact in record.facts if fact not in statuses)
    texts = [voice.surface.closed(sentence.text) for sentence in sentences]
    if unsaid or not texts:
        texts.append(voice.surface.plainly(Record(unsaid, None if texts else record.act)))
    verdict = Verdict(tuple((fact, statuses.get(fact, "said")) for fact in record.facts))
    return _Spoken(
        Result((Candidate(" ".join(texts), verdict),), "plain" if unsaid or not sentences else "split"), sentences
    )
