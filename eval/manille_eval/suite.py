"""The benchmark: frozen deals and opponents, so that scores can be compared between papers.

A released version never changes. To change anything here, add the next one.
"""

from collections.abc import Callable, Container
from dataclasses import replace
from typing import Any, NamedTuple

from manille_agents import partner_names
from manille_agents.neural.shipped import nearest_preset
from manille_agents.spec import Player
from manille_agents.spec.lineage import shipped_agents_behind
from manille_env import Rules
from manille_env.internal.checks import check_choice
from manille_env.internal.files import PathLike
from manille_env.rules import PRESETS, describe_rules
from manille_eval.arena.pairings import Pairing
from manille_eval.arena.teams import Member, Roster, Team
from manille_eval.arena.terms import Terms
from manille_eval.playing import Progress
from manille_eval.reports.report import Figure, Report
from manille_eval.reports.summaries import results_table, sources, style_table
from manille_eval.result import Evaluation
from manille_eval.stamp import stamp
from manille_eval.stats.intervals import Estimate, mean_of
from manille_eval.study import Study, Venue
from manille_eval.teamwork import Teamwork, marked


class Trial(NamedTuple):
    opponent: str
    quick: int
    """Its pairs in the quick tier. They are the first of the full tier's."""
    full: int
    scored: bool = False
    partner: str | None = None
    calls: str | None = None
    episode: str = "deal"
    shuffle: str = "uniform"

    def label(self, met: Container[str] = ()) -> str:
        details = {
            f"beside {marked(str(self.partner), met)}": self.partner,
            "card play only": self.calls,
            "whole matches": self.episode == "match",
            "Hindu shuffles": self.shuffle == "hindu",
        }
        opponent = marked(self.opponent, met)
        return ", ".join([opponent, *(text for text, holds in details.items() if holds)])

    @property
    def is_teamwork(self) -> bool:
        return self.partner in partner_names("held-out")


SUITES = {
    "v1": (
        Trial("random-v1", 500, 5000),
        Trial("basic-v1", 2000, 20_000, scored=True),
        Trial("expert-v1", 2000, 20_000, scored=True),
        Trial("policy-v1", 2000, 20_000, scored=True),
        Trial("ismcts-v1", 40, 500),
        Trial("pimc-v1", 40, 1000),
        Trial("champion-v1", 0, 300),
        Trial("expert-v1", 1000, 10_000, calls="expert-v1"),
        Trial("expert-v1", 1000, 10_000, partner="basic-v1"),
        Trial("expert-v1", 1000, 10_000, partner="policy-v1"),
        Trial("expert-v1", 1000, 10_000, shuffle="hindu"),
        Trial("expert-v1", 100, 1000, episode="match"),
    ),
    "v2": (
        Trial("random-v1", 500, 5000),
        Trial("basic-v1", 2000, 20_000, scored=True),
        Trial("expert-v1", 2000, 20_000, scored=True),
        Trial("policy-v1", 2000, 20_000, scored=True),
        Trial("policy-v2", 2000, 20_000, scored=True),
        Trial("pimc-v1", 40, 1000),
        Trial("champion-v2", 0, 300),
        Trial("expert-v1", 1000, 10_000, calls="expert-v1"),
        Trial("policy-v2", 500, 5000, episode="match"),
        *(
            Trial("expert-v1", 200, 2000, partner=f"stranger{number}-v1", episode="match")
            for number in range(1, 10)
        ),
    ),
}
TIERS = ("quick", "full")
_SEEDS_PER_SUITE = 100  # each trial has a seed of its own, and so deals of its own
_TEAMWORK_PRESET = "manille"


def benchmark(
    agent: Player,
    *,
    tier: str = "quick",
    rules: Rules | str | None = None,
    suite: str = "v1",
    out: PathLike | None = None,
    workers: int = 1,
    ray: str | None = None,
    progress: Progress | None = None,
    on_score: Callable[[Estimate], object] | None = None,
) -> "Benchmark":
    """Score an agent on a frozen suite of deals and opponents.

    Args:
        agent: Anything that `make_agent` takes.
        tier: `quick`, or `full` for ten times the deals or more.
        rules: One of the three presets. The default is the nearest to the rules that a stored
            agent was trained under, or else `manille`.
        suite: The suite's version.
        out: A folder for the reports and the journal, as for `tournament`.
        workers: The number of processes. The results do not depend on it.
        ray: The address of a Ray cluster to play on, or `local` to start one.
        progress: Is called with the number of pairs that are done, and their total.
        on_score: Is called with the score as soon as it is known. Its trials are played first.
    """
    check_choice("suite", suite, SUITES)
    check_choice("tier", tier, TIERS)
    member = (roster := Roster()).member(agent)
    if rules is None:
        rules = nearest_preset(roster.rules(None))
    preset = describe_rules(rules) if isinstance(rules, Rules) else rules
    check_choice("preset", preset, PRESETS)
    planned = plan(roster, member, suite, tier, preset)
    players = {name for trial in planned for name in (trial.opponent, trial.partner) if name}
    met = sorted(players & shipped_agents_behind(member.spec, PRESETS[preset]))
    order = sorted(planned, key=lambda trial: not trial.scored)
    finished: list[Evaluation] = []

    def on_result(result: Evaluation) -> None:
        finished.append(result)
        if on_score is not None and len(finished) == sum(trial.scored for trial in order):
            on_score(_score(finished))

    def study(results: list[Evaluation]) -> Benchmark:
        as_planned = [results[order.index(trial)] for trial in planned]
        return Benchmark(member.name, suite, tier, [*planned], met, as_planned)

    venue = Venue(out, workers, ray, progress, on_result)
    return venue.run("benchmark", [planned[trial] for trial in order], study)


