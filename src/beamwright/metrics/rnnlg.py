"""The protocol under which RNNLG's figures are published (Wen et al., 2015, 2016).

It shares no text handling with the models, so that a change to theirs cannot move the scores.
A template is a normalised text with SLOT_NAME and the like in place of the record's values.
"""

import re
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from functools import lru_cache
from itertools import permutations
from pathlib import Path

import numpy as np

from beamwright.errors import InputError
from beamwright.metrics import bleu
from beamwright.metrics.groups import TextGroups, whole_word
from beamwright.metrics.slot_errors import SlotErrors, SlotKeywords, special_value
from beamwright.metrics.tokens import composed
from beamwright.records import Record, Row, slot_key

_FINAL_STOP = re.compile(r" [.?!]$|\s*।\s*$")  # An attached full stop stays; the published figures rest on that.
_BEFORE_MAPPING = [
    (re.compile(pattern), replacement)
    for pattern, replacement in [
        (r"\(?([0-9]{3})\)?[-.\s]?([0-9]{3})[-.\s]?([0-9]{4})", r"\1\2\3"),  # A telephone number is one token.
        (r";", ","),
        (r"/", " and "),
        (r'[":<>@]| - ', ""),
        (r"(?<![0-9])[?.,!]|[?.,!](?![0-9])|।", r" \g<0> "),
        (r"(?<!\S)'|'(?!\S)", ""),
        (r"\s+", " "),
    ]
]
_SPACE_IN_NUMBER = re.compile(r"(?<!\S)[0-9]+(?: [0-9]+(?!\S))+")
_MOST_REORDERED = 5  # Items of an "a and b" value; a longer list must match in its own order.

Act = tuple[str | None, tuple[tuple[str, str], ...]]


def delexicalised_act(record: Record) -> Act:
    """What is left of a record without its copied values. Rows that agree in it share their references."""
    return record.act, tuple(sorted((slot_key(fact.slot), special_value(fact.value) or "") for fact in record.facts))


@lru_cache(maxsize=1024)
def _copied_values(record: Record) -> list[tuple[str, str]]:
    facts = (fact for fact in record.facts if special_value(fact.value) is None)
    return [(f"SLOT_{slot_key(fact.slot).upper()}", " ".join(composed(fact.value).split())) for fact in facts]


def _wordings(value: str) -> list[str]:
    items = re.split(" and | or ", value)
    orders = list(permutations(items)) if len(items) <= _MOST_REORDERED else [tuple(items)]
    return [joint.join(order) for joint in (" and ", " or ") for order in orders]


def delexicalise(text: str, record: Record) -> str:
    """Put a placeholder for the first mention of each value in a normalised text, longest value first."""
    text = f" {text} "
    for placeholder, value in sorted(_copied_values(record), key=lambda pair: -len(pair[1])):
        wording = next((wording for wording in _wordings(value) if wording in text), value)
        text = text.replace(f" {wording} ", f" {placeholder} ", 1)
    return text[1:-1]


@dataclass(frozen=True)
class Protocol:
    """A corpus's tables. `domain` is the word for a type placeholder when the record names no type."""

    keywords: SlotKeywords
    mapping: Sequence[tuple[str, str]] = ()
    domain: str = ""

    @classmethod
    def read(cls, detect_pair: Path, mapping_pair: Path | None = None, domain: str = "") -> Protocol:
        lines = mapping_pair.read_text(encoding="utf-8-sig").splitlines() if mapping_pair else []
        mapping = [(old, new) for old, _, new in (line.partition("\t") for line in lines) if new]
        return cls(SlotKeywords.read(detect_pair), mapping, domain)

    def normalise(self, text: str) -> str:
        """A corpus text in lower case, its punctuation, contractions and suffixes split off, without a final " ."."""
        text = _FINAL_STOP.sub("", composed(text)).lower().strip()
        for pattern, replacement in _BEFORE_MAPPING:
            text = pattern.sub(replacement, text)
        text = f" {text} "
        for old, new in self.mapping:
            if old in text:
                text = text.replace(f" {old} ", f" {new} ")
        text = " ".join(text.replace("'s", " 's").split())
        return _SPACE_IN_NUMBER.sub(lambda number: number[0].replace(" ", ""), text)

    def normalised(self, record: Record) -> Record:
        """The record with its values normalised, for values that have capitals or punctuation, as Hindi addresses do.

        The published protocol matches values as written, and so never finds these in a normalised text.
        """
        facts = (f if special_value(f.value) else replace(f, value=self.normalise(f.value)) for f in record.facts)
        return Record(tuple(facts), record.act)

    def template(self, sentence: str, record: Record) -> str:
        """The template of a finished sentence, such as a generator prints."""
        return delexicalise(self.normalise(sentence.rstrip(" \n.?!।")), self.normalised(record))

    def relexicalise(self, template: str, record: Record) -> str:
        """Fill the placeholders, in the record's order where a slot repeats. Those too many stay as they are."""
        text = f" {composed(template)} "
        for placeholder, value in _copied_values(record):
            text = text.replace(f" {placeholder} ", f" {value} ", 1)
        return text.replace(" SLOT_TYPE ", f" {self.domain} ").strip()


