"""WebNLG's entries, from XML or JSON, as the columns category, triples and references."""

import re
from collections.abc import Iterable, Iterator, Mapping
from pathlib import Path
from typing import Any
from xml.etree.ElementTree import Element, ParseError

from defusedxml import DefusedXmlException
from defusedxml.ElementTree import iterparse

from beamwright.errors import InputError

# Quotes around a literal, which a unit may follow: "52.0"(minutes).
_LITERAL = re.compile(r'"([^"]*)"\s*(\(.*\))?')


def xml_entries(path: Path) -> Iterator[tuple[str, dict[str, Any]]]:
    """Each entry's place and columns."""
    count = 0
    try:
        with path.open("rb") as file:
            for _, element in iterparse(file):
                if element.tag == "entry":
                    count += 1
                    yield f"{path}, entry {count}", _xml_columns(element)
                    element.clear()
    except ParseError as error:
        raise InputError(f"{path}:{error.position[0]}: not well-formed XML ({error})") from None
    except DefusedXmlException:
        raise InputError(f"{path}: XML that declares entities is not read") from None


def json_columns(numbered: Mapping[str, Any]) -> dict[str, Any]:
    """The columns of one item of the JSON form, which is {"1": entry}."""
    (entry,) = numbered.values()
    triples = [(triple["subject"], triple["property"], triple["object"]) for triple in entry["modifiedtripleset"]]
    texts = [(lex.get("lang"), lex["lex"]) for lex in entry.get("lexicalisations", [])]
    return _columns(entry.get("category"), triples, texts)


def _xml_columns(entry: Element) -> dict[str, Any]:
    triples = [(triple.text or "").split("|", 2) for triple in entry.iterfind("modifiedtripleset/mtriple")]
    texts = [(lex.get("lang"), lex.findtext("text") or lex.text or "") for lex in entry.iterfind("lex")]
    return _columns(entry.get("category"), triples, texts)


def _columns(
    category: str | None, triples: Iterable[Iterable[str]], texts: list[tuple[str | None, str]]
) -> dict[str, Any]:
    # A translated release keeps the English originals beside the texts that it is about.
    translated = [text for language, text in texts if language not in (None, "", "en")]
    return {
        "category": category,
        "triples": [" | ".join(map(_readable, triple)) for triple in triples],
        "references": translated or [text for _, text in texts],
    }


def _readable(name: str) -> str:
    name = name.replace("_", " ").strip()
    literal = _LITERAL.fullmatch(name)
    return " ".join(filter(None, literal.groups())) if literal else name
