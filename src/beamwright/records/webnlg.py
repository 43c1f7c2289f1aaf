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
    except (LookupError, ValueError) as error:
        raise InputError(f"{path}: {error}: save it as UTF-8") from None


def distinct_xml_files(folder: Path) -> list[Path]:
    """A folder's XML files in order, less any that only repeats another, as the 2017 test files do."""
    contents: dict[Path, set[int]] = {}
    for path in sorted(folder.rglob("[!.]*.xml")):
        held = {
            hash((*entry["triples"], text)) for _, entry in xml_entries(path) for text in ["", *entry["references"]]
        }
        if not any(held <= other for other in contents.values()):
            contents = {file: other for file, other in contents.items() if not other < held} | {path: held}
    return list(contents)


def is_json_entry(item: Any) -> bool:
    inner = next(iter(item.values())) if isinstance(item, dict) and len(item) == 1 else None
    return isinstance(inner, dict) and "modifiedtripleset" in inner


def json_columns(numbered: Mapping[str, Any], place: str) -> dict[str, Any]:
    """The columns of one item of the JSON form, which is {"1": entry}."""
    (entry,) = numbered.values()
    try:
        triples = [(triple["subject"], triple["property"], triple["object"]) for triple in entry["modifiedtripleset"]]
        texts = [(lex.get("lang"), lex["lex"]) for lex in entry.get("lexicalisations", [])]
        return _columns(entry.get("category"), triples, texts)
    except (KeyError, TypeError, AttributeError) as error:
        raise InputError(f"{place}: not a WebNLG entry ({error!r})") from None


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
