"""The Gymnasium environments: one learning seat, with computer players in the other three."""

from manille_agents.one_seat.single import SeatEnv
from manille_agents.one_seat.vector import SeatVectorEnv

__all__ = ["SeatEnv", "SeatVectorEnv"]
