"""An agent of your own. From this folder: manille eval own_agent:Greedy basic"""

from manille_agents import make_agent
from manille_env import View


class Greedy:
    """Plays its strongest legal card, and leaves the calls to the expert."""

    def __init__(self) -> None:
        self.caller = make_agent("expert")

    def act(self, view: View) -> int:
        if view.phase != "play":
            return self.caller.act(view)
        ranks = view.rules.num_cards // 4
        return max(view.legal_actions, key=lambda card: card % ranks)
