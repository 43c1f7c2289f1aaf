"""One attempt at each of many records: search each shape once, write the texts, and have them checked."""

from collections.abc import Callable, Hashable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from itertools import islice
from typing import TYPE_CHECKING, NamedTuple

import numpy as np

from beamwright.checking.protocol import Checker, SteeringChecker, score
from beamwright.generator.constraints import Phrases, constrained
from beamwright.generator.memory import Memory
from beamwright.generator.options import Options
from beamwright.generator.planning import choose_ranker, make_plan, rows_per_record
from beamwright.generator.result import Candidate
from beamwright.generator.style import Style, holding_values, masked
from beamwright.generator.voice import Voice
from beamwright.search import Found, Hypothesis, Problem, Ranker, search
from beamwright.search.floor import FlooredDecoder
from beamwright.text.mentions import find
from beamwright.text.schema import Frame

if TYPE_CHECKING:
    from beamwright.rankers.trained import TrainedRanker

CHECKED_AT_ONCE = 1024
CHARACTER = 1e-5  # what one costs a text that should be short: no length outweighs a flaw
NO_TEXT = Hypothesis("", [], -np.inf, -np.inf, -np.inf, False)  # where constraints forbid every text
Watcher = Callable[["Searcher", Sequence[Frame], Options, Found, list], None]
"""Is shown each search, with its trace."""


class Attempt(NamedTuple):
    candidates: tuple[Candidate, ...]
    garbled: bool

    @property
    def whole(self) -> bool:
        """The best text is a sentence."""
        return not (self.garbled or self.candidates[0].cut)


