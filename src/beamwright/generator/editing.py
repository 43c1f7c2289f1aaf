"""The editorial options: wording that varies between rows, phrases to avoid, and a limit on length."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import replace
from typing import Any

from beamwright.checking.protocol import score
from beamwright.checking.statements import check_whole
from beamwright.generator.fallback import faithfully, wider
from beamwright.generator.options import Options
from beamwright.generator.result import Candidate, Result
from beamwright.generator.searching import Searcher
from beamwright.generator.style import Style, avoided_spans, may_hold
from beamwright.generator.variety import varied
from beamwright.generator.voice import Voice
from beamwright.text.schema import Frame
from beamwright.text.tokens import SENTENCE_ENDS

UNEDITED: dict[str, Any] = {"avoid": (), "max_chars": None}
_SENTENCE_BREAK = re.compile(rf"(?<=[{''.join(SENTENCE_ENDS)}])\s+|(?<=[。！？])")


def edited(searcher: Searcher, frames: Sequence[Frame], options: Options, backup: Voice | None) -> list[Result]:
    """Each frame's result. Only a text that breaks an option is searched for again, so the others stay as they were."""
    results = varied(searcher, frames, options) if options.variety else {}

    def attempt(rows: Sequence[int], trying: Searcher, settings: Options) -> list[int]:
        """Keep each row's better result. Returns the rows for which a search wrote an avoided phrase."""
        offending = []
        for at, found in zip(rows, _spoken(trying, [frames[at] for at in rows], settings, backup), strict=True):
            result = _without_avoided(searcher, frames[at], found, options.avoid)
            offending += [at] * (result.text != found.text and (found.way != "plain" or not any(trying.style)))
            results[at] = max(results[at], result, key=_merit) if at in results else result
        return offending

    offending = attempt([at for at in range(len(frames)) if at not in results], searcher, options)
    avoiding = replace(searcher, style=Style(options.avoid))
    # A value can change the words beside it, so that what suits its shape does not suit a row.
    attempt(attempt(offending, avoiding, options), replace(avoiding, by_shape=False), options)
    if limit := options.max_chars:
        for voice in filter(None, (searcher.voice, backup)):
            long = [at for at, one in results.items() if len(one.text) > limit and voice.fits(frames[at])]
            terse = replace(searcher, voice=voice, style=Style(options.avoid, shortest=True))
            attempt(long, terse, _for_brevity(options, voice))
        results = {at: _marked_if_long(result, limit) for at, result in results.items()}
    return [results[at] for at in range(len(frames))]


def suspects(texts: Sequence[str], options: Options) -> Iterator[int]:
    """Quickly, all the texts that may break an option."""
    if options.max_chars:
        yield from (at for at, text in enumerate(texts) if len(text) > options.max_chars)
    if options.avoid:
        yield from (at for at, text in enumerate(texts) if may_hold(text, options.avoid))


def _spoken(searcher: Searcher, frames: Sequence[Frame], options: Options, backup: Voice | None) -> list[Result]:
    if not frames:
        return []
    if options.fallback:
        return faithfully(searcher, frames, options, backup)
    return [Result(tried.candidates) for tried in searcher.attempts(frames, options)]


def _for_brevity(options: Options, voice: Voice) -> Options:
    settings = wider(options, voice.max_tokens).model_copy(update={"fallback": False, "margin": None})
    return settings.model_copy(update={"steps": (0,)}) if voice.exhaustive else settings


def _merit(result: Result) -> tuple[float, ...]:
    """No fact is given up for the sake of length."""
    flaws = 0 if result.faithful else score(result.verdict)
    return result.faithful, bool(result.text), not result.cut, flaws, -len(result.text)


def _without_avoided(searcher: Searcher, frame: Frame, result: Result, avoid: tuple[str, ...]) -> Result:
    """The last resort, which also holds for plain statements: drop each sentence that has an avoided phrase."""
    if not avoid:
        return result
    (best, *others), text, voice = result.candidates, result.text, searcher.voice
    while spans := avoided_spans(text, avoid, frame):
        text = _without_sentence(text, *spans[0])
    if text != best.text:
        best = Candidate(text, check_whole(searcher.checker, voice.schema, voice.surface, [frame.record], [text])[0])
    if best.verdict.having("missing") and not best.verdict.note:
        best = replace(best, verdict=replace(best.verdict, note="no wording without the avoided phrases was found"))
    return replace(result, candidates=(best, *(one for one in others if not avoided_spans(one.text, avoid, frame))))


def _marked_if_long(result: Result, limit: int) -> Result:
    best, *others = result.candidates
    unmet = f"longer than {limit} characters" if len(best.text) > limit else ""
    return Result((best, *(one for one in others if len(one.text) <= limit)), result.way, unmet)


def _without_sentence(text: str, start: int, end: int) -> str:
    breaks = [found.end() for found in _SENTENCE_BREAK.finditer(text)]
    before = max((at for at in breaks if at <= start), default=0)
    after = min((at for at in breaks if at >= end), default=len(text))
    return (text[:before] + text[after:]).strip()
