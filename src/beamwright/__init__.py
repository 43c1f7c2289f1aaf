"""Beamwright turns records into sentences that state exactly their facts."""

import importlib
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from beamwright.drafting.drafter import draft as draft
    from beamwright.errors import InputError as InputError
    from beamwright.generator.checks import check as check
    from beamwright.generator.generator import Generator as Generator
    from beamwright.generator.inside_generate import custom_generate as custom_generate
    from beamwright.generator.prompts import steer as steer
    from beamwright.generator.result import Result as Result
    from beamwright.records import Fact as Fact
    from beamwright.records import Record as Record
    from beamwright.report.page import explain as explain
    from beamwright.training.trainer import train as train

# Imported on first use, because PyTorch takes a second to load.
_HOMES = {
    "Fact": "records",
    "Generator": "generator.generator",
    "InputError": "errors",
    "Record": "records",
    "Result": "generator.result",
    "check": "generator.checks",
    "custom_generate": "generator.inside_generate",
    "draft": "drafting.drafter",
    "explain": "report.page",
    "steer": "generator.prompts",
    "train": "training.trainer",
}
__all__ = list(_HOMES)


def __getattr__(name: str) -> Any:
    if name not in _HOMES:
        raise AttributeError(f"module 'beamwright' has no attribute '{name}'")
    return getattr(importlib.import_module(f"beamwright.{_HOMES[name]}"), name)
