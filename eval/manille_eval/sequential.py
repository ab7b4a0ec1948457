"""A sequential test of "is A better than B?"."""

import math
from dataclasses import dataclass

import numpy as np

# Two agents that seldom differ give a long row of zeros, which says little about the spread. So the
# test starts as if it had seen one pair with this large a margin.
_SURPRISE = 30.0


@dataclass(frozen=True, kw_only=True)
class Sprt:
    """Wald's test of a margin of 0 against one of `gain`, with the variance fitted under each.

    It calls an equal agent better with a chance of `error`, and misses a gain of `gain` as often.
    """

    gain: float = 0.5
    error: float = 0.05

    def __post_init__(self) -> None:
        if not 0 < self.gain < math.inf:
            raise ValueError(f"the sequential test's gain must be above 0, not {self.gain}")
        if not 0 < self.error < 0.5:
            raise ValueError(
                f"the sequential test's error must lie between 0 and 0.5, not {self.error}"
            )

    @property
    def bound(self) -> float:
        return math.log((1 - self.error) / self.error)

    def evidence(self, margins: np.ndarray) -> float:
        """The log-likelihood ratio. The test ends when it reaches `bound` or `-bound`."""
        equal, better = (
            np.square(margins - mean).sum(dtype=float) + _SURPRISE**2 for mean in (0, self.gain)
        )
        return len(margins) / 2 * math.log(equal / better)

    def verdict(self, margins: np.ndarray) -> str:
        """`better`, `not better` or `undecided`."""
        evidence = self.evidence(margins)
        if abs(evidence) < self.bound:
            return "undecided"
        return "better" if evidence > 0 else "not better"
