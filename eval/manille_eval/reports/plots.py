"""Every plot: learning curves, and estimates with their intervals.

Matplotlib takes a moment to load, so it is imported only when something is drawn.
"""

import io
import textwrap
import threading
import warnings
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from itertools import cycle
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np

from manille_eval.reports.report import Figure, printable

if TYPE_CHECKING:
    from matplotlib.axes import Axes

# A user's names stay text: `$x$` is no formula, and a PDF or an SVG holds letters, not outlines.
_PLAIN_TEXT: dict[str, Any] = {
    "text.parse_math": False,
    "text.usetex": False,
    "axes.formatter.use_mathtext": False,
    "pdf.fonttype": 42,
    "svg.fonttype": "none",
}
_SETTINGS_LOCK = threading.Lock()  # Matplotlib's settings are global, and runs may be threads
_COLOURS = ("#1c2024", "#17743c", "#b3261e")  # by `Figure.sign`
_MOST_MARKERS = 30
_LABEL_WIDTH, _LEGEND_WIDTH, _LONGEST_LABEL = 28, 56, 100  # in letters


class Band(NamedTuple):
    """A curve with its interval. Each array has a value for each point."""

    label: str
    at: np.ndarray
    mean: np.ndarray
    low: np.ndarray
    high: np.ndarray


def plot_curves(
    bands: Sequence[Band],
    title: str,
    x_label: str,
    y_label: str,
    level: float | None = None,
    file_format: str = "png",
) -> bytes:
    """The content of a file with the curves, and with a horizontal line at `level` if given."""
    with _new_axes((6, 3.8)) as axes:
        if level is not None:
            axes.axhline(level, color="grey", linewidth=1)
        lines = []
        for (_, at, mean, low, high), style in zip(bands, cycle(("-", "--", "-.", ":"))):
            marker = "o" if len(at) <= _MOST_MARKERS else ""
            lines += axes.plot(at, mean, style, marker=marker, markersize=3)
            axes.fill_between(at, low, high, color=lines[-1].get_color(), alpha=0.2, linewidth=0)
        # The labels are set afterwards, since `legend` leaves out those with a leading underscore.
        legend = axes.legend(lines, ["label"] * len(lines), frameon=False)
        for text, band in zip(legend.get_texts(), bands, strict=True):
            text.set_text("\n".join(_wrapped(band.label, _LEGEND_WIDTH)))
        axes.set_title(printable(title), fontsize="medium", wrap=True)
        axes.set(xlabel=printable(x_label), ylabel=printable(y_label), xlim=(0, None))
        axes.grid(alpha=0.3)
        return _saved(axes, format=file_format, dpi=200)


def plot_intervals(title: str, rows: Sequence[tuple[str, Figure]]) -> str:
    """An `<svg>` element with a dot and its interval for each row, from the top down."""
    labels = [_wrapped(label, _LABEL_WIDTH) for label, _ in rows]
    height = 0.7 + len(rows) * (0.1 + 0.15 * max(map(len, labels)))
    figures = [figure for _, figure in rows]
    colours, places = [_COLOURS[figure.sign] for figure in figures], range(len(rows))
    mean, low, high = np.array([figure.estimate for figure in figures]).T
    with _new_axes((5.5, height), "default") as axes, warnings.catch_warnings():
        warnings.filterwarnings("ignore", "Glyph .* missing")  # the browser brings its own fonts
        axes.axvline(figures[0].even, color="grey", linewidth=1)
        axes.hlines(places, low, high, colours)
        axes.scatter(mean, places, 20, colours, zorder=3)
        axes.set_yticks(places, ["\n".join(lines) for lines in labels])
        axes.set_ylim(len(rows) - 0.5, -0.5)
        axes.set_title(printable(title), loc="left", fontsize="medium", fontweight="bold")
        if figures[0].unit == "share":
            axes.xaxis.set_major_formatter(lambda share, _: f"{100 * share:g}%")
        axes.grid(axis="x", alpha=0.4)
        no_metadata = dict.fromkeys(("Creator", "Date", "Format", "Type"))
        document = _saved(axes, format="svg", transparent=True, metadata=no_metadata).decode()
    return document[document.index("<svg") :]


def _wrapped(label: str, width: int) -> list[str]:
    """Of a very long label the end is kept, which in a path says more than the start."""
    short = label if len(label) <= _LONGEST_LABEL else "…" + label[-_LONGEST_LABEL:]
    return textwrap.wrap(printable(short), width)


@contextmanager
def _new_axes(inches: tuple[float, float], *styles: str) -> Iterator["Axes"]:
    """In the user's own Matplotlib style, unless others are named. No window is opened."""
    import matplotlib.figure
    import matplotlib.style

    with _SETTINGS_LOCK, matplotlib.style.context([*styles, _PLAIN_TEXT, {"svg.hashsalt": "0"}]):
        axes = matplotlib.figure.Figure(inches, layout="constrained").subplots()
        axes.spines[["top", "right"]].set_visible(False)
        yield axes


def _saved(axes: Any, **options: Any) -> bytes:
    axes.figure.savefig(file := io.BytesIO(), **options)
    return file.getvalue()
