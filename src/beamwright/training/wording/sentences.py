"""From training sentences to patterns: trimmed of what no column supports, and shortened for any subset of columns."""

import heapq
import math
from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field, replace
from itertools import count, pairwise

from beamwright.checking.learned.lexicon import Lexicon
from beamwright.text.conditions import ACT, Condition
from beamwright.text.languages import Language
from beamwright.text.mentions import phrase
from beamwright.text.patterns import Pattern, pattern_text
from beamwright.text.phrases import Sentence
from beamwright.text.reduction import SAFE, Reducer, Word, Wording, keys_of
from beamwright.text.schema import Schema, is_negative, is_unsigned, placeholder_column, placeholder_for
from beamwright.text.surface import Surface
from beamwright.text.tokens import is_placeholder
from beamwright.training.wording.corpus import Corpus, Example, Written, placeholders
from beamwright.training.wording.headers import from_headers
from beamwright.training.wording.subjects import learn_reducer
from beamwright.training.wording.support import Support
from beamwright.training.wording.usage import Usage
from beamwright.training.wording.vocabulary import sentences_of

MOST_SOURCES, MOST_SHORTENED = 400, 6000  # sentences that are shortened, and results of that
MOST_SENTENCES = 1500
ALL_SUBSETS, DEEPEST = 7, 2  # Of a sentence with more facts than the first, only so many are dropped in every way.
ALTERNATIVES = 5  # patterns kept for the same columns under the same conditions
ODD, MOST_COST = 10.0, 80.0  # the cost of a run of three words that no text has, given 100 texts; the most in all


@dataclass
class Source:
    wording: Wording
    stop: str  # its full stop, or ""
    act: str
    count: int = 0
    openings: int = 0
    cost: float = 0.0  # of the edits that made it
    # Its placeholders, and whether a value of theirs had digits.
    numeric: set[tuple[str, bool]] = field(default_factory=set)


def learn_patterns(
    schema: Schema, corpus: Corpus, lexicon: Lexicon, support: Support, surface: Surface
) -> list[Pattern]:
    """Every pattern that the texts give, the cheapest first. The lexicon is told of those made from headers."""
    reducer = learn_reducer(schema, corpus)
    usage = Usage(corpus)
    sources = _sources(schema, corpus, support, reducer)
    sources.sort(key=lambda source: (-source.count, usage.oddness(source.wording) / len(source.wording)))
    fewest = _fewest_texts(schema, corpus, support)
    sources = [source for source in sources if source.count >= fewest][:MOST_SENTENCES]
    acts = Counter(example.aligned.frame.act for example in corpus.examples)
    for source in sources:
        source.cost += max(0, math.log(acts[source.act] / source.count))
    odd = 0.0 if corpus.is_repetitive else ODD * min(1, len(corpus) / 100)
    patterns: dict[tuple[str, str], Pattern] = {}
    for source in _shortened(schema, sources, reducer):
        if not corpus.is_repetitive and usage.is_slip(source.wording):
            continue
        source.cost = min(source.cost + odd * usage.oddness(source.wording), MOST_COST)
        pattern = _pattern(schema, lexicon, surface, source)
        is_bare = len(source.wording) == 1 and pattern.placeholders and corpus.language.code == "en"
        if (pattern.placeholders or pattern.says or len(schema.acts) > 1) and not is_bare and _has_signs(pattern):
            patterns.setdefault((pattern.text, source.act), pattern)
    last_resorts = [replace(one, cost=one.cost + 3 * odd) for one in from_headers(schema, corpus, reducer, surface)]
    lexicon.always_true = set(sentences_of([one for one in last_resorts if not one.opens], corpus.language))
    return sorted([*patterns.values(), *last_resorts], key=lambda one: one.cost)


def best_patterns(patterns: Sequence[Pattern]) -> list[Pattern]:
    """The first few for each set of columns and conditions."""
    seen = Counter[tuple]()
    kept = []
    for pattern in patterns:
        seen[key := (frozenset(pattern.placeholders), pattern.says, pattern.when)] += 1
        kept += [pattern] * (seen[key] <= ALTERNATIVES)
    return kept


def _fewest_texts(schema: Schema, corpus: Corpus, support: Support) -> float:
    """How many texts must have a sentence for it to be trusted."""
    if support.says_more and len(corpus) > 30:
        return max(2, 0.01 * len(corpus))
    return 2 if corpus.is_repetitive and not corpus.is_small and len(schema.acts) == 1 else 1


