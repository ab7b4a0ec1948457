"""How the expert values a hand, names trump and joins."""

from manille_agents.heuristics import reasons as why
from manille_env.kernel import layout as at
from manille_env.kernel.jit import routine
from manille_env.kernel.layout import Row
from manille_env.kernel.masks import card_points, lowest, suit_of

# What a card brings its team, in tenths of a point, by its own points (0 to 5).
AS_TRUMP = (40, 45, 50, 55, 65, 85)
AS_PLAIN = (0, 2, 5, 10, 20, 45)
IN_NULL = (0, 2, 5, 15, 30, 70)

# The worth at which a hand expects half of the deal's points.
DEALER_PAR, DEALER_NULL_PAR = 240, 160
JOIN_PAR, JOIN_NULL_PAR = 250, 220
REDOUBLE_PAR, REDOUBLE_NULL_PAR = 400, 300
PARTNER_REDOUBLE_PAR, PARTNER_REDOUBLE_NULL_PAR = 400, 300


@routine
def worth(view: Row, trump: int) -> int:
    total, cards = 0, view[at.HAND]
    while cards:
        card = lowest(cards)
        cards &= cards - 1
        points = card_points(view, card)
        if trump == at.NULL:
            total += IN_NULL[points]
        else:
            total += AS_TRUMP[points] if suit_of(view, card) == trump else AS_PLAIN[points]
    return total


@routine
def name_trump(view: Row) -> tuple[int, int]:
    best = 0
    for suit in range(1, 4):
        if worth(view, suit) > worth(view, best):
            best = suit
    in_null = 2 * (worth(view, at.NULL) - DEALER_NULL_PAR)  # Null counts double
    if in_null > max(0, worth(view, best) - DEALER_PAR):
        return at.NAME_TRUMP + at.NULL, why.NULL_HAND
    return at.NAME_TRUMP + best, why.BEST_SUIT


@routine
def answer(view: Row) -> tuple[int, int]:
    null = view[at.TRUMP] == at.NULL
    if view[at.PHASE] == at.JOINING:
        par = JOIN_NULL_PAR if null else JOIN_PAR
    elif view[at.SEAT] == view[at.DEALER]:
        par = REDOUBLE_NULL_PAR if null else REDOUBLE_PAR
    else:
        par = PARTNER_REDOUBLE_NULL_PAR if null else PARTNER_REDOUBLE_PAR
    if worth(view, view[at.TRUMP]) > par:
        return at.JOIN, why.EXPECT_TO_WIN
    return at.PASS, why.TOO_WEAK
