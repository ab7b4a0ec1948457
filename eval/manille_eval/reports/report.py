"""A report: tables and plots with no format yet, and their forms as text."""

import csv
import io
import math
import re
from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple, TypeAlias

from rich import box
from rich.console import Console
from rich.table import Table as RichTable
from rich.text import Text

from manille_eval.stats.intervals import Estimate


@dataclass(frozen=True)
class Figure:
    """An estimate as it is shown: in `points`, as a `share` or a `gap` between two, or in `elo`."""

    estimate: Estimate
    unit: str = "points"

    def __str__(self) -> str:
        mean, half = self.estimate.mean, self.half_width
        centre, spread = {
            "points": (f"{mean:+.2f}", f"{half:.2f}"),
            "share": (f"{mean:.1%}", f"{100 * half:.1f}"),
            "gap": (f"{mean:+.1%}", f"{100 * half:.1f}"),
            "elo": (f"{mean:+.0f}", f"{half:.0f}"),
        }[self.unit]
        return f"{centre} ± {spread}" if 0 < half < math.inf else centre

    @property
    def half_width(self) -> float:
        """What follows the ±: the wider side of the interval."""
        mean, low, high = self.estimate
        return max(high - mean, mean - low)

    @property
    def even(self) -> float:
        return 0.5 if self.unit == "share" else 0.0

    @property
    def sign(self) -> int:
        """1 or -1 if the whole interval lies on that side of even, and otherwise 0."""
        return (self.estimate.low > self.even) - (self.estimate.high < self.even)


Rows: TypeAlias = list[list[str | Figure]]


class Table(NamedTuple):
    title: str
    header: Sequence[str]
    rows: Rows
    """Each starts with its label."""
    note: str = ""
    plotted: Sequence[int] = ()
    """The columns that HTML also draws."""


class Report(NamedTuple):
    title: str
    lead: str
    tables: Sequence[Table]
    sources: Sequence[str] = ()
    """What made it: the package's and the agents' versions."""


def print_report(report: Report) -> None:
    console = Console(highlight=False)
    heading = Text.assemble((printable(report.title), "bold"), ": ", printable(report.lead))
    console.print(heading, soft_wrap=True)
    for table in report.tables:
        drawn = RichTable(box=box.SIMPLE_HEAD, pad_edge=False, collapse_padding=True)
        for index, name in enumerate(table.header):
            drawn.add_column(_styled(name), justify="right" if index else "left", overflow="fold")
        for row in table.rows:
            drawn.add_row(*map(_styled, row))
        if table.title:
            console.print(Text("\n" + printable(table.title), "bold"))
        console.print(drawn)
        if table.note:
            console.print(Text(printable(table.note), "dim"))


def as_markdown(report: Report) -> str:
    parts = [f"# {_escaped(report.title)}", _escaped(report.lead)]
    for table in report.tables:
        heading = f"## {_escaped(table.title)}" if table.title else ""
        parts += [heading, markdown_table(table), _escaped(table.note)]
    parts.append("\n".join(f"- {_escaped(source)}" for source in report.sources))
    return "\n\n".join(filter(None, parts)) + "\n"


def markdown_table(table: Table) -> str:
    header, *rows = (
        "| " + " | ".join(_escaped(str(cell)) for cell in row) + " |"
        for row in (table.header, *table.rows)
    )
    return "\n".join([header, "|---" + "|--:" * (len(table.header) - 1) + "|", *rows])


def as_csv(rows: Sequence[dict[str, object]], quote_text: bool = False) -> str:
    """Text that a spreadsheet would take for a formula gets an apostrophe before it."""
    text = io.StringIO()
    writer = csv.writer(
        text, lineterminator="\n", quoting=csv.QUOTE_NONNUMERIC if quote_text else csv.QUOTE_MINIMAL
    )
    writer.writerow(rows[0])
    for row in rows:
        writer.writerow(
            re.sub(r"^(?=\s*[-+=@])", "'", printable(cell)) if isinstance(cell, str) else cell
            for cell in row.values()
        )
    return text.getvalue()


def printable(name: str) -> str:
    """A name from a file must not steer the terminal."""
    return "".join(letter if letter.isprintable() else "?" for letter in name)


def _styled(cell: str | Figure) -> Text:
    style = ("", "green", "red")[cell.sign] if isinstance(cell, Figure) else ""
    return Text(printable(str(cell)), style)


def _escaped(text: str) -> str:
    return re.sub(r"([\\`*_\[\]<>|&~$])", r"\\\1", printable(text))
