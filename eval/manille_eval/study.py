"""A study plays several pairings and reports them together, as a tournament or benchmark does."""

import json
from abc import ABC, abstractmethod
from collections.abc import Callable, Sequence
from functools import partial
from pathlib import Path
from typing import Any, NamedTuple, Protocol, TypeVar

from manille_agents.seeds import derive_seed
from manille_agents.spec.versions import digest
from manille_env.errors import InputError
from manille_env.internal.checks import check_integer
from manille_env.internal.files import MB, PathLike, as_path, check_file, write_atomically
from manille_env.internal.folders import claim_folder
from manille_eval.arena.journal import FILE_NAME as JOURNAL
from manille_eval.arena.pairings import Pairing
from manille_eval.arena.teams import Roster, Side, Team, split_cap
from manille_eval.faults import FILES as FAULT_FILES
from manille_eval.playing import OnResult, Progress, play
from manille_eval.reports.html import as_html
from manille_eval.reports.report import Report, as_csv, as_markdown
from manille_eval.result import Evaluation
from manille_eval.stamp import package_version

_RESULTS = "results.json"
REPORTS = (_RESULTS, "results.csv", "report.md", "report.html")
_MOST_BYTES = 128 * MB  # of stored results; a tournament of 200 agents has a quarter of that


class Study(ABC):
    """The results of several pairings, which are reported together."""

    results: list[Evaluation]
    """One for each pairing that was played."""

    @abstractmethod
    def to_json(self) -> dict[str, Any]:
        """Return the results as plain values for `json.dumps`."""

    @abstractmethod
    def _report(self) -> Report:
        """Return the tables that the command prints and that `save` writes."""

    def __str__(self) -> str:
        return as_markdown(self._report())

    def save(self, folder: PathLike) -> None:
        """Write results.json, results.csv, report.md and report.html.

        Args:
            folder: Where to write them. Files with those names are replaced.
        """
        report = self._report()
        texts = (
            json.dumps(self.to_json(), indent=2, allow_nan=False),
            as_csv([_csv_row(result) for result in self.results]),
            as_markdown(report),
            as_html(report),
        )
        for name, text in zip(REPORTS, texts, strict=True):
            write_atomically(as_path(folder) / name, text.encode())


class Saved(Protocol):
    def save(self, folder: PathLike) -> None: ...


S = TypeVar("S", bound=Saved)


class Venue(NamedTuple):
    """Where a study is played and kept. None of this changes its results."""

    out: PathLike | None
    workers: int
    ray: str | None
    progress: Progress | None
    on_result: OnResult | None = None

    def run(
        self,
        kind: str,
        pairings: list[Pairing],
        make: Callable[[list[Evaluation]], S],
        files: Sequence[str] = REPORTS,
    ) -> S:
        """Play the pairings, make a study of their results, and save it.

        `files` are those that it saves. The first is its JSON.
        """
        play_all = partial(
            play, pairings, self.workers, self.ray, self.progress, on_result=self.on_result
        )
        if self.out is None:
            return make(play_all())
        stored = as_path(self.out) / files[0]
        mark = stored.name if stored.exists() else JOURNAL
        with claim_folder(self.out, [*files, *FAULT_FILES], mark) as folder:
            _check_replaceable(stored, kind, pairings)
            study = make(play_all(out=folder))
            study.save(folder)
        return study


def _check_replaceable(file: Path, kind: str, pairings: list[Pairing]) -> None:
    """A study may replace the reports of one that it repeats or extends, and no others."""
    if not file.exists():
        return
    check_file(file, "file of results", _MOST_BYTES)
    planned = [(pairing.identity(), pairing.count) for pairing in pairings]
    try:
        stored = json.loads(file.read_bytes())
        covered = stored["format"] == kind and all(
            any(old | new == old and old["pairs"] <= count for new, count in planned)
            for old in stored.get("results") or [stored["result"]]
        )
    except (ValueError, KeyError, TypeError, RecursionError):
        covered = False
    if not covered:
        raise FileExistsError(
            f"{file} holds the results of another study, which this one would overwrite: "
            "choose another folder, or delete that file to reuse the journal beside it"
        )


class Entrant(NamedTuple):
    team: Team
    most: int
    """The most pairs that it plays in a pairing."""


def read_entrants(roster: Roster, sides: Sequence[Side], count: int, unit: str) -> list[Entrant]:
    """`champion@100` plays no more than 100 pairs against anybody."""
    if isinstance(sides, str):
        raise InputError(f"expected a list of agents, not the text {sides!r}")
    entrants: dict[str, Entrant] = {}
    for side in sides:
        name, cap = split_cap(side) if isinstance(side, str) else (side, None)
        team, most = roster.team(name), count if cap is None else min(count, cap)
        if most < 2:
            raise InputError(
                f"{team.name} needs 2 {unit} or more: {most} is too few for an interval"
            )
        if team.name in entrants:
            raise InputError(f"{team.name} is named twice; each agent needs a name of its own")
        entrants[team.name] = Entrant(team, most)
    return list(entrants.values())


def own_seed(seed: int, *names: str) -> int:
    """A seed for one pairing, so that no agent meets a deal twice and results are independent."""
    number = int(digest(json.dumps(names).encode()).removeprefix("sha256:"), 16)
    return derive_seed(check_integer("seed", seed, 0), number)


def _csv_row(result: Evaluation) -> dict[str, object]:
    row: dict[str, object] = {
        "a": result.a,
        "b": result.b,
        "calls": result.calls,
        "terms": result.terms.describe(),
        "pairs": result.pairs,
    }
    for name in ("margin", "card_margin", "win_rate"):
        names = (name, f"{name}_low", f"{name}_high")
        row |= zip(names, getattr(result, f"{name}_estimate"), strict=True)
    versions = " ".join(version or "none" for version in result.versions.values())
    return row | {"versions": versions, "package": package_version()}
