"""From what a user names as a model to its parts."""

import os
from dataclasses import dataclass, field
from pathlib import Path
from typing import TYPE_CHECKING, Any

from beamwright.checking.kinds import load_checker
from beamwright.checking.protocol import Checker
from beamwright.errors import InputError
from beamwright.generator import folder as folders
from beamwright.generator.voice import Voice, voice_class
from beamwright.rankers.kinds import TRAINED, ranker_class

if TYPE_CHECKING:
    from beamwright.rankers.trained import TrainedRanker


@dataclass
class Parts:
    voice: Voice
    defaults: dict[str, Any] = field(default_factory=dict)
    folder: Path | None = None
    checker: Checker | None = None
    backup: Voice | None = None
    rankers: dict[str, TrainedRanker] = field(default_factory=dict)


def open_model(model: str | os.PathLike[str] | None, device: str | None, precision: str | None) -> Parts:
    if model is not None and is_phrasebook(model):
        from beamwright.generator.phrasebook.voice import BookVoice

        return Parts(BookVoice.read(Path(model), precision), dict(BookVoice.defaults))
    if model is not None and folders.is_published(model):
        pretrained: Any = _class("pretrained", f"{model}: no such model folder, and for a Hugging Face model")
        voice = pretrained.published(os.fspath(model), device, precision)
        return Parts(voice, voice.defaults)
    folder = folders.BUNDLED if model is None else Path(model)
    manifest = folders.read_manifest(folder)
    part = folders.open_part(folder, manifest, "model")
    kind = _class(manifest.kind, f"{model}:")
    if manifest.format == 1:
        from beamwright.generator.format_1 import open_parts  # It needs PyTorch.

        voice, checker = open_parts(part, manifest.kind, device, precision)
        parts = Parts(voice, manifest.options, folder, checker)
    else:
        parts = Parts(kind.load(part, device, precision), manifest.options, folder)
    if "backup" in manifest.parts:
        parts.backup = voice_class("patterns").load(folders.open_part(folder, manifest, "backup"), None, None)
    if manifest.checker:
        part = folders.open_part(folder, manifest, "checker")
        parts.checker = load_checker(manifest.checker, part, parts.voice.schema, device)
    for name in manifest.parts.keys() & TRAINED.keys():
        parts.rankers[name] = ranker_class(name).load(folders.open_part(folder, manifest, name), device)
    return parts


def is_phrasebook(model: str | os.PathLike[str]) -> bool:
    return Path(model).suffix.lower() == ".toml" and not Path(model).is_dir()


def _class(kind: str, opening: str) -> type[Voice]:
    try:
        return voice_class(kind)
    except InputError as error:
        raise InputError(f"{opening} {error}") from None
