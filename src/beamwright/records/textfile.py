"""Text files and standard input, read in pieces of bounded size."""

import io
import json
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import IO, Any

from beamwright.errors import InputError
from beamwright.limits import MAX_LINE_CHARACTERS

STANDARD_INPUT = "standard input"


def format_suffix(path: Path) -> str:
    """The suffix that names the file's format: .csv for both data.CSV and data.csv.gz."""
    return Path(path.name.lower().removesuffix(".gz")).suffix


@contextmanager
def open_text(path: Path | None, encoding: str | None = None) -> Iterator[IO[str]]:
    """A file, or standard input for None, in UTF-8 or in the Unicode form that its byte-order mark names."""
    binary: Any = path.open("rb") if path else sys.stdin.buffer
    if not hasattr(binary, "peek"):  # A host program may have put bytes in memory in standard input's place.
        binary = io.BufferedReader(binary)
    text = io.TextIOWrapper(binary, encoding or json.detect_encoding(binary.peek(4)[:4]), newline="")
    try:
        yield text
    finally:
        if path:
            text.close()
        else:
            text.detach()  # Standard input stays open.


def pieces(text: IO[str], name: str) -> Iterator[str]:
    """The lines with their ends. A line past the limit comes in several pieces."""
    number = 1
    try:
        while piece := text.readline(MAX_LINE_CHARACTERS + 1):
            yield piece
            number += piece.endswith(("\n", "\r"))
    except UnicodeError as error:
        if isinstance(error, UnicodeDecodeError):
            number += error.object.count(b"\n", 0, error.start)
        raise InputError(f"{name}:{number}: this is not UTF-8 text: save it as UTF-8 (in Excel, 'CSV UTF-8')") from None


def whole_lines(parts: Iterator[str], name: str) -> Iterator[str]:
    """The lines, without the NUL padding of fixed-width exports or a Markdown code fence around them all."""
    fenced = False
    for number, line in enumerate(parts, 1):
        if len(line) > MAX_LINE_CHARACTERS:
            raise InputError(f"{name}:{number}: a line may have {MAX_LINE_CHARACTERS:,} characters")
        is_fence = line.startswith("```") and (fenced or number == 1)
        fenced = fenced or is_fence
        yield "\n" if is_fence else line.replace("\0", "")
