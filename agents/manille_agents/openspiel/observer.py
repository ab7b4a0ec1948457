"""What a player of the OpenSpiel game knows, as a tensor and as a string."""

from typing import TYPE_CHECKING, Any

import numpy as np
import pyspiel

from manille_env import Encoding, Rules
from manille_env.cards import names

if TYPE_CHECKING:
    from manille_agents.openspiel.game import DealState


class Observer:
    """A seat's view has perfect recall, so it serves as observation and information state alike.

    While the cards are being dealt, nobody has looked at them.
    """

    def __init__(self, rules: Rules, kind: Any) -> None:
        own_hand = pyspiel.PrivateInfoType.SINGLE_PLAYER
        if kind is not None and (not kind.public_info or kind.private_info != own_hand):
            raise ValueError("the only observation on offer is the public facts and one's own hand")
        encoding = Encoding.of("full", rules)
        self.tensor = np.zeros(encoding.size, np.float32)
        self.dict = {name: self.tensor[place] for name, place in encoding.slices.items()}

    def set_from(self, state: "DealState", player: int) -> None:
        self.tensor[:] = 0 if state.table is None else state.table.view(player).observe()[0]

    def string_from(self, state: "DealState", player: int) -> str:
        if state.table is None:
            return f"seat {player}: waiting for the cards"
        view = state.table.view(player)
        face_up = "" if view.face_up is None else f" and shows {view.face_up}"
        moves = " ".join(f"{seat}:{action}" for seat, action in view.history)
        return f"seat {player}: {names(view.hand)} | seat {view.dealer} deals{face_up} | {moves}"
