"""95% intervals over training seeds as well as deals.

A group's results form a matrix with a row for each run and a column for each pair. Runs and deals
are two crossed random effects, and their variances are estimated as in a two-way analysis of
variance. The runs' part has Welch's degrees of freedom, which are few, and the deals' has its own.
"""

import math

import numpy as np

from manille_eval.stats.intervals import Estimate, t_quantile


def over_seeds(results: np.ndarray, less: np.ndarray | None = None) -> Estimate:
    """A group's mean, or its difference from an independent group that played the same deals."""
    groups = [results.astype(float)] + ([] if less is None else [-less.astype(float)])
    by_deal, deals = np.sum([group.mean(0) for group in groups], 0), results.shape[1]
    of_runs = np.array([group.mean(1).var(ddof=1) / len(group) for group in groups])
    # The runs' means already vary by the interaction, so it must not count again with the deals.
    of_deals = max(0, by_deal.var(ddof=1) / deals - sum(map(_interaction, groups)))
    freedom = _welch(of_runs, np.array([len(group) - 1 for group in groups]))
    half = math.hypot(
        t_quantile(freedom) * math.sqrt(of_runs.sum()), t_quantile(deals - 1) * math.sqrt(of_deals)
    )
    mean = float(by_deal.mean())
    return Estimate(mean, mean - half, mean + half)


def _interaction(group: np.ndarray) -> float:
    """The variance that the luck of single runs on single deals adds to the group's mean."""
    residuals = group - group.mean(0) - group.mean(1, keepdims=True) + group.mean()
    return float(np.square(residuals).sum() / math.prod(n * (n - 1) for n in group.shape))


def _welch(variances: np.ndarray, freedoms: np.ndarray) -> int:
    if not variances.any():
        return int(freedoms.min())
    shares = variances / variances.sum()
    return max(int(freedoms.min()), math.floor(1 / (shares**2 / freedoms).sum()))
