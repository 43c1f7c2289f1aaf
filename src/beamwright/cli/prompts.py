"""`beamwright generate --prompts`."""

import os
import re
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any

from beamwright.errors import InputError

if TYPE_CHECKING:
    from beamwright.generator.generator import Generator


def answer(
    generator: Generator,
    arguments: Sequence[str],
    require: Sequence[str],
    stop: Sequence[str],
    options: dict[str, Any],
) -> list[dict[str, Any]]:
    """A row of output for each prompt."""
    from beamwright.generator.prompts import complete
    from beamwright.progress import console

    lines = list(_lines(arguments))
    places, prompts = [place for place, _ in lines], [prompt for _, prompt in lines]
    stop = [text.replace(r"\n", "\n").replace(r"\t", "\t") for text in stop]
    rows: list[dict[str, Any]] = []
    completions = complete(generator, prompts, places, require, stop, options)
    for prompt, (text, (first, *others)) in zip(prompts, completions, strict=True):
        row: dict[str, Any] = {"prompt": prompt, "text": text, "cut": first.cut}
        rows.append(row | ({"alternatives": [other.text for other in others]} if others else {}))
    if count := sum(row["cut"] for row in rows):
        console.print(f"{count:,} of {len(rows):,} texts were cut at the length limit")
    return rows


def _lines(arguments: Sequence[str]) -> Iterator[tuple[str, str]]:
    """Each prompt's place and text. An empty line is an empty prompt."""
    from beamwright.records.textfile import text_lines

    for number, argument in enumerate(arguments, 1):
        if argument == "-" or os.path.isfile(argument):  # noqa: PTH113 (Path.is_file raises on a long prompt)
            name = "standard input" if argument == "-" else argument
            for line_number, line in enumerate(text_lines(None if argument == "-" else Path(argument)), 1):
                yield f"{name}, line {line_number}", line.rstrip("\r\n")
        elif re.fullmatch(r"\S+\.txt", argument):
            raise InputError(f"{argument}: no such file")
        else:
            yield f"prompt {number}", argument
