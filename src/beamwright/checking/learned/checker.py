"""The fact checker: placeholders are counted, a listener hears the other values, and stray values are spotted."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

import numpy as np

from beamwright.checking.learned.network import MentionNetwork
from beamwright.checking.verdict import Status, Unsupported, Verdict
from beamwright.layers import padded
from beamwright.records import Record
from beamwright.search import Flags, Floats, Ints, Pools
from beamwright.text.alignment import align
from beamwright.text.mentions import phrase
from beamwright.text.schema import FLAGS, Frame, Item, Schema, placeholder_kind
from beamwright.text.tokens import END, GLUE, Vocabulary, fold, is_placeholder

STATUSES: tuple[Status, ...] = ("said", "repeated", "missing", "wrong", "implied")
SAID, REPEATED, MISSING, WRONG, UNCHECKED = range(len(STATUSES))
HEARD = 2.0  # the logit that makes a mention
UNSURE = 2.0  # a mention fits any value, other than yes or no, whose logit is this near its best one
APART = 5  # tokens between two mentions that are not one


@dataclass
class Lexicon:
    """What the checker learns besides its network."""

    labels: list[tuple[str, str]] = field(default_factory=list)  # (slot, value), for the listener
    alike: list[tuple[int, int]] = field(default_factory=list)  # labels said in each other's words: cheap, under £20
    unchecked: set[tuple[str, str]] = field(default_factory=set)  # values that the texts leave implied
    guarded: set[str] = field(default_factory=set)  # words that the texts use only as part of a value
    habitual: dict[str, set[str]] = field(default_factory=dict)  # slot or slot=value -> numbers it brings ('out of 5')
    repeatable: set[str] = field(default_factory=set)  # kinds of placeholder that good texts say more than once
    margins: dict[int, float] = field(default_factory=dict)  # yes or no label -> the lead it needs in the model's texts
    signatures: dict[str, str] = field(default_factory=dict)  # slot -> the word that nearly always says it ('usb')


def bare(token: str) -> str:
    """A token as the checker compares it with the words of values."""
    word = fold(token.strip(GLUE) or token)
    return word.lstrip("0") or "0" if word.isdecimal() else word


class Findings(NamedTuple):
    statuses: Ints  # [texts, facts]
    heard_beyond: Flags  # [texts, labels]: heard, though the record lacks the slot
    strays: Flags  # [texts, time]: a number or a word of a value that is not the record's


class FactChecker:
    def __init__(self, words: Vocabulary, lexicon: Lexicon) -> None:
        self.words, self.lexicon = words, lexicon
        self.label_ids = {label: at for at, label in enumerate(lexicon.labels)}
        self.slot_ids = {slot: at for at, slot in enumerate(dict.fromkeys(slot for slot, _ in lexicon.labels))}
        self.label_slots = np.array([self.slot_ids[slot] for slot, _ in lexicon.labels], np.int64)
        self.network = MentionNetwork(len(words), self.label_slots.tolist()).eval()
        self.guarded = self.guarded_among(words.entries)
        kinds = [placeholder_kind(token) if is_placeholder(token) else token for token in words.entries]
        first = {kind: at for at, kind in reversed(list(enumerate(kinds)))}
        self._kinds = np.array([first[kind] for kind in kinds])
        self.known_pairs: Ints = np.zeros(0, np.int64)  # sorted: the pairs of adjacent tokens seen in training

    def guarded_among(self, tokens: Iterable[str]) -> dict[int, str]:
        words = enumerate(map(bare, tokens))
        return {at: word for at, word in words if word[0].isdecimal() or word in self.lexicon.guarded}

    def mentions(self, tokens: Ints) -> tuple[Ints, Ints, Floats]:
        """Each mention's text and position, and the logits of its slot's values [mentions, labels]."""
        logits, slots = self.network.evidence(tokens), self.network.slots
        text, time, slot = np.nonzero(logits[..., :slots] > HEARD)
        return text, time, np.where(slot[:, None] == self.label_slots, logits[text, time, slots:], -np.inf)

    def pairs(self, tokens: Ints) -> Ints:
        """[texts, time], padded with -1 -> a number for each token and the one before it; -1 for padding."""
        kinds = self._kinds[tokens]
        before = np.hstack([np.full((len(tokens), 1), END), kinds[:, :-1]])
        return np.where(tokens >= 0, before * len(self.words) + kinds, -1)

    def learn_pairs(self, texts: Sequence[list[int]]) -> None:
        chunks = (padded(texts[start : start + 4096], fill=-1).numpy() for start in range(0, len(texts), 4096))
        pairs = np.unique(np.concatenate([np.unique(self.pairs(chunk)) for chunk in chunks]))
        self.known_pairs = pairs[pairs >= 0]

    def garbled(self, tokens: Ints) -> Flags:
        """Which texts join two tokens that no training text joins: the mark of a model forced off its ground."""
        pairs = self.pairs(tokens)
        known = self.known_pairs[np.searchsorted(self.known_pairs, pairs) % len(self.known_pairs)] == pairs
        return np.any(~known & (pairs >= 0), axis=1)

    def check(self, frames: Sequence[Frame], templates: Sequence[list[str]]) -> list[Verdict]:
        """Verdicts on anyone's texts, given as tokens with placeholders."""
        reading = Reading(self, frames, templates)
        return reading.verdicts([[*reading.words.encode(template), END] for template in templates])


