"""From a deck to the first decision of a deal."""

import numpy as np

from manille_env.kernel import layout as at
from manille_env.kernel.bitboards import (
    all_cards,
    byte_at,
    deck_size,
    dropped_ranks,
    points_in,
    rule,
    suit_of,
)
from manille_env.kernel.deck import cut, shuffle_hindu, shuffle_uniformly
from manille_env.kernel.jit import kernel, routine
from manille_env.kernel.layout import Row
from manille_env.kernel.play import answer, give_turn, name_trump, start_play

UNIFORM = -1  # in place of a number of Hindu shuffles
_PACKETS = np.repeat(np.arange(12), np.repeat([3, 2, 3], 4))  # of each position in the deck


@kernel
def receiver(state: Row, position: int) -> int:
    """The seat that is dealt the card at `position` in the deck."""
    one_by_one = rule(state, at.MACAU) or dropped_ranks(state)
    return (state[at.DEALER] + 1 + (position if one_by_one else _PACKETS[position])) & 3


@routine
def deal_deck(game: Row) -> int:
    """Deal the deck as it lies. Return a seat whose hand makes the deal void, or NONE."""
    odd = high = 0  # the cards of seats 1 and 3, and those of seats 2 and 3
    for position in range(deck_size(game)):
        seat, card = receiver(game, position), byte_at(game, at.DECK, position)
        odd, high = odd | (seat & 1) << card, high | (seat >> 1) << card
    for seat, hand in enumerate((~odd & ~high, odd & ~high, ~odd & high, odd & high)):
        game[at.HANDS + seat] = hand & all_cards(game)
    if rule(game, at.REDEAL_ZERO_HAND):
        for seat in range(4):
            if points_in(game, game[at.HANDS + seat]) == 0:
                return seat
    return at.NONE


@kernel
def shuffle_and_deal(game: Row, shuffles: int) -> None:
    while True:
        if shuffles == UNIFORM:
            shuffle_uniformly(game)
        for _ in range(shuffles):
            shuffle_hindu(game)
        if rule(game, at.MACAU):
            cut(game)
        if deal_deck(game) == at.NONE:
            return
        if shuffles == 0:  # the same deck would be void for ever
            shuffles = 1


@kernel
def seat_dealer(game: Row, dealer: int) -> None:
    game[at.DEALER] = dealer
    game[at.FIRST_ASKED] = (dealer + 1) & 3


@routine
def open_deal(game: Row, trump: int, joins: int) -> None:
    """Clear the table for the hands just dealt. Unless `trump` is NONE, make the calls too."""
    for word in range(at.TRUMP, at.PASSED):
        game[word] = at.NONE
    for word in range(at.PASSED, at.PUBLIC_SIZE):
        game[word] = 0
    if rule(game, at.MACAU):
        face_up = byte_at(game, at.DECK, deck_size(game) - 1)
        game[at.FACE_UP] = face_up
        game[at.TRUMP] = suit_of(game, face_up)
        for offset in range(1, 4):
            game[at.CANNOT_HOLD + ((game[at.DEALER] + offset) & 3)] = 1 << face_up
        start_play(game)
    elif trump == at.NONE:
        give_turn(game, at.NAMING, game[at.DEALER])
    else:
        name_trump(game, trump)
        while game[at.PHASE] != at.PLAYING:
            answer(game, joins > 0)
            joins -= 1
