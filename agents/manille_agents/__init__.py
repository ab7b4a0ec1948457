"""Computer players, and the solver and sampler that they search with. None of it needs torch."""

from manille_agents.policy import PolicyAgent
from manille_agents.protocols import Agent, BatchAgent, CheatingAgent, ExplainingAgent, ValuingAgent
from manille_agents.registry import agent_names, make_agent
from manille_agents.sampler.sampling import card_probabilities, count_worlds, sample_worlds
from manille_agents.solver.solving import solve

__all__ = [
    "Agent",
    "BatchAgent",
    "CheatingAgent",
    "ExplainingAgent",
    "PolicyAgent",
    "ValuingAgent",
    "agent_names",
    "card_probabilities",
    "count_worlds",
    "make_agent",
    "sample_worlds",
    "solve",
]