class Scorer:
    """Scores templates for the rows of one split. `only`, a list of row numbers, restricts a score to those rows."""

    def __init__(self, rows: Sequence[Row], protocol: Protocol) -> None:
        self.rows, self.protocol = rows, protocol
        self._acts = [delexicalised_act(row.record) for row in rows]
        self._templates: dict[Act, list[str]] = {}
        for row, act in zip(rows, self._acts, strict=True):
            if not row.references:
                raise InputError(f"{row.place or row.record}: no reference text")
            # The cell as written: a space after the final " ." keeps that stop, in 213 of the tv test set's texts.
            cell = row.columns.get("ref")
            texts = [cell] if isinstance(cell, str) and row.references == (cell.strip(),) else row.references
            self._templates.setdefault(act, []).extend(self._corpus_template(text, row) for text in texts)

    def _corpus_template(self, text: str, row: Row) -> str:
        return delexicalise(self.protocol.normalise(text), row.record)

    def _filled(self, templates: Iterable[str], row: int) -> list[str]:
        return [self.protocol.relexicalise(template, self.rows[row].record) for template in templates]

    def references(self, row: int) -> list[str]:
        """The texts of all rows with this row's delexicalised act, filled with this row's values."""
        return self._filled(self._templates[self._acts[row]], row)

    def handcrafted(self) -> list[list[str]]:
        """The templates of the hand-crafted baseline: for each row, that of the first row with its act."""
        first: dict[Act, str] = {}
        for row, act in zip(self.rows, self._acts, strict=True):
            if act not in first:
                first[act] = self._corpus_template(row.columns["baseline"], row)
        return [[first[act]] for act in self._acts]

    def score(self, templates: Sequence[Sequence[str]], only: Sequence[int] | None = None) -> dict[str, float]:
        """BLEU (0 to 1) and ERR (per cent) over all of each row's templates, and `top1_*` over its first."""
        if len(templates) != len(self.rows):
            raise InputError(f"templates for {len(templates):,} rows but references for {len(self.rows):,}")
        chosen = self._chosen(only)
        outputs = [self._filled(templates[row] or [""], row) for row in chosen]
        references = [list(dict.fromkeys(self.references(row))) for row in chosen]
        statistics = bleu.statistics(TextGroups(outputs, references), whole_word, shorter_wins=False)
        firsts = np.cumsum([0, *map(len, outputs[:-1])])
        errors = self._errors(outputs, chosen)
        return {
            "bleu": float(bleu.score(statistics.sum(axis=0), smooth=False)) / 100,
            "top1_bleu": float(bleu.score(statistics[firsts].sum(axis=0), smooth=False)) / 100,
            **_rates(errors),
            "top1_err": _rates(errors[firsts])["err"],
        }

    def reference_errors(self, only: Sequence[int] | None = None) -> dict[str, float]:
        """The ERR of the references themselves. A high one means that placeholders or keywords do not match them."""
        chosen = self._chosen(only)
        return _rates(self._errors([self.references(row) for row in chosen], chosen))

    def _chosen(self, only: Sequence[int] | None) -> Sequence[int]:
        chosen = range(len(self.rows)) if only is None else only
        if not len(chosen):
            raise InputError("there are no rows to score")
        return chosen

    def _errors(self, texts: Sequence[Sequence[str]], chosen: Sequence[int]) -> np.ndarray:
        # Filled texts are delexicalised again, so a value that a template spells out counts as said.
        errors = []
        for own, row in zip(texts, chosen, strict=True):
            record = self.rows[row].record
            found = {text: self.protocol.keywords.errors(delexicalise(text, record), record) for text in set(own)}
            errors += [found[text] for text in own]
        return np.array(errors)


def _rates(errors: np.ndarray) -> dict[str, float]:
    sums = SlotErrors(*errors.sum(axis=0).tolist())
    slots = sums.expected_categorical + sums.expected_binary
    parts = {"err": sums.total, "categorical_err": sums.categorical, "binary_err": sums.binary}
    return {name: 100 * count / max(slots, 1) for name, count in parts.items()} | {"slots": slots}
