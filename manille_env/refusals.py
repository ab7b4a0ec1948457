"""Why an action is refused, in words. They draw on the acting seat's view alone."""

from manille_env.cards import ACTIONS, CARDS, TRUMP_NAMES, Action, actions_in, find_action
from manille_env.errors import ActionError, IllegalActionError, MalformedActionError
from manille_env.kernel import duties
from manille_env.kernel import layout as at
from manille_env.kernel.masks import holds, trump_cards

_EXPECTED = {
    at.NAMING: "the dealer must name trump first",
    at.JOINING: "you are asked whether to join: pass or join",
    at.REDOUBLING: "you are asked whether to redouble: pass or join",
    at.PLAYING: "the calls are over: you must play a card",
}


def why_illegal(game: str, view: at.Row, value: object) -> str | None:
    action = find_action(game, value)
    if action is None:
        return f"{value!r} is not an action in {game}"
    if holds(view[at.LEGAL], action):
        return None
    if view[at.PHASE] >= at.FINISHED:
        return "the deal is over"
    if view[at.SEAT] != view[at.TURN]:
        return f"it is seat {view[at.TURN]}'s turn"
    if view[at.PHASE] != at.PLAYING or action >= len(CARDS[game]):
        return _EXPECTED[view[at.PHASE]]
    if not holds(view[at.HAND], action):
        return f"you do not hold {action}"
    return _broken_duty(game, view, action)


def _broken_duty(game: str, view: at.Row, card: Action) -> str:
    sets = duties.duties(view)
    duty = next(index for index, cards in enumerate(sets) if cards & view[at.HAND])
    best, led = CARDS[game][view[at.BEST]], TRUMP_NAMES[view[at.LED]]
    holder = "your partner" if duties.partner_is_winning(view) else "an opponent"
    winning = f"{holder} is winning with {best}"
    if duty <= duties.FOLLOW and not holds(sets[duties.FOLLOW], card):
        return f"{led} were led: you must follow suit"
    if duty == duties.BEAT:
        return f"{winning}: you must play higher"
    if duty == duties.TRUMP:
        return f"{winning}: you must {'overtrump' if holds(trump_cards(view), best) else 'trump'}"
    if holds(trump_cards(view), card):
        return f"{winning}: you may not play a lower trump while you have another card"
    return f"{winning}: you must play a trump, even a lower one"


def refusal(game: str, view: at.Row, value: object, where: str = "") -> ActionError:
    """The error for a refused action: the seat, the rule and the legal actions."""
    legal = ", ".join(f"{action} ({int(action)})" for action in actions_in(game, view[at.LEGAL]))
    seat, choices = f"{where}seat {view[at.SEAT]}", f"; legal actions: {legal or 'none'}"
    action = None if isinstance(value, str) else find_action(game, value)
    if action is None:
        span = f"an action is an integer from 0 to {len(ACTIONS[game]) - 1}"
        return MalformedActionError(f"{seat} cannot play {value!r}: {span}{choices}")
    reason = why_illegal(game, view, action)
    return IllegalActionError(f"{seat} cannot play {action} ({int(action)}): {reason}{choices}")
