"""A text laid against its record: where each value is said, and the text with placeholders in those places."""

from collections.abc import Container, Iterator
from itertools import combinations, islice, product
from typing import NamedTuple

import regex

from beamwright.records import Fact
from beamwright.text.grammar import Grammar, Side, cased_like
from beamwright.text.mentions import Phrase, Searchable, Wanted, locate, phrase, substitute
from beamwright.text.schema import (
    FLAGS,
    NON_VALUES,
    Frame,
    Item,
    Schema,
    Slot,
    is_unsigned,
    placeholder_for,
    placeholder_kind,
)
from beamwright.text.spelling import NUMBER_WORDS, respell
from beamwright.text.tokens import SENTENCE_ENDS, Span, Words, fold, is_placeholder, split, to_tokens

LIST_MARKS = frozenset(",、，;&/")
MOST_READINGS = 60  # of a text of up to 100 words; fewer of a longer one


class Aligned(NamedTuple):
    frame: Frame
    text: Words
    spans: dict[str, list[Span]]  # placeholder -> the spans of words that say its value
    grammar: Grammar
    unsaid: frozenset[Fact] = frozenset()  # the copied values that the text lacks

    def words(self, placeholders: Container[str]) -> Words:
        """The text, with these placeholders in place of their values, and the words beside them in their usual form."""
        chosen = {span: name for name, spans in self.spans.items() if name in placeholders for span in spans}
        text = substitute(self.text, chosen)
        places = [at for at, word in enumerate(text.words) if is_placeholder(word)]
        for at, (start, end) in zip(places[::-1], sorted(chosen, reverse=True), strict=True):
            name, rest = text.words[at], text.words[at + 1 : at + 2]
            if self.text.words[end - 1] in SENTENCE_ENDS and (not rest or rest[0].istitle()):
                text = text.replacing(at + 1, at + 1, ["."], [False])  # 'Acme Inc.' ended its sentence itself.
            value = self.frame.fillers.get(name) or self.text.words[start]
            for side in ("after", "before"):
                text = _in_usual_form(self.grammar, text, at, value, side)
        return text

    def delexicalised(self) -> Words:
        """The text as a model would write it."""
        known = {item.predicate for item in self.frame.items if item.slot}
        return self.words(self.frame.fillers.keys() - known)

    def template(self) -> list[str]:
        return to_tokens(self.delexicalised())

    def other_readings(self) -> Iterator[Words]:
        """What else may have been filled to give this text: equal values swapped, or words that a value absorbs."""
        return islice(self._other_readings(), min(MOST_READINGS, MOST_READINGS * 100 // (len(self.text.words) + 1)))

    def _other_readings(self) -> Iterator[Words]:
        fillers = self.frame.fillers
        for one, other in combinations(fillers, 2):
            if phrase(fillers[one]) == phrase(fillers[other]):
                swapped = {one: self.spans.get(other, []), other: self.spans.get(one, [])}
                yield self._replace(spans=self.spans | swapped).delexicalised()
        text = self.delexicalised()
        places = [at for at, word in enumerate(text.words) if word in fillers][::-1]
        options = [[*self.grammar.absorbed(text.words[at], fillers[text.words[at]])] for at in places]
        # The fewest changes first, and at most three.
        for count in (1, 2, 3):
            for chosen in combinations([n for n, own in enumerate(options) if own], count):
                for wordings in product(*(options[n] for n in chosen)):
                    changed = text
                    for n, (before, after) in zip(chosen, wordings, strict=True):
                        changed = _with_wording(changed, places[n], 0, after, "after")
                        changed = _with_wording(changed, places[n], 0, before, "before")
                    yield changed


def align(schema: Schema, frame: Frame, text: str | Words) -> Aligned:
    """Worded values are looked for too, under their slot's placeholder: training sometimes swaps them for it."""
    sought = list(_sought(schema, frame))
    wanted = [Wanted(placeholder_kind(name)[1:-1], spelled) for name, _, spelled in sought]

    def fit(slot: str, around: list[str]) -> float:
        known = schema.slots.get(slot)
        return known.copy_rate / 100 + sum([known.neighbours.get(word, 0.0) for word in around]) if known else 0.0

    searchable = Searchable(split(text) if isinstance(text, str) else text, [one.spellings[0] for one in wanted])
    spans: dict[str, list[Span]] = {}
    unsaid = set()
    located = locate(searchable, wanted, fit, lambda words: words == ("one",) or schema.everyday.issuperset(words))
    for (name, item, _), found in zip(sought, located, strict=True):
        if found:
            spans.setdefault(name, []).extend(map(searchable.in_words, found))
        elif item and item.placeholder:
            unsaid.add(item.fact)
    for name in spans.keys() & frame.fillers.keys():
        if (slot := schema.slots.get(name[1:-1])) and slot.listing:
            spans[name] = _as_lists(schema.grammar, slot, searchable.text, spans[name])
    return Aligned(frame, searchable.text, spans, schema.grammar, frozenset(unsaid))


def _sought(schema: Schema, frame: Frame) -> Iterator[tuple[str, Item | None, tuple[Phrase, ...]]]:
    """Each value's placeholder, its item unless it is an entity, and its spellings."""
    named = {item.placeholder for item in frame.items if not item.subject}
    yield from ((name, None, _entity(schema, text)) for name, text in frame.fillers.items() if name not in named)
    for item in (item for item in frame.items if not item.subject):
        slot, name = schema.slots.get(item.slot) or Slot(item.slot), item.placeholder or placeholder_for(item.slot)
        if item.placeholder or not (name in named or item.value in FLAGS or item.value in NON_VALUES):
            named.add(name)
            yield name, item, _spellings(schema, slot, item.fact.value[is_unsigned(name) :])


def _spellings(schema: Schema, slot: Slot, value: str) -> tuple[Phrase, ...]:
    whole = phrase(respell(value, slot.spelling))
    others = [phrase(value), *_less_article(schema, whole)]
    is_small = value.isdecimal() and len(value) < 3 and int(value) < len(NUMBER_WORDS)
    if is_small and schema.grammar.language == "en" and slot.copy_rate > 0.5:
        others.append((NUMBER_WORDS[int(value)],))
    return tuple(dict.fromkeys([whole, *others]))


def _less_article(schema: Schema, whole: Phrase) -> list[Phrase]:
    return [whole[1:]] if len(whole) > 1 and whole[0] in schema.grammar.known.articles else []


def _entity(schema: Schema, value: str) -> tuple[Phrase, ...]:
    """Texts write 'A.F.C.' without stops, '17.3 metres' with other units, and cut 'Abilene, Texas' (but no list)."""
    whole = phrase(value)
    shorter = _less_article(schema, whole)
    shorter += [phrase(regex.sub(marks, "", value)) for marks in (r"(?<=\p{L})\.", ",", r"(?<=\p{L})[.,]")]
    shorter += [whole[:1] if regex.fullmatch(r"[\d.]+ \p{Ll}\w+", value) else whole]
    shorter += [] if regex.search(r", \p{Ll}", value) else [phrase(value.split(", ")[0])]
    return tuple(dict.fromkeys([whole, *shorter]))


def _as_lists(grammar: Grammar, slot: Slot, text: Words, spans: list[Span]) -> list[Span]:
    """Mentions that only commas, 'and' and articles part are one."""
    assert slot.listing
    articles = set(phrase(" ".join(slot.listing.articles.values())))
    articles |= {"an"} if "a" in articles else set()
    joiners = LIST_MARKS.union(articles, phrase(slot.listing.last), phrase(slot.listing.pair))
    joiners |= {fold(word) for word in grammar.known.conjunctions[:1]}
    merged: list[Span] = []
    for start, end in sorted(spans):
        if merged and joiners.issuperset(map(fold, text.words[merged[-1][1] : start])):
            start = merged.pop()[0]
        else:
            while start and fold(text.words[start - 1]) in articles and (not merged or start > merged[-1][1]):
                start -= 1
        merged.append((start, end))
    return merged


def _in_usual_form(grammar: Grammar, text: Words, at: int, value: str, side: Side) -> Words:
    """Undo what `fill` does to the words on one side of the placeholder at `at`."""
    for form in grammar.forms_at(text.words[at], side):
        chosen = form.chosen(value, grammar.language)
        if chosen and chosen != form.usual and not _stands(text, at, form.usual, side):
            if _stands(text, at, chosen, side):
                return _with_wording(text, at, len(split(chosen).words), form.usual, side)
    return text


def _stands(text: Words, at: int, wording: str, side: Side) -> bool:
    words = phrase(wording)
    start = at + 1 if side == "after" else at - len(words)
    if start < 0 or tuple(map(fold, text.words[start : start + len(words)])) != words:
        return False
    return text.spaced[at + 1] == wording[0].isspace() if side == "after" else text.spaced[at] == wording[-1].isspace()


def _with_wording(text: Words, at: int, count: int, wording: str, side: Side) -> Words:
    """Put `wording` in the place of `count` words beside the placeholder at `at`."""
    if not wording:
        return text
    words, spaced, _ = split(wording)
    replaced = text.words[at + 1 : at + 1 + count] if side == "after" else text.words[at - count : at]
    words = cased_like(" ".join(words), " ".join(replaced)).split(" ")
    if side == "after":
        return text.replacing(at + 1, at + 1 + count, words, [wording[0].isspace(), *spaced[1:]])
    text = text.replacing(at - count, at, words, [text.spaced[at - count], *spaced[1:]])
    text.spaced[at - count + len(words)] = wording[-1].isspace()
    return text
