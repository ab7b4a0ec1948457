"""Progress on standard error: a live bar in a terminal, or else one line per measurement."""

from collections.abc import Mapping
from pathlib import Path
from typing import Self

from rich.console import Console
from rich.markup import escape
from rich.progress import BarColumn, Progress, TaskProgressColumn, TimeElapsedColumn

from manille_train.runtime.state import Counters


class ProgressBar:
    """Shows how far a run is. It prints nothing if it is quiet."""

    def __init__(self, title: str, quiet: bool) -> None:
        self._console = Console(stderr=True, quiet=quiet, highlight=False, soft_wrap=True)
        self._live = self._console.is_terminal and not quiet
        self._bar = Progress(
            title,
            BarColumn(bar_width=None),
            TaskProgressColumn(),
            TimeElapsedColumn(),
            "{task.description}",
            console=self._console,
            refresh_per_second=2,
            disable=not self._live,
        )
        self._task = self._bar.add_task("starting", total=1)

    def __enter__(self) -> Self:
        self._bar.start()
        return self

    def __exit__(self, *_: object) -> None:
        self._stop()

    def show(
        self, progress: float, metrics: Mapping[str, float], strength: str | None, is_new: bool
    ) -> None:
        """`strength` is the latest measurement, and `is_new` says that this update made it."""
        text = f"{metrics['decisions_per_second']:,.0f} decisions/s"
        if strength is not None:
            text += f", {escape(strength)}"
        self._bar.update(self._task, completed=progress, description=text)
        if is_new and not self._live:
            self._console.print(f"{progress:4.0%}  {metrics['seconds']:5.0f} s  {text}")

    def finish(self, folder: Path, progress: float, counters: Counters, resume_with: str) -> None:
        self._stop()
        spent = f"{counters.decisions:,} decisions in {counters.seconds / 60:.1f} minutes"
        ending = "The budget is spent."
        if progress < 1:
            ending = f"To go on from {progress:.0%}: {resume_with}"
        self._console.print(f"Saved {folder} after {spent}. {ending}", markup=False)

    def _stop(self) -> None:
        if self._live:
            self._bar.stop()
