"""The deck between deals: gathering, shuffling and cutting, all in place."""

from manille_env.kernel import layout as at
from manille_env.kernel.bitboards import byte_at, deck_size, dropped_ranks, lsb, ranks, set_byte
from manille_env.kernel.intrinsics import bytes_of
from manille_env.kernel.jit import kernel, on_x86, routine
from manille_env.kernel.layout import Row
from manille_env.kernel.rng import draw


@kernel
def swap(game: Row, first: int, second: int) -> None:
    card = byte_at(game, at.DECK, first)
    set_byte(game, at.DECK, first, byte_at(game, at.DECK, second))
    set_byte(game, at.DECK, second, card)


@routine
def reverse(game: Row, start: int, stop: int) -> None:
    for offset in range((stop - start) // 2):
        swap(game, start + offset, stop - 1 - offset)


@routine
def gather(game: Row) -> None:
    """Pile up the cards in order of play. Those of an unfinished deal go beneath, hand by hand."""
    position = game[at.COUNT]
    for seat in range(4):
        cards = game[at.PLAYED + seat] | game[at.HANDS + seat]
        while cards:
            card = lsb(cards)
            cards &= cards - 1
            played_at = byte_at(game, at.ORDER, card)
            if played_at:
                set_byte(game, at.DECK, played_at - 1, card)
            else:
                set_byte(game, at.DECK, position, card)
                position += 1


@kernel
def displace(game: Row, position: int, end: int, card: int) -> None:
    """Put `card` at a position, and the card that lay there at the end."""
    set_byte(game, at.DECK, end, byte_at(game, at.DECK, position))
    set_byte(game, at.DECK, position, card)


@on_x86(displace)
def displace_bytes(game: Row, position: int, end: int, card: int) -> None:
    deck = bytes_of(game)
    deck[8 * at.DECK + end] = deck[8 * at.DECK + position]
    deck[8 * at.DECK + position] = card


@routine
def shuffle_uniformly(game: Row) -> None:
    """The inside-out Fisher-Yates shuffle.

    It builds the deck from nothing, so a seed's deals do not depend on how they are played.
    """
    stride, weakest, size = ranks(game), dropped_ranks(game), 0
    for suit in range(4):
        for card in range(suit * stride + weakest, (suit + 1) * stride):
            displace(game, draw(game, size + 1), size, card)
            size += 1


@routine
def shuffle_hindu(game: Row) -> None:
    """Reversing each packet and then the deck turns the packets' order round, and not theirs."""
    count = deck_size(game)
    remainder_starts = count - 3 - draw(game, 4)
    start = 0
    while start < remainder_starts:
        stop = start + 1 + draw(game, min(5, remainder_starts - start))
        reverse(game, start, stop)
        start = stop
    reverse(game, remainder_starts, count)
    reverse(game, 0, count)


@kernel
def cut(game: Row) -> None:
    cut_off(game, 1 + draw(game, deck_size(game) - 1))


@kernel
def cut_off(game: Row, lifted: int) -> None:
    """Put the top `lifted` cards under the rest."""
    count = deck_size(game)
    reverse(game, 0, lifted)
    reverse(game, lifted, count)
    reverse(game, 0, count)
