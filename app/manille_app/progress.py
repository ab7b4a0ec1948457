"""The progress bar of the commands that play many deals."""

import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager, nullcontext, redirect_stdout

from rich.console import Console
from rich.progress import Progress


@contextmanager
def progress_bar(doing: str, total: int) -> Iterator[Callable[[int], None]]:
    """Yield a function to tell how much is done. What agents print goes to standard error."""
    errors = Console(stderr=True)
    bar = Progress(console=errors, transient=True, redirect_stdout=False)
    task = bar.add_task(doing, total=total)
    with bar if errors.is_terminal else nullcontext(), redirect_stdout(sys.stderr):
        yield lambda done: bar.update(task, completed=done)
