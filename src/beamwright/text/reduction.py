"""Shorter sentences from a longer one, for records that lack some of its facts.

Each edit removes whole phrases and adds no claim, so what is left is true wherever the sentence was.
"""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from enum import Enum, auto
from itertools import groupby, pairwise
from typing import NamedTuple

from beamwright.text.clauses import MARKS, is_open_end, segment_spans
from beamwright.text.conditions import Condition
from beamwright.text.languages import Language
from beamwright.text.mentions import CURRENCY
from beamwright.text.schema import is_unsigned
from beamwright.text.tokens import Span, fold, is_placeholder, split

SAFE, FAIR, AWKWARD = 1.5, 3.0, 6.0  # what an edit costs, by how well its result tends to read


class Word(NamedTuple):
    text: str
    spaced: bool
    key: str  # folded
    column: str = ""  # the column that it says, as a placeholder or in the texts' own words
    unsupported: bool = False
    needs: frozenset[Condition] = frozenset()
    aside: bool = False  # The sentence stands without it.

    @property
    def claims(self) -> bool:
        return bool(self.column or self.unsupported)


Wording = tuple[Word, ...]
"""A sentence without its full stop."""
Edit = tuple[Wording, float]


def plain_words(text: str) -> Wording:
    return tuple(Word(word, True, fold(word)) for word in text.split())


def keys_of(wording: Wording) -> tuple[str, ...]:
    return tuple(word.key for word in wording)


class Kind(Enum):
    CLAUSE = auto()  # it has a garden
    PREDICATE = auto()  # has a garden
    ADJUNCT = auto()  # with a garden
    ITEM = auto()  # a garden
    UNCLEAR = auto()


class Segment(NamedTuple):
    joint: Wording  # the marks and the conjunction before it
    body: Wording


