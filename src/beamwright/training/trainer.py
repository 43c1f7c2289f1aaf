"""Training a model on anyone's records and texts."""

import hashlib
import os
import random
import shutil
from collections import Counter
from collections.abc import Collection, Sequence
from contextlib import nullcontext
from pathlib import Path
from typing import Any

from beamwright.checking.verdict import Verdict
from beamwright.errors import InputError
from beamwright.fitting import Run, default_device
from beamwright.generator.folder import claimed
from beamwright.generator.generator import Generator
from beamwright.generator.recurrent_voice import ARCHITECTURES
from beamwright.limits import MAX_TEXT_CHARACTERS
from beamwright.progress import console
from beamwright.records import CORPORA, Record, Row, as_rows, load_rows, slot_key
from beamwright.text.learning import Pair, learn_schema
from beamwright.text.schema import ENTITY, Schema, Slot
from beamwright.training.checker import check_all
from beamwright.training.recurrent import learn_checker, train_recurrent
from beamwright.training.self_training import self_train
from beamwright.training.validation import Validation

FEWEST_TEXTS = 10
MOST_VALID_RECORDS = 500
MOST_TEXTS = 100_000  # for a small model, whose training would otherwise need gigabytes more
ENOUGH_TEXTS = 200  # of each act, slot and worded value, when there are too many


def train(
    data: Any,
    output: str | os.PathLike[str] | None = None,
    *,
    valid: Any = None,
    arch: str = "seq2seq",
    base: str | None = None,
    seed: int = 0,
    epochs: int | None = None,
    text_column: str | None = None,
    sheet: str | None = None,
    encoding: str | None = None,
    slots: Collection[str] = (),
    ignore: Collection[str] = (),
    copy: Collection[str] = (),
    overwrite: bool = False,
    device: str | None = None,
    verbose: bool = False,
    **recipe: Any,
) -> Generator:
    """Train a generator and its fact checker, and save them in the folder `output` if one is given.

    `data` and `valid` are each a file, a corpus's name, a list of dicts or a data frame. `slots` lists all the spoken
    columns, `ignore` unspoken ones, and `copy` ones always to be said word for word; by default the texts decide.
    `base` names a Hugging Face model to fine-tune, in place of an `arch` trained from nothing.
    An interrupted run resumes from its checkpoints in `output`. `recipe` goes to `train_recurrent`.
    """
    if arch not in ARCHITECTURES:
        raise InputError(f"unknown architecture '{arch}'; there are: {', '.join(ARCHITECTURES)}")
    if base and arch != "seq2seq":
        raise InputError("a base model has its own architecture: give --base or --arch, not both")
    with nullcontext() if output is None else claimed(Path(output), overwrite):
        rows, valid_rows = _rows(data, valid, text_column, sheet, encoding)
        pairs, valid_pairs = _pairs(rows), _pairs(valid_rows)
        schema = learn_schema(pairs, slots, ignore, copy)
        # A column that training left empty, or that only validation has, is known and unspoken.
        empty = [name for name in rows[0].columns if all(row.columns.get(name) in (None, "") for row in rows)]
        others = [
            *empty,
            *filter(None, [text_column]),
            *(fact.slot for record, _ in valid_pairs for fact in record.facts),
        ]
        for name in others if schema.closed else ():
            schema.slots.setdefault(slot_key(name), Slot(name, "unspoken", 0.0))
        for row in rows:
            schema.frame(row.record, row.place)
        valid_pairs = [pair for pair in valid_pairs if schema.accepts(pair[0])]

        settings = (pairs, valid_pairs, base or arch, seed, epochs, [*slots], [*ignore], [*copy], recipe)
        checkpoints = None if output is None else Path(output) / ".training" / _fingerprint(settings)
        run = Run(seed, device or default_device(), checkpoints, verbose)
        if base:
            from beamwright.training.pretrained import train_pretrained  # transformers is an extra

            voice = train_pretrained(schema, pairs, valid_pairs, run, base, epochs, **recipe)
            generator = Generator(voice, voice.defaults)
        else:
            pairs = _thinned(schema, pairs)
            recurrent = train_recurrent(schema, pairs, valid_pairs, run, arch, epochs, **recipe)
            generator, validation = Generator(recurrent), Validation(valid_pairs)
            if arch == "seq2seq" and schema.closed and recipe.get("vary", True):
                self_train(recurrent, pairs, validation, run)
            generator.defaults = validation.defaults(generator)
        if output is not None:
            generator.save(output, overwrite=True)
            shutil.rmtree(Path(output) / ".training", ignore_errors=True)
    if verbose:
        console.print(summary(generator, len(pairs), valid_pairs))
    return generator


