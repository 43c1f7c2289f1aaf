"""`beamwright generate`."""

import sys
from collections import Counter
from collections.abc import Iterable, Iterator
from itertools import chain, islice
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

from beamwright.cli.options import (
    Device,
    Encoding,
    Ignore,
    Model,
    Precision,
    Sheet,
    TextColumn,
    names,
    with_generation_options,
)
from beamwright.cli.ray_option import Ray, placed
from beamwright.errors import InputError

if TYPE_CHECKING:
    from beamwright.generator.filling import Filler
    from beamwright.generator.jobs import Job
    from beamwright.records.blocks import Block

_ESCAPES = str.maketrans(
    {"\n": r"\n", "\r": r"\r", "\t": r"\t"} | dict.fromkeys("\v\f\x1c\x1d\x1e\x85\u2028\u2029", r"\n")
)


@with_generation_options
def generate(
    inputs: Annotated[
        list[str] | None,
        typer.Argument(metavar="[RECORD | FILE | -]...", help="With none, standard input, or a prompt at a terminal."),
    ] = None,
    model: Model = None,
    output: Annotated[
        Path | None,
        typer.Option("--output", "-o", help="A .txt file, or a table that keeps the input's columns. A rerun resumes."),
    ] = None,
    strict: Annotated[
        bool, typer.Option("--strict", help="Exit with 1 if any text is unfaithful or states facts plainly.")
    ] = False,
    ignore: Ignore = None,
    text_column: TextColumn = None,
    sheet: Sheet = None,
    encoding: Encoding = None,
    prompts: Annotated[bool, typer.Option("--prompts", help="Take each line as a prompt for the model.")] = False,
    require: Annotated[
        list[str] | None, typer.Option(metavar="PHRASE", help="With --prompts: every text holds this.")
    ] = None,
    stop: Annotated[list[str] | None, typer.Option(metavar="TEXT", help="With --prompts: end a text here.")] = None,
    precision: Precision = None,
    device: Device = None,
    ray: Ray = None,
    *,
    options: dict[str, Any],
) -> None:
    """Write a text for each record."""
    from beamwright.cli.inputs import argument_blocks, check_output
    from beamwright.files import reserved

    if (require or stop) and not prompts:
        raise InputError("--require and --stop go with --prompts")
    if prompts and (ignore or text_column or sheet or encoding or ray):
        raise InputError("--ignore, --text-column, --sheet, --encoding and --ray go with records, not with --prompts")
    check_output(output, inputs or (), [".txt"])
    with reserved(output):
        from beamwright.generator.filling import SAMPLE_BLOCKS, Filler
        from beamwright.generator.generator import Generator
        from beamwright.generator.jobs import accepted

        generator = Generator.load(model, device=device, precision=precision)
        if prompts:
            from beamwright.cli.prompts import answer

            answers = answer(generator, inputs or ["-"], require or (), stop or (), options)
            return _write_all(output, answers, answers)
        if not inputs and sys.stdin.isatty():
            if output or strict or ray:
                raise InputError("--output, --strict and --ray need records: name them, or a file")
            from beamwright.cli.interactive import converse

            return converse(generator, names(ignore), options)
        tally = Counter[str]()
        filler = Filler(generator, generator.options(**options), names(ignore), text_column)
        blocks = argument_blocks(inputs or ["-"], text_column, generator.slots, sheet=sheet, encoding=encoding)
        first = list(islice(blocks, SAMPLE_BLOCKS))
        if filler.suits(first) and not ray:
            _write_filled(filler, chain(first, blocks), output, tally)
        else:
            rows = (row for block in chain(first, blocks) for row in block.rows(text_column, filler.slots))
            with (
                accepted(generator, rows, names(ignore), options) as local,
                placed(local, ray, model, device=device, precision=precision) as job,
            ):
                _write(job, output, tally)
    _report(tally)
    if strict and (tally["plain"] or tally["unfaithful"]):
        raise typer.Exit(1)


def _write_filled(filler: Filler, blocks: Iterable[Block], output: Path | None, tally: Counter[str]) -> None:
    from beamwright.generator.filled_jobs import accepted_texts, write_filled
    from beamwright.generator.jobs import delete_journals
    from beamwright.progress import progress_bar

    def filled() -> Iterator[tuple[Block, dict[str, list[Any]]]]:
        with progress_bar("Generating", None) as advance:
            for block in blocks:
                added = filler.fill(block)
                _count(tally, added["way"], added["fact_check"], added["faithful"])
                advance(block.size)
                yield block, added

    if output is None or output.suffix.lower() == ".txt":
        _write_all(output, ({"text": text} for text in accepted_texts(filled())), ())
    else:
        write_filled(output, filled())
    if output:
        delete_journals(output)


def _write(job: Job, output: Path | None, tally: Counter[str]) -> None:
    if output is None:
        sys.stdout.writelines(map(_line, _counted(job.results(), job.size, tally, not sys.stdout.isatty())))
        return
    journal = job.journal(output)
    for _ in _counted(job.journalled_results(journal), job.size, tally, True):
        pass
    _write_all(output, journal.read(job.size), job.table(journal.read(job.size)))
    journal.path.unlink()


def _write_all(output: Path | None, texts: Iterable[dict[str, Any]], table: Iterable[dict[str, Any]]) -> None:
    """Write either the texts or the table, as the output's name asks."""
    from beamwright.files import replacing
    from beamwright.records import write_rows

    if output is None:
        sys.stdout.writelines(map(_line, texts))
    elif output.suffix.lower() == ".txt":
        with replacing(output) as scratch, scratch.open("w", encoding="utf-8", errors="backslashreplace") as file:
            file.writelines(map(_line, texts))
    else:
        write_rows(output, table)


def _line(columns: dict[str, Any]) -> str:
    return "\t".join(text.translate(_ESCAPES) for text in (columns["text"], *columns.get("alternatives", ()))) + "\n"


def _counted(results: Iterable[dict[str, Any]], size: int, tally: Counter[str], bar: bool) -> Iterator[dict[str, Any]]:
    from beamwright.progress import progress_bar

    with progress_bar("Generating", size, bar) as advance:
        for columns in results:
            _count(tally, [columns["way"]], [columns["fact_check"]], [columns["faithful"]])
            advance(1)
            yield columns


def _count(tally: Counter[str], ways: list[str], checks: list[str], faithful: list[bool]) -> None:
    tally["all"] += len(ways)
    if ways.count("search") < len(ways):
        tally.update(ways)
    if not all(faithful):
        tally["unfaithful"] += faithful.count(False)
        tally["cut"] += sum(check.startswith("cut") for check in checks)
        tally["long"] += sum(check.startswith("longer") for check in checks)


def _report(tally: Counter[str]) -> None:
    from beamwright.progress import console

    notes = {
        "cut": "were cut at the length limit",
        "long": "are longer than --max-chars allows",
        "unfaithful": "failed the fact check",
        "split": "were put together from parts of the record",
        "plain": "state facts plainly, because no sentence for them passed the fact check",
    }
    for kind, note in notes.items():
        if tally[kind]:
            console.print(f"{tally[kind]:,} of {tally['all']:,} texts {note}")