@dataclass(frozen=True)
class Reducer:
    language: Language
    subject: str = ""  # the placeholder that names what a record is about
    naming: Wording = ()  # how a sentence starts with it: 'The <name>'
    pronoun: Wording | None = None  # what stands for it; empty in a language that drops subjects
    verbs: frozenset[str] = frozenset()
    numbers: frozenset[str] = frozenset()  # placeholders
    spaced: bool = True  # The script has spaces between words.
    endings: frozenset[str] = frozenset()  # the words that sentences have ended with

    def edits(self, wording: Wording) -> Iterator[Edit]:
        segments = self.segments(wording)
        edits = (
            *(edit for at in range(len(segments)) for edit in self._without_segment(segments, at)),
            *(edit for span in _claims(wording) for edit in self._without_phrase(wording, *span)),
            *self._with_other_subject(wording),
            *self._without_relative(wording),
            *_without_parenthesis(wording),
        )
        for shorter, cost in ((self._finished(shorter), cost) for shorter, cost in edits if shorter):
            if self._is_whole(shorter) and _brackets_match(shorter) >= _brackets_match(wording):
                if _words_for_signs(wording, shorter) == _words_for_signs(shorter, shorter):
                    yield shorter, cost

    def _finished(self, wording: Wording) -> Wording:
        """In Japanese and Korean a verb has another form where more clauses follow."""
        if not (final := self.language.finals.get(wording[-1].text)):
            return wording
        words = (wording[-1]._replace(text=text, key=fold(text), spaced=False) for text in split(final).words)
        return (*wording[:-1], *_spaced(tuple(words), wording[-1:]))

    def _is_whole(self, wording: Wording) -> bool:
        """Whether a sentence can end so."""
        last = wording[-1]
        dangles = self.language.verb_last or (last.key in self.language.small_words and not last.column)
        is_final = any(final.endswith(last.text) for final in self.language.finals.values())
        return last.key not in MARKS and (not dangles or is_final or last.key in self.endings)

    def segments(self, wording: Wording) -> list[Segment]:
        # A colon between two values is part of a time or a score.
        whole = [bool(w.column) or (w.key == ":" and not n.spaced) for w, n in pairwise(wording)]
        for start, end in _parentheses(wording):
            whole[start:end] = [True] * (end - start)
        spans = segment_spans([word.key for word in wording], self.language, [*whole, True])
        ends = [0, *(end for _, end in spans)]
        return [
            Segment(wording[last:start], wording[start:end]) for last, (start, end) in zip(ends, spans, strict=False)
        ]

    def _without_segment(self, segments: list[Segment], at: int) -> Iterator[Edit]:
        before, (joint, body), after = segments[:at], segments[at], segments[at + 1 :]
        hangs = at == 1 and not self._has_verb(before[0].body)  # 'In Rome, ...' or 'Spain and ...'
        if before and not (hangs and (self._is_adjunct(before[0].body) or self._is_half(before[0].body, joint))):
            yield _joined(self._closed(before, segments[-1].joint)), SAFE if self._stands(before) else AWKWARD
        if not after:
            return
        kind, following = self._kind(body, first=not before), self._kind(after[0].body)
        if following is Kind.UNCLEAR and after[1:] and self._kind(after[1].body) is Kind.PREDICATE and not before:
            following = (
                Kind.PREDICATE if self.language.is_content(after[0].body[0].key) else following
            )  # 'is A, grows B and is C'
        if following in (Kind.ITEM, Kind.UNCLEAR) and self._negates(body) and not self._opens_item(after[0].body):
            return  # 'no garden, garage or pool'
        if hangs and kind is Kind.CLAUSE and following is Kind.ADJUNCT and self._is_adjunct(before[0].body):
            return  # 'In May, X sold 5, beating'
        if following is Kind.ITEM and kind is not Kind.ITEM:
            if any(self._is_conjunction(later.joint) for later in after) and (head := self._head(body)):
                yield _joined([*before, Segment(joint, (*head, *_spaced(after[0].body))), *after[1:]]), SAFE
        elif before and following is Kind.PREDICATE and at == 1 and not self._has_verb(before[0].body):
            yield _joined([*before, Segment((), after[0].body), *after[1:]]), SAFE  # 'X, from Y, is'
        elif before and (following is not Kind.UNCLEAR or kind in (Kind.ITEM, Kind.UNCLEAR)):
            yield _joined([*before, *after]), SAFE
        elif not before:
            yield from self._promoted(body, kind, following, _joined([Segment((), after[0].body), *after[1:]]))

    def _promoted(self, first: Wording, kind: Kind, following: Kind, rest: Wording) -> Iterator[Edit]:
        """The sentence from its second segment on."""
        subject = self._subject(first) or self._common_subject(first)
        if following is Kind.CLAUSE or (kind is Kind.ITEM and following is Kind.ITEM):
            yield rest, SAFE
        elif following is Kind.PREDICATE and subject:
            yield (*subject, *_spaced(rest, first[len(subject) :][:1])), SAFE
        elif following is Kind.PREDICATE and self.pronoun == ():
            yield rest, FAIR
        elif rest[0].key in self.language.having and self.language.has and self.pronoun is not None:
            yield (*self.pronoun, *plain_words(self.language.has), *rest[1:]), FAIR

    def _closed(self, segments: list[Segment], last_joint: Wording) -> list[Segment]:
        """A list that has lost its end gets its 'and' back."""
        joint, body = segments[-1]
        listed = joint and self._is_conjunction(last_joint) and not self._is_conjunction(joint)
        if listed and self._kind(body) in (Kind.ITEM, Kind.PREDICATE) and self._has_verb(_joined(segments[:-1])):
            return [*segments[:-1], Segment(last_joint[-1:], body)]
        if listed and self._kind(body) is Kind.ITEM and self._head(segments[-2].body):
            return [*segments[:-1], Segment(last_joint[-1:], body)]
        return segments

    def _head(self, body: Wording) -> Wording:
        """What the items of a list share: 'It has', from 'It has 3 g of fat'."""
        leads = [at for at, word in enumerate(body) if word.key in self.verbs or word.key in self.language.having]
        if not leads or body[leads[-1]].claims:
            return ()
        head, item = body[: leads[-1] + 1], body[leads[-1] + 1 :]
        if head[-1].key in self.language.having:
            return head
        # In 'The high is 20', the head would give the next item this one's meaning.
        own = head[max((at + 1 for at, word in enumerate(head) if word.column), default=0) : -1]
        if any(self.language.is_content(word.key) for word in own) and head[-1].key != self.language.has:
            return ()
        return () if any(word.key in self.language.prepositions for word in item) else head

    def _without_phrase(self, wording: Wording, start: int, end: int) -> Iterator[Edit]:
        """Edits that remove the claim in these words, with the words that belong to it."""
        language, word = self.language, wording[start]
        if word.key in language.gendered:
            return
        if all(one.aside for one in wording[start:end]):
            rest = wording[end:]
            yield (*wording[:start], *(_spaced(rest, wording[start:]) if rest and rest[0].spaced else rest)), SAFE
            return
        while start and not wording[start].spaced and CURRENCY.match(wording[start - 1].key):
            start -= 1
        if (start and not wording[start].spaced and wording[start - 1].key not in "('") or _touches_claim(wording, end):
            return
        if language.code == "en":
            yield from self._without_attribute(wording, start, end)
        end = self._end_of_phrase(wording, start, end, word.key in self.numbers)
        before, after = wording[:start], wording[end:]
        previous, following = (before[-1] if before else None), (after[0] if after else None)
        if previous and following and (previous.key, following.key) == ("(", ")"):
            yield (*before[:-1], *after[1:]), SAFE
        if self._negates(wording[start:end]) and following and following.claims:
            return  # 'a non <food> place'
        in_noun = previous is None or previous.key in language.articles or previous.claims
        if word.key in self.verbs or (word.unsupported and previous and previous.key == self.subject):
            return
        if following and following.claims and in_noun and word.key != self.subject:
            if word.unsupported or not language.adjectives_follow:  # 'a <colour> <type>'
                yield (*before, *_spaced(after, wording[start:])), SAFE
        elif previous and previous.column and word.spaced and word.key != self.subject:
            if language.adjectives_follow or word.unsupported:
                yield (*before, *after), SAFE if language.adjectives_follow else FAIR
        if is_placeholder(word.key) and word.key not in (*self.numbers, self.subject) and end == start + 1:
            yield from self._without_noun(before, after)
        goes_on = following and language.is_content(following.key) and not following.claims  # 'in <colour> leather'
        if following and goes_on and not (following.key in self.verbs or self._is_adjunct(after)):
            return
        if word.key in self.numbers and self._is_kind_of(keys_of(before)) and self._is_adjunct(after):
            yield (*before[:-1], *after), FAIR
        if lead := self._lead(before, word.key == self.subject):
            kept = before[:-lead]
            ends_phrase = kept and (kept[-1].column or any(w.column for w in kept[-3:-1] if w.key in self.numbers))
            plain = [one.key for one in kept[:-1] if not one.column]  # 'a diesel car'
            ends_noun = plain and plain[-1] in language.articles and language.is_content(kept[-1].key)
            if kept[1:] and kept[-2].key in MARKS and not is_placeholder(kept[-1].key):
                ends_phrase = False  # 'X, born in Y,'
            measures = ends_phrase and not kept[-1].column and before[-lead].key in ("from", "von")  # '5 km from X'
            if word.key in self.numbers and lead == 1 and self._opens_a_range(kept):
                return
            if (ends_phrase or ends_noun) and not measures:
                yield (*kept, *after), SAFE if ends_phrase else FAIR
            elif following and following.key in language.prepositions and (not kept or kept[-1].key not in MARKS):
                yield (*kept, *after), FAIR

    def _without_attribute(self, wording: Wording, start: int, end: int) -> Iterator[Edit]:
        """'X is a 3-star hotel a short walk from the sea' stands without '3-star', and without all after 'hotel'."""
        language, keys = self.language, keys_of(wording)
        if start < 2 or keys[start - 1] not in ("a", "an"):
            return
        noun = next((at for at in range(end, len(keys)) if wording[at].spaced), None)
        is_measure = keys[start] in self.numbers and keys[end : end + 1] == ("-",)
        if (is_measure or keys[start].isdecimal()) and noun and language.is_content(keys[noun]):
            yield (*wording[:start], *wording[noun:]), SAFE
        is_after_noun = language.is_content(keys[start - 2]) and not language.copulas.isdisjoint(keys[: start - 3])
        if is_after_noun and "from" in keys[end : end + 2] and not any(word.claims for word in wording[end:]):
            yield wording[: start - 1], SAFE

    def _is_kind_of(self, keys: Sequence[str]) -> bool:
        """Whether the words end like 'is a flat of' or 'Piso de', whose noun stands without a measure."""
        language = self.language
        if len(keys) < 2 or keys[-1] not in language.of or not language.is_content(keys[-2]):
            return False
        if len(keys) == 2:
            return language.adjectives_follow
        return len(keys) > 3 and keys[-3] in language.articles and keys[-4] in language.copulas

    def _opens_a_range(self, wording: Wording) -> bool:
        """Without its end, 'pays £5 to £7' would state another amount. 'from £5' stays true."""
        keys = [word.key for word in wording if word.spaced or word.column]
        keys = [key for key in keys if not CURRENCY.match(key)]
        return bool(keys) and keys[-1] in self.numbers and keys[-2:-1] != ["from"]

    def _without_noun(self, before: Wording, after: Wording) -> Iterator[Edit]:
        """'X is a <type> rated at' gives 'X is rated at', and 'a <colour> <type>' gives 'a <colour> one'."""
        language, following = self.language, after[0].key if after else ""
        if len(before) > 1 and before[-1].key in language.articles and before[-2].key in language.copulas:
            if following not in language.having | language.relatives and self._is_adjunct(after):
                yield (*before[:-1], *after), SAFE
        elif language.code == "en" and before and not (following and language.is_content(following)):
            described = len(before) > 1 and before[-1].column and before[-2].key in language.articles
            if before[-1].key == "this" or described:
                yield (*before, *plain_words("one"), *after), FAIR if before[-1].key == "this" else AWKWARD

    def _end_of_phrase(self, wording: Wording, start: int, end: int, number: bool) -> int:
        """Past what is joined to a value, and its unit or noun: '20°C', '3 g of fat', 'the <area> area'."""
        language = self.language
        while end < len(wording) and not (
            wording[end].spaced or wording[end].claims or wording[end].key in {*MARKS, ")"}
        ):
            end += 1
        possessive = any(word.key in "'’" for word in wording[start:end])
        in_own_words = not is_placeholder(wording[end - 1].key) and wording[end - 1].claims
        if number and wording[end:] and is_open_end(keys_of(wording), end, language):
            return end + 2
        if not (number or possessive or in_own_words or (start and wording[start - 1].key in language.articles)):
            return end
        stop = end
        while stop < len(wording) and not wording[stop].claims and wording[stop].key not in self.verbs:
            word = wording[stop]
            tied = word.key in language.of and stop + 1 < len(wording) and not wording[stop + 1].claims
            unit = not word.spaced and word.key not in {*MARKS, ")"}
            is_last = all(one.key in MARKS for one in wording[stop + 1 : stop + 2])  # '$5 shipping'
            if not (unit or tied or (language.is_content(word.key) and (is_last or not self._is_participle(word.key)))):
                break
            stop += 1
        return stop

    def _lead(self, before: Wording, subject: bool) -> int:
        """How many words lead into a value: 'in', 'on the', 'rated at', 'with a speed of'. 0 with no preposition."""
        language, keys = self.language, [word.key for word in before]
        at = len(keys) - 1
        leading = language.articles | language.prepositions
        at -= (
            at >= 1 and language.is_content(keys[at]) and not before[at].claims and keys[at - 1] in leading
        )  # 'on platform'
        at -= at >= 0 and keys[at] in language.articles
        at -= at >= 1 and keys[at] in "'’"
        if at >= 1 and keys[at] in language.of and keys[at - 1] in self.verbs:
            return len(keys) - at  # 'va de'
        if at >= 1 and keys[at] in language.of and not subject:
            at -= 1
            while at >= 0 and language.is_content(keys[at]) and not before[at].claims and len(keys) - at < 5:
                at -= 1
            at -= at >= 0 and keys[at] in language.articles
        if at < 0 or not (keys[at] in language.prepositions or (subject and keys[at] in language.of)):
            return 0
        if before[at].claims or keys[at] in language.pairing:
            return 0
        while at >= 1 and keys[at - 1] in language.prepositions and not before[at - 1].claims:
            at -= 1
        described = at >= 2 and before[at - 2].column and keys[at - 2] != self.subject and not before[at - 1].claims
        if described and self._is_participle(keys[at - 1]):
            at -= 1
        return len(keys) - at

    def _without_relative(self, wording: Wording) -> Iterator[Edit]:
        """'X is a plant that likes sun' gives 'X is a plant' and 'X likes sun'."""
        subject, keys = self._subject(wording), [word.key for word in wording]
        at = next((at for at, key in enumerate(keys[:-2]) if key in ("that", "which", "qui")), 0)
        if subject and at > len(subject) + 2 and keys[len(subject)] in self.language.copulas:
            if not self._negates(wording[:at]):
                yield wording[: at - (keys[at - 1] in MARKS)], SAFE
                if self.language.prepositions.isdisjoint(keys[:at]):  # Otherwise it may describe a later noun.
                    yield (*subject, *wording[at + 1 :]), SAFE

    def _with_other_subject(self, wording: Wording) -> Iterator[Edit]:
        subject = self._subject(wording)
        rest = wording[len(subject) :]
        named = next((at for at, word in enumerate(wording[:3]) if word.key == self.subject), 0)
        labelled = named and self.language.is_content(wording[named - 1].key) and not wording[named - 1].claims
        if labelled and (wording[0].key in self.language.articles or (named == 1 and not self.language.articles)):
            yield (*wording[:named], *wording[named + 1 :]), FAIR  # 'Le gîte <name> a' gives 'Le gîte a'
        for at in (at for at, word in enumerate(wording) if at and is_placeholder(word.key)):
            if at > 1 and wording[at].key != self.subject:
                continue
            before, label = wording[: at - 1], wording[at - 1]
            if self.language.code == "en" and not label.column and wording[at].column.startswith(label.key):
                if self.language.is_content(label.key) and self.language.articles.isdisjoint(keys_of(before[-1:])):
                    yield (*before, *plain_words(f"the {label.key}"), *wording[at + 1 :]), FAIR  # 'Order <id>'
        if wording[1:] and wording[0].key not in (self.subject, *self.numbers) and is_placeholder(wording[0].key):
            if self.subject and self.pronoun is not None and wording[1].key in self.verbs:
                yield (*self.pronoun, *wording[1:]), AWKWARD
        if any(word.key == self.subject for word in subject):
            if self.pronoun is not None and all(word.key == self.subject for word in subject if word.column):
                yield (*self.pronoun, *rest), SAFE
        elif self.naming and all(word.key != self.subject for word in wording):
            if subject or (self.pronoun == () and wording[0].key in self.verbs):
                yield (*self.naming, *_spaced(rest[rest[0].key == "also" :], () if self.spaced else self.naming)), SAFE
            elif self.language.code == "en" and wording[0].key in ("its", "his", "her"):
                yield (*self.naming, Word("'", False, "'"), Word("s", False, "s"), *wording[1:]), FAIR

    def _subject(self, wording: Wording) -> Wording:
        """The pronoun or the name with which a sentence starts, if its verb comes next."""
        keys = [word.key for word in wording]
        if self.subject in keys[:3] and not any(
            key in self.language.prepositions for key in keys[: keys.index(self.subject)]
        ):
            size = keys.index(self.subject) + 1
            if not self.language.articles and self.pronoun == () and size == 1:
                particle = self.language.verb_last and keys[1:] and keys[1] in self.language.fillers
                return wording[: size + bool(particle)] if len(keys) > 2 else ()
        elif keys[0] in (*self.language.pronouns, "he", "she") and self.language.impersonal.isdisjoint(keys[:4]):
            size = 1
        else:
            return ()
        following = [key for key in keys[size : size + 2] if key not in self.language.fillers and key != "still"]
        return wording[:size] if following and following[0] in self.verbs else ()

    def _common_subject(self, wording: Wording) -> Wording:
        """'The role', from 'The role pays'."""
        if self.language.code == "en" and wording[0].key in self.language.articles:
            for at, word in enumerate(wording[1:4], 1):
                if at > 1 and (word.key in self.verbs or word.key.endswith("s")):
                    return wording[:at]
                if word.claims or not self.language.is_content(word.key):
                    break
        return ()

    def _kind(self, body: Wording, first: bool = False) -> Kind:
        language, keys = self.language, [word.key for word in body]
        if first and len(body) <= 3 and all(word.unsupported or word.key in language.articles for word in body):
            return Kind.ITEM
        unnegated = next((key for key in keys if key not in language.negators and key[0] not in "'’"), "")
        if unnegated in self.verbs and not first:
            return Kind.PREDICATE
        if keys[0] in language.relatives or (self._is_adjunct(body) and not self._has_verb(body)):
            return Kind.ADJUNCT
        if first or keys[0] in (*language.pronouns, *language.gendered) or self._has_verb(body):
            return Kind.CLAUSE
        if keys[0] == self.subject and keys[2:] and language.is_content(keys[1]) and not body[1].claims:
            return Kind.CLAUSE  # '<name> sold 5'
        if not language.articles:
            return Kind.PREDICATE if language.drops_subjects and not is_placeholder(keys[0]) else Kind.UNCLEAR
        if language.code == "en" and keys[0].endswith("s") and keys[1:] and self._opens_item(body[1:]):
            return Kind.PREDICATE  # 'sleeps 4'
        leading = keys[: next((at for at, word in enumerate(body) if word.column), len(body))]
        nouns = sum(map(language.is_content, leading))
        tied = bool(leading) and leading[-1 - bool(CURRENCY.match(leading[-1]) and leading[1:])] in language.of
        simple = nouns <= 1 and (self._opens_item(body) or (len(body) <= 2 and body[0].claims))
        return Kind.ITEM if tied or simple else Kind.UNCLEAR

    def _opens_item(self, body: Wording) -> bool:
        key = body[0].key
        return (
            key in self.language.articles | self.language.negators or is_placeholder(key) or bool(CURRENCY.match(key))
        )

    def _is_adjunct(self, body: Wording) -> bool:
        leads = self.language.prepositions | self.language.comparatives
        return bool(body) and (body[0].key in leads or self._is_participle(body[0].key))

    def _is_participle(self, key: str) -> bool:
        endings = self.language.participles
        return len(key) > 4 and key.endswith(endings) and not key.endswith(("eed", "rating", "thing"))

    def _has_verb(self, wording: Wording) -> bool:
        return any(word.key in self.verbs for word in wording)

    def _stands(self, segments: list[Segment]) -> bool:
        return self._has_verb(_joined(segments)) or (
            not any(self._has_verb(s.body) for s in segments) and not self.subject
        )

    def _is_half(self, body: Wording, joint: Wording) -> bool:
        return self._is_conjunction(joint) and len(body) == 1 and is_placeholder(body[0].key)

    def _negates(self, wording: Wording) -> bool:
        return any(word.key in self.language.negators for word in wording)

    def _is_conjunction(self, joint: Wording) -> bool:
        return any(word.key not in MARKS for word in joint)