def check_training_texts(rows: Sequence[Row], ignore: Collection[str] = (), device: str | None = None) -> list[Verdict]:
    """A verdict on each reference, by a checker learned from these same rows."""
    pairs = _pairs(rows)
    if len(pairs) < FEWEST_TEXTS:
        raise InputError(f"{len(pairs)} texts are too few to learn a checker from")
    schema = learn_schema(pairs, ignore=ignore)
    checker, aligned, _ = learn_checker(schema, pairs, [], Run(device=device or default_device()))
    return check_all(checker, aligned)


def summary(generator: Generator, texts: int, valid_pairs: Sequence[Pair]) -> str:
    """How each column is spoken, and how faithful the model is on validation records."""
    meanings = {
        "copied": "Copied word for word",
        "mixed": "Paraphrased, with new values copied",
        "paraphrased": "Paraphrased, known values only",
        "unspoken": "Never spoken",
    }
    slots = [slot for slot in generator.voice.schema.slots.values() if slot.name != ENTITY]
    lines = [f"Trained on {texts:,} texts."]
    lines += [
        f"{meaning}: {', '.join(names)}"
        for use, meaning in meanings.items()
        if (names := [s.name for s in slots if s.use == use])
    ]
    if records := list(dict.fromkeys(record for record, _ in valid_pairs))[:MOST_VALID_RECORDS]:
        ways = Counter(result.way for result in generator.generate(records, effort="fast"))
        lines.append(
            f"Of {len(records)} validation records, {ways['search'] / len(records):.1%} passed the fact check at once; "
            f"{ways['wider']} needed a wider search, {ways['split']} a split and {ways['plain']} plain facts."
        )
    return "\n".join(lines)


def _rows(
    data: Any, valid: Any, text_column: str | None, sheet: str | None, encoding: str | None
) -> tuple[list[Row], list[Row]]:
    """The rows that have texts, for training and for validation. No record is in both unless the user puts it there."""

    def read(source: Any, split: str) -> list[Row]:
        named = isinstance(source, str | os.PathLike)
        rows = (
            load_rows(source, split, text_column, sheet=sheet, encoding=encoding)
            if named
            else list(as_rows(source, text_column=text_column))
        )
        rows = [row for row in rows if row.references]
        if len(rows) < (FEWEST_TEXTS if split == "train" else 1):
            raise InputError(
                f"{source if named else 'the data'}: {len(rows)} rows have a text, which is too few; "
                "if the texts' column has an unusual name, give it with --text-column"
            )
        return rows

    rows = read(data, "train")
    if valid is not None or (isinstance(data, str) and data in CORPORA):
        return rows, read(data if valid is None else valid, "valid")
    records = list(dict.fromkeys(row.record for row in rows))
    held = set(random.Random(0).sample(records, min(len(records) // 10, MOST_VALID_RECORDS)))
    trained = {name for record in records if record not in held for name in _names(record)}
    held = {record for record in held if _names(record) <= trained}  # A rare act or slot must not be lost to training.
    return [row for row in rows if row.record not in held], [row for row in rows if row.record in held]


def _names(record: Record) -> set[str | None]:
    return {record.act, *(fact.slot for fact in record.facts)}


def _thinned(schema: Schema, pairs: list[Pair]) -> list[Pair]:
    """A random sample that keeps what is rare."""
    if len(pairs) <= MOST_TEXTS:
        return pairs
    seen, rare, others = Counter[tuple[str, str]](), list[Pair](), list[Pair]()
    for pair in random.Random(0).sample(pairs, len(pairs)):
        frame = schema.frame(pair[0])
        names = {("", frame.act), *((item.slot, item.value) for item in frame.items)}
        (rare if min(map(seen.__getitem__, names)) < ENOUGH_TEXTS else others).append(pair)
        seen.update(names)
    return (rare + others)[:MOST_TEXTS]


def _pairs(rows: Sequence[Row]) -> list[Pair]:
    for row in rows:
        if (size := max(map(len, row.references))) > MAX_TEXT_CHARACTERS:
            raise InputError.at(row.place, f"the text has {size} characters; the limit is {MAX_TEXT_CHARACTERS}")
    return [(row.record, text) for row in rows for text in row.references]


def _fingerprint(settings: tuple) -> str:
    """A run resumes only from checkpoints of the same data and settings."""
    digest = hashlib.sha256()
    for part in settings:
        for item in part if isinstance(part, list) else [part]:
            digest.update(repr(item).encode())
        digest.update(b"\0")
    return digest.hexdigest()[:16]
