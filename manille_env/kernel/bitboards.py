"""Bitboards: sets of cards as bit masks, and what a card is worth. `state` is a game or a view."""

import numpy as np

from manille_env.kernel.jit import kernel
from manille_env.kernel.layout import DROPPED_RANKS_SHIFT, MACAU, NULL, RULES, TRUMP, Row

U = np.uint64


@kernel
def popcount(mask: int) -> int:
    """The number of bits set. LLVM knows this idiom, and makes one instruction of it."""
    x = U(mask)
    x = x - ((x >> U(1)) & U(0x5555555555555555))
    x = (x & U(0x3333333333333333)) + ((x >> U(2)) & U(0x3333333333333333))
    x = (x + (x >> U(4))) & U(0x0F0F0F0F0F0F0F0F)
    return int(np.int64((x * U(0x0101010101010101)) >> U(56)))


@kernel
def lsb(mask: int) -> int:
    return popcount((mask & -mask) - 1)


@kernel
def msb(mask: int) -> int:
    for shift in (1, 2, 4, 8, 16, 32):
        mask |= mask >> shift
    return popcount(mask) - 1


@kernel
def nth(mask: int, n: int) -> int:
    for _ in range(n):
        mask &= mask - 1
    return lsb(mask)


@kernel
def holds(mask: int, member: int) -> bool:
    return (mask >> member) & 1 == 1


@kernel
def only_if(condition: bool, mask: int) -> int:
    """`mask` or 0. A CPU cannot predict the cards, so this is faster than a branch on them."""
    return mask & -int(condition)


@kernel
def byte_at(row: Row, start: int, index: int) -> int:
    """Read a list that is packed eight entries a word."""
    return (row[start + (index >> 3)] >> (8 * (index & 7))) & 0xFF


@kernel
def set_byte(row: Row, start: int, index: int, value: int) -> None:
    row[start + (index >> 3)] ^= (byte_at(row, start, index) ^ value) << (8 * (index & 7))


@kernel
def rule(state: Row, flag: int) -> bool:
    return state[RULES] & flag != 0


@kernel
def ranks(state: Row) -> int:
    """Card numbers per suit. A small game keeps the numbers and leaves some of the cards out."""
    return 10 if rule(state, MACAU) else 8


@kernel
def dropped_ranks(state: Row) -> int:
    """How many of each suit's weakest cards are not in the deck: 0 in a full game."""
    return (state[RULES] >> DROPPED_RANKS_SHIFT) & 0b1111


@kernel
def has_32_cards(state: Row) -> bool:
    return not rule(state, MACAU | 0b1111 << DROPPED_RANKS_SHIFT)


@kernel
def hand_size(state: Row) -> int:
    """Cards dealt to each seat, which is also cards per suit and tricks in a deal."""
    return ranks(state) - dropped_ranks(state)


@kernel
def deck_size(state: Row) -> int:
    return 4 * hand_size(state)


@kernel
def suit_of(state: Row, card: int) -> int:
    return (card * (26 if rule(state, MACAU) else 32)) >> 8  # card // ranks(state), but faster


@kernel
def strength(state: Row, card: int) -> int:
    return card - suit_of(state, card) * ranks(state)


@kernel
def rank_points(rank: int, num_ranks: int) -> int:
    """In both games the five strongest cards of a suit are worth 1 to 5."""
    return max(0, rank + 6 - num_ranks)


@kernel
def card_points(state: Row, card: int) -> int:
    return rank_points(strength(state, card), ranks(state))


@kernel
def points_in(state: Row, cards: int) -> int:
    total = 0
    while cards:
        total += card_points(state, lsb(cards))
        cards &= cards - 1
    return total


@kernel
def all_cards(state: Row) -> int:
    """The cards in the deck."""
    return suit_cards(state, 0) * (0x40100401 if rule(state, MACAU) else 0x01010101)


@kernel
def suit_cards(state: Row, suit: int) -> int:
    """The cards of one suit that are in the deck."""
    return ((1 << ranks(state)) - (1 << dropped_ranks(state))) << (suit * ranks(state))


@kernel
def trump_cards(state: Row) -> int:
    return only_if((state[TRUMP] >= 0) & (state[TRUMP] < NULL), suit_cards(state, state[TRUMP] & 3))


@kernel
def above(state: Row, card: int) -> int:
    """The stronger cards of the same suit."""
    return suit_cards(state, suit_of(state, card)) & -(2 << card)


@kernel
def beaters(state: Row, card: int) -> int:
    """The cards that take over a trick that `card` holds."""
    trumps = trump_cards(state)
    return above(state, card) | only_if(not holds(trumps, card), trumps)
