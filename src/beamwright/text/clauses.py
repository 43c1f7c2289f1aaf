"""Where a sentence's clauses part, and which of its words a negation bears on."""

from collections.abc import Sequence
from itertools import groupby

from beamwright.text.languages import Language
from beamwright.text.tokens import Span, fold

MARKS = frozenset(",;:，、；：،—")


def segment_spans(keys: Sequence[str], language: Language, whole: Sequence[bool] = ()) -> list[Span]:
    """The stretches between commas and conjunctions. Words marked in `whole` part nothing."""
    conjunctions, paired, joints = {*map(fold, language.conjunctions)}, False, []
    for at, key in enumerate(keys):
        joins = key in conjunctions and not paired and not is_open_end(keys, at, language)
        paired = key in language.pairing or (paired and key not in conjunctions)
        joints.append((key in MARKS or joins) and 0 < at < len(keys) - 1 and not (whole and whole[at]))
    runs = (list(run) for joint, run in groupby(range(len(keys)), joints.__getitem__) if not joint)
    return [(run[0], run[-1] + 1) for run in runs]


def is_open_end(keys: Sequence[str], at: int, language: Language) -> bool:
    """Whether these words are like the last two of '18 and over'."""
    joint, bound, following = (*keys[at : at + 3], "", "")[:3]
    is_bound = bound in language.prepositions | language.comparatives and (not following or following in MARKS)
    return is_bound and joint in (*language.conjunctions, *language.alternatives)


def is_denied(keys: Sequence[str], at: int, language: Language) -> bool:
    """Whether a negation bears on a word: one in its own stretch, or one that opens its list of 'no A, B or C'."""
    segments = [(keys[start:end], start <= at < end) for start, end in segment_spans(keys, language)]
    own = next((place for place, (_, holds) in enumerate(segments) if holds), 0)
    negated = [not language.negators.isdisjoint(words) for words, _ in segments]
    closing = next(
        (on for on in range(own, len(segments)) if not language.alternatives.isdisjoint(segments[on][0])), None
    )
    return negated[own] or (closing is not None and any(negated[:own]) and not any(negated[own : closing + 1]))
