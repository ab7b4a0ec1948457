"""The `manille` command. Each subcommand is a module with a `run(arguments)`."""

import importlib
import importlib.metadata
import sys
from collections.abc import Sequence
from contextlib import nullcontext

from manille_app.commands.shared.flags import naming_flags
from manille_app.exits import run_command
from manille_env.internal.checks import check_choice
from manille_env.kernel.notice import compiling_is_announced

_COMMANDS = {
    "train": "train a policy by self-play",
    "eval": "compare two agents on duplicate deals or matches",
    "tournament": "play a round robin, and rate the agents",
    "crossplay": "seat agents beside other partners",
    "compare": "compare groups of runs over their seeds, with tables and curves",
    "benchmark": "score an agent on a frozen suite, with a report",
    "exploit": "measure how much can be won from a frozen agent",
    "watch": "watch agents play a deal or a match",
    "play": "open the card table in the browser",
    "advise": "advise one hand in a game that is played elsewhere",
    "replay": "go through a record card by card",
    "review": "judge each choice in a record, fairly and in hindsight",
    "solve": "solve a position double dummy, and show a best line",
    "dataset": "store an agent's games as a Minari data set",
    "demo": "train for two minutes, then play the result against the heuristics",
}


def main(arguments: Sequence[str] | None = None) -> int:
    words = list(sys.argv[1:] if arguments is None else arguments)
    return run_command(lambda: _dispatch(*words))


def _dispatch(command: str = "--help", *arguments: str) -> None:
    if command in ("-h", "--help"):
        print("usage: manille COMMAND [--help]\n")
        print("\n".join(f"  {name:12}{purpose}" for name, purpose in _COMMANDS.items()))
    elif command == "--version":
        print("manille-env", importlib.metadata.version("manille-env"))
    else:
        check_choice("command", command, _COMMANDS)
        notice = compiling_is_announced() if sys.stderr.isatty() else nullcontext()
        with naming_flags(arguments), notice:
            importlib.import_module(f"manille_app.commands.{command}").run(arguments)
