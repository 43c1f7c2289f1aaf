"""The phrases and invented values of `wording.toml`."""

import re
import tomllib
from importlib.resources import files
from random import Random
from typing import Any


def toml(name: str) -> dict[str, Any]:
    return tomllib.loads(files(__package__).joinpath(name).read_text("utf-8"))


WORDING = toml("wording.toml")
_CHOICE, _RANGE = re.compile(r"\(([^()]*)\)"), re.compile(r"(\d+)\.\.(\d+)")
_LIST = re.compile(f"@({'|'.join(WORDING['lists'])})")


def expand(pattern: str, random: Random) -> str:
    """One of the strings that a pattern stands for: `a|b`, `(a|b)`, a number `1..9`, or a list's name `@city`."""
    while _CHOICE.search(pattern):
        pattern = _CHOICE.sub(lambda found: random.choice(found[1].split("|")), pattern)
    pattern = _LIST.sub(lambda found: expand(WORDING["lists"][found[1]], random), random.choice(pattern.split("|")))
    return _RANGE.sub(lambda found: str(random.randint(int(found[1]), int(found[2]))), pattern)
