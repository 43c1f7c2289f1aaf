"""Text files and standard input, read in blocks of bounded size."""

import codecs
import gzip
import io
import json
import re
import sys
import zlib
from collections.abc import Iterable, Iterator
from contextlib import nullcontext
from itertools import chain
from pathlib import Path

from beamwright.errors import InputError
from beamwright.limits import MAX_LINE_CHARACTERS
from beamwright.progress import console
from beamwright.records.encodings import code_page, known_encoding

LINE_END = re.compile(r"\r\n?|\n")

_BLOCK_BYTES = 16_384
_UNDECODED = re.compile("[\udc80-\udcff]")
_DECODED = re.compile("[\x80-\ud7ff\ue000-\U0010ffff]")


def source_name(path: Path | None) -> str:
    return "standard input" if path is None else str(path)


def format_suffix(path: Path) -> str:
    """The suffix that names the file's format: .csv for both data.CSV and data.csv.gz."""
    return Path(path.name.lower().removesuffix(".gz")).suffix


def text_blocks(path: Path | None, encoding: str | None = None) -> Iterator[str]:
    """The text of a file, or of standard input for None. A byte-order mark counts for more than `encoding`."""
    name, blocks = source_name(path), _byte_blocks(path)
    encoding = encoding and known_encoding(encoding)
    first = next(blocks, b"")
    if (marked := json.detect_encoding(first)) != "utf-8":
        encoding = marked
    line = 1
    decoder = codecs.getincrementaldecoder(encoding or "utf-8")()
    for block in chain([first], blocks, [b""]):
        try:
            if encoding is None and not block.isascii():  # Up to here, all encodings agree.
                block += next(blocks, b"")
                encoding = _encoding_of(block, name)
                decoder = codecs.getincrementaldecoder(encoding)()
            text = decoder.decode(block, final=not block)
        except UnicodeError as error:
            line += error.object.count(b"\n", 0, error.start) if isinstance(error, UnicodeDecodeError) else 0
            raise InputError(f"{name}:{line}: this is not {encoding} text: mend it, or name its --encoding") from None
        line += text.count("\n")
        if text:
            yield text


def text_lines(path: Path | None, encoding: str | None = None) -> Iterator[str]:
    return whole_lines(text_blocks(path, encoding), source_name(path))


def whole_lines(blocks: Iterable[str], name: str) -> Iterator[str]:
    """The lines with their ends, less the NUL padding of fixed-width exports."""

    def line_lists() -> Iterator[list[str]]:
        count, unfinished = 0, ""
        for block in blocks:
            lines = io.StringIO(unfinished + block, newline="").readlines()
            if len(longest := max(lines, key=len, default="")) > MAX_LINE_CHARACTERS:
                number = count + lines.index(longest) + 1
                raise InputError(f"{name}:{number}: a line may have {MAX_LINE_CHARACTERS:,} characters")
            yield [line.replace("\0", "") for line in lines[:-1]] if "\0" in unfinished + block else lines[:-1]
            count, unfinished = count + len(lines[:-1]), "".join(lines[-1:])
        yield [unfinished.replace("\0", "")] if unfinished else []

    return chain.from_iterable(line_lists())


def _byte_blocks(path: Path | None) -> Iterator[bytes]:
    """Blocks that end with a line, unless that is very long."""
    opener = gzip.open if path and path.suffix.lower() == ".gz" else open
    try:
        with nullcontext(sys.stdin.buffer) if path is None else opener(path, "rb") as file:
            while block := file.read(_BLOCK_BYTES):
                yield block + file.readline(MAX_LINE_CHARACTERS)
    except (gzip.BadGzipFile, EOFError, zlib.error) as error:
        raise InputError(f"{path}: not a whole gzip file ({error})") from None


def _encoding_of(sample: bytes, name: str) -> str:
    """Text that is mostly UTF-8 is damaged UTF-8: any code page would garble the rest of it."""
    as_utf8 = sample.decode("utf-8", "surrogateescape")
    if len(_DECODED.findall(as_utf8)) >= len(_UNDECODED.findall(as_utf8)):
        return "utf-8"
    try:
        encoding = code_page(sample)
    except InputError as error:
        raise InputError.at(name, str(error)) from None
    console.print(f"{name}: not UTF-8, so read as {encoding}; --encoding names another")
    return encoding
