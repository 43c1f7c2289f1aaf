"""Which words of the training texts no column supports, and which sentences are mistakes."""

from collections import Counter, defaultdict
from collections.abc import Collection, Iterator
from functools import cache, cached_property
from itertools import pairwise

from beamwright.checking.learned.lexicon import Lexicon, Rule
from beamwright.text.clauses import MARKS
from beamwright.text.conditions import Condition
from beamwright.text.mentions import phrase
from beamwright.text.phrases import START, STOP, Sentence
from beamwright.text.reduction import Word, Wording
from beamwright.text.schema import Schema, placeholder_for, readable
from beamwright.text.tokens import Span, is_placeholder
from beamwright.training.wording.columns import is_named_by
from beamwright.training.wording.corpus import Corpus, Example, Written
from beamwright.training.wording.specifics import Specifics

SAYS_MORE = 0.3  # the share of words in clauses without a fact, past which only the plainest wording is trusted
CONSTANT = 0.9  # Wording in this share of the texts is true of every row, as 'hotel' is in a table of hotels.
USUAL = 0.6  # In texts that say more, a word must go with a column this often.
LONGEST_ASIDE = 4  # words
_ALMOST = frozenset({"nearly", "hardly", "rarely", "scarcely", "possibly", "probably", "reportedly", "likely"})


