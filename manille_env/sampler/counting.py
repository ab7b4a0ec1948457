"""Counting the worlds of a view by dynamic programming, and unranking them.

The unseen cards are handed out one at a time. `ways[a, b, c]` is the number of ways to finish when
the next three seats have room for `a`, `b` and `c` more. A world's number picks one path through
that table, so a uniform number gives a uniform world.

With weights, each way counts by the product of its cards' weights. The table holds floats, which
are exact for counts: no view has 2**53 worlds.
"""

from typing import NamedTuple

import numpy as np

from manille_env.kernel import layout as at
from manille_env.kernel.bitboards import (
    card_points,
    deck_size,
    holds,
    lsb,
    points_in,
    rule,
    set_byte,
)
from manille_env.kernel.dealing import receiver
from manille_env.kernel.jit import entry, kernel, long_entry, routine
from manille_env.kernel.layout import Row
from manille_env.kernel.observe import seat_at
from manille_env.kernel.play import give_turn
from manille_env.kernel.rng import random_word, seed_game
from manille_env.kernel.views import cards_held, fill_view, unseen_cards

UNIFORM = np.ones((4, 40))
"""A weight for each seat and card."""

_SIDE = 12  # room for 0 to 10 cards, after a border of zeros


class Table(NamedTuple):
    cards: Row
    """The unseen cards, those with points first."""
    weights: Row
    """For each of those and each of the next three seats. It is 0 if the seat cannot hold it."""
    ways: Row
    """Its indices are one more than the seats' room."""


def new_table() -> Table:
    return Table(np.empty(30, np.int64), np.empty((30, 3)), np.zeros((_SIDE,) * 3))


@kernel
def rooms(view: Row) -> tuple[int, int, int]:
    first, second = cards_held(view, seat_at(view, 1)), cards_held(view, seat_at(view, 2))
    return first, second, cards_held(view, seat_at(view, 3))


@routine
def list_cards(view: Row, card_weights: Row, table: Table) -> int:
    """Fill in the cards and their weights, and return how many of them have points."""
    count = scoring = 0
    for with_points in (True, False):
        scoring, unseen = count, unseen_cards(view)
        while unseen:
            card, unseen = lsb(unseen), unseen & (unseen - 1)
            if (card_points(view, card) > 0) == with_points:
                table.cards[count], largest = card, 0.0
                for other in range(3):
                    seat = seat_at(view, other + 1)
                    may_hold = not holds(view[at.CANNOT_HOLD + seat], card)
                    table.weights[count, other] = card_weights[seat, card] * may_hold
                    largest = max(largest, table.weights[count, other])
                for other in range(3):  # every world has the card, so its scale does not matter
                    table.weights[count, other] /= largest or 1.0
                count += 1
    return scoring


@routine
def count_ways(view: Row, card_weights: Row, table: Table) -> float:
    """Fill in the table, and return the total weight of the worlds."""
    scoring, room = list_cards(view, card_weights, table), rooms(view)
    ways, weights, count = table.ways, table.weights, room[0] + room[1] + room[2]
    # Once the cards with points are out, a seat that still has no points makes the deal void.
    first, second, third = void_room(view, 1), void_room(view, 2), void_room(view, 3)
    for a in range(room[0] + 1):
        for b in range(room[1] + 1):
            total = 0.0
            for c in range(room[2] + 1):
                n, with_less, total = np.uint64(count - a - b - c), total, 1.0
                if a + b + c:
                    total = weights[n, 0] * ways[a, b + 1, c + 1]
                    total += weights[n, 1] * ways[a + 1, b, c + 1]
                    total += weights[n, 2] * with_less
                    if n == scoring and (a == first or b == second or c == third):
                        total = 0.0
                ways[a + 1, b + 1, c + 1] = total
    return ways[room[0] + 1, room[1] + 1, room[2] + 1]


@routine
def void_room(view: Row, offset: int) -> int:
    """The room that a seat has left if it has no points and that is forbidden, or else NONE."""
    seat = seat_at(view, offset)
    may_be_void = rule(view, at.REDEAL_ZERO_HAND) and points_in(view, view[at.PLAYED + seat]) == 0
    return cards_held(view, seat) if may_be_void else at.NONE


