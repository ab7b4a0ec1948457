"""Playing given deals to their end, with one agent object a seat."""

from collections.abc import Iterable, Sequence
from typing import NamedTuple, cast

import numpy as np

from manille_agents import Agent, BatchAgent
from manille_agents.protocols import move_of, moves_of, takes_batches
from manille_env import BatchEnv, Game
from manille_env.errors import as_integer
from manille_env.refusals import refusal


class Seat(NamedTuple):
    player: Agent
    caller: Agent
    """Names trump and joins for this seat; usually the player itself."""


class Played(NamedTuple):
    outcomes: np.ndarray
    """For each game, team 0's reward and its points above half: (N, 2)."""
    ends: Iterable[Game]
    """Each game after its last trick. A batch's are only worked out as they are asked for."""


def play_deals(games: Sequence[Game], seats: Sequence[Seat]) -> Played:
    """The games stay as they are.

    An agent that has only `act` may remember what it saw, so it gets one deal after another.
    """
    if in_batches(seats):
        return _play_together(games, seats)
    ends = [_play_one(game.clone(), seats) for game in games]
    outcomes = [(e.counted[0] - e.counted[1], (e.points[0] - e.points[1]) / 2) for e in ends]
    return Played(np.array(outcomes), ends)


def in_batches(seats: Sequence[Seat]) -> bool:
    return all(takes_batches(agent) for seat in seats for agent in seat)


def _play_one(game: Game, seats: Sequence[Seat]) -> Game:
    while not game.deal_over:
        seat = seats[game.turn]
        action = move_of(seat.player if game.phase == "play" else seat.caller, game)
        if as_integer(action) is None:
            raise refusal(game.rules.game, game.view()._row, action)
        game.step(action)
    return game


def _play_together(games: Sequence[Game], seats: Sequence[Seat]) -> Played:
    rules = games[0].rules
    batch = BatchEnv(len(games), rules, observation="basic", reuse_buffers=True)
    step = batch.reset(seed=0, games=games)
    outcomes, playing = np.zeros((len(games), 2)), np.ones(len(games), bool)
    moves = []
    while playing.any():
        actions = step.action_mask.argmax(1)  # lanes that are done go on with deals of no account
        calling = actions >= rules.num_cards
        for number, seat in enumerate(seats):
            for agent, wanted in ((seat.caller, calling), (seat.player, ~calling)):
                lanes = np.flatnonzero(playing & wanted & (step.seat == number))
                if len(lanes):
                    actions[lanes] = moves_of(cast(BatchAgent, agent), batch.views(lanes))
        moves.append(actions)
        step = batch.step(actions)
        ended = playing & step.done
        outcomes[ended, 0] = step.rewards[ended, 0]
        outcomes[ended, 1] = (step.result.points[ended, 0] - step.result.points[ended, 1]) / 2
        playing &= ~ended
    return Played(outcomes, map(_follow, games, np.transpose(moves)))


def _follow(start: Game, lane_actions: np.ndarray) -> Game:
    game, actions = start.clone(), iter(lane_actions.tolist())
    while not game.deal_over:
        game.step(next(actions))
    return game
