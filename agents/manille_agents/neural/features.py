"""Derived features: what a card player would work out from an observation before choosing.

A small network is slow to learn that a card has become the highest of its suit, or that a seat is
void. These features say so directly. They are a function of one `full` observation alone, so they
can show nothing that the seat does not know.

A row holds a block for each suit, and then the shared block, which ends with a copy of the trump
suit's block. Entries are small integers, in units of `1 / ONE`. Seats count from the observer.
Trained weights depend on this layout, so it must never change.
"""

from typing import NamedTuple

import numpy as np

from manille_env import Encoding
from manille_env.kernel.bitboards import rank_points
from manille_env.kernel.jit import LaneKernel, kernel, long_entry, routine
from manille_env.kernel.layout import PLAYING, Row

ONE = 4

# A suit's block starts with these entries.
IS_TRUMP = 0
IS_LED = 1
HELD = 2  # how many cards the observer holds
HELD_IS = 3  # the same, one-hot: 0 to 3, or more
HELD_POINTS = 8
UNSEEN = 9  # how many cards the others hold
UNSEEN_IS = 10  # the same, one-hot: 0 to 4, or more
UNSEEN_POINTS = 16
MASTERS = 17  # how many of the observer's cards outrank every unseen card
TOP_HELD = 18  # for each of the four highest cards still to be played: the observer holds it
TOP_UNSEEN = 22  # and: another seat holds it
VOID = 26  # by other seat: it provably has no card of the suit
TRUMPED_BY = 29  # by seat
LED_BY = 33  # by seat: how often it has led the suit
DISCARDED_BY = 37  # by seat: how often it has played the suit to a trick of another
JUST_DISCARDED_BY = 41  # by seat: it did so in this trick or the last
LED_FIRST = 45
LED_LAST = 46  # the suit led to the last finished trick
_SUIT_FACTS = 47

# It goes on with these rows, each of which has one entry per rank.
HAND_ROW = 0
UNSEEN_ROW = 1
TRICK_ROW = 2
PLAYED_ROWS = 3  # by seat
MAY_HOLD_ROWS = 7  # by other seat: an equal share for each seat that could hold the card
ROWS = 10

# The shared block.
DEALER = 0  # by seat, as are the next three
JOINED = 4
PASSED = 8
WINNING = 12
PHASE = 16
PLACE_IN_TRICK = 20  # one-hot
TRICKS_LEFT_IS = 24  # one-hot: 1 to 10
TRICKS_LEFT = 34
IS_NULL = 35
JOINS = 36  # joined, redoubled
AFTER_TIE = 38
TRICK_POINTS = 39
POINTS = 40  # by team
NO_TRICK_YET = 42  # by team, for the sweep bonus
# The score, by team: how far it is inside 8, 16, 32, 64 and 128 points of the target.
SCORE_IN_CALLS = 44
SCORE_IN_PLAY = 54
_NEARNESSES = 5
TRUMP_BLOCK = 64

FAINT = 1 / 8
"""The scale of `SCORE_IN_PLAY`. It seldom matters to a card, and at full size it distracts."""


class Starts(NamedTuple):
    """Where each slice starts in the `state` encoding, whose first part is `full`."""

    hand: int
    trick: int
    trump: int
    null: int
    joins: int
    dealer: int
    joined_by: int
    led: int
    winning: int
    trumped: int
    played: int
    order: int
    unseen: int
    cannot_hold: int
    phase: int
    passed: int
    after_tie: int
    cards_played: int
    points: int
    tricks: int
    needed: int
    other_hands: int


_MANILLE, _MACAU = (
    Starts(*(Encoding.of("state", game).slices[name].start for name in Starts._fields))
    for game in ("manille", "macau")
)


@kernel
def starts(ranks: int) -> Starts:
    return _MACAU if ranks == 10 else _MANILLE


@kernel
def suit_size(ranks: int) -> int:
    return _SUIT_FACTS + ROWS * ranks


def shared_size(ranks: int) -> int:
    return TRUMP_BLOCK + suit_size(ranks)


@kernel
def write_cards(seen: Row, ranks: int, suit: int, out: Row) -> None:
    """A suit's rows, and which seats are void in it."""
    at, cards, block = starts(ranks), 4 * ranks, suit * suit_size(ranks)
    for other in range(3):
        out[block + VOID + other] = ONE
    for rank in range(ranks):
        card, cell = suit * ranks + rank, block + _SUIT_FACTS + rank
        out[cell + HAND_ROW * ranks] = ONE * seen[at.hand + card]
        for seat in range(4):
            out[cell + TRICK_ROW * ranks] += ONE * seen[at.trick + seat * cards + card]
            out[cell + (PLAYED_ROWS + seat) * ranks] = ONE * seen[at.played + seat * cards + card]
        if seen[at.unseen + card]:
            out[cell + UNSEEN_ROW * ranks] = ONE
            holders = 3
            for other in range(3):
                holders -= seen[at.cannot_hold + other * cards + card]
            for other in range(3):
                if not seen[at.cannot_hold + other * cards + card]:
                    out[cell + (MAY_HOLD_ROWS + other) * ranks] = 8 - 2 * holders
                    out[block + VOID + other] = 0