class LearnedChecker:
    finalists = 1

    def __init__(self, schema: Schema, facts: FactChecker) -> None:
        self.schema, self.facts = schema, facts

    def check(self, records: Sequence[Record], texts: Sequence[str]) -> list[Verdict]:
        frames = list(map(self.schema.frame, records))
        pairs = zip(frames, texts, strict=True)
        return self.facts.check(frames, [align(self.schema, frame, text).template() for frame, text in pairs])

    def ranker(self, frames: Sequence[Frame], words: Vocabulary | None) -> "Reading | None":
        return Reading(self.facts, frames) if words is self.facts.words else None


class Reading:
    """What each frame of a batch should say, in arrays. Called on pools, it is the fact ranker."""

    def __init__(self, checker: FactChecker, frames: Sequence[Frame], templates: Sequence[list[str]] = ()) -> None:
        self.checker, self.frames = checker, frames
        self.words, self.guarded = checker.words, checker.guarded
        # More is asked of the model's own texts: it can find clearer words, and search seeks out the listener's slips.
        self.own = not templates
        if templates:  # Free texts hold words and placeholders that the model lacks.
            new = sorted({token for template in templates for token in template} - self.words.ids.keys())
            self.guarded = self.guarded | {
                len(self.words) + at: word for at, word in checker.guarded_among(new).items()
            }
            self.words = Vocabulary([*self.words.entries, *new])
        self.margins = np.array([0.0 if value in FLAGS else -UNSURE for _, value in checker.lexicon.labels])
        if self.own:
            self.margins[list(checker.lexicon.margins)] = list(checker.lexicon.margins.values())
        self.is_guarded = np.zeros(len(self.words) + 1, bool)
        self.is_guarded[list(self.guarded)] = True
        self.allowed = [self._allowed_words(frame) for frame in frames]
        table = np.full((len(frames), max(1, *(len(frame.items) for frame in frames)), 8), -2)
        for rows, frame in zip(table, frames, strict=True):
            for row, item in zip(rows, frame.items, strict=False):
                row[:] = self._describe(item)
        self.placeholder, self.subject, self.predicate, self.needed = table.transpose(2, 0, 1)[:4]
        self.label, self.slot, self.most, self.unheard = table.transpose(2, 0, 1)[4:]
        self.expected = np.zeros((len(frames), len(checker.label_slots) + 2), bool)
        np.put_along_axis(self.expected, self.label, True, 1)

    def _describe(self, item: Item) -> tuple[int, ...]:
        """-2 stands for 'none', and -3 for a placeholder that the vocabulary lacks."""
        checker, lexicon = self.checker, self.checker.lexicon
        needed = (item.placeholder or lexicon.signatures.get(item.slot, "")) if self.own else ""
        names = (item.placeholder, item.subject, "" if item.slot else item.predicate, needed)
        implied = not item.placeholder and (bool(item.subject) or (item.slot, item.value) in lexicon.unchecked)
        return (
            *(self.words.ids.get(name, -3) if name else -2 for name in names),
            checker.label_ids.get((item.slot, item.value), -2),
            checker.slot_ids.get(item.slot, -2),
            99 if item.subject or placeholder_kind(item.placeholder) in lexicon.repeatable else 1,
            UNCHECKED if implied else MISSING,
        )

    def _allowed_words(self, frame: Frame) -> set[str]:
        """A model's template may depend only on the frame's shape; a free text may use the words of any value."""
        allowed: set[str] = set()
        for item in frame.items:
            said = f"{item.fact.value} {item.fact.subject or ''}" if item.subject or not self.own else item.value
            allowed.update(map(bare, phrase(said)))
            allowed.add(self.checker.lexicon.signatures.get(item.slot, ""))
            for key in (item.slot, f"{item.slot}={item.value}"):
                allowed.update(self.checker.lexicon.habitual.get(key, ()))
        return allowed

    def __call__(self, pools: Pools) -> Floats:
        statuses, heard_beyond, strays = self.findings(pools.sources, pools.tokens)
        errors = np.isin(statuses, (MISSING, WRONG)).sum(1) + heard_beyond.sum(1) + strays.any(1) + pools.cut
        return -(errors + 0.75 * self.checker.garbled(pools.tokens) + 0.5 * (statuses == REPEATED).sum(1))

    def verdicts(self, texts: Sequence[list[int]]) -> list[Verdict]:
        """One text for each frame."""
        tokens = padded(texts, fill=-1).numpy()
        statuses, heard_beyond, strays = self.findings(np.arange(len(texts)), tokens)
        added: list[list[str]] = [[] for _ in texts]
        for text, label in zip(*np.nonzero(heard_beyond), strict=True):
            added[text].append("{}[{}]".format(*self.checker.lexicon.labels[label]))
        for text, at in zip(*np.nonzero(strays), strict=True):
            added[text].append(self.words.entries[tokens[text, at]].strip(GLUE))
        return [
            Verdict(
                tuple((item.fact, STATUSES[status]) for item, status in zip(frame.items, row, strict=False)),
                tuple(Unsupported(0, 0, one, "added") for one in dict.fromkeys(extra)),
            )
            for frame, row, extra in zip(self.frames, statuses.tolist(), added, strict=True)
        ]

    def findings(self, sources: Ints, tokens: Ints) -> Findings:
        """`tokens` is [texts, time], padded with -1; `sources` gives each text's frame."""
        copies = (tokens[:, :, None] == self.placeholder[sources, None]).sum(1)
        mentions, misheard = self._listen(sources, np.where(tokens < len(self.checker.words), tokens, 0))
        label, slot = self.label[sources], self.slot[sources]  # [texts, facts]
        in_slot = slot[:, :, None] == self.checker.label_slots  # [texts, facts, labels]
        times = copies + np.take_along_axis(mentions, label, 1)
        twins = ((label[:, :, None] == label[:, None]) & (label[:, None] >= 0)).sum(2)  # facts that say the same
        statuses = np.where(times > np.maximum(self.most[sources], twins), REPEATED, SAID)
        statuses = np.where(times == 0, self.unheard[sources], statuses)
        for wanted in (self.subject[sources], self.predicate[sources], self.needed[sources]):
            statuses[(wanted != -2) & (tokens[:, :, None] != wanted[:, None]).all(1)] = MISSING
        statuses[(in_slot & misheard[:, None]).any(2)] = WRONG
        statuses[self.most[sources] < 0] = SAID  # padding

        strays = self.is_guarded[tokens]
        texts, positions = np.nonzero(strays)
        found = zip(sources[texts].tolist(), tokens[texts, positions].tolist(), strict=True)
        strays[texts, positions] = [self.guarded[token] not in self.allowed[source] for source, token in found]
        return Findings(statuses, misheard & ~in_slot.any(1), strays)

    def _listen(self, sources: Ints, tokens: Ints) -> tuple[Ints, Flags]:
        """The mentions of the record's labels [texts, labels + 2], and which others are heard [texts, labels]."""
        label_slots = self.checker.label_slots
        mentions, misheard = (
            np.zeros((len(tokens), len(label_slots) + 2), np.int64),
            np.zeros((len(tokens), len(label_slots)), bool),
        )
        if not len(label_slots):
            return mentions, misheard
        text, time, rivals = self.checker.mentions(tokens)
        expected = self.expected[sources[text], :-2]
        own, others = np.where(expected, rivals, -np.inf), np.where(expected, -np.inf, rivals)
        fits = (own - self.margins).max(1) >= others.max(1)
        label = others.argmax(1)
        for one, other in self.checker.lexicon.alike:
            fits |= (label == one) & (own[:, other] > -np.inf)
        misheard[text[~fits], label[~fits]] = True
        text, time, label = text[fits], time[fits], own[fits].argmax(1)
        place = np.sort((text * len(label_slots) + label) * (tokens.shape[1] + APART) + time)
        first = place[np.diff(place, prepend=-APART - 1) > APART] // (tokens.shape[1] + APART)
        np.add.at(mentions, np.divmod(first, len(label_slots)), 1)
        return mentions, misheard
