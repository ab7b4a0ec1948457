"""Who the learner plays with and against."""

from collections.abc import Callable, Sequence
from copy import deepcopy
from functools import partial
from typing import Any

import numpy as np
import torch
from torch import Tensor, nn

from manille_agents.driver.batch import NOBODY, BatchDriver, Participant
from manille_agents.driver.seated import SeatedAgent
from manille_agents.seeds import derive_seed
from manille_agents.spec import AgentSpec, names, parse_mix
from manille_agents.spec.options import literal
from manille_env import BatchEnv, Step, Views
from manille_env.devices import CPU
from manille_env.internal.checks import check_choice
from manille_train.agent import NetworkOnDevice
from manille_train.networks import rebuild
from manille_train.settings.common import CommonSettings

LEARNER = 0


class OpponentPool:
    """Seats the players of each episode, and moves all of them but the learner.

    An episode has one seat that is sure to be the learner's. Its partner is drawn from the
    partners' mix, and the other team, as a pair, from the opponents'.

    Networks and compiled players move on the run's device. Any other agent is asked on the host.
    """

    def __init__(
        self,
        settings: CommonSettings,
        env: BatchEnv,
        network: nn.Module,
        place: torch.device,
    ) -> None:
        self._settings, self._env, self._network, self._place = settings, env, network, place
        mixes = parse_mix("partners", settings.partners), parse_mix("opponents", settings.opponents)
        players = list(dict.fromkeys(["self", *mixes[0], *mixes[1]]))
        self.size = len(players)
        """The number of distinct players, the learner included."""
        self._shares = torch.tensor([[mix.get(p, 0.0) for p in players] for mix in mixes]).to(place)
        self.specs: dict[Any, AgentSpec] = {}
        """The players from outside the run, as they were read."""
        self._past: nn.Module | None = None
        self._snapshots: list[dict[str, Tensor]] = []
        self._pasts: dict[int, NetworkOnDevice] = {}
        self._on_device: dict[int, Callable[[Views], Any]] = {}
        self._on_host: list[int] = []
        self._participants: list[Participant] = []
        self._numbers = np.full((self.size, 4), NOBODY)
        """For each player on the host and each seat, the participant that plays there."""
        for number, player in enumerate(players[1:], 1):
            self._add_player(number, player)
        is_users = [p in self.specs and not self.specs[p].settled for p in players]
        self._asks_forced_moves = torch.tensor(is_users, device=place)
        self._driver = BatchDriver(env, self._participants, np.full((len(env), 4), NOBODY))
        self._seat(self._draw_seats())

    @property
    def moving(self) -> str | None:
        """The player that is thinking at this moment, if any is."""
        return self._driver.moving

    def close(self) -> None:
        self._driver.close()

    def games_by_player(self, players: Tensor, has_choice: Tensor) -> Sequence[Tensor]:
        """For each other player's number, the games that it must be asked about.

        On a GPU, the host waits once for their counts, however many players there are.
        """
        if self.size == 1:
            return ()
        asked = torch.where(has_choice | self._asks_forced_moves[players], players, LEARNER)
        counts = (asked[:, None] == torch.arange(self.size, device=self._place)).sum(0)
        return asked.argsort(stable=True).split(counts.tolist())

    def choose_for_past(
        self, actions: Tensor, games: Sequence[Tensor], observations: Tensor, masks: Tensor
    ) -> None:
        """Fill in the actions of `past`. It sees what the learner would, relabelled suits too."""
        for number, past in self._pasts.items():
            if len(own := games[number]):
                actions[own] = past.choose(observations[own], masks[own])

    def choose_for_agents(self, actions: Tensor, games: Sequence[Tensor]) -> None:
        """Fill in the actions of the players from outside the run, in the real suits."""
        for number, act in self._on_device.items():
            if len(own := games[number]):
                views = self._env._views_to_move(own.numpy() if self._env.device is CPU else own)
                actions[own] = torch.as_tensor(act(views))
        if self._on_host:
            own = torch.cat([games[number] for number in self._on_host])
            actions[own] = torch.from_numpy(self._driver.choose(own.cpu().numpy())).to(actions)

    def step(self, actions: Tensor) -> Step:
        """Step the games, and seat the new episodes."""
        step = self._driver.step(actions)
        if self.size > 1:
            done = torch.as_tensor(step.done)[:, None]
            self._seat(torch.where(done, self._draw_seats(), self.seated))
        return step

    def before_update(self, update: int) -> None:
        """Pick the snapshot that plays as `past`, and reseed the players that have no memory.

        Their random streams then follow from torch's, which is saved with the run.
        """
        for participant in self._participants:
            participant.reseed(_new_seed())
        if self._past is None:
            return
        if update % self._settings.snapshot_every == 0:
            self._snapshots.append(deepcopy(self._network.state_dict()))
            del self._snapshots[: -self._settings.snapshots]
        self._past.load_state_dict(self._snapshots[int(torch.randint(len(self._snapshots), ()))])

    def state_dict(self) -> dict[str, Tensor]:
        state = {"seated": self.seated}
        for name in self._snapshots[0] if self._snapshots else ():
            state[f"past.{name}"] = torch.stack([weights[name] for weights in self._snapshots])
        return state

    def load_state_dict(self, state: dict[str, Tensor]) -> None:
        self._seat(state.pop("seated"))
        keys = [key.removeprefix("past.") for key in state]
        stacks = zip(*state.values(), strict=True)
        self._snapshots = [dict(zip(keys, weights, strict=True)) for weights in stacks]

    def _seat(self, seated: Tensor) -> None:
        self.seated = seated
        """For each game and seat, the number of the player who sits there."""
        if self._on_host:
            self._driver.seating[:] = self._numbers[seated.cpu().numpy(), np.arange(4)]

    def _draw_seats(self) -> Tensor:
        count = len(self._env)
        partners, opponents = torch.multinomial(self._shares, count, replacement=True)
        order = torch.stack([torch.full_like(partners, LEARNER), opponents, partners, opponents], 1)
        turned = torch.randint(4, (count, 1), device=self._place)
        return order.gather(1, (torch.arange(4, device=self._place) + turned) % 4)

    def _add_player(self, number: int, player: Any) -> None:
        if isinstance(player, str) and player.partition(":")[0] == "past":
            self._past = deepcopy(self._network) if self._past is None else self._past
            options = _past_options(player.partition(":")[2])
            self._pasts[number] = NetworkOnDevice(self._past, **options)
            return
        spec = self.specs[player] = AgentSpec.parse(player)
        keeps_nothing = spec.settled and not spec.traits.memory
        # One that cannot play these rules fails before anything is written. An agent that must be
        # told of its episode's end is tried on whole deals instead, when its play is digested.
        if keeps_nothing:
            SeatedAgent(spec, 0).move(self._env.game(0))
        checkpoint = spec.network(self._env.rules)
        if checkpoint and spec.settled and not checkpoint.leaves_calls:
            network = NetworkOnDevice(rebuild(checkpoint).to(self._place), **spec.options)
            self._on_device[number] = partial(network.act_batch, checkpoint.encoding.name)
        elif keeps_nothing and spec.traits.any_device:
            self._on_device[number] = self._add_participant(spec).first.adapter.act_batch
        else:  # one that may remember what it saw must not share that with its partner
            self._on_host.append(number)
            for seats in [slice(4)] if keeps_nothing else range(4):
                self._numbers[number, seats] = len(self._participants)
                self._add_participant(spec)

    def _add_participant(self, spec: AgentSpec) -> Participant:
        seed_of = partial(derive_seed, _new_seed())
        self._participants.append(Participant(spec, seed_of, shared=True))
        return self._participants[-1]


def _past_options(text: str) -> dict[str, Any]:
    options = names.read_options("past", text, "temperature=1")
    for option in options:
        check_choice("option of past", option, ["temperature"])
    return {option: literal(value) for option, value in options.items()}


def _new_seed() -> int:
    return int(torch.randint(2**62, ()))
