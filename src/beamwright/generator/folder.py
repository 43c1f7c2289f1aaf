"""Model folders: a manifest, and a subfolder for each part that it names.

A part is written under a new name, and replacing the manifest is the one step that switches to it. So a save that is
killed at any point leaves the earlier model whole.
"""

import hashlib
import os
import re
import shutil
import tempfile
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Annotated, Any

from pydantic import BaseModel, Field, ValidationError

from beamwright.errors import InputError
from beamwright.files import locked, replacing, sync

FORMAT = 2
MANIFEST = "beamwright.json"
BUNDLED = Path(__file__).parents[1] / "bundled" / "e2e"
_SCRATCH = ".saving-"
_Name = Annotated[str, Field(pattern=r"^\w[\w.-]*$")]


class Part(BaseModel):
    folder: _Name
    files: dict[_Name, str]  # SHA-256


class _Versioned(BaseModel):
    format: int = FORMAT


class Manifest(_Versioned):
    kind: str
    checker: str = ""  # the kind of the part 'checker', if there is one
    options: dict[str, Any] = {}  # what `tune` chose
    parts: dict[str, Part] = {}


def is_published(model: str | os.PathLike[str]) -> bool:
    """Whether this is a folder that transformers saved, or a hub's name that is no mistyped local path."""
    path = Path(model)
    if path.exists():
        return (path / "config.json").is_file() and not (path / MANIFEST).exists()
    named = isinstance(model, str) and re.fullmatch(r"(\w[\w.-]*/)?\w[\w.-]*", model)
    return bool(named) and not Path(path.parts[0]).exists()


def read_manifest(folder: Path) -> Manifest:
    if not (folder / MANIFEST).is_file():
        raise InputError(
            f"{folder}: {f'not a model folder: it has no {MANIFEST}' if folder.exists() else 'no such model'}"
        )
    content = (folder / MANIFEST).read_bytes()
    try:
        if (version := _Versioned.model_validate_json(content).format) > FORMAT:
            raise InputError(
                f"{folder}: saved by a newer Beamwright (format {version}; this one reads {FORMAT}): upgrade"
            )
        return Manifest.model_validate_json(content)
    except ValidationError as error:
        raise InputError(f"{folder / MANIFEST}: damaged: {error.errors()[0]['msg']}") from None


def open_part(folder: Path, manifest: Manifest, name: str) -> Path:
    """The subfolder of a part whose files are all as they were saved."""
    if name not in manifest.parts:
        raise InputError(f"{folder}: the model has no {name}")
    part = manifest.parts[name]
    for file, digest in part.files.items():
        path = folder / part.folder / file
        if not path.is_file() or _digest(path) != digest:
            raise InputError(f"{path}: the model is damaged: this file is {'changed' if path.exists() else 'missing'}")
    return folder / part.folder


def write_part(folder: Path, name: str, write: Callable[[Path], None]) -> Part:
    """The part is no part of the model until a manifest that names it is committed."""
    folder.mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory(dir=folder, prefix=_SCRATCH) as scratch:
        (fresh := Path(scratch) / name).mkdir()
        write(fresh)
        files = {path.name: _digest(path) for path in sorted(fresh.iterdir())}
        target = folder / f"{name}-{hashlib.sha256(str(files).encode()).hexdigest()[:12]}"
        target.mkdir(exist_ok=True)
        for file in files:
            (fresh / file).chmod(target.stat().st_mode & 0o666)  # safetensors writes for the owner alone.
            sync(fresh / file)
            (fresh / file).replace(target / file)
        sync(target)
    return Part(folder=target.name, files=files)


def commit(folder: Path, manifest: Manifest) -> None:
    """Switch to `manifest`, then delete the parts that only the earlier one named."""
    try:
        earlier = {part.folder for part in read_manifest(folder).parts.values()}
    except InputError:
        earlier = set()
    with replacing(folder / MANIFEST) as scratch:
        scratch.write_text(manifest.model_dump_json(indent=2) + "\n", "utf-8")
    for name in earlier - {part.folder for part in manifest.parts.values()}:
        shutil.rmtree(folder / name, ignore_errors=True)


def check_free(folder: Path, overwrite: bool) -> None:
    if folder.exists() and not folder.is_dir():
        raise InputError(f"{folder}: this is a file, and a model is a folder")
    if (folder / MANIFEST).exists() and not overwrite:
        raise InputError(f"{folder}: a model is already there; choose another folder, or overwrite it with --overwrite")


@contextmanager
def claimed(folder: Path, overwrite: bool) -> Iterator[None]:
    """Hold a folder from the start of a training until its model is saved, so that a second one is refused."""
    check_free(folder, overwrite)
    is_new = not folder.exists()
    folder.mkdir(parents=True, exist_ok=True)
    try:
        with locked(folder / ".lock", folder):
            check_free(folder, overwrite)  # Another training may have ended just now.
            for killed_save in folder.glob(f"{_SCRATCH}*"):
                shutil.rmtree(killed_save, ignore_errors=True)
            yield
    finally:
        if is_new:
            with suppress(OSError):  # It goes only if it is still empty.
                folder.rmdir()


@contextmanager
def destination(source: Path | None, output: Path | None, overwrite: bool) -> Iterator[Path]:
    """Claim the folder for an addition to the model that came from `source`: `output`, or else its own."""
    folder = output or source
    if folder is None or folder.resolve() == BUNDLED.resolve():
        raise InputError("this model cannot be changed in place: name a folder for the new one with -o")
    in_place = source is not None and folder.resolve() == source.resolve()
    with claimed(folder, overwrite or in_place):
        yield folder


def _digest(path: Path) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()
