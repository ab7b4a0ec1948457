"""Calls and cards: how one action changes a game."""

from manille_env.kernel import layout as at
from manille_env.kernel.bitboards import (
    beaters,
    deck_size,
    has_32_cards,
    holds,
    only_if,
    points_in,
    rule,
    set_byte,
    suit_of,
)
from manille_env.kernel.duties import legal_cards, shown_missing
from manille_env.kernel.jit import kernel, routine
from manille_env.kernel.layout import Row
from manille_env.kernel.scoring import close_deal, counted_lead, trick_points

TRUMP_ACTIONS = 0b11111 << at.NAME_TRUMP
JOIN_ACTIONS = (1 << at.PASS) | (1 << at.JOIN)


@kernel
def is_legal(game: Row, action: int) -> bool:
    return 0 <= action < 40 and holds(game[at.TURN_LEGAL], action)


@routine
def give_turn(game: Row, phase: int, seat: int) -> None:
    game[at.PHASE] = phase
    game[at.TURN] = seat
    if phase == at.PLAYING:
        game[at.TURN_LEGAL] = legal_cards(game, game[at.HANDS + seat])
    else:
        game[at.TURN_LEGAL] = TRUMP_ACTIONS if phase == at.NAMING else JOIN_ACTIONS


@kernel
def start_play(game: Row) -> None:
    give_turn(game, at.PLAYING, (game[at.DEALER] + 1) & 3)


@kernel
def name_trump(game: Row, trump: int) -> None:
    game[at.TRUMP] = trump
    if trump == at.NULL and not rule(game, at.JOIN_NULL):
        start_play(game)
    else:
        give_turn(game, at.JOINING, game[at.FIRST_ASKED])


@kernel
def answer(game: Row, joins: bool) -> None:
    """Pass or join. Joining and redoubling both ask one seat and, if it passes, its partner."""
    seat = game[at.TURN]
    game[at.JOINED if joins else at.PASSED] |= 1 << seat
    if joins and game[at.PHASE] == at.JOINING and rule(game, at.REDOUBLE):
        give_turn(game, at.REDOUBLING, game[at.DEALER] ^ 2)
    elif not joins and not holds(game[at.PASSED], seat ^ 2):
        give_turn(game, game[at.PHASE], seat ^ 2)
    else:
        start_play(game)


@kernel
def play_card(game: Row, card: int) -> None:
    seat, suit, missing = game[at.TURN] & 3, suit_of(game, card), shown_missing(game, card)
    if game[at.TRICK] == 0:
        game[at.LED], game[at.BEST], game[at.WINNER] = suit, card, seat
    takes_over = holds(beaters(game, game[at.BEST]), card)
    game[at.BEST] += only_if(takes_over, card - game[at.BEST])
    game[at.WINNER] += only_if(takes_over, seat - game[at.WINNER])
    trumps = (suit == game[at.TRUMP]) & (suit != game[at.LED])
    game[at.TRUMPED] |= only_if(trumps, 1 << (4 * seat + game[at.LED]))

    game[at.CANNOT_HOLD + seat] |= missing
    game[at.HANDS + seat] ^= 1 << card
    game[at.PLAYED + seat] |= 1 << card
    game[at.TRICK] |= 1 << card
    game[at.COUNT] += 1
    set_byte(game, at.ORDER, card, game[at.COUNT])

    seat = (seat + 1 if game[at.COUNT] & 3 else take_trick(game)) & 3
    game[at.TURN] = seat
    game[at.TURN_LEGAL] = legal_cards(game, game[at.HANDS + seat])
    if game[at.COUNT] == deck_size(game):
        close_deal(game, counted_lead(game), at.FINISHED)


@kernel
def take_trick(game: Row) -> int:
    """Give the trick to its winner, and return that seat."""
    winner = game[at.WINNER]
    game[at.POINTS + (winner & 1)] += points_in(game, game[at.TRICK]) + trick_points(game)
    game[at.TRICKS + (winner & 1)] += 1
    game[at.TRICK] = 0
    game[at.LED] = game[at.BEST] = game[at.WINNER] = at.NONE
    return winner


@kernel
def apply_action(game: Row, action: int) -> None:
    """Carry out a legal action of the seat to move."""
    if game[at.PHASE] == at.PLAYING and has_32_cards(game):
        play_card(game, action & 31)  # the usual deck gets its own copy, with constant masks
    elif game[at.PHASE] == at.PLAYING:
        play_card(game, action)
    elif game[at.PHASE] == at.NAMING:
        name_trump(game, action - at.NAME_TRUMP)
    else:
        answer(game, action == at.JOIN)