class Support:
    def __init__(self, schema: Schema, corpus: Corpus, lexicon: Lexicon, barred: Collection[str]) -> None:
        """`barred` phrases depend on what must not or cannot be said."""
        self.schema, self.corpus, self.lexicon, self.barred = schema, corpus, lexicon, set(barred)
        self.language = corpus.language
        units = {word for own in schema.grammar.units.values() for unit in own for word in phrase(unit)}
        headers = [readable(slot.name) for slot in schema.slots.values() if slot.use != "unspoken"]
        self._in_header = cache(lambda key: key in units or is_named_by(key, headers))
        self._rules = cache(lambda keys: lexicon.ruled(keys, self.language))
        self._claims = cache(self._find_claims)
        self._marked: dict[Sentence, Wording] = {}

    @cached_property
    def idle_share(self) -> float:
        """The share of words that stand in clauses without a fact."""
        idle = total = 0
        for keys, holders in self.corpus.holders.items():
            if self.schema.states(self.corpus.examples[holders[0]].aligned.frame.record):
                facts = self._claims(keys)
                idle += len(holders) * sum(
                    b - a for a, b in self.corpus.clauses[keys] if not any(w.column for w in facts[a:b])
                )
            total += len(holders) * len(keys)
        return idle / max(total, 1)

    @property
    def says_more(self) -> bool:
        return self.idle_share > SAYS_MORE and not self.corpus.is_repetitive

    def sound(self, example: Example) -> list[Written]:
        """The example's sentences, less those that look like mistakes."""
        # 'It serves Fast food' is no pattern for 'Thai'.
        fillers = example.aligned.frame.fillers.items()
        echoing = {
            name for name, value in fillers if phrase(value)[1:] and phrase(value)[-1] == self._usual_nouns.get(name)
        }
        doubted = not example.is_whole and self._whole_share > 0.5 and self.corpus.is_repetitive
        return [
            sentence
            for sentence in example.sentences
            if all(one.holds(example.cells) for *_, rule in self._rules(sentence.keys) for one in rule.when)
            and not (doubted and sentence.keys not in self._in_whole_texts)
            and sentence.keys not in self._misbound
            and echoing.isdisjoint(sentence.keys)
        ]

    def wording(self, sentence: Written, states: bool = True) -> Wording:
        """Each word with the column that it says, and whether it is unsupported. Only statements keep to facts."""
        if not states:
            words = self._claims(sentence.keys)
        elif (words := self._marked.get(sentence.keys, ())) == ():
            words = self._marked[sentence.keys] = self._mark(sentence.keys)
        parts = zip(words, sentence.words, sentence.spaced, strict=False)
        return tuple(word._replace(text=text, spaced=spaced) for word, text, spaced in parts)

    def idle_words(self) -> set[str]:
        """Words that texts use mostly in clauses without a fact."""
        uses, idle = Counter[str](), Counter[str]()
        for keys, holders in self.corpus.holders.items():
            words, states = (
                self._claims(keys),
                self.schema.states(self.corpus.examples[holders[0]].aligned.frame.record),
            )
            for start, end in self.corpus.clauses[keys]:
                counts = dict.fromkeys(filter(self._is_open, keys[start:end]), len(holders))
                uses.update(counts)
                idle.update(counts if states and not any(w.column or w.needs for w in words[start:end]) else {})
        return {word for word, count in idle.items() if count > 0.8 * uses[word] and not self._is_constant(word)}

    def _find_claims(self, keys: Sentence) -> Wording:
        words = [Word(key, True, key, key[1:-1].partition(" ")[0] if is_placeholder(key) else "") for key in keys]
        for start, end, cue in self.lexicon.cued(keys, self.language):
            if cue.denied:  # The negation is part of it.
                first = next(a for a, b in self.corpus.clauses[keys] if start < b)
                start = next((at for at in range(first, start) if keys[at] in self.language.negators), start)
            content = [at for at in range(start, end) if self.language.is_content(keys[at])] or [start]
            # A unit beside a value belongs to that value, whatever else it goes with.
            content = (
                content[1:]
                if content[1:]
                and content[0]
                and is_placeholder(keys[content[0] - 1])
                and keys[content[0] - 1] in self.schema.grammar.units
                else content
            )
            for at in range(content[0], content[-1] + 1):
                words[at] = words[at]._replace(
                    column=words[at].column or cue.column, needs=words[at].needs | set(cue.when)
                )
        for start, end, rule in self._rules(keys):
            if keys[end - 1] in self.language.articles:  # 'car with an' only tells which word comes next.
                continue
            # A cue bears its own claim, and no other: 'tall' needs no more for having stood before ', grows'.
            cued = [at for at in range(start, end) if words[at].column and end - start > 1]
            # Nor does 'pitches' for the 'on' that leads to 'the lakeshore'.
            leads = end - start > 1 and keys[end - 1] in self.language.prepositions
            led = [at for at in range(end, len(keys)) if leads and keys[at] not in self.language.articles][:1]
            cued += [at for at in led if not is_placeholder(keys[at])]
            needs = {one for one in rule.when if all(words[at].column != one.column for at in cued)}
            for at in range(start, end) if not any(map(is_placeholder, keys[start:end])) else ():
                if self.language.is_content(keys[at]) and at not in cued:
                    words[at] = words[at]._replace(needs=words[at].needs | needs)
        gendered = [at for at, key in enumerate(keys) if key in self.language.gendered]
        for at in gendered:  # 'his' stays true only where the 'he' before it was.
            words[at] = words[at]._replace(needs=words[at].needs | words[gendered[0]].needs)
        return tuple(words)

    def _mark(self, keys: Sentence) -> Wording:
        words = self._claims(keys)
        doubted = {
            at for one in self.corpus.phrases[keys] if one.key in self.barred for at in range(one.start, one.end)
        }
        doubted = {at for at in doubted if self.language.is_content(keys[at])}
        for start, end in self.corpus.clauses[keys]:
            doubted.update(self._doubted(keys, words, (start, end)))
        doubted.update(at for at in range(len(keys)) if self._specifics.is_guess(keys, at, self._conditions(keys, at)))
        doubted.update([at + 1 for at in doubted if keys[at + 1 : at + 2] == ("-",) and at + 2 in doubted])
        asides = {at for at in doubted if self._only_describes(keys, words, at) or self._is_degree(keys, at)}
        return tuple(
            word._replace(unsupported=True, aside=at in asides) if at in doubted and not word.column else word
            for at, word in enumerate(words)
        )

    def _conditions(self, keys: Sentence, at: int) -> set[Condition]:
        """Of all the phrases that a word is part of."""
        ruled = (rule.when for start, end, rule in self._rules(keys) if start <= at < end)
        return set(self._claims(keys)[at].needs).union(*ruled)

    @cached_property
    def _specifics(self) -> Specifics:
        return Specifics(self.corpus)

    def _doubted(self, keys: Sentence, words: Wording, clause: Span) -> Iterator[int]:
        places = [at for at in range(*clause) if self.language.is_content(keys[at]) and not words[at].column]
        columns = {word.column for word in words[slice(*clause)]} - {""}
        if not columns:
            yield from () if self._belongs(keys, words, clause) else places
            return
        places = [at for at in places if keys[at] not in self.language.negators or not self._has_denial(keys)]
        sure = {
            at
            for start, end, rule in self._rules(keys)
            if self._vouches(rule)
            for at in range(start, end)
            if end - start == 1
        }
        for at in (at for at in places if self._is_open(keys[at]) and not self._is_constant(keys[at])):
            if self.says_more:
                unusual = all(self._beside[column][keys[at]] < USUAL * self._beside[column][""] for column in columns)
                yield from [at] * unusual
            elif at not in sure and (self._is_rare(keys[at], columns) or self._is_aside(keys, words, clause, at)):
                yield at

    def _has_denial(self, keys: Sentence) -> bool:
        return any(found.cue.denied for found in self.lexicon.cued(keys, self.language))

    def _belongs(self, keys: Sentence, words: Wording, clause: Span) -> bool:
        """Whether a clause without a fact is true all the same: it is in every text, or conditions vouch for it."""
        start, end = clause
        if self.corpus.clause_counts[keys[start:end]] >= CONSTANT * len(self.corpus) > 4:
            return True
        if self.says_more:
            return False
        if any(self._vouches(rule) and start <= a and b <= end for a, b, rule in self._rules(keys)):
            return True
        # 'and' also joins words that are one thing: 'bed and breakfast'.
        joints = [keys[at] for at in (start - 1, end) if 0 <= at < len(keys)]
        recurs = len(self.corpus.holders[keys]) > 1 and self.corpus.is_repetitive
        inside = joints and MARKS.isdisjoint(joints) and (end < len(keys) or end - start == 1)
        return bool(recurs and inside and (*keys[: max(start - 1, 0)], *keys[end:]) not in self.corpus.holders)

    def _vouches(self, rule: Rule) -> bool:
        """That 'round neck' goes with T-shirts does not make it true of each."""
        slots = (self.schema.slots.get(one.column) if one.test == "one of" else None for one in rule.when)
        return (
            rule.sure
            and rule.when[0].test != "given"
            and not any(one and one.use == "copied" and not one.worded for one in slots)
        )

    def _is_open(self, key: str) -> bool:
        """Whether a word could claim something that no column holds."""
        is_known = key in self.language.neutral or key in self.language.pronouns
        return self.language.is_content(key) and not is_known and not self._in_header(key)

    def _is_constant(self, key: str) -> bool:
        return self.corpus.word_counts[key] >= CONSTANT * len(self.corpus) > 4

    def _is_rare(self, key: str, columns: set[str]) -> bool:
        uses = min(self._beside[column][""] for column in columns)
        if self.corpus.is_repetitive:
            return self.corpus.word_counts[key] < min(max(2, 0.01 * uses), 0.1 * uses)
        return self.corpus.word_counts[key] < min(max(4, 0.03 * uses), 0.1 * uses)

    def _is_aside(self, keys: Sentence, words: Wording, clause: Span, at: int) -> bool:
        """Whether the word only describes: it stands before a noun's value, or texts also do without it."""
        start, end = clause
        if keys[at] in self.language.gendered:
            return False
        if self._only_describes(keys, words, at):
            return True
        if not self.corpus.is_repetitive or not self.language.articles:
            return False
        own = self.corpus.clause_counts[keys[start:end]]
        return any(
            self.corpus.clause_counts[(*keys[start:first], *keys[last:end])] >= max(2, own / 3)
            for first in range(max(start, at - LONGEST_ASIDE + 1), at + 1)
            for last in range(at + 1, min(end, first + LONGEST_ASIDE) + 1)
            if not any(word.column for word in words[first:last])
        )

    def _is_degree(self, keys: Sentence, at: int) -> bool:
        """Whether a word only says how far a comparison holds: 'rose sharply', 'narrowly beat', 'well above'."""
        is_adverb = keys[at].endswith("ly") or keys[at] in ("well", "much", "just")
        beside = (*keys[max(at - 1, 0) : at], *keys[at + 1 : at + 2])
        return is_adverb and keys[at] not in _ALMOST and not self.language.comparatives.isdisjoint(beside)

    def _only_describes(self, keys: Sentence, words: Wording, at: int) -> bool:
        """Whether a word stands between 'a' and a noun that does not always have it, or where texts often have none."""

        def is_plain(place: int) -> bool:
            is_word = 0 <= place < len(keys) and (self.language.is_content(keys[place]) or keys[place] == "-")
            return is_word and not words[place].column and keys[place] not in self.language.negators

        if not (is_plain(at) and self.language.articles):
            return False
        start = next(place for place in range(at, -2, -1) if not is_plain(place)) + 1
        end = next(place for place in range(at, len(keys) + 1) if not is_plain(place))
        counts, padded = self.corpus.word_counts, (START, *keys, STOP)
        noun = end if padded[end + 1] in self._nouns else end - 1
        if padded[start] in ("a", "an") and at < noun and keys[noun - 1] != "-" and self.language.code == "en":
            if counts[keys[at]] < CONSTANT * counts[keys[noun]] or (len(self.corpus) < 5 and noun == end):
                return True
        neighbours = padded[at], padded[at + 2]
        return any(map(is_placeholder, neighbours)) and self._pairs[neighbours] >= max(3, counts[keys[at]] / 2)

    @cached_property
    def _pairs(self) -> Counter[tuple[str, str]]:
        """How many texts have two words side by side."""
        return Counter(
            pair for keys, holders in self.corpus.holders.items() for pair in [*pairwise(keys)] * len(holders)
        )

    @cached_property
    def _usual_nouns(self) -> dict[str, str]:
        """The word that most often follows each placeholder."""
        return {name: word for (name, word), _ in reversed(self._pairs.most_common()) if is_placeholder(name)}

    @cached_property
    def _nouns(self) -> set[str]:
        slots = (key for key in self.schema.slots if key != self.schema.anchor)
        return set(map(placeholder_for, slots)) - self.schema.grammar.units.keys()

    @cached_property
    def _beside(self) -> defaultdict[str, Counter[str]]:
        """For each column, the clauses that say it (under ""), and how many of them hold each word."""
        beside: defaultdict[str, Counter[str]] = defaultdict(Counter)
        for keys, holders in self.corpus.holders.items():
            words = self._claims(keys)
            for start, end in self.corpus.clauses[keys]:
                for column in {word.column for word in words[start:end]} - {""}:
                    beside[column].update(dict.fromkeys(("", *keys[start:end]), len(holders)))
        return beside

    @cached_property
    def _whole_share(self) -> float:
        return sum(example.is_whole for example in self.corpus.examples) / len(self.corpus)

    @cached_property
    def _in_whole_texts(self) -> set[Sentence]:
        return {sentence.keys for example in self.corpus.examples if example.is_whole for sentence in example.sentences}

    @cached_property
    def _misbound(self) -> set[Sentence]:
        """Sentences with a value in words that much more often belong to another column."""
        places: defaultdict[Sentence, Counter[str]] = defaultdict(Counter)
        windows = {keys: list(_windows(keys)) for keys in self.corpus.holders}
        for keys, own in windows.items():
            for window, name in own:
                places[window][name] += len(self.corpus.holders[keys])
        return {
            keys
            for keys, own in windows.items()
            if any(places[window][name] < 0.4 * max(places[window].values()) for window, name in own)
            and not any(rule.sure and rule.when[0].other for *_, rule in self._rules(keys))
        }


def _windows(keys: Sentence) -> Iterator[tuple[Sentence, str]]:
    """Each placeholder, with all the words from the value before it to the value after it."""
    places = [-1, *(at for at, key in enumerate(keys) if is_placeholder(key)), len(keys)]
    for before, at, after in zip(places, places[1:], places[2:], strict=False):
        if after - before > 4 or (before < 0 and after - before > 3):
            yield (*keys[before + 1 : at], "_", *keys[at + 1 : after]), keys[at]