@routine
def find_world(view: Row, table: Table, number: float, hands: Row) -> None:
    """Write the four hands of the world with this number, from 0 up to the total weight."""
    a, b, c = rooms(view)
    for offset in range(4):
        hands[seat_at(view, offset)] = 0 if offset else view[at.HAND]
    for n in range(a + b + c):
        taker, rest, share = 0, 0.0, 1.0
        for other in range(3):
            after = table.ways[a + int(other != 0), b + int(other != 1), c + int(other != 2)]
            weight = table.weights[n, other]
            if weight * after > 0:  # the last of these takes any number that rounding left over
                taker, rest, share = other, number, weight
                if number < weight * after:
                    break
                number -= weight * after
        number = rest / share
        hands[seat_at(view, taker + 1)] |= 1 << table.cards[n]
        a, b, c = a - int(taker == 0), b - int(taker == 1), c - int(taker == 2)


@routine
def draw_number(key: int, counter: int, total: float, is_count: bool) -> tuple[float, int]:
    """A uniform number below `total`, and the next counter. A count gets a whole number."""
    if not is_count:
        return random_word(key, counter) / 2.0**63 * total, counter + 1
    count = int(total)
    while random_word(key, counter) // count >= 0x7FFFFFFFFFFFFFFF // count:
        counter += 1  # the word is from the last, incomplete round
    return float(random_word(key, counter) % count), counter + 1


@routine
def take_hands(game: Row, hands: Row, undealt: Row) -> None:
    """Give a game these hands, and a deck that deals them."""
    face_up = 0 if game[at.FACE_UP] == at.NONE else 1 << game[at.FACE_UP]
    for seat in range(4):
        game[at.HANDS + seat] = hands[seat]
        undealt[seat] = hands[seat] | game[at.PLAYED + seat]
    for position in range(deck_size(game)):
        seat = receiver(game, position)
        card = lsb(undealt[seat] & ~face_up or face_up)
        undealt[seat] ^= 1 << card
        set_byte(game, at.DECK, position, card)


@entry
def tabulate(view: Row, card_weights: Row, table: Table) -> float:
    return count_ways(view, card_weights, table)


@entry
def draw_numbers(key: int, total: float, is_count: bool, numbers: Row) -> None:
    counter = 0
    for index in range(len(numbers)):
        numbers[index], counter = draw_number(key, counter, total, is_count)


@long_entry
def unrank(view: Row, table: Table, numbers: Row, hands: Row) -> None:
    for world, number in enumerate(numbers):
        find_world(view, table, number, hands[world])


@long_entry
def build_games(view: Row, hands: Row, key: int, games: Row) -> None:
    """Make a whole game of each world, with a stream of its own for later deals."""
    undealt = np.empty(4, np.int64)
    for world, game in enumerate(games):
        for word in range(at.GAME_SIZE):
            game[word] = view[word] if word < at.PUBLIC_SIZE else 0
        seed_game(game, key, world)
        take_hands(game, hands[world], undealt)
        if game[at.PHASE] < at.FINISHED:
            give_turn(game, game[at.PHASE], game[at.TURN])


@long_entry
def redeal(games: Row, lanes: Row, key: int, weights: Row, is_count: bool, table: Table) -> int:
    """Redeal what each game's seat to move cannot see. Return a game that has no world, or NONE.

    `weights` has one set of weights for all the games, or one for each.
    """
    view, hands, undealt = (
        np.empty(at.VIEW_SIZE, np.int64),
        np.empty(4, np.int64),
        np.empty(4, np.int64),
    )
    for index in range(len(games)):
        game = games[index]  # numba knows this row to be contiguous, and not an iterator's
        fill_view(game, game[at.TURN], view)
        total = count_ways(view, weights[index % len(weights)], table)
        if total == 0:
            return index
        number, _ = draw_number(random_word(key, lanes[index]), 0, total, is_count)
        find_world(view, table, number, hands)
        take_hands(game, hands, undealt)
    return at.NONE
