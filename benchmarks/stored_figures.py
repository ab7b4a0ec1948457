"""Measurements that are kept in a CSV file, so that each is made only once."""

import csv
from collections.abc import Callable
from pathlib import Path
from typing import NamedTuple

from manille_env.internal.files import write_atomically
from manille_eval.reports.report import Figure, as_csv
from manille_eval.stats.intervals import Estimate


class Key(NamedTuple):
    measure: str
    rules: str
    agent: str
    other: str
    deals: int


class StoredFigures:
    """Each row is a `Key`, a mean, and half of its 95% interval."""

    def __init__(self, file: Path) -> None:
        _, *rows = csv.reader(file.read_text("utf-8").splitlines())
        self._file = file
        self._figures = {
            Key(*names, int(deals)): (float(mean), float(error))
            for *names, deals, mean, error in rows
        }

    def get(self, key: Key, measure: Callable[[], Estimate]) -> Estimate:
        """The stored figure. A missing one is measured and stored first."""
        if key not in self._figures:
            found = measure()
            self._figures[key] = round(found.mean, 6), round(Figure(found).half_width, 6)
            rows = [
                each._asdict() | {"mean": mean, "error": error}
                for each, (mean, error) in sorted(self._figures.items())
            ]
            write_atomically(self._file, as_csv(rows).encode())
        mean, error = self._figures[key]
        return Estimate(mean, mean - error, mean + error)
