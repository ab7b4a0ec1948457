"""Evaluations as a table in the terminal."""

import math
from collections.abc import Sequence

from rich import box
from rich.console import Console
from rich.table import Table
from rich.text import Text

from manille_env.rules_text import describe_rules
from manille_eval.statistics import Evaluation


def print_results(results: Sequence[Evaluation]) -> None:
    """One agent's results against several opponents, all on the same terms."""
    first = results[0]
    who = first.a if first.partner is None else f"{first.a} with {first.partner} as partner"
    deals = f"{first.deals:,} duplicate deal{'s' * (first.deals != 1)}"
    terms = f"{deals} of {describe_rules(first.rules)}, seed {first.seed}"
    if first.calls is not None:
        terms += f", calls by {first.calls}"
    table = Table(box=box.SIMPLE_HEAD, pad_edge=False)
    table.add_column("against", overflow="fold")
    for heading in ("margin", "95% interval", "card margin", "95% interval"):
        table.add_column(heading, justify="right", no_wrap=True)
    for result in results:
        table.add_row(
            Text(result.b),
            *_cells(result.margin, result.ci95),
            *_cells(result.card_margin, result.card_ci95),
        )
    console = Console(highlight=False)
    console.print(Text.assemble((who, "bold"), f": {terms}"), soft_wrap=True)
    console.print(table)
    console.print("Margin: mean reward a deal. Card margin: mean points above half.", style="dim")


def _cells(mean: float, interval: tuple[float, float]) -> tuple[Text, str]:
    low, high = interval
    style = "green" if low > 0 else "red" if high < 0 else ""
    return Text(f"{mean:+.2f}", style), f"{low:+.2f} to {high:+.2f}" if math.isfinite(low) else "-"
