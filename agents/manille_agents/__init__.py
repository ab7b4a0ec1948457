"""Computer players: heuristics, trained policies, and your own. None of them needs torch."""

from manille_agents.policy import PolicyAgent
from manille_agents.protocols import Agent, BatchAgent, ExplainingAgent
from manille_agents.registry import agent_names, make_agent

__all__ = ["Agent", "BatchAgent", "ExplainingAgent", "PolicyAgent", "agent_names", "make_agent"]
