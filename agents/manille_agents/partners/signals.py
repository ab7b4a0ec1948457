"""Reading a partner's leads and discards. Each result is the set of all cards of some suits."""

from manille_env.kernel import layout as at
from manille_env.kernel.bitboards import (
    all_cards,
    byte_at,
    card_points,
    lsb,
    suit_cards,
    suit_of,
    trump_cards,
)
from manille_env.kernel.jit import kernel, routine
from manille_env.kernel.layout import Row

_ACE_POINTS = 4


@kernel
def is_high(view: Row, card: int) -> bool:
    """A discard is high if it counts for points."""
    return card_points(view, card) > 0


@kernel
def turn_of(view: Row, card: int) -> int:
    """How many cards were played before this one."""
    return byte_at(view, at.ORDER, card) - 1


@routine
def suit_played_at(view: Row, turn: int) -> int:
    cards = all_cards(view)
    while turn_of(view, lsb(cards)) != turn:
        cards &= cards - 1
    return suit_of(view, lsb(cards))


@routine
def partners_suits(view: Row) -> tuple[int, int, int]:
    """The plain suits in which the partner has led below the ace, discarded high, and low."""
    led = high = low = 0
    cards = view[at.PLAYED + (view[at.SEAT] ^ 2)] & ~trump_cards(view)
    while cards:
        card = lsb(cards)
        cards &= cards - 1
        turn, suit = turn_of(view, card), suit_of(view, card)
        if turn & 3 == 0:
            led |= suit_cards(view, suit) if card_points(view, card) < _ACE_POINTS else 0
        elif suit != suit_played_at(view, turn & ~3):
            high |= suit_cards(view, suit) if is_high(view, card) else 0
            low |= 0 if is_high(view, card) else suit_cards(view, suit)
    return led, high, low
