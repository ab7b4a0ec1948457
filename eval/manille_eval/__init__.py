"""Comparing agents on duplicate deals: two at a time, in tournaments, and on a frozen suite."""

from manille_eval.duplicate import evaluate
from manille_eval.evaluation import Evaluation
from manille_eval.faults import AgentError
from manille_eval.partners import CrossPlay, cross_play
from manille_eval.round_robin import Tournament, tournament
from manille_eval.sequential import Sprt
from manille_eval.suite import Benchmark, benchmark

__all__ = [
    "AgentError",
    "Benchmark",
    "CrossPlay",
    "Evaluation",
    "Sprt",
    "Tournament",
    "benchmark",
    "cross_play",
    "evaluate",
    "tournament",
]
