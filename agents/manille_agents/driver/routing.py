"""Sorting a batch's games by the computer that is to move. In NumPy this cost more than a move."""

import numpy as np

from manille_env.kernel import layout as at
from manille_env.kernel.jit import long_entry
from manille_env.kernel.lanes import seat_to_move
from manille_env.kernel.layout import Row


@long_entry
def group_by_mover(
    phases: Row, turns: Row, games: Row, seating: Row, count: int, has_callers: bool
) -> tuple[Row, Row]:
    """Return places in `games`, grouped, and where each group ends.

    Participant `n` has group `2 * n + 1`, and its caller `2 * n`. A game is left out if its deal
    is over, or if its seat to move has no participant.
    """
    groups, ends = np.empty(len(games), np.int64), np.zeros(2 * count + 1, np.int64)
    for place, game in enumerate(games):
        mover = seating[game, turns[game]]
        groups[place] = 2 * mover + (0 if has_callers and phases[game] < at.PLAYING else 1)
        if phases[game] >= at.FINISHED or mover < 0:
            groups[place] = -1
        else:
            ends[groups[place] + 1] += 1
    for group in range(2 * count):  # each entry is now where its group starts
        ends[group + 1] += ends[group]
    places = np.empty(ends[-1], np.int64)
    for place, found in enumerate(groups):
        if found >= 0:
            places[ends[found]] = place
            ends[found] += 1
    return places, ends[:-1]


@long_entry
def waiting_for(number: int, rows: Row, games: Row, seating: Row) -> Row:
    """Those of `games` in which participant `number` is to move."""
    chosen, count = np.empty_like(games), 0
    for game in games:
        seat = seat_to_move(rows[game])
        if seat != at.NONE and seating[game, seat] == number:
            chosen[count] = game
            count += 1
    return chosen[:count]
