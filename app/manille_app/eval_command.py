"""`manille eval A B`."""

import json
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Annotated

from tyro.conf import Positional, arg

from manille_app.progress import progress_bar
from manille_app.rules_flag import choose_rules
from manille_eval import evaluate
from manille_eval.flags import parse_flags
from manille_eval.report import print_results


@dataclass(frozen=True)
class Flags:
    """Compare two agents. Each deal is played twice, with the teams swapped."""

    a: Annotated[Positional[str], arg(metavar="A")]
    """A name such as expert or pimc:worlds=100, a checkpoint, a run's folder, or module:Class."""
    b: Annotated[Positional[str], arg(metavar="B")]
    """Its opponent."""
    deals: int = 1000
    """Distinct deals."""
    seed: int = 0
    """Decides the deals, and the agents' random choices."""
    rules: str | None = None
    """A preset and any changes: belgian,redouble=false. Else a checkpoint's, or manille."""
    calls: str | None = None
    """An agent that names trump and joins for all four seats, to compare card play alone."""
    partner: str | None = None
    """A's partner, if not a second A."""
    workers: int = 1
    """Cores to use. The result does not depend on it."""
    json: bool = False
    """Print JSON instead of a table."""
    record: Annotated[str | None, arg(metavar="FILE")] = None
    """A new file for both plays of each deal, to open with manille replay, review or play."""


def run(arguments: Sequence[str]) -> None:
    flags = parse_flags(Flags, arguments, "manille eval")
    with progress_bar("playing", flags.deals) as progress:
        result = evaluate(
            flags.a,
            flags.b,
            rules=choose_rules(flags.rules, flags.a, flags.b),
            deals=flags.deals,
            seed=flags.seed,
            calls=flags.calls,
            partner=flags.partner,
            workers=flags.workers,
            progress=progress,
            record=flags.record,
        )
    if flags.json:
        print(json.dumps(result.to_json(), indent=2))
    else:
        print_results([result])
