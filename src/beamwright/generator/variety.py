"""Wording that varies between rows: several flawless texts are sampled for each shape, and a record picks its own."""

import zlib
from collections.abc import Sequence
from dataclasses import replace
from itertools import pairwise

from beamwright.checking.protocol import score
from beamwright.generator.options import Options
from beamwright.generator.result import Result
from beamwright.generator.searching import Searcher
from beamwright.generator.style import Style, avoided_spans
from beamwright.search import Hypothesis
from beamwright.text.schema import Frame

WIDTH, CONSENSUS_SAMPLES = 6, 16
# Past these, a network's samples stumble in ways that its checker does not see.
TYPICAL = 0.8  # the least share of the most typical text's consensus
MARGIN = 12.0  # the most log-probability less than the likeliest text's


def varied(searcher: Searcher, frames: Sequence[Frame], options: Options) -> dict[int, Result]:
    """The results of the frames for which that works."""
    voice, searcher = searcher.voice, replace(searcher, style=Style(options.avoid))
    consensus = "learned" if voice.has_consensus else CONSENSUS_SAMPLES
    changes = {"search": "sample", "beam": WIDTH, "overgenerate": voice.variety.samples, "consensus": consensus}
    sampling = options.model_copy(update=changes | {"greedy_first": False, "final": True})
    rows = [at for at, frame in enumerate(frames) if voice.fits(frame)]
    offers: dict[int, list[Hypothesis]] = {}  # by the identity of a shape's samples
    picked = {}
    for at, found in zip(
        rows, searcher.found([frames[at] for at in rows], sampling, voice.variety.samples), strict=True
    ):
        if id(found) not in offers:
            typical = [one for one in found if one.judged >= max(TYPICAL * found[0].judged, 0) and not one.cut]
            likeliest = max((one.log_prob for one in typical), default=0.0)
            likely = [one for one in typical if one.log_prob >= likeliest - MARGIN]
            offers[id(found)] = _most_unlike(likely, voice.variety.wordings)
        if own := offers[id(found)]:
            number = zlib.crc32(f"{options.seed} {frames[at].record}".encode(errors="replace"))
            picked[at] = [own[(number * len(own)) >> 32]]
    checked = searcher.checked([frames[at] for at in picked], list(picked.values()))
    return {
        at: Result((one,))
        for at, [one] in zip(picked, checked, strict=True)
        if score(one.verdict) == 0 and not avoided_spans(one.text, options.avoid, frames[at])
    }


def _most_unlike(texts: list[Hypothesis], count: int) -> list[Hypothesis]:
    """The first, and then each time the one with the most runs of three tokens that are new."""
    if len(texts) <= count:
        return texts
    runs = [set(pairwise(pairwise(one.tokens))) for one in texts]
    kept, seen = [0], runs[0]
    while len(kept) < count:
        kept.append(max((at for at in range(len(texts)) if at not in kept), key=lambda at: len(runs[at] - seen)))
        seen = seen | runs[kept[-1]]
    return [texts[at] for at in kept]