@dataclass(frozen=True)
class Searcher:
    voice: Voice
    checker: Checker
    rankers: Mapping[str, TrainedRanker]
    by_shape: bool = True  # the checker judges all records of a shape alike
    memory: Memory | None = None
    watcher: Watcher | None = None
    style: Style = Style()  # noqa: RUF009 (it is immutable)

    def search(
        self, frames: Sequence[Frame], options: Options, trace: list | None = None, phrases: Sequence[Phrases] = ()
    ) -> Found:
        """One search of one batch, held to each frame's `phrases`: the prefix tree and every candidate."""
        voice = self.voice
        consensus = voice.consensus(frames) if options.consensus == "learned" else None
        ranker = self.ranker(frames, options)
        plan = make_plan(options, ranker, voice.policy(options.length_exponent), voice.max_tokens, consensus)
        if options.variety and options.search == "sample":
            plan = replace(plan, min_p=voice.variety.min_p, temperature=voice.variety.temperature)
        problem = self._constrained(voice.styled(self.style).problem(frames, plan), frames, phrases)
        trace = [] if self.watcher and trace is None else trace
        found = search(replace(problem, seeds=[seed + (options.seed << 32) for seed in problem.seeds]), plan, trace)
        if self.watcher:
            self.watcher(self, frames, options, found, trace or [])
        return found

    def ranker(self, frames: Sequence[Frame], options: Options) -> Ranker | None:
        """What a search of these frames is ranked by, before consensus breaks ties."""
        ranker = choose_ranker(options, self.voice, self.checker, self.rankers, frames)
        if ranker is None or not self.style.shortest:
            return ranker
        return lambda pools: ranker(pools) - CHARACTER * np.array([len(text) for text in pools.texts])

    def _constrained(self, problem: Problem, frames: Sequence[Frame], phrases: Sequence[Phrases]) -> Problem:
        if any(self.style) and self.voice.derails:
            problem = replace(problem, decoder=FlooredDecoder(problem.decoder, self.voice.variety.min_p))
        if not (avoid := self.style.avoid):
            return constrained(problem, phrases)
        values = [holding_values(avoid, frame) for frame in frames]

        def avoided(frame: Frame) -> list[str]:
            """A model that writes a value word by word must be free to begin it."""
            spelled = () if self.voice.writes_templates else frame.fillers.values()
            return [one for one in avoid if not any(find(value, one) for value in spelled)]

        pairs = zip(frames, phrases or [Phrases()] * len(frames), strict=True)
        demands = [
            Phrases(
                [one for one in own.required if not any(find(one, other) for other in avoided(frame))], avoided(frame)
            )
            for frame, own in pairs
        ]
        blind = replace(problem, render=lambda at, tokens: masked(problem.render(at, tokens), values[at], avoid))
        return replace(problem, constraints=constrained(blind, demands).constraints)

    def batches[T](self, frames: Iterable[T], options: Options) -> Iterator[list[T]]:
        """As many frames at a time as `search` should take."""
        size = self.voice.batch_rows // rows_per_record(options, self.voice.max_tokens)
        return chunks(frames, max(1, min(size, self.voice.batch_records)))

    def attempts(self, frames: Sequence[Frame], options: Options) -> list[Attempt]:
        if not options.greedy_first:
            return self._attempts(frames, options)
        greedy = options.model_copy(update={"search": "greedy", "ranker": "none", "consensus": 0})
        attempts = self._attempts(frames, greedy)
        flawed = [at for at, one in enumerate(attempts) if not one.whole or score(one.candidates[0].verdict) < 0]
        for at, attempt in zip(flawed, self._attempts([frames[at] for at in flawed], options), strict=True):
            attempts[at] = attempt
        return attempts

    def _attempts(self, frames: Sequence[Frame], options: Options) -> list[Attempt]:
        choosy = options.ranker == "facts" and options.final and isinstance(self.checker, SteeringChecker)
        finalists = max(options.n_best, getattr(self.checker, "finalists", 1) if choosy else 1)
        found = self.found(frames, options, finalists)
        candidates = self.checked(frames, [best[: options.n_best] for best in found])
        if flawed := [at for at, own in enumerate(candidates) if choosy and own[0].verdict.faulty]:
            others = self.checked([frames[at] for at in flawed], [found[at][options.n_best :] for at in flawed])
            for at, more in zip(flawed, others, strict=True):
                ranked = sorted([*candidates[at], *more], key=lambda one: (one.cut, -score(one.verdict)))
                candidates[at] = ranked[: options.n_best]
        if options.search == "steered" and options.ranker == "facts" and options.final:
            for at, more in self._forced(frames, [own[0] for own in candidates], options):
                # The first text stays unless forcing has made a better one.
                distinct = {one.text: one for one in [*candidates[at], *more]}.values()
                candidates[at] = sorted(distinct, key=lambda one: (one.cut, -score(one.verdict)))[: options.n_best]
        garbled = self.voice.garbled([list(own[0].tokens) for own in candidates]) if candidates else []
        return [Attempt(tuple(own), flag) for own, flag in zip(candidates, garbled, strict=True)]

    def _forced(
        self, frames: Sequence[Frame], best: Sequence[Candidate], options: Options
    ) -> Iterator[tuple[int, list[Candidate]]]:
        """New texts for the frames whose best text leaves out a value, if the model can be made to write it."""
        lacking = {at: (one.text, facts) for at, one in enumerate(best) if (facts := one.verdict.having("missing"))}
        required = {at: values for at in lacking if (values := self.voice.forced(frames[at], *lacking[at]))}
        forcing = options.model_copy(update={"search": "beam", "consensus": 0})
        for batch in self.batches(required, options):
            own, phrases = [frames[at] for at in batch], [Phrases(required[at]) for at in batch]
            found = self.search(own, forcing, phrases=phrases).best(options.n_best)
            yield from zip(batch, self.checked(own, found), strict=True)

    def found(self, frames: Sequence[Frame], options: Options, count: int) -> list[list[Hypothesis]]:
        """Search each shape once. A ranker that reads the finished text can tell records of one shape apart."""
        shared = self.by_shape and not callable(options.ranker)
        memory = self.memory if shared else None
        shapes: list[Hashable] = [self._shape(frame) if shared else frame.record for frame in frames]
        distinct = dict(zip(shapes, frames, strict=True))
        found = {key: known for key in distinct if (known := memory and memory.recall(key, options))}
        new = sorted((key for key in distinct if key not in found), key=lambda key: len(distinct[key].items))
        for batch in self.batches(new, options):
            searched = self.search([distinct[key] for key in batch], options).best(count)
            for key, best in zip(batch, searched, strict=True):
                found[key] = best or [NO_TEXT]
                if memory:
                    memory.keep(key, options, found[key])
        return [found[key] for key in shapes]

    def _shape(self, frame: Frame) -> Hashable:
        return self.voice.kind, self.voice.shape(frame), self.style, holding_values(self.style.avoid, frame)

    def checked(self, frames: Sequence[Frame], found: Sequence[list[Hypothesis]]) -> list[list[Candidate]]:
        """Write out each frame's hypotheses with its own values, and have the texts checked."""
        pairs = ((frame, one) for frame, own in zip(frames, found, strict=True) for one in own)
        candidates: list[Candidate] = []
        for chunk in chunks(pairs, CHECKED_AT_ONCE):
            texts = self.voice.realise([frame for frame, _ in chunk], [one.tokens for _, one in chunk])
            verdicts = self.checker.check([frame.record for frame, _ in chunk], texts)
            for (_, one), text, verdict in zip(chunk, texts, verdicts, strict=True):
                candidates.append(Candidate(text, verdict, one.score, tuple(one.tokens), one.cut))
        remaining = iter(candidates)
        return [list(islice(remaining, len(own))) for own in found]


def chunks[T](items: Iterable[T], size: int) -> Iterator[list[T]]:
    remaining = iter(items)
    return iter(lambda: list(islice(remaining, size)), [])