def _sources(schema: Schema, corpus: Corpus, support: Support, reducer: Reducer) -> list[Source]:
    sources: dict[tuple[Sentence, str], Source] = {}
    trimmed: dict[Sentence, tuple[Wording, float]] = {}
    for example in corpus.examples:
        frame, sound = example.aligned.frame, support.sound(example)
        if schema.states(frame.record):
            for one in sound:
                if one.keys not in trimmed:
                    wording, cost = _trimmed(support.wording(one), reducer)
                    trimmed[one.keys] = _with_fitting_articles(wording, schema) if cost else wording, cost
            parts = [(*trimmed[one.keys], one) for one in sound]
        elif sound == example.sentences and example.is_whole and sound:  # 'No hotel has A. Try B?' is one thought.
            stopped = [(*support.wording(one, False), *_stop(one.words[len(one.keys) :])) for one in sound[:-1]]
            parts = [((*(word for own in stopped for word in own), *support.wording(sound[-1], False)), 0.0, sound[-1])]
        else:
            continue
        for wording, cost, written in parts:
            if wording:
                stop = "".join(written.words[len(written.keys) :])
                wording = _tied_to_its_antecedent(wording, written, example, corpus.language)
                source = sources.setdefault((keys_of(wording), frame.act), Source(wording, stop, frame.act, cost=cost))
                source.count, source.cost = source.count + 1, min(source.cost, cost)
                source.numeric |= {(name, _has_digits(value)) for name, value in frame.fillers.items()}
                source.openings += written is example.sentences[0] or len(parts) < len(sound)
    return list(sources.values())


def _tied_to_its_antecedent(wording: Wording, written: Written, example: Example, language: Language) -> Wording:
    """'That is less than last year' needs the sentence before it whole, or it would point at another number."""
    if wording[0].key not in language.pointers or not any(one.other for word in wording for one in word.needs):
        return wording
    before = example.sentences[: example.sentences.index(written)][-1:]
    given = {Condition(placeholder_column(name), "given") for one in before for name in placeholders(one.keys)}
    return (wording[0]._replace(needs=wording[0].needs | given), *wording[1:])


def _with_fitting_articles(wording: Wording, schema: Schema) -> Wording:
    """'an old inn' may have lost its adjective."""
    words = list(wording)
    for at, (word, following) in enumerate(pairwise(wording)):
        if word.key in ("a", "an") and schema.grammar.language == "en":
            value = "thing" if is_placeholder(following.key) else following.text
            article = schema.grammar.fill((f"{word.text} ", "<>", ""), {"<>": value}).partition(" ")[0]
            words[at] = word._replace(text=article, key=article.lower())
    return tuple(words)


def _stop(marks: list[str]) -> Wording:
    return tuple(Word(mark, False, mark) for mark in marks)


def _trimmed(wording: Wording, reducer: Reducer) -> tuple[Wording, float]:
    """The sentence without its unsupported words, keeping all the facts that it can; empty if no edits do that."""
    cost = 0.0
    while (flaws := _flaws(wording)) and _columns(wording):
        edits = [edit for edit in reducer.edits(wording) if _flaws(edit[0]) < flaws and _columns(edit[0])]
        if not edits:
            return (), cost
        wording, price = min(edits, key=lambda edit: (-len(_columns(edit[0])), _flaws(edit[0]), edit[1], -len(edit[0])))
        cost += price / 3
    return () if _flaws(wording) else wording, cost


def _shortened(schema: Schema, sources: Sequence[Source], reducer: Reducer) -> Iterator[Source]:
    """The sources, and what edits make of the commonest, in order of cost. Each keeps the conditions of its words."""
    order, shortened = count(), MOST_SOURCES if len(sources) < 2 * MOST_SOURCES else MOST_SOURCES // 4
    queue = [(source.cost, next(order), source, 0 if at < shortened else None) for at, source in enumerate(sources)]
    heapq.heapify(queue)
    seen: set[tuple[Sentence, str]] = set()
    reached: defaultdict[tuple, int] = defaultdict(int)
    while queue:
        cost, _, source, dropped = heapq.heappop(queue)
        wording = source.wording
        if (keys_of(wording), source.act) in seen:
            continue
        seen.add((keys_of(wording), source.act))
        yield replace(source, cost=cost)
        reached[kind := (_columns(wording), frozenset().union(*(word.needs for word in wording)), source.act)] += 1
        if dropped is None or len(seen) > len(sources) + MOST_SHORTENED or (dropped and reached[kind] > ALTERNATIVES):
            continue
        if any(word.key in ".?!。" for word in wording[:-1] if not word.column) and len(schema.acts) > 1:
            continue
        edits = [*reducer.edits(wording), *_generalised(schema, wording)]
        if len(_columns(wording)) > ALL_SUBSETS and dropped >= DEEPEST:
            edits = _from_either_end(wording, edits)
        for shorter, price in edits:
            if _columns(shorter):
                less = dropped + (len(_columns(shorter)) < len(_columns(wording)))
                edited = _edited(source, _with_fitting_articles(shorter, schema), reducer)
                heapq.heappush(queue, (cost + price, next(order), edited, less))


