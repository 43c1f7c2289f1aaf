"""Choosing the clause that says each column."""

from collections.abc import Sequence

from beamwright.checking.protocol import Checker
from beamwright.drafting.admission import VALUE, admit
from beamwright.drafting.clauses import Clause, attribute, idiom, joint_clauses, plain
from beamwright.drafting.columns import Column
from beamwright.drafting.topic import Topic
from beamwright.drafting.writer import Writer
from beamwright.records import Fact, Record


def word_columns(columns: Sequence[Column], topic: Topic, writer: Writer, checker: Checker) -> list[Clause]:
    """For each a built-in idiom, or else the writer's best clause that is admitted and checked, or a plain one."""
    joint = joint_clauses(columns, topic)
    alone = [column for column in columns if not any(column in clause.columns for clause in joint)]
    chosen = {column: clause for column in alone if (clause := idiom(column, topic))}
    for column, sentences in writer.sentences([column for column in alone if column not in chosen]).items():
        count = f"It has {VALUE} {column.label}."  # A weak writer misses this, and 'its rooms are 60' is no English.
        admitted = filter(None, (admit(column, sentence) for sentence in [*sentences, count]))
        chosen[column] = next((one for one in admitted if passes(one, writer.samples(column), checker)), plain(column))
    clauses = joint + [clause if topic.has_subject else _impersonal(clause) for clause in chosen.values()]
    return sorted(clauses, key=lambda clause: min(map(columns.index, clause.columns)))


def passes(clause: Clause, values: Sequence[str], checker: Checker) -> bool:
    """Whether the checker finds the clause faithful with each value, or for both answers of a yes/no column."""
    (column,) = clause.columns
    texts = {value: str(clause).replace(column.placeholder, value) for value in values}
    if column.kind == "flag":
        texts = {"yes": str(clause), "no": str(clause.denied())}
    records = [Record((Fact(column.label, value),)) for value in texts]
    return all(verdict.faithful for verdict in checker.check(records, list(texts.values())))


def _impersonal(clause: Clause) -> Clause:
    """For a text with no subject: 'The number of cases is 4', 'The wind is 4.7'."""
    (column,) = clause.columns
    if clause.rest == f"{column.placeholder} {column.label}" and " per " not in column.label:
        return Clause(clause.columns, "is", column.placeholder, f"number of {column.label}")
    return clause if column.kind == "flag" else attribute(column)
