"""Playing one action, and the forced moves after it, in a copy of a game."""

from manille_env.kernel import episode
from manille_env.kernel import layout as at
from manille_env.kernel.bitboards import lsb, popcount
from manille_env.kernel.jit import LaneKernel
from manille_env.kernel.lanes import move_on
from manille_env.kernel.layout import Row
from manille_env.kernel.observe import write_state


@LaneKernel
def play_to_next_choice(
    lane: int,
    view: Row,
    games: Row,
    options: Row,
    actions: Row,
    rewards: Row,
    last: Row,
    states: Row,
) -> None:
    """Write team 0's rewards on the way, whether no later one counts, and the state reached."""
    game, action, status = games[lane], actions[lane], episode.GOING
    rewards[lane] = 0
    while status == episode.GOING:
        status, reward = episode.advance(game, options, action)
        rewards[lane] += reward
        if popcount(game[at.TURN_LEGAL]) != 1:
            break
        action = lsb(game[at.TURN_LEGAL])
    paid_later = status == episode.DEAL_OVER and options[episode.REWARD] == episode.FOR_WIN
    last[lane] = 0 if status == episode.GOING or paid_later else 1
    if status != episode.GOING:
        episode.deal(game, options, move_on(game, options, status))
    write_state(game, view, states[lane])
