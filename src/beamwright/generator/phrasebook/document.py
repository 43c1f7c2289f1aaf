"""What a phrasebook's file holds, and on which line."""

import difflib
import re
import tomllib
from bisect import bisect_left
from collections.abc import Iterable
from functools import reduce
from itertools import product
from pathlib import Path
from typing import Annotated, Any, Literal, cast

from pydantic import BaseModel, BeforeValidator, ConfigDict, Field, ValidationError

from beamwright.errors import InputError
from beamwright.limits import MAX_BOOK_BYTES, MAX_TEXT_CHARACTERS
from beamwright.text.spelling import NUMBER_WORDS

FORMAT = 1
Where = tuple[str | int, ...]  # the keys that lead to a value, such as ("phrase", 3, "when")
Texts = Annotated[list[str], BeforeValidator(lambda value: [value] if isinstance(value, str) else value)]


class _Table(BaseModel):
    model_config = ConfigDict(extra="forbid", strict=True, allow_inf_nan=False, defer_build=True)


class Phrase(_Table):
    text: str = Field(max_length=MAX_TEXT_CHARACTERS)
    when: Texts = []
    says: Texts | None = None
    position: Literal["first", "later"] | None = None
    cost: float = Field(default=0.0, ge=0, le=50)


class Column(_Table):
    """The first ten are the fields of a Spelling."""

    group: str = Field(default="", alias="thousands")
    point: str = "."
    decimals: int | None = Field(default=None, ge=0, le=8)
    rounds: bool = Field(default=False, alias="round")
    percent: bool = False
    in_words: int = Field(default=0, alias="words_below", ge=0, le=len(NUMBER_WORDS))
    date: str = ""
    time: str = Field(default="", pattern=r"^$|1.*30")
    month_first: bool | None = None
    lower: bool = False
    keep_case: bool = False
    units: Texts = []
    not_empty: Texts = []
    never_copied: Texts = []
    several: bool = False
    separators: str = ""
    between: str | None = None
    last: str | None = None
    pair: str | None = None
    articles: dict[str, str] = {}


class WordForm(_Table):
    column: str = ""
    side: Literal["before", "after"] = "after"
    by: str = "plural"
    usual: str
    variants: dict[str, str]


class Contents(_Table):
    format: int = Field(default=FORMAT, ge=1)
    language: str = "en"
    subject: str | None = None
    columns: Texts | None = None
    acts: Texts = []
    full_stop: str = Field(default=".", min_length=1)
    column: dict[str, Column] = {}
    form: list[WordForm] = []
    phrase: list[Phrase] = []


class Document:
    """A phrasebook's text, with contents of the right types."""

    def __init__(self, text: str, name: str) -> None:
        self.text, self.name = text, name
        try:
            parsed = tomllib.loads(text)
        except tomllib.TOMLDecodeError as error:
            cause, _, place = str(error).rpartition(" (at ")
            line = found[0] if (found := re.search(r"\d+", place)) else len(text.splitlines())
            raise InputError(f"{name}:{line}: not valid TOML: {cause[:1].lower()}{cause[1:]}") from None
        except RecursionError:
            raise InputError(f"{name}: not a phrasebook: it is nested too deeply") from None
        if type(version := parsed.get("format")) is int and version > FORMAT:
            raise self.error(("format",), f"this is format {version}, and this Beamwright reads {FORMAT}: upgrade")
        try:
            self.contents = Contents.model_validate(parsed)
        except ValidationError as error:
            raise self._invalid(error.errors()[-1]) from None

    @classmethod
    def read(cls, path: Path) -> Document:
        try:
            with path.open("rb") as file:
                content = file.read(MAX_BOOK_BYTES + 1)
        except OSError as error:
            raise InputError(f"cannot read {path}: {error.strerror or error}") from None
        if len(content) > MAX_BOOK_BYTES:
            raise InputError(f"{path}: a phrasebook may have {MAX_BOOK_BYTES:,} bytes")
        try:
            return cls(content.decode("utf-8-sig"), str(path))
        except UnicodeDecodeError as error:
            line = content.count(b"\n", 0, error.start) + 1
            raise InputError(f"{path}:{line}: this is not UTF-8: save the phrasebook in that encoding") from None

    def error(self, where: Where, cause: str) -> InputError:
        return InputError(f"{self.name}:{self.line(where)}: {cause}")

    def line(self, where: Where) -> int:
        """tomllib tells no lines, so this finds the shortest start of the file that holds the value."""
        lines = re.findall(r"[^\n]*\n?", self.text)

        def reaches(line: int) -> bool:
            """Whether the value is there once the statement on this line has ended."""
            for end, closing in product(range(line, len(lines) + 1), ("", "]")):  # It may be a line of an array.
                try:
                    reduce(lambda held, key: held[key], cast(Any, where), tomllib.loads("".join(lines[:end]) + closing))
                except tomllib.TOMLDecodeError:
                    continue
                except LookupError, TypeError:
                    return False
                return True
            return False

        line = bisect_left(range(len(lines) + 1), True, lo=1, key=reaches)
        return line if line <= len(lines) else self.line(where[:-1])

    def _invalid(self, error: Any) -> InputError:
        where = error["loc"]
        key = next(part for part in reversed(where) if isinstance(part, str))
        if error["type"] == "extra_forbidden":
            table = {"phrase": Phrase, "column": Column, "form": WordForm}[where[0]] if where[1:] else Contents
            known = [field.alias or name for name, field in table.model_fields.items()]  # type: ignore[attr-defined]
            if where[1:] and key in Contents.model_fields:
                return self.error(where, f"'{key}' belongs at the top of the file, above the first [heading]")
            return self.error(where, f"there is no setting '{key}'{suggestion(key, known)}")
        if error["type"] == "missing":
            return self.error(where, f"'{key}' is missing")
        if where in (("phrase",), ("form",)):
            return self.error(where, f"write [[{key}]] above each {key}, with double brackets")
        return self.error(where, f"'{key}': {error['msg'][0].lower()}{error['msg'][1:]}")


def suggestion(name: str, known: Iterable[str]) -> str:
    options = list(known)
    nearest = difflib.get_close_matches(name, options, 1)
    return f"; did you mean '{nearest[0]}'?" if nearest else f"; there are: {', '.join(options)}"
