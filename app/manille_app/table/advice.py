"""Help for the human: hints during a deal, from the seat's view alone, and the review after it."""

from dataclasses import asdict

from manille_agents import ValuingAgent, card_probabilities, make_agent
from manille_app.table.computer import Decision
from manille_app.table.shown import Json, by_name, show_decision, show_game
from manille_env import Record, View
from manille_env.cards import ACTIONS
from manille_env.record_files import parse_records, to_line
from manille_eval.review import losses, review

ADVISER = "champion"


def show_hint(view: View) -> Json:
    adviser = make_agent(ADVISER, seed=0)
    assert isinstance(adviser, ValuingAgent)
    action = ACTIONS[view.rules.game][adviser.act(view)]
    return show_decision(Decision(view.seat, action, values=adviser.values(view)))


def show_whereabouts(view: View) -> Json:
    """For each unseen card, the chance that each seat holds it."""
    chances = card_probabilities(view).round(4)
    return {"cards": [(int(card), chances[:, card].tolist()) for card in view.unseen]}


def show_records(content: bytes) -> Json:
    """The deals of a file, each with the line that the page sends back to have it reviewed."""
    deals = parse_records(content)
    return {"deals": [{"line": to_line(deal), "points": deal.end().points} for deal in deals]}


def show_review(record: Record) -> Json:
    choices = review(record)
    return {
        "rules": asdict(record.rules),
        "players": record.players,
        "choices": [
            {
                "position": show_game(choice.game),
                "action": choice.action.name,
                "values": by_name(choice.values),
                "lost": choice.lost,
            }
            for choice in choices
        ],
        "end": show_game(record.end()),
        "losses": losses(choices),
    }
