"""Derived features of a `state`, which shows all four hands. Only a critic may read them.

The row has the form that `features` describes. What could be deduced about the hands, and the
history of the deal, are left out: they add little once the hands are known.
"""

from manille_agents.neural.features import (
    ONE,
    TRUMP_BLOCK,
    copy_trump_block,
    starts,
    write_shared,
)
from manille_env.kernel.bitboards import rank_points
from manille_env.kernel.jit import LaneKernel, kernel, long_entry, routine
from manille_env.kernel.layout import Row

# A suit's block starts with these entries. All but the first two are by seat.
IS_TRUMP = 0
IS_LED = 1
HELD = 2
HELD_POINTS = 6
IN_TRICK = 10  # the seat has played this suit to the current trick
HELD_IS = 14  # one-hot: 0 to 2, or more
TOP_HELD_BY = 30  # for each of the four highest cards still to be played
_SUIT_FACTS = 46

# It goes on with these rows, each of which has one entry per rank.
HAND_ROWS = 0  # by seat
TRICK_ROW = 4
ROWS = 5


@kernel
def suit_size(ranks: int) -> int:
    return _SUIT_FACTS + ROWS * ranks


def shared_size(ranks: int) -> int:
    return TRUMP_BLOCK + suit_size(ranks)


@kernel
def write_suit(state: Row, ranks: int, suit: int, out: Row) -> None:
    at, cards, block = starts(ranks), 4 * ranks, suit * suit_size(ranks)
    place = 0
    for rank in range(ranks - 1, -1, -1):
        card, cell = suit * ranks + rank, block + _SUIT_FACTS + rank
        for seat in range(4):
            hand = at.other_hands + (seat - 1) * cards if seat else at.hand
            if state[hand + card]:
                out[cell + (HAND_ROWS + seat) * ranks] = ONE
                out[block + HELD + seat] += 2
                out[block + HELD_POINTS + seat] += (rank_points(rank, ranks) + 1) // 2
                if place < 4:
                    out[block + TOP_HELD_BY + 4 * place + seat] = ONE
                place += 1
            elif state[at.trick + seat * cards + card]:
                out[cell + TRICK_ROW * ranks] = out[block + IN_TRICK + seat] = ONE
    for seat in range(4):
        out[block + HELD_IS + 4 * seat + min(out[block + HELD + seat] // 2, 3)] = ONE
    out[block + IS_TRUMP] = 2 * ONE * state[at.trump + suit]
    out[block + IS_LED] = 2 * ONE * state[at.led + suit]


@routine
def write_features(state: Row, ranks: int, out: Row) -> None:
    """Fill a row of zeros."""
    for suit in range(4):
        write_suit(state, ranks, suit, out)
    write_shared(state, ranks, out, 4 * suit_size(ranks))
    copy_trump_block(state, ranks, suit_size(ranks), out)


@long_entry
def derive_on_cpu(states: Row, ranks: int, out: Row) -> None:
    """The features of each state, on the calling thread."""
    for row in range(len(states)):
        write_features(states[row], ranks, out[row])


@LaneKernel
def derive_on_device(lane: int, _: Row, states: Row, ranks: int, out: Row) -> None:
    write_features(states[lane], ranks, out[lane])