def _from_either_end(wording: Wording, edits: list[tuple[Wording, float]]) -> list[tuple[Wording, float]]:
    """Only the edits that drop a sentence's first facts or its last ones, which lead to each fact alone."""
    columns = [word.column for word in wording if word.column]
    return [edit for edit in edits if not _columns(edit[0]).issuperset((*columns[1:2], columns[-1]))]


def _edited(source: Source, wording: Wording, reducer: Reducer) -> Source:
    named, was_named = (any(word.key == reducer.subject for word in own) for own in (wording, source.wording))
    return replace(source, wording=wording, openings=source.openings if named == was_named else source.count * named)


def _generalised(schema: Schema, wording: Wording) -> Iterator[tuple[Wording, float]]:
    """A familiar value, said word for word, gives way to a placeholder, so that new values can be said."""
    keys = keys_of(wording)
    for column in sorted(_columns(wording)):
        slot = schema.slots[column]
        for words in map(phrase, sorted(slot.worded)) if slot.use == "mixed" else ():
            start = next((at for at in range(len(keys)) if keys[at : at + len(words)] == words), None)
            if start is not None and any(word.column == column for word in wording[start : start + len(words)]):
                name = placeholder_for(column)
                rest = (
                    *wording[:start],
                    Word(name, wording[start].spaced, name, column),
                    *wording[start + len(words) :],
                )
                if sum(word.column == column for word in rest) == 1:
                    yield rest, SAFE


def _pattern(schema: Schema, lexicon: Lexicon, surface: Surface, source: Source) -> Pattern:
    wording, keys = source.wording, keys_of(source.wording)
    cues = [found.cue for found in lexicon.cued(keys, schema.grammar.known)]
    when = {condition for word in wording for condition in word.needs}
    when.update(condition for found in lexicon.ruled(keys, schema.grammar.known) for condition in found.rule.when)
    when.update(condition for cue in cues for condition in cue.when)
    when.update([Condition(ACT, "one of", (source.act,))] * (len(schema.acts) > 1))
    when.update(_of_like_values(schema, source))
    words = [_cased(word, at, surface) for at, word in enumerate(wording)]
    text = pattern_text(words, [word.spaced for word in wording]) + source.stop
    text = surface.closed(text) if surface.ends_texts else text
    opens = None if 0.1 < source.openings / source.count < 0.9 else source.openings > source.count / 2
    says = tuple(sorted({cue.column for cue in cues}))
    return Pattern(text, says, tuple(sorted(when)), round(source.cost, 2), opens)


def _has_signs(pattern: Pattern) -> bool:
    """Whether each number that has lost its minus stands among words that are only used below zero."""
    below_zero = {one.column for one in pattern.when if one.test == "at most" and any(map(is_negative, one.values))}
    return below_zero.issuperset(map(placeholder_column, filter(is_unsigned, pattern.placeholders)))


def _of_like_values(schema: Schema, source: Source) -> Iterator[Condition]:
    """A sentence that was written around '£20-25' may not read well around 'cheap'."""
    for word in (word for word in source.wording if is_placeholder(word.key)):
        values = schema.slots[word.column].familiar
        unlike = sorted(value for value in values if (word.key, _has_digits(value)) not in source.numeric)
        if 0 < len(unlike) < len(values):
            yield Condition(word.column, "one of", tuple(unlike), negated=True)


def _has_digits(value: str) -> bool:
    return any(map(str.isdecimal, value))


def _cased(word: Word, at: int, surface: Surface) -> str:
    """Edits move words to and from the start of a sentence."""
    if at == 0 and surface.capitals and not is_placeholder(word.key):
        return word.text[:1].upper() + word.text[1:]
    return word.text


def _columns(wording: Wording) -> frozenset[str]:
    return frozenset(word.column for word in wording if word.column)


def _flaws(wording: Wording) -> int:
    return sum(word.unsupported for word in wording)
