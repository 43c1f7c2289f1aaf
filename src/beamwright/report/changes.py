"""What changed between two outputs for the same table, grouped by the change of wording."""

import re
from collections import defaultdict, deque
from collections.abc import Hashable, Iterator, Sequence
from dataclasses import dataclass, field
from difflib import SequenceMatcher
from functools import lru_cache
from os.path import commonprefix
from pathlib import Path
from typing import Any, NamedTuple

from beamwright.generator.result import ADDED_COLUMNS
from beamwright.metrics.inputs import output_rows
from beamwright.records.cells import named_values
from beamwright.text.sentences import sentence_spans

PLACES_SHOWN = 10
_WORD = re.compile(r"\{[^{}]*\}|\w+|\s+|.", re.DOTALL)
_NUMBER = re.compile(r"(?<![A-Za-z0-9{])-?\d+(?:[.,]\d+)*")
_ARTICLE = re.compile(r"\b([Aa])n?(?= \{)")


class Output(NamedTuple):
    place: str
    text: str
    faithful: bool
    values: tuple[tuple[str, str], ...]  # each with its column


class Change(NamedTuple):
    """Wording, with columns in braces. Both are empty where only values or spacing changed."""

    old: str
    new: str


@dataclass
class Changes:
    rows: int = 0  # that both outputs have
    changed: int = 0
    groups: dict[Change, list[tuple[Output, Output]]] = field(default_factory=dict)  # the largest first
    no_longer_faithful: list[Output] = field(default_factory=list)
    removed: list[Output] = field(default_factory=list)
    added: list[Output] = field(default_factory=list)

    def lines(self) -> Iterator[str]:
        yield f"{self.changed:,} of {self.rows:,} texts changed."
        for change, pairs in self.groups.items():
            quoted = [f'"{" ".join(wording.split())}"' for wording in change]
            what = " -> ".join(quoted) if any(change) else "the same wording, with other values or spelling"
            yield from ("", f"{_rows(len(pairs))}: {what}", f"  at {_places([new for _, new in pairs])}")
            yield from (f"  {sign} {' '.join(row.text.split())}" for sign, row in zip("-+", pairs[0], strict=True))
        for title, rows in self._others().items():
            yield from ("", f"{_rows(len(rows))} {title.replace('_', ' ')}: {_places(rows)}") if rows else ()

    def as_json(self) -> dict[str, Any]:
        groups = [
            change._asdict() | {"count": len(pairs), "rows": [_pair_json(*pair) for pair in pairs]}
            for change, pairs in self.groups.items()
        ]
        others = {title: [row.place for row in rows] for title, rows in self._others().items()}
        return {"rows": self.rows, "changed": self.changed, "groups": groups, **others}

    def _others(self) -> dict[str, list[Output]]:
        return {"no_longer_faithful": self.no_longer_faithful, "removed": self.removed, "added": self.added}


def _pair_json(old: Output, new: Output) -> dict[str, str]:
    return {"place": new.place, "old": old.text, "new": new.text}


def _rows(count: int) -> str:
    return f"{count:,} row{'s' * (count != 1)}"


def _places(rows: Sequence[Output]) -> str:
    first, *others = (row.place for row in rows[:PLACES_SHOWN])
    more = f" and {len(rows) - PLACES_SHOWN:,} more (--json lists all)" if len(rows) > PLACES_SHOWN else ""
    return ", ".join([first, *(re.sub(r".*\D(?=\d+$)", "", place) for place in others)]) + more


def compare_outputs(old_path: Path, new_path: Path, encoding: str | None = None) -> Changes:
    old, new = _read(old_path, encoding), _read(new_path, encoding)
    partners = _partners(old, new)
    groups = defaultdict(list)
    changes = Changes(len(partners), added=[row for at, row in enumerate(new) if at not in partners])
    changes.removed = [old[at] for at in sorted(set(range(len(old))).difference(partners.values()))]
    for at, partner in sorted(partners.items()):
        before, after = pair = old[partner], new[at]
        changes.no_longer_faithful += [after] * (before.faithful and not after.faithful)
        changes.changed += before.text != after.text
        for change in dict.fromkeys(_changes(*pair)) if before.text != after.text else ():
            groups[change].append(pair)
    changes.groups = dict(sorted(groups.items(), key=lambda group: -len(group[1])))
    return changes


def _read(path: Path, encoding: str | None) -> list[Output]:
    outputs = []
    for place, text, columns in output_rows(path, encoding):
        own = (pair for pair in columns.items() if pair[0].removeprefix("generated_") not in ADDED_COLUMNS)
        verdict = columns.get("generated_faithful", columns.get("faithful"))
        values = tuple(value for name, cell in own for value in named_values(name, cell))
        outputs.append(Output(place, text, str(verdict).lower() != "false", values))
    return outputs


def _partners(old: Sequence[Output], new: Sequence[Output]) -> dict[int, int]:
    """Each new row's old one: with the same cells, else with the same first cell, else in the same place."""
    partners: dict[int, int] = {}
    is_keyed = all(len({row.values[:1] for row in rows}) == len(rows) for rows in (old, new))
    keys = [
        lambda at, row: frozenset(row.values),
        (lambda at, row: row.values[:1]) if is_keyed else (lambda at, row: at),
    ]
    for key in keys:
        taken, waiting = set(partners.values()), defaultdict[Hashable, deque[int]](deque)
        for at, row in enumerate(old):
            if at not in taken:
                waiting[key(at, row)].append(at)
        for at, row in enumerate(new):
            if at not in partners and (queue := waiting.get(key(at, row))):
                partners[at] = queue.popleft()
    return partners


def _changes(old: Output, new: Output) -> Iterator[Change]:
    before, after = ([row.text[start:end] for start, end in sentence_spans(row.text)] for row in (old, new))
    found = [
        change
        for tag, *bounds in SequenceMatcher(None, before, after, autojunk=False).get_opcodes()
        if tag != "equal"
        for change in _differences(
            tuple(_wording(sentence, old) for sentence in before[bounds[0] : bounds[1]]),
            tuple(_wording(sentence, new) for sentence in after[bounds[2] : bounds[3]]),
        )
    ]
    return iter(found or [Change("", "")])


def _wording(sentence: str, row: Output) -> str:
    """The sentence with a column in the place of each of the row's values, and # for each number, however spelled."""
    for column, value in sorted(row.values, key=lambda pair: -len(pair[1])):
        if value.lower() in sentence.lower() and not _NUMBER.fullmatch(value):
            mention = rf"(?<![A-Za-z0-9{{]){re.escape(value)}(?![A-Za-z0-9}}])"
            sentence = re.sub(mention, f"{{{column}}}".replace("\\", r"\\"), sentence, count=1, flags=re.IGNORECASE)
    return _ARTICLE.sub(r"\1", _NUMBER.sub("#", sentence))


@lru_cache(maxsize=1 << 14)
def _differences(old: tuple[str, ...], new: tuple[str, ...]) -> list[Change]:
    """Sentence by sentence where they pair up."""
    pairs = zip(old, new, strict=True) if len(old) == len(new) else [(" ".join(old), " ".join(new))]
    return [_trimmed(_WORD.findall(before.strip()), _WORD.findall(after.strip())) for before, after in pairs]


def _trimmed(old: list[str], new: list[str]) -> Change:
    """Without the words that both start and end with."""
    start = len(commonprefix([old, new]))
    end = len(commonprefix([old[start:][::-1], new[start:][::-1]]))
    return Change(*("".join(words[start : len(words) - end]).strip() for words in (old, new)))
