"""What a seat sees. `fill_view` is the only way from a game to an agent or an observation."""

from manille_env.kernel import layout as at
from manille_env.kernel.bitboards import all_cards, hand_size, popcount
from manille_env.kernel.intrinsics import copy_words
from manille_env.kernel.jit import kernel, on_x86
from manille_env.kernel.layout import Row


@kernel
def copy_public(game: Row, view: Row) -> None:
    for word in range(at.PUBLIC_SIZE):
        view[word] = game[word]


@on_x86(copy_public)
def copy_public_at_once(game: Row, view: Row) -> None:
    copy_words(game, view, at.PUBLIC_SIZE)


@kernel
def fill_view(game: Row, seat: int, view: Row) -> None:
    copy_public(game, view)
    view[at.SEAT] = seat
    view[at.HAND] = game[at.HANDS + (seat & 3)]
    view[at.LEGAL] = game[at.TURN_LEGAL] if seat == game[at.TURN] else 0


@kernel
def played_cards(state: Row) -> int:
    return state[at.PLAYED] | state[at.PLAYED + 1] | state[at.PLAYED + 2] | state[at.PLAYED + 3]


@kernel
def unseen_cards(view: Row) -> int:
    """The cards in the other three hands."""
    return all_cards(view) & ~(played_cards(view) | view[at.HAND])


@kernel
def cards_held(state: Row, seat: int) -> int:
    return hand_size(state) - popcount(state[at.PLAYED + seat])


@kernel
def trumped_suits(state: Row, seat: int) -> int:
    return (state[at.TRUMPED] >> (4 * seat)) & 0b1111
