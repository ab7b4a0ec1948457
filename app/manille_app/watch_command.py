"""`manille watch`."""

import math
import secrets
import sys
import time
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Annotated

from tyro.conf import Positional, arg

from manille_agents import Agent, ExplainingAgent, make_agent
from manille_agents.protocols import move_of
from manille_app.rules_flag import choose_rules
from manille_env import Game, render
from manille_env.errors import check_integer
from manille_env.position import check_seat
from manille_env.rendering import print_cards, standing, verdict
from manille_eval.duplicate import label
from manille_eval.flags import parse_flags


@dataclass(frozen=True)
class Flags:
    """Watch agents play, with the reasons for their moves where they give any."""

    a: Annotated[Positional[str], arg(metavar="A")] = "expert"
    """The agent in seats 0 and 2."""
    b: Annotated[Positional[str], arg(metavar="B")] = "basic"
    """The agent in seats 1 and 3."""
    match: bool = False
    """Play a match, and not one deal."""
    rules: str | None = None
    """A preset and any changes: belgian,target=61. Else a checkpoint's, or manille."""
    seed: int | None = None
    """By default, a new one."""
    seat: int | None = None
    """Show only what this seat sees."""
    shuffle: str = "uniform"
    """uniform or hindu."""
    delay: float | None = None
    """Seconds between moves. By default 0.4 in a terminal, and otherwise 0."""
    max_deals: int = 200
    """Stop a match that is not over by then."""


def run(arguments: Sequence[str]) -> None:
    flags = parse_flags(Flags, arguments, "manille watch")
    seed = secrets.randbelow(10**6) if flags.seed is None else flags.seed
    game = Game(choose_rules(flags.rules, flags.a, flags.b), seed=seed, shuffle=flags.shuffle)
    agents = [make_agent((flags.a, flags.b)[seat % 2], 4 * seed + seat) for seat in range(4)]
    delay = 0.4 * sys.stdout.isatty() if flags.delay is None else flags.delay
    if not 0 <= delay < math.inf:
        raise ValueError(f"delay must be 0 seconds or more, not {delay}")
    if flags.seat is not None:
        check_seat(flags.seat)
    deals = check_integer("max_deals", flags.max_deals, 1) if flags.match else 1

    a, b = label(flags.a, agents[0]), label(flags.b, agents[1])
    print(f"seats 0+2: {a} | seats 1+3: {b} | seed {seed}")
    for deal in range(1, deals + 1):
        print(f"\n=== deal {deal} ===")
        print_cards(render(game if flags.seat is None else game.view(flags.seat)) + "\n")
        while not game.deal_over:
            time.sleep(delay)
            _show_move(game, agents[game.turn], flags.seat)
        print(standing(game), verdict(game), sep="\n")
        if game.match_over:
            return
        game.next_deal()
    if flags.match:
        print(f"the match is stopped after {deals} deals")


def _show_move(game: Game, agent: Agent, watcher: int | None) -> None:
    view, points = game.view(), sum(game.points)
    if isinstance(agent, ExplainingAgent):
        action, reason = agent.explain(view)
    else:
        action, reason = move_of(agent, game), ""
    game.step(action)
    if watcher not in (None, view.seat):
        reason = ""  # a reason tells of the hand
    print_cards(f"  seat {view.seat}  {game.history[-1][1].name:9} {reason}".rstrip())
    if view.phase != "play":
        if game.phase == "play":
            print(f"trump: {game.trump}, counts x{game.multiplier}\n")
    elif game.trick is None:
        taken = sum(game.points) - points
        print(f"trick {len(game.tricks)} to seat {game.turn}: {taken} point{'s' * (taken != 1)}\n")
