"""A phrasebook from a table alone, or from a table whose texts leave columns out."""

import os
import warnings
from collections.abc import Collection, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

from beamwright.checking.kinds import load_checker
from beamwright.drafting.clauses import Clause
from beamwright.drafting.columns import Column
from beamwright.drafting.english import is_english
from beamwright.drafting.paragraph import plan
from beamwright.drafting.patterns import later_patterns, paragraph_patterns
from beamwright.drafting.slots import article_forms, slot_for
from beamwright.drafting.table import AS_ASKED, Table, read_table
from beamwright.drafting.topic import Topic, find_topic
from beamwright.drafting.wording import word_columns
from beamwright.drafting.writer import Writer
from beamwright.errors import InputError
from beamwright.generator.generator import Generator
from beamwright.generator.pattern_voice import PatternSpec
from beamwright.generator.phrasebook.document import Document
from beamwright.generator.phrasebook.voice import BookVoice
from beamwright.generator.phrasebook.writing import book_text, explicit, save_text
from beamwright.progress import console
from beamwright.records import slot_key
from beamwright.text.grammar import Grammar
from beamwright.text.learning import learn_schema
from beamwright.text.schema import Schema
from beamwright.text.surface import Surface
from beamwright.training.wording.learning import learn_wording

LAST_RESORT = 30.0  # the cost of a drafted phrase for a column that the texts say, though not in every row
TRIED_ROWS = 1_000


def draft(
    data: Any,
    output: str | os.PathLike[str] | None = None,
    *,
    slots: Collection[str] = (),
    ignore: Collection[str] = (),
    about: str | None = None,
    writer: str | None = None,
    seed: int = 0,
    text_column: str | None = None,
    sheet: str | None = None,
    encoding: str | None = None,
    overwrite: bool = False,
    verbose: bool = False,
) -> Generator:
    """Write a phrasebook for a table, and save it as the file `output` if one is given.

    `data` is a file, a list of dicts or a data frame. `slots` lists all the spoken columns, and `ignore` unspoken ones.
    `about` is the column that names each row, or a noun for a row. `writer` names a Hugging Face model.
    """
    if output is not None:
        _check_output(Path(output), overwrite)
    table = read_table(data, slots, ignore, about or "", text_column=text_column, sheet=sheet, encoding=encoding)
    if 2 * sum(any(map(is_english, column.words)) for column in table.spoken) < len(table.spoken):
        warnings.warn("the headers do not look English, but the draft is: translate it, or the headers", stacklevel=2)
    theirs = _learned(table) if table.pairs else None
    model = Writer(writer, seed)
    source = Path(data).stem if isinstance(data, str | os.PathLike) else ""
    topic = find_topic(
        table.columns, table.spoken, source, about, lambda subject: model.is_person(subject, table.spoken)
    )
    spec = _extended(theirs, table, topic, model) if theirs else _drafted(table, topic, model)
    text = book_text(spec, {})
    generator = _generator(text, str(output or "the draft"))
    if output is not None:
        save_text(Path(output), text)
    if verbose:
        console.print(_summary(table, topic, theirs, generator))
    return generator


def _check_output(output: Path, overwrite: bool) -> None:
    if output.suffix.lower() != ".toml":
        raise InputError(f"cannot write {output}: a phrasebook's name must end in .toml")
    if not output.parent.is_dir():
        raise InputError(f"cannot write {output}: its folder does not exist")
    if output.exists() and not overwrite:
        raise InputError(f"{output} exists, and may hold edits: choose another name, or pass --overwrite")


def _drafted(table: Table, topic: Topic, writer: Writer) -> PatternSpec:
    sentences = plan(_clauses([column for column in table.spoken if column not in topic.introducing], topic, writer))
    order = [*topic.introducing, *_columns(sentences)]
    anchor = topic.names[0].key if topic.names else ""
    patterns = paragraph_patterns(sentences, topic, table.filled())
    grammar = Grammar("en", [form for column in order for form in article_forms(column, patterns)])
    schema = Schema({column.key: slot_for(column) for column in order}, anchor=anchor, grammar=grammar)
    return PatternSpec(schema, Surface(), patterns, [*schema.slots])


