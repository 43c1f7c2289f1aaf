"""How Numba compiles and runs the kernels."""

import os
from collections.abc import Callable
from types import FunctionType
from typing import Any, ClassVar

import numba
import torch

MOST_THREADS: int = numba.config.NUMBA_NUM_THREADS  # type: ignore[attr-defined]


def compiled(function: Callable[..., Any], **options: Any) -> Callable[..., Any]:
    """Compiled at its first call, and cached on disk if Numba can write anywhere."""
    options |= {"nogil": True, "error_model": "numpy"}
    try:
        return numba.njit(cache=True, **options)(function)
    except RuntimeError:
        return numba.njit(**options)(function)


class Kernel:
    """A function whose `prange` loop is shared among as many threads as PyTorch has.

    OpenMP's threads do not survive a fork, and Numba ends a process that calls on them afterwards. So each kernel has
    a second build for one thread, which also compiles faster and starts sooner.
    """

    threads_started: ClassVar = False
    threads_lost: ClassVar = False

    def __init__(self, function: Any) -> None:
        twin = FunctionType(function.__code__, function.__globals__)
        twin.__qualname__ = f"{function.__qualname__}_alone"  # Numba's cache goes by name.
        self._alone, self._shared = compiled(twin), compiled(function, parallel=True)

    def __call__(self, *arguments: Any) -> None:
        threads = torch.get_num_threads()
        if threads == 1 or Kernel.threads_lost:
            self._alone(*arguments)
            return
        if numba.get_num_threads() != min(threads, MOST_THREADS) or not Kernel.threads_started:
            numba.set_num_threads(min(threads, MOST_THREADS))
            torch.set_num_threads(threads)  # Starting Numba's threads overwrites OpenMP's count, which PyTorch shares.
            Kernel.threads_started = True
        self._shared(*arguments)


def _after_fork() -> None:
    if Kernel.threads_started:
        Kernel.threads_lost = True
        torch.set_num_threads(1)  # It would wait for the same lost threads.


if hasattr(os, "register_at_fork"):
    os.register_at_fork(after_in_child=_after_fork)
