"""The error that a user can mend."""

import importlib
from types import ModuleType


class InputError(ValueError):
    """Bad input or options. The message is one line that names the cause and, where there is one, the place."""

    @classmethod
    def at(cls, place: str, cause: str) -> InputError:
        return cls(f"{place}: {cause}" if place else cause)


def import_extra(module: str, extra: str) -> ModuleType:
    """Import an optional dependency, or say which extra brings it."""
    try:
        return importlib.import_module(module)
    except ModuleNotFoundError as error:
        raise InputError(
            f"this needs {module}: install Beamwright with its '{extra}' extra (in a clone: pip install '.[{extra}]')"
        ) from error
