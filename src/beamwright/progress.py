"""Progress bars and messages, on standard error."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager

from rich.console import Console
from rich.progress import MofNCompleteColumn, Progress

console = Console(stderr=True, markup=False, highlight=False, emoji=False, soft_wrap=True)


@contextmanager
def progress_bar(title: str, total: int | None, show: bool = True) -> Iterator[Callable[[int], None]]:
    """Yield a function that advances the bar, which shows only at a terminal."""
    columns = (*Progress.get_default_columns(), MofNCompleteColumn())
    hidden = not (show and console.is_terminal)
    with Progress(*columns, console=console, transient=True, disable=hidden, redirect_stdout=False) as progress:
        task = progress.add_task(title, total=total)
        yield lambda count: progress.advance(task, count)