def _score(scored: list[Evaluation]) -> Estimate:
    return mean_of([result.margin_estimate for result in scored])


def plan(
    roster: Roster, member: Member, suite: str, tier: str, preset: str
) -> dict[Trial, Pairing]:
    """The trials that a tier has under a preset, each with the games that it stands for."""
    planned = {}
    for seed, trial in enumerate(SUITES[suite], _SEEDS_PER_SUITE * [*SUITES].index(suite)):
        count = getattr(trial, tier)
        if count and (preset == _TEAMWORK_PRESET or not trial.is_teamwork):
            terms = Terms(rules=PRESETS[preset], seed=seed, held_out=True)
            terms = replace(terms, episode=trial.episode, shuffle=trial.shuffle)
            team = Team(member, roster.member(trial.partner) if trial.partner else member)
            caller = roster.member(trial.calls) if trial.calls else None
            planned[trial] = Pairing(team, roster.team(trial.opponent), terms, count, caller)
    return planned


class Benchmark(Study):
    """The result of `benchmark`."""

    score: Estimate
    """The mean margin over the suite's main opponents: (mean, low, high)."""
    match_win_rate: Estimate | None = None
    """The share of whole matches that it won against the newest of those. Suite `v1` has none."""
    teamwork: Estimate | None = None
    """The mean margin beside the held-out partners. Only `manille` has it, and not in `v1`."""
    met: list[str]
    """The suite's opponents and partners that it met in training, or that it is built on."""
    warnings: list[str]
    """Reasons why a figure cannot be compared with other agents'."""

    def __init__(
        self,
        agent: str,
        suite: str,
        tier: str,
        trials: list[Trial],
        met: list[str],
        results: list[Evaluation],
    ) -> None:
        self.agent, self.suite, self.tier, self.results = agent, suite, tier, results
        self.met, self._trials = met, list(zip(trials, results, strict=True))
        self._scored = [result for trial, result in self._trials if trial.scored]
        self.score = _score(self._scored)
        self._matches = None
        if suite != "v1":
            (self._matches,) = (
                r for t, r in self._trials if t.episode == "match" and not t.is_teamwork
            )
            self.match_win_rate = self._matches.win_rate_estimate
        beside = {str(t.partner): result for t, result in self._trials if t.is_teamwork}
        self._teamwork = Teamwork(beside, tier, met) if beside else None
        self.teamwork = self._teamwork.mean if self._teamwork else None
        self.warnings = self._teamwork.warnings if self._teamwork else []

    def to_json(self) -> dict[str, Any]:
        return {
            **stamp("benchmark"),
            **{"agent": self.agent, "suite": self.suite, "tier": self.tier},
            "score": self.score._asdict(),
            "match_win_rate": self.match_win_rate and self.match_win_rate._asdict(),
            "teamwork": self.teamwork and self.teamwork._asdict(),
            "partners": self._teamwork.partners_json() if self._teamwork else [],
            "met": self.met,
            "warnings": self.warnings,
            "results": [
                {"trial": trial.label(), "met": trial.opponent in self.met} | result.to_json()
                for trial, result in self._trials
            ],
        }

    def _report(self) -> Report:
        listed = {
            f"{trial.label(self.met)} ({result.pairs:,})": result
            for trial, result in self._trials
            if not trial.is_teamwork
        }
        styles = [(r.b, r.seconds_a_move[0], r.style[0]) for r in self._scored]
        tables = [
            results_table("Results", "against (pairs)", [*listed], [*listed.values()]),
            *([self._teamwork.table()] if self._teamwork else []),
            style_table("Style", "against", styles),
        ]
        seeds = f"Held-out deals of suite {self.suite}; results.json has each trial's seed"
        return Report(self.agent, self._lead(), tables, [*sources(self.results), seeds])

    def _lead(self) -> str:
        opponents = ", ".join(marked(result.b, self.met) for result in self._scored)
        sentences = [
            f"score {Figure(self.score)} on suite {self.suite}, {self.tier} tier, under the "
            f"{self.results[0].rules.name} rules. The score is the mean margin over {opponents}."
        ]
        if self._matches:
            rate = Figure(self._matches.win_rate_estimate, "share")
            opponent = marked(self._matches.b, self.met)
            sentences.append(f"It wins {rate} of its matches against {opponent}.")
            sentences.append(
                f"Its teamwork is {Figure(self.teamwork)}."
                if self.teamwork
                else f"Teamwork is measured under {_TEAMWORK_PRESET} only."
            )
        if self.met:
            sentences.append("It met those marked (met) in training, or is built on them.")
        return " ".join([*sentences, *(f"Warning: {warning}" for warning in self.warnings)])
