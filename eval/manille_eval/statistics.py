"""Margins and their intervals. The unit is the pair: one deal, played from both sides."""

from dataclasses import asdict, dataclass, field
from statistics import NormalDist
from typing import Any

import numpy as np

from manille_env import Rules

_Z = NormalDist().inv_cdf(0.975)


@dataclass(frozen=True, eq=False, kw_only=True)
class Evaluation:
    """How agent `a` did against agent `b`."""

    a: str
    b: str
    partner: str | None
    calls: str | None
    rules: Rules
    seed: int
    pair_margins: np.ndarray = field(repr=False)
    """For each deal, A's mean reward over its two plays."""
    pair_card_margins: np.ndarray = field(repr=False)
    """For each deal, A's mean points above half."""

    @property
    def deals(self) -> int:
        return len(self.pair_margins)

    @property
    def margin(self) -> float:
        return float(self.pair_margins.mean())

    @property
    def ci95(self) -> tuple[float, float]:
        return interval(self.pair_margins)

    @property
    def card_margin(self) -> float:
        return float(self.pair_card_margins.mean())

    @property
    def card_ci95(self) -> tuple[float, float]:
        return interval(self.pair_card_margins)

    def __str__(self) -> str:
        figure = "{:+.2f} ({:+.2f} to {:+.2f})".format
        return (
            f"{self.a} against {self.b}, {self.deals:,} deals: "
            f"margin {figure(self.margin, *self.ci95)}, "
            f"card margin {figure(self.card_margin, *self.card_ci95)}"
        )

    def to_json(self) -> dict[str, Any]:
        """Plain values for `json.dumps`. An interval that one deal cannot give is [null, null]."""
        return {
            "format": "evaluation",
            "version": 1,
            "a": self.a,
            "b": self.b,
            "partner": self.partner,
            "calls": self.calls,
            "rules": asdict(self.rules),
            "seed": self.seed,
            "deals": self.deals,
            "margin": self.margin,
            "ci95": [end if np.isfinite(end) else None for end in self.ci95],
            "card_margin": self.card_margin,
            "card_ci95": [end if np.isfinite(end) else None for end in self.card_ci95],
        }


def interval(samples: np.ndarray) -> tuple[float, float]:
    """Student's 95% interval for the mean."""
    count = len(samples)
    if count < 2:
        return -np.inf, np.inf
    mean, half = samples.mean(), t_quantile(count - 1) * samples.std(ddof=1) / np.sqrt(count)
    return float(mean - half), float(mean + half)


def t_quantile(freedom: int) -> float:
    """The 97.5% point of Student's t: exact to two degrees, and then within 0.2% by its series."""
    if freedom == 1:
        return float(np.tan(0.475 * np.pi))
    if freedom == 2:
        return 0.95 * (2 / (1 - 0.95**2)) ** 0.5
    terms = (
        _Z,
        (_Z**3 + _Z) / 4,
        (5 * _Z**5 + 16 * _Z**3 + 3 * _Z) / 96,
        (3 * _Z**7 + 19 * _Z**5 + 17 * _Z**3 - 15 * _Z) / 384,
        (79 * _Z**9 + 776 * _Z**7 + 1482 * _Z**5 - 1920 * _Z**3 - 945 * _Z) / 92160,
    )
    return sum(term / freedom**power for power, term in enumerate(terms))
