"""Writing observations, eight int8 entries with each 64-bit store.

The writers follow the slices in `manille_env.encodings`, in order. Each takes the index of the
next word to write, and returns the one after its own.
"""

from manille_env.kernel import layout as at
from manille_env.kernel.bitboards import popcount, ranks, rule
from manille_env.kernel.jit import kernel
from manille_env.kernel.layout import Row
from manille_env.kernel.scoring import contract_doublings, multiplier
from manille_env.kernel.unpack import four_flags, spread, write_32_in_bytes, write_32_in_words
from manille_env.kernel.views import cards_held, fill_view, unseen_cards

BASIC, FULL = range(2)


@kernel
def counts(first: int, second: int, third: int, fourth: int) -> int:
    """Half a word, made of four numbers from 0 to 127."""
    return first | second << 8 | third << 16 | fourth << 24


@kernel
def clipped(number: int) -> int:
    """The nearest number that `counts` can take."""
    return min(max(number, 0), 127)


@kernel
def one_hot(index: int) -> int:
    return 0 if index == at.NONE else 1 << index


@kernel
def relative(view: Row, seats: int) -> int:
    """Turn a set of seats so that the viewer is bit 0."""
    return ((seats | seats << 4) >> view[at.SEAT]) & 0b1111


@kernel
def seat_at(view: Row, offset: int) -> int:
    return (view[at.SEAT] + offset) & 3


@kernel
def write_cards(view: Row, cards: int, out: Row, word: int) -> int:
    write_32_in_words(cards, out, word)
    if not rule(view, at.MACAU):
        return word + 4
    out[word + 4] = spread(cards >> 32)
    return word + 5


@kernel
def write_basic(view: Row, out: Row) -> int:
    word = write_cards(view, view[at.HAND], out, 0)
    for offset in range(4):
        in_trick = view[at.PLAYED + seat_at(view, offset)] & view[at.TRICK]
        word = write_cards(view, in_trick, out, word)
    if rule(view, at.MACAU):
        word = write_cards(view, 1 << view[at.FACE_UP], out, word)

    joins = (1 << popcount(view[at.JOINED])) - 1  # a flag for the join, and one for the redouble
    out[word] = spread(one_hot(view[at.TRUMP]) | joins << 5) | contract_doublings(view) << 56
    flags = relative(view, 1 << view[at.DEALER]) | relative(view, view[at.JOINED]) << 4
    flags |= one_hot(view[at.LED]) << 8 | relative(view, one_hot(view[at.WINNER])) << 12
    trumped = (view[at.TRUMPED] | view[at.TRUMPED] << 16) >> 4 * seat_at(view, 0)
    write_32_in_words(flags | trumped << 16, out, word + 1)
    return word + 5


@kernel
def write_history(view: Row, out: Row, word: int) -> int:
    for offset in range(4):
        word = write_cards(view, view[at.PLAYED + seat_at(view, offset)], out, word)
    for part in range(ranks(view) // 2):
        out[word] = view[at.ORDER + part]
        word += 1
    unseen = unseen_cards(view)
    word = write_cards(view, unseen, out, word)
    for offset in range(1, 4):
        word = write_cards(view, view[at.CANNOT_HOLD + seat_at(view, offset)] & unseen, out, word)
    return word


@kernel
def write_status(view: Row, out: Row, word: int) -> int:
    phase = (1 << view[at.PHASE]) & 0b1111
    turn = relative(view, 1 << view[at.TURN]) if phase else 0
    out[word] = four_flags(phase, turn)

    asked_in_order = 1 if view[at.FIRST_ASKED] == (view[at.DEALER] + 1) & 3 else 0
    stakes = counts(asked_in_order, view[at.AFTER_TIE], multiplier(view), view[at.COUNT])
    out[word + 1] = spread(relative(view, view[at.PASSED])) | stakes << 32

    us = view[at.SEAT] & 1
    them = 1 - us
    taken = counts(
        view[at.POINTS + us], view[at.POINTS + them], view[at.TRICKS + us], view[at.TRICKS + them]
    )
    ours, theirs, target = view[at.SCORES + us], view[at.SCORES + them], view[at.TARGET]
    match = counts(clipped(ours), clipped(theirs), clipped(target - ours), clipped(target - theirs))
    out[word + 2] = taken | match << 32
    return word + 3


@kernel
def write_observation(view: Row, encoding: int, out: Row) -> int:
    if rule(view, at.MACAU):  # each game gets its own copy, in which every index is a constant
        return write_parts(view, encoding, out)
    return write_parts(view, encoding, out)


@kernel
def write_parts(view: Row, encoding: int, out: Row) -> int:
    word = write_basic(view, out)
    if encoding == FULL:
        word = write_status(view, out, write_history(view, out, word))
    return word


@kernel
def write_mask(view: Row, out: Row) -> None:
    """Write the legal actions to an int8 row."""
    legal = view[at.LEGAL]
    write_32_in_bytes(legal, out, 0)
    write_32_in_bytes(legal >> (len(out) - 32), out, len(out) - 32)  # the two parts overlap


@kernel
def write_state(game: Row, view: Row, out: Row) -> None:
    """The mover's full observation and then the other hands. `view` is scratch space."""
    fill_view(game, game[at.TURN], view)
    word = write_observation(view, FULL, out)
    for offset in range(1, 4):
        word = write_cards(view, game[at.HANDS + seat_at(view, offset)], out, word)
    last = spread(1 << view[at.SEAT])
    for offset in range(4):
        last |= cards_held(view, seat_at(view, offset)) << (32 + 8 * offset)
    out[word] = last
