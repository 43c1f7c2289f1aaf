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

    def retry(rows: Sequence[int], trying: Searcher, settings: Options) -> None:
        for at, result in zip(rows, _spoken(trying, [frames[at] for at in rows], settings, backup), strict=True):
            if at not in results or _merit(result, frames[at], options) > _merit(results[at], frames[at], options):
                results[at] = result

    def offending() -> list[int]:
        return [at for at, one in results.items() if _offences(one.text, frames[at], options)]

    retry([at for at in range(len(frames)) if at not in results], searcher, options)
    if options.avoid:
        avoiding = replace(searcher, style=Style(options.avoid))
        retry(offending(), avoiding, options)
        # A value can change the words beside it, so that what suits its shape does not suit a row.
        retry(offending(), replace(avoiding, by_shape=False), options)
    if options.max_chars:
        for voice in filter(None, (searcher.voice, backup)):
            long = [at for at, one in results.items() if len(one.text) > options.max_chars and voice.fits(frames[at])]
            terse = replace(searcher, voice=voice, style=Style(options.avoid, shortest=True))
            retry(long, terse, _for_brevity(options, voice))
    return [_within_options(searcher, frame, results[at], options) for at, frame in enumerate(frames)]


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


def _offences(text: str, frame: Frame, options: Options) -> bool:
    return bool(avoided_spans(text, options.avoid, frame))


def _merit(result: Result, frame: Frame, options: Options) -> tuple[float, ...]:
    """Avoiding a phrase comes first. No fact is given up for the sake of length."""
    flaws = -1000.0 if result.cut else score(result.verdict)
    return (
        not _offences(result.text, frame, options),
        result.faithful,
        0 if result.faithful else flaws,
        -len(result.text),
    )


def _within_options(searcher: Searcher, frame: Frame, result: Result, options: Options) -> Result:
    """The last resort: drop each sentence that holds an avoided phrase, and mark a text that is too long."""
    if not (options.avoid or options.max_chars):
        return result
    best, *others = result.candidates
    limit = options.max_chars or float("inf")
    others = [one for one in others if len(one.text) <= limit and not _offences(one.text, frame, options)]
    if _offences(text := best.text, frame, options):
        voice = searcher.voice
        while spans := avoided_spans(text, options.avoid, frame):
            text = _without_sentence(text, *spans[0])
        [verdict] = check_whole(searcher.checker, voice.schema, voice.surface, [frame.record], [text])
        best = Candidate(text, verdict)
    if options.avoid and best.verdict.having("missing"):
        best = replace(
            best,
            verdict=replace(best.verdict, note=best.verdict.note or "no wording without the avoided phrases was found"),
        )
    too_long = len(best.text) > limit
    return Result((best, *others), result.way, f"longer than {options.max_chars} characters" if too_long else "")


def _without_sentence(text: str, start: int, end: int) -> str:
    breaks = [found.end() for found in _SENTENCE_BREAK.finditer(text)]
    before = max((at for at in breaks if at <= start), default=0)
    after = min((at for at in breaks if at >= end), default=len(text))
    return (text[:before] + text[after:]).strip()
