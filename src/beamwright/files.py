"""Writing that has one writer at a time, and leaves either the old file or the whole new one."""

import os
import shutil
from collections.abc import Iterator
from contextlib import AbstractContextManager, contextmanager, nullcontext, suppress
from pathlib import Path

from beamwright.errors import InputError


@contextmanager
def locked(lock_file: Path, output: Path) -> Iterator[None]:
    """Refuse to go on while another job has this lock on `output`. A killed job's lock ends with it."""
    import portalocker

    lock = portalocker.TemporaryFileLock(lock_file)
    try:
        lock.acquire()
    except portalocker.AlreadyLocked:
        raise InputError(f"{output}: another job is writing it: wait for that one, or choose another output") from None
    except (OSError, portalocker.LockException) as error:
        raise InputError(f"cannot write {output}: {error.strerror or error}") from None
    try:
        yield
    finally:
        lock.release()


def reserved(output: Path | None) -> AbstractContextManager[None]:
    """Keep other jobs from an output, from the start of a long job until its file is written."""
    if output is None:
        return nullcontext()
    target = followed(output)
    return locked(target.with_name(f".{target.name}.job.lock"), output)


@contextmanager
def replacing(path: Path) -> Iterator[Path]:
    """Yield a scratch file that takes `path`'s place, owner and permissions if the block ends well."""
    target = followed(path)
    if target.exists() and not target.is_file():
        raise InputError(f"cannot write {path}: it is {'a folder' if target.is_dir() else 'not an ordinary file'}")
    scratch = target.with_name(f".writing.{target.name}")
    with locked(target.with_name(f".{target.name}.lock"), path):
        try:
            scratch.unlink(missing_ok=True)  # A killed writer leaves it.
            scratch.touch(0o600 if target.exists() else 0o666, exist_ok=False)
            yield scratch
            sync(scratch)
            if target.exists():
                _copy_access(target, scratch)
            scratch.replace(target)
            sync(target.parent)
        finally:
            scratch.unlink(missing_ok=True)


def followed(path: Path) -> Path:
    """The file that a write to `path` should change, so that a symbolic link stays a link."""
    return Path(os.path.realpath(path))  # Path.resolve raises on a loop of links.


def sync(path: Path) -> None:
    """Wait until a file's content, or a folder's list of names, would survive a power cut."""
    if path.is_file():
        with path.open("r+b") as file:
            os.fsync(file)
        return
    with suppress(OSError):  # Windows and some network drives cannot do this for a folder.
        descriptor = os.open(path, os.O_RDONLY)
        try:
            os.fsync(descriptor)
        finally:
            os.close(descriptor)


def _copy_access(old: Path, new: Path) -> None:
    if os.name == "posix":
        with suppress(OSError):  # A member may give a file to its group, but only root to another owner.
            shutil.chown(new, group=old.stat().st_gid)
            shutil.chown(new, user=old.stat().st_uid)
    shutil.copymode(old, new)
