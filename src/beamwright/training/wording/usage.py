"""How usual a sentence is, among texts that vary too much for whole sentences to recur."""

from collections import Counter, defaultdict
from collections.abc import Iterator
from itertools import pairwise

from beamwright.text.phrases import START, STOP, Sentence
from beamwright.text.reduction import Wording, keys_of
from beamwright.text.tokens import is_placeholder
from beamwright.training.wording.corpus import Corpus

RARE_LEAD = 0.01  # the share of a value's uses below which the word before it is taken for a slip


class Usage:
    def __init__(self, corpus: Corpus) -> None:
        self.language = corpus.language
        self.runs = Counter[Sentence]()
        self.leads: defaultdict[str, Counter[str]] = defaultdict(Counter)
        for keys, holders in corpus.holders.items():
            self.runs.update([*_runs(keys)] * len(holders))
            for name, lead in self._leads(keys):
                self.leads[name][lead] += len(holders)
            for first, middle, last in _runs(keys):  # '<colour> <pattern> <type>' vouches for '<colour> <type>'.
                self.leads[last][first] += len(holders) * all(map(is_placeholder, (first, middle, last)))

    def oddness(self, wording: Wording) -> float:
        """1 for each run of three words that no text has, and less for commoner ones."""
        return sum((1 + self.runs[run]) ** -1.5 for run in _runs(keys_of(wording)))

    def is_slip(self, wording: Wording) -> bool:
        """Whether a value follows a word that hardly ever leads to it ('has a <near>'), or a full stop is missing."""
        openers = {*self.language.pronouns, *self.language.articles}
        if any(
            word.key in openers and word.text.istitle() and before.key.isalpha() for before, word in pairwise(wording)
        ):
            return True
        found = ((self.leads[name], lead) for name, lead in self._leads(keys_of(wording)))
        return any(lead != START and own[lead] < RARE_LEAD * own.total() for own, lead in found)

    def _leads(self, keys: Sentence) -> Iterator[tuple[str, str]]:
        """Each placeholder with the word before it, articles aside."""
        words = [START, *(key for key in keys if key not in self.language.articles)]
        return ((name, lead) for lead, name in pairwise(words) if is_placeholder(name))


def _runs(keys: Sentence) -> Iterator[Sentence]:
    return zip((START, *keys), keys, (*keys[1:], STOP), strict=False)