def _claims(wording: Wording) -> Iterator[Span]:
    """Each placeholder, each run of words that says one column, and each run of unsupported words."""
    runs = groupby(range(len(wording)), lambda at: (wording[at].column, wording[at].unsupported))
    for (column, unsupported), run in runs:
        if column or unsupported:
            places = list(run)
            yield places[0], places[-1] + 1


def _parentheses(wording: Wording) -> Iterator[Span]:
    """The words inside each."""
    marks = [(at, word.key) for at, word in enumerate(wording) if word.key in ("(", ")")]
    yield from ((start + 1, end) for (start, left), (end, right) in pairwise(marks) if left + right == "()")


def _without_parenthesis(wording: Wording) -> Iterator[Edit]:
    """Without all that is in one, or without its last part."""
    for start, end in _parentheses(wording):
        yield (*wording[: start - 1], *wording[end + 1 :]), SAFE
        if commas := [at for at in range(start + 1, end) if wording[at].key in MARKS - {":"}]:
            yield (*wording[: commas[-1]], *wording[end:]), SAFE


def _brackets_match(wording: Wording) -> bool:
    keys = keys_of(wording)
    return all(keys.count(left) == keys.count(right) for left, right in ("()", "[]", "«»")) and keys.count('"') % 2 == 0


def _words_for_signs(wording: Wording, shorter: Wording) -> list[str]:
    """The words that may carry the minus of a number that the shorter sentence still has: 'fell', 'below zero'."""
    columns = {word.column for word in shorter if is_unsigned(word.key)}
    words = wording if columns else ()
    return [word.key for word in words if word.unsupported or any(one.column in columns for one in word.needs)]


def _touches_claim(wording: Wording, end: int) -> bool:
    """Whether another value is written as one word with what ends here, as in the score '4-0'."""
    for word in wording[end:]:
        if word.spaced or word.key in MARKS:
            return False
        if word.claims:
            return True
    return False


def _joined(segments: Sequence[Segment]) -> Wording:
    return tuple(word for joint, body in segments for word in (*joint, *body))


def _spaced(wording: Wording, like: Wording = ()) -> Wording:
    """With a space before it, unless the word that it follows or replaces shows that there should be none."""
    return (wording[0]._replace(spaced=not like or like[0].spaced), *wording[1:])
