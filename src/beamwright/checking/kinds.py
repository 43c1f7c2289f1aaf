"""The checkers, by name. Each is imported when it is first needed, since some load PyTorch or a large model."""

from pathlib import Path
from pkgutil import resolve_name

from beamwright.checking.protocol import Checker
from beamwright.errors import InputError
from beamwright.text.schema import Schema

# Each class has `load(folder, schema, device)`. The folder is None for a checker that `--checker` names.
STORED = {"learned": "beamwright.checking.learned.checker:LearnedChecker"}
UNTRAINED = {
    "entailment": "beamwright.checking.entailment.checker:EntailmentChecker",
    "values": "beamwright.checking.values:ValueChecker",
}


def load_checker(kind: str, folder: Path | None, schema: Schema, device: str | None) -> Checker:
    known = UNTRAINED if folder is None else STORED
    if kind not in known:
        raise InputError(f"unknown checker '{kind}'; there are: {', '.join(known)}")
    return resolve_name(known[kind]).load(folder, schema, device)
