"""Comparing agents on duplicate deals."""

from manille_eval.duplicate import evaluate
from manille_eval.statistics import Evaluation

__all__ = ["Evaluation", "evaluate"]