@kernel
def write_counts(seen: Row, ranks: int, suit: int, out: Row) -> None:
    """A suit's lengths and points, and who holds its highest cards."""
    at, block = starts(ranks), suit * suit_size(ranks)
    held = unseen = held_points = unseen_points = 0
    for rank in range(ranks - 1, -1, -1):
        card, place = suit * ranks + rank, held + unseen
        is_held, is_unseen = seen[at.hand + card] & 1, seen[at.unseen + card] & 1
        if place < 4:
            out[block + TOP_HELD + place] = ONE * is_held
            out[block + TOP_UNSEEN + place] = ONE * is_unseen
        if not unseen:
            out[block + MASTERS] += 3 * is_held
        held, held_points = held + is_held, held_points + is_held * rank_points(rank, ranks)
        unseen += is_unseen
        unseen_points += is_unseen * rank_points(rank, ranks)
    out[block + HELD], out[block + HELD_POINTS] = held, held_points // 2
    out[block + UNSEEN], out[block + UNSEEN_POINTS] = unseen, unseen_points // 2
    out[block + HELD_IS + min(held, 4)] = out[block + UNSEEN_IS + min(unseen, 5)] = ONE
    out[block + IS_TRUMP] = 2 * ONE * seen[at.trump + suit]
    out[block + IS_LED] = 2 * ONE * seen[at.led + suit]
    for seat in range(4):
        out[block + TRUMPED_BY + seat] = ONE * seen[at.trumped + 4 * seat + suit]


@kernel
def write_history(seen: Row, ranks: int, plays: Row, out: Row) -> None:
    """Who led each suit and who discarded it. `plays` is scratch space for 40 numbers."""
    at, cards = starts(ranks), 4 * ranks
    count = min(seen[at.cards_played], cards)
    for turn in range(count):
        plays[turn] = 0
    for suit in range(4):
        for card in range(suit * ranks, (suit + 1) * ranks):
            if 0 < seen[at.order + card] <= count:
                seat = 0
                for other in range(1, 4):
                    seat += other * seen[at.played + other * cards + card]
                plays[seen[at.order + card] - 1] = 4 * suit + (seat & 3)
    for turn in range(count):
        suit, seat, tricks_ago = plays[turn] >> 2, plays[turn] & 3, (count >> 2) - (turn >> 2)
        block = suit * suit_size(ranks)
        if turn & 3 == 0:
            out[block + LED_BY + seat] += ONE
            out[block + LED_FIRST] += ONE if turn == 0 else 0
            out[block + LED_LAST] += ONE if tricks_ago == 1 else 0
        elif suit != plays[turn & ~3] >> 2:
            out[block + DISCARDED_BY + seat] += ONE
            if tricks_ago <= 1:
                out[block + JUST_DISCARDED_BY + seat] = ONE


@kernel
def write_shared(seen: Row, ranks: int, out: Row, block: int) -> None:
    """The calls, the trick and the scores: all of the shared block but the trump suit."""
    at, held, in_trick = starts(ranks), 0, 0
    for suit in range(4):
        for rank in range(ranks):
            held += seen[at.hand + suit * ranks + rank]
            for seat in range(1, 4):
                played = seen[at.trick + (4 * seat + suit) * ranks + rank]
                in_trick += played * rank_points(rank, ranks)
    for index in range(4):
        out[block + DEALER + index] = ONE * seen[at.dealer + index]
        out[block + JOINED + index] = ONE * seen[at.joined_by + index]
        out[block + PASSED + index] = ONE * seen[at.passed + index]
        out[block + WINNING + index] = ONE * seen[at.winning + index]
        out[block + PHASE + index] = ONE * seen[at.phase + index]
    out[block + PLACE_IN_TRICK + (seen[at.cards_played] & 3)] = ONE
    out[block + TRICKS_LEFT_IS + max(1, min(held, 10)) - 1] = ONE
    out[block + TRICKS_LEFT], out[block + TRICK_POINTS] = held, in_trick // 2
    out[block + IS_NULL], out[block + AFTER_TIE] = ONE * seen[at.null], ONE * seen[at.after_tie]
    score = block + (SCORE_IN_PLAY if seen[at.phase + PLAYING] else SCORE_IN_CALLS)
    for side in range(2):
        out[block + JOINS + side] = ONE * seen[at.joins + side]
        out[block + POINTS + side] = seen[at.points + side] // 8
        out[block + NO_TRICK_YET + side] = 0 if seen[at.tricks + side] else ONE
        for scale in range(_NEARNESSES):
            nearness = max(0, 8 - (seen[at.needed + side] >> scale))
            out[score + side * _NEARNESSES + scale] = nearness


@kernel
def copy_trump_block(seen: Row, ranks: int, size: int, out: Row) -> None:
    """End the row with the trump suit's block, so that every suit sees it in the first layer."""
    for suit in range(4):
        if seen[starts(ranks).trump + suit]:
            for entry in range(size):
                out[len(out) - size + entry] = out[suit * size + entry]


@routine
def write_features(seen: Row, ranks: int, scratch: Row, out: Row) -> None:
    """Fill a row of zeros. No entry of `seen`, however wrong, can make it write outside it."""
    for suit in range(4):
        write_cards(seen, ranks, suit, out)
        write_counts(seen, ranks, suit, out)
    write_history(seen, ranks, scratch, out)
    write_shared(seen, ranks, out, 4 * suit_size(ranks))
    copy_trump_block(seen, ranks, suit_size(ranks), out)


@long_entry
def derive_on_cpu(observations: Row, ranks: int, out: Row) -> None:
    """The features of each observation, on the calling thread."""
    scratch = np.empty(40, np.int64)
    for row in range(len(observations)):
        write_features(observations[row], ranks, scratch, out[row])


@LaneKernel
def derive_on_device(lane: int, scratch: Row, observations: Row, ranks: int, out: Row) -> None:
    write_features(observations[lane], ranks, scratch, out[lane])
