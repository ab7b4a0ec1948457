"""`manille benchmark AGENT`."""

import sys
from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import partial
from typing import Annotated

import loky
from tyro.conf import Positional, arg

from manille_app.commands.shared.flags import parse_flags
from manille_app.commands.shared.measuring import StudyFlags, run_study
from manille_eval import benchmark
from manille_eval.reports.report import Figure
from manille_eval.stats.intervals import Estimate


@dataclass(frozen=True, kw_only=True)
class Flags(StudyFlags):
    """Score an agent on a frozen suite of deals and opponents."""

    agent: Annotated[Positional[str], arg(metavar="AGENT")]
    """The agent is a name, a checkpoint, a run's folder or module:Class."""
    tier: str = "quick"
    """The tier is quick or full.
    The full one has at least ten times the deals, and a champion as an opponent too."""
    rules: str | None = None
    """The rules are manille, belgian or macau.
    The default is the nearest to a checkpoint's own rules, or else manille."""
    suite: str = "v1"
    """The suite is v1 or v2.
    The second adds policy-v2 as an opponent, the match win rate, and teamwork with strangers."""
    workers: int = field(default_factory=lambda: min(loky.cpu_count(), 8))
    """Use this many cores. The default is all of them, up to 8. The results do not depend on it."""


def run(arguments: Sequence[str]) -> None:
    flags = parse_flags(Flags, arguments, "manille benchmark")
    run_study("benchmark", partial(benchmark, on_score=_show_score), flags)


def _show_score(score: Estimate) -> None:
    print(f"The score is {Figure(score)}. Playing the rest of the suite.", file=sys.stderr)
