"""Records as people type them: MR strings, dialogue acts and triples. Every pattern here runs in linear time."""

import re

from beamwright.errors import InputError
from beamwright.limits import MAX_CELL_CHARACTERS
from beamwright.records.cells import tidy
from beamwright.records.record import ASKED, Fact, Record, closing_bracket

_ACT = re.compile(r"""([^][()=;,|"]++)\((.*)\)""", re.DOTALL)
_BETWEEN_FACTS = re.compile(r"[\s;,]*+")
_SLOT = re.compile(r'"((?:[^"]|"")++)"\s*+|([^][=;,|]++)')
# A quote closes a value only before a separator, so apostrophes need no escape. A doubled quote stands for itself.
_QUOTED_VALUE = re.compile(r"""(["'])((?:\1\1|(?!\1).|\1(?!\s*+(?:[;,]|\Z)))*+)\1""", re.DOTALL)
# A comma ends a bare value only before another slot, so addresses need no quotes.
_BARE_VALUE = re.compile(r"(?:[^;,]|,(?![^][=;,]++(?:=|(?<!\s)\[)|\s*+\Z))*+")
_SPACE = re.compile(r"\s*+")
_TRIPLE_START = re.compile(r"[^|]++\|")


def parse_record(text: str) -> Record:
    """Read `name[Aromi], area[riverside]`, `inform(name=Aromi;near)` or `Aromi | area | riverside`."""
    if len(text) > MAX_CELL_CHARACTERS:
        raise InputError(f"a record may have {MAX_CELL_CHARACTERS:,} characters; this one has {len(text):,}")
    text = tidy(text)
    act = _ACT.fullmatch(text)
    if act and _starts_with_triple(text):
        act = None  # The parentheses belong to names, as in `Ayam (dish) | region | Java (island)`.
    body = act[2] if act else text
    try:
        facts = _triples(body) if _starts_with_triple(body) else _slots(body, act[1].strip() if act else None)
        if not facts and not act:
            raise InputError("it has no facts")
    except InputError as error:
        raise InputError(f"cannot read the record {excerpt(text)}: {error}") from None
    return Record(tuple(facts), act[1].strip() if act else None)


def parse_triple(text: str) -> Fact:
    """Read `subject | predicate | object`."""
    parts = [part.strip() for part in text.split("|")]
    if len(parts) != 3 or not all(parts):
        raise InputError(f"expected subject | predicate | object, not {excerpt(text)}")
    return Fact(slot=parts[1], value=parts[2], subject=parts[0])


def excerpt(text: str) -> str:
    """The start of a user's text, on one line, for a message."""
    return repr(text if len(text) <= 80 else text[:77] + "...")


def _starts_with_triple(text: str) -> bool:
    """Whether the first bar stands outside every value."""
    start = _TRIPLE_START.match(text)
    if not start:
        return False
    subject = start[0]
    closed = subject.count("[") == subject.count("]") and subject.count("(") == subject.count(")")
    return closed and subject.count('"') % 2 == 0 and not any(mark in subject for mark in ("=", '"[', "], "))


def _triples(text: str) -> list[Fact]:
    return [parse_triple(line) for line in re.split(r" && |[\r\n]", text) if line.strip()]


def _slots(text: str, act: str | None) -> list[Fact]:
    facts = []
    at = _past(_BETWEEN_FACTS, text, 0)
    while at < len(text):
        named = _SLOT.match(text, at)
        if not named:
            raise InputError(f"expected a slot's name at {excerpt(text[at:])}")
        slot, at = (named[1].replace('""', '"') if named[1] else named[2].strip()), named.end()
        if text.startswith("[", at):
            value, at = _bracketed_value(text, at, slot)
            if not value and act and act.casefold() != "inform":  # request(near[])
                value = ASKED
        elif text.startswith("=", at):
            value, at = _assigned_value(text, _past(_SPACE, text, at + 1), slot)
        elif act is not None:
            value = ASKED
        else:
            raise InputError(f"expected slot[value] or act(slot=value) at {excerpt(text[named.start() :])}")
        if not named[1] and slot.count("(") != slot.count(")"):
            raise InputError(f"a parenthesis in {excerpt(slot)} has no partner")
        if value.strip():
            facts.append(Fact(slot, value.strip()))
        at = _past(_BETWEEN_FACTS, text, at)
    return facts


def _bracketed_value(text: str, at: int, slot: str) -> tuple[str, int]:
    end = closing_bracket(text, at)
    if end is None:
        raise InputError(f"the [ after {excerpt(slot)} is never closed")
    return text[at + 1 : end], end + 1


def _assigned_value(text: str, at: int, slot: str) -> tuple[str, int]:
    if quoted := _QUOTED_VALUE.match(text, at):
        return quoted[2].replace(quoted[1] * 2, quoted[1]), quoted.end()
    if text.startswith(("'", '"'), at):
        raise InputError(f"the quote after {excerpt(slot)} is never closed")
    end = _past(_BARE_VALUE, text, at)
    return text[at:end], end


def _past(pattern: re.Pattern[str], text: str, at: int) -> int:
    match = pattern.match(text, at)
    return match.end() if match else at
