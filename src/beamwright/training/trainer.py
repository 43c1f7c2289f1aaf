"""Training a model on anyone's records and texts."""

import os
import shutil
from collections.abc import Collection, Sequence
from contextlib import nullcontext
from pathlib import Path
from typing import Any

from beamwright.checking.kinds import load_checker
from beamwright.checking.learned.checker import LearnedChecker
from beamwright.checking.verdict import Verdict
from beamwright.errors import InputError
from beamwright.generator.folder import claimed
from beamwright.generator.generator import Generator
from beamwright.generator.pattern_voice import PatternVoice
from beamwright.progress import console
from beamwright.records import Row, slot_key
from beamwright.text.learning import Pair
from beamwright.text.schema import Schema, Slot
from beamwright.training.cleaning import cleaned
from beamwright.training.data import as_pairs, has_own_validation, held_out, rows_with_texts
from beamwright.training.summary import summary
from beamwright.training.wording.learning import learn_wording

PATTERNS = "patterns"  # the architecture that is no network


def train(
    data: Any,
    output: str | os.PathLike[str] | None = None,
    *,
    valid: Any = None,
    arch: str | None = None,
    base: str | None = None,
    seed: int = 0,
    epochs: int | None = None,
    text_column: str | None = None,
    sheet: str | None = None,
    encoding: str | None = None,
    slots: Collection[str] = (),
    ignore: Collection[str] = (),
    copy: Collection[str] = (),
    checker: str | None = None,
    overwrite: bool = False,
    device: str | None = None,
    verbose: bool = False,
    **recipe: Any,
) -> Generator:
    """Train a generator and its fact checker, and save them in the folder `output` if one is given.

    `data` and `valid` are each a file, a corpus's name, a list of dicts or a data frame. `slots` lists all the spoken
    columns, `ignore` unspoken ones, and `copy` ones always to be said word for word; by default the texts decide.
    With no `arch`, texts that are many and varied train a seq2seq, and others give sentence patterns.
    `base` names a Hugging Face model to fine-tune, in place of an `arch` trained from nothing.
    `checker` names one that first cuts from the texts what their records do not support.
    An interrupted run resumes from its checkpoints in `output`. `recipe` goes to `train_recurrent`.
    """
    _check_architecture(arch, base, epochs)
    folder = None if output is None else Path(output)
    with nullcontext() if folder is None else claimed(folder, overwrite):
        rows = rows_with_texts(data, "train", text_column, sheet, encoding)
        pairs, valid_pairs = as_pairs(rows), list[Pair]()
        if valid is not None or has_own_validation(data):
            valid_pairs = as_pairs(
                rows_with_texts(data if valid is None else valid, "valid", text_column, sheet, encoding)
            )
        if checker:
            given, pairs = pairs, cleaned(pairs, load_checker(checker, None, Schema(), device), slots, ignore)
            if verbose:
                known = set(given)
                cut = sum(pair not in known for pair in pairs)
                console.print(f"Of {len(given):,} texts, {cut:,} were cut and {len(given) - len(pairs):,} left out")
        wording = learn_wording(pairs, slots, ignore, copy, patterns_only=arch == PATTERNS)
        schema = wording.schema
        _know_other_columns(schema, rows, valid_pairs, text_column)
        for row in rows:
            schema.frame(row.record, row.place)
        valid_pairs = [pair for pair in valid_pairs if schema.accepts(pair[0])]
        arch = arch or ("seq2seq" if wording.varied or base or epochs or recipe else PATTERNS)
        if arch == PATTERNS:
            if not schema.closed:
                raise InputError("sentence patterns are learned from slots, not from triples")
            generator = Generator(PatternVoice(wording.spec), checker=LearnedChecker(schema, wording.lexicon))
        else:
            from beamwright.training import networks  # It needs PyTorch.

            pairs, valid_pairs = (pairs, valid_pairs) if valid_pairs else held_out(pairs)
            settings = (pairs, valid_pairs, base or arch, seed, epochs, [*slots], [*ignore], [*copy], recipe)
            run = networks.new_run(seed, device, folder, verbose, settings)
            if base:
                from beamwright.training.pretrained import train_pretrained  # transformers is an extra

                voice = train_pretrained(schema, pairs, valid_pairs, run, base, epochs, **recipe)
                generator = Generator(voice, voice.defaults)
            else:
                generator = networks.train_network(wording, pairs, valid_pairs, run, arch, epochs, **recipe)
        if folder is not None:
            generator.save(folder, overwrite=True)
            shutil.rmtree(folder / ".training", ignore_errors=True)
    if verbose:
        console.print(summary(generator, wording, pairs, valid_pairs))
    return generator


def check_training_texts(rows: Sequence[Row], ignore: Collection[str] = (), device: str | None = None) -> list[Verdict]:
    """A verdict on each reference, by a checker learned from these same rows."""
    pairs = as_pairs(rows)
    wording = learn_wording(pairs, ignore=ignore)
    checker = LearnedChecker(wording.schema, wording.lexicon)
    if wording.varied:
        from beamwright.training.networks import new_run
        from beamwright.training.recurrent import learn_checker

        checker, *_ = learn_checker(wording, pairs, [], new_run(0, device, None, False, ()))
    return Generator(PatternVoice(wording.spec), checker=checker).check(*zip(*pairs, strict=True))


def _check_architecture(arch: str | None, base: str | None, epochs: int | None) -> None:
    if arch not in (None, PATTERNS):
        from beamwright.generator.recurrent_voice import ARCHITECTURES

        if arch not in ARCHITECTURES:
            raise InputError(f"unknown architecture '{arch}'; there are: {', '.join([PATTERNS, *ARCHITECTURES])}")
    if base and arch not in (None, "seq2seq"):
        raise InputError("a base model has its own architecture: give --base or --arch, not both")
    if epochs and arch == PATTERNS:
        raise InputError("--epochs has no effect on sentence patterns")


def _know_other_columns(
    schema: Schema, rows: Sequence[Row], valid_pairs: Sequence[Pair], text_column: str | None
) -> None:
    """A column that training left empty, or that only validation has, is known and unspoken."""
    empty = [name for name in rows[0].columns if all(row.columns.get(name) in (None, "") for row in rows)]
    others = [*empty, *filter(None, [text_column]), *(fact.slot for record, _ in valid_pairs for fact in record.facts)]
    for name in others if schema.closed else ():
        schema.slots.setdefault(slot_key(name), Slot(name, "unspoken", 0.0))
