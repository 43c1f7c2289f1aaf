"""The patterns of a planned paragraph, for rows with all their cells and for rows that lack some."""

from collections.abc import Collection, Iterator, Sequence
from dataclasses import replace
from itertools import product

from beamwright.drafting.clauses import Clause, attribute, joint_clauses
from beamwright.drafting.columns import Column
from beamwright.drafting.paragraph import sentence
from beamwright.drafting.topic import Topic
from beamwright.text.conditions import Condition
from beamwright.text.patterns import Pattern

Cells = frozenset[Column]  # those that a row has


def paragraph_patterns(sentences: Sequence[list[Clause]], topic: Topic, rows: Collection[Cells]) -> list[Pattern]:
    """The first sentence names the subject. Each column also gets a sentence of its own, so that any row is covered."""
    patterns = list(_openings(sentences[0] if sentences else [], topic, rows))
    for at, clauses in enumerate(sentences):
        columns = _columns(clauses)
        # After 'The home team scored', an 'it' would be the team.
        subject = f"the {topic.noun}" if at and sentences[at - 1][0].subject else ""
        for present in _selections(columns, rows) if at else [{column} for column in columns]:
            patterns += _patterns(_reduced(clauses, present, topic), topic, subject)
    return patterns + [one for column in topic.introducing for one in _patterns([attribute(column)], topic)]


def later_patterns(sentences: Sequence[list[Clause]], topic: Topic, rows: Collection[Cells]) -> list[Pattern]:
    """For columns that follow other people's wording."""
    return [
        pattern
        for clauses in sentences
        for present in _selections(_columns(clauses), rows)
        for pattern in _patterns(_reduced(clauses, present, topic), topic)
    ]


def _openings(clauses: list[Clause], topic: Topic, rows: Collection[Cells]) -> Iterator[Pattern]:
    unnamed = f"this {topic.noun}" if topic.noun else ""
    for present in _selections(_columns(clauses), rows, topic.introducing):
        subject = topic.name if topic.names and present.issuperset(topic.names) else unnamed
        if said := _reduced(clauses, present, topic):
            found = _patterns(said, topic, subject, topic.time if topic.time in present else None)
            yield from (replace(pattern, opens=True) for pattern in found)
    if topic.names:
        yield Pattern(f"This is {topic.name}.", opens=True)


def _selections(columns: list[Column], rows: Collection[Cells], leading: Sequence[Column] = ()) -> list[Cells]:
    """All the columns, those that sampled rows have, and each alone. The fullest come first."""
    every = [*leading, *columns]
    found = {frozenset(every), *(row & {*every} for row in rows), *(frozenset([*leading, one]) for one in columns)}
    return sorted(filter(None, found), key=lambda cells: (-len(cells), [column not in cells for column in every]))


def _reduced(clauses: Sequence[Clause], present: Collection[Column], topic: Topic) -> list[Clause]:
    """What is left of the clauses where only these columns have a value."""
    left = []
    for clause in clauses:
        columns = [column for column in clause.columns if column in present]
        joint = [clause] if len(columns) == len(clause.columns) else joint_clauses(columns, topic)
        left += joint
        left += [attribute(column) for column in columns if column not in _columns(joint)]
    return left


def _patterns(clauses: list[Clause], topic: Topic, subject: str = "", time: Column | None = None) -> Iterator[Pattern]:
    """One for each combination of answers."""
    for answered in product(*([one] if one.answer is None else [one, one.denied()] for one in clauses)):
        flags = [(clause.columns[0], clause.answer) for clause in answered if clause.answer is not None]
        when = tuple(Condition(column.key, "one of", ("yes" if answer else "no",)) for column, answer in flags)
        text = sentence(answered, topic, subject, time)
        yield Pattern(text, tuple(column.key for column, _ in flags), when, opens=False)


def _columns(clauses: Sequence[Clause]) -> list[Column]:
    return [column for clause in clauses for column in clause.columns]
