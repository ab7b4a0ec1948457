"""Which cards may be played, and what playing one gives away.

The duties of the seat to move are a short list of card sets that depends on the trick and not on
the hand. It must play from the first set that its hand meets. So when it plays from a later one,
everybody learns that it holds nothing in the earlier ones.
"""

from manille_env.kernel import layout as at
from manille_env.kernel.bitboards import (
    above,
    all_cards,
    beaters,
    holds,
    only_if,
    rule,
    suit_cards,
    trump_cards,
)
from manille_env.kernel.jit import kernel
from manille_env.kernel.layout import Row

BEAT, FOLLOW, TRUMP, UNDERTRUMP = range(4)


@kernel
def partner_is_winning(state: Row) -> bool:
    return state[at.WINNER] == state[at.TURN] ^ 2


@kernel
def duties(state: Row) -> tuple[int, int, int, int]:
    """The sets BEAT, FOLLOW, TRUMP and UNDERTRUMP. One that does not apply is empty."""
    if state[at.TRICK] == 0:
        return 0, 0, 0, 0
    best, trumps = state[at.BEST], trump_cards(state)
    follow = suit_cards(state, state[at.LED])
    opponent_winning = not partner_is_winning(state)
    must_beat = opponent_winning | ((follow == trumps) & rule(state, at.OVERTAKE_PARTNER))
    must_trump = opponent_winning & rule(state, at.MUST_TRUMP)

    beat = only_if(must_beat, follow & above(state, best))
    trump = only_if(must_trump, trumps & beaters(state, best))
    lower_trumps = trumps & ~beaters(state, best)
    must_undertrump = must_trump & rule(state, at.MUST_UNDERTRUMP)
    undertrump = lower_trumps if must_undertrump else all_cards(state) & ~lower_trumps
    undertrump = only_if((lower_trumps != 0) & (not rule(state, at.FREE_UNDERTRUMP)), undertrump)
    return beat, follow, trump, undertrump


@kernel
def legal_cards(state: Row, hand: int) -> int:
    beat, follow, trump, undertrump = duties(state)
    legal = hand
    for duty in (undertrump, trump, follow, beat):  # with no early exit to mispredict
        legal = hand & duty or legal
    return legal


@kernel
def shown_missing(state: Row, card: int) -> int:
    """The cards that the seat to move cannot hold, given that `card` is legal for it."""
    beat, follow, trump, undertrump = duties(state)
    missing = 0
    for duty in (undertrump, trump, follow, beat):
        missing = 0 if holds(duty, card) else missing | duty
    return missing
