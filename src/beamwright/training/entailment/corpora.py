"""What reading the corpora needs."""

import json
import re
from pathlib import Path
from typing import Any


def json_lines(path: Path) -> list[dict[str, Any]]:
    return [json.loads(line) for line in path.read_text("utf-8").splitlines()]


def stems(text: str) -> set[str]:
    return {word[:5] for word in re.findall(r"[^\W\d]{4,}|\d+", text.lower())}


def modifiers(path: Path) -> list[str]:
    """Words that stand between 'a' and another word in InfoTabS's claims, most of them adjectives."""
    claims = " . ".join(claim["text"] for line in json_lines(path) for claim in line["claims"])
    return sorted(set(re.findall(r"\ban? ([a-z-]{4,}) (?=[a-z]{4,}\b)(?!that|with|from|when|than|\w+ed\b)", claims)))


def has_strangers(text: str, known: str) -> bool:
    """Whether the text has a name or a number that is not in `known`."""
    return any(word.lower() not in known.lower() for word in re.findall(r"(?<=[a-z,] )[A-Z]\w+|\d+", text))