def _learned(table: Table) -> PatternSpec | None:
    """The wording of the table's texts, unless they are about something else, as a film's synopsis is."""
    slots = learn_schema(table.pairs).slots
    unwanted = {slot_key(name) for name, why in table.left_out.items() if why == AS_ASKED}
    # A weight of 3 is not what 'a three-year guarantee' says, unless most texts have their own weight.
    numbers = {column.key for column in table.spoken if column.kind == "number"}
    unwanted |= {key for key in numbers & slots.keys() if slots[key].use != "unspoken" and slots[key].copy_rate < 0.5}
    if sum(slot.use != "unspoken" for key, slot in slots.items() if key not in unwanted) < min(2, len(table.spoken)):
        warnings.warn("the texts say too few of the columns, so their wording is not used", stacklevel=3)
        return None
    spec = learn_wording(table.pairs, ignore=sorted(unwanted & slots.keys())).spec
    if spec.schema.grammar.language not in ("en", ""):
        warnings.warn("the texts are not English, but the phrases drafted for their gaps are", stacklevel=3)
    return spec


def _extended(theirs: PatternSpec, table: Table, topic: Topic, writer: Writer) -> PatternSpec:
    """Their wording, sentences for the columns that it lacks, and spare phrases for the rows that it cannot say."""
    topic = replace(topic, names=(), noun=topic.noun or "entry", time=None)
    slots = {key: slot for key, slot in theirs.schema.slots.items() if slot.use != "unspoken"}
    new = [column for column in table.spoken if column.key not in slots]
    results = _generator(book_text(theirs, {}), "the texts' wording").generate(table.rows[:TRIED_ROWS])
    missed = {slot_key(fact.slot) for result in results for fact in result.verdict.having("missing")}
    patchy = [column for column in table.spoken if column.key in missed]
    sentences = plan(_clauses(new, topic, writer))
    spare = [[clause] for column in patchy for clause in _clauses([column], topic, writer)]
    patterns = [
        *(explicit(theirs.schema, pattern) for pattern in theirs.patterns),
        *later_patterns(sentences, topic, table.filled()),
        *(replace(pattern, cost=LAST_RESORT) for pattern in later_patterns(spare, topic, ())),
    ]
    slots |= {c.key: replace(slots[c.key], use="copied", worded=set()) for c in patchy if c.kind != "flag"}
    slots |= {column.key: slot_for(column) for column in new}
    order = [*theirs.order, *(column.key for column in _columns(sentences))]
    return PatternSpec(replace(theirs.schema, slots=slots), theirs.surface, patterns, order)


def _clauses(columns: Sequence[Column], topic: Topic, writer: Writer) -> list[Clause]:
    return word_columns(columns, topic, writer, load_checker("entailment", None, Schema(), None))


def _columns(sentences: Sequence[Sequence[Clause]]) -> list[Column]:
    return [column for clauses in sentences for clause in clauses for column in clause.columns]


def _generator(text: str, name: str) -> Generator:
    return Generator(BookVoice(Document(text, name)), BookVoice.defaults)


def _summary(table: Table, topic: Topic, theirs: PatternSpec | None, generator: Generator) -> str:
    kept = [slot.name for slot in theirs.schema.slots.values() if slot.use != "unspoken"] if theirs else []
    drafted = [column.name for column in table.spoken if column.name not in kept]
    lines = [f"In the texts' wording: {', '.join(kept)}." if kept else f"A row is about {topic}."]
    lines += [f"Drafted: {', '.join(drafted)}."] if kept and drafted else []
    lines += [f"Left out {name}: {why}." for name, why in table.left_out.items() if name not in kept]
    return "\n".join([*lines, f"The first row reads: {generator.generate(table.rows[:1])[0].text}"])
