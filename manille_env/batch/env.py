"""The batch: thousands of games per call, on numba's threads or on a GPU."""

from collections.abc import Callable, Sequence
from copy import deepcopy
from typing import Any

import numpy as np

from manille_env.batch import snapshot as snapshots
from manille_env.batch.inputs import read_actions, read_seats
from manille_env.batch.outputs import Buffers, Outputs
from manille_env.batch.redealing import redealt
from manille_env.batch.snapshot import Snapshot
from manille_env.batch.starts import Start, Starter
from manille_env.custom_encoder import Encoder
from manille_env.devices import Array, find_device
from manille_env.encodings import Encoding
from manille_env.errors import InputError
from manille_env.game import Cards, Game
from manille_env.illegal_actions import refusal
from manille_env.internal.checks import check_integer
from manille_env.internal.files import PathLike
from manille_env.internal.selection import check_distinct, for_selected, read_selection
from manille_env.kernel import lanes
from manille_env.kernel import layout as at
from manille_env.options import Contract, Options, as_contract
from manille_env.rules import Rules, as_rules
from manille_env.step import DealResults, Step
from manille_env.view import Views


class BatchEnv:
    """Many games that move together. A game whose episode ends starts the next in the same step.

    Args:
        num_games: The number of games.
        rules: A `Rules`, or a preset's name with any changes, such as `"belgian,target=61"`.
        episode: Whether an episode is one `deal` or a whole `match`.
        observation: The encoding, `full` or `basic`, or a function from a `View` to an array.
        shuffle: `uniform`, or `hindu` to gather each deal's tricks and shuffle them as people do.
        shuffles: The number of Hindu shuffles between deals.
        reward: `points` after each deal, `win` after the episode, or `tricks` after each trick.
        on_illegal: Whether an illegal action should `raise` an error, or `forfeit` the episode.
        max_deals: The number of deals after which an unfinished match is truncated.
        contract: Calls to make for the players in every deal: a `Contract`, or just the trump.
        device: `cpu` for NumPy arrays, or `cuda` or `cuda:N` for torch tensors on a GPU.
        reuse_buffers: Let each call overwrite the arrays that the last one returned.
    """

    def __init__(
        self,
        num_games: int,
        rules: Rules | str = "manille",
        *,
        episode: str = "deal",
        observation: str | Encoder = "full",
        shuffle: str = "uniform",
        shuffles: int = 3,
        reward: str = "points",
        on_illegal: str = "raise",
        max_deals: int = 200,
        contract: Contract | str | None = None,
        device: str = "cpu",
        reuse_buffers: bool = False,
    ) -> None:
        self.num_games = check_integer("num_games", num_games, 1)
        self.rules = as_rules(rules)
        self._settings = Options(
            rules=self.rules,
            episode=episode,
            shuffle=shuffle,
            shuffles=shuffles,
            reward=reward,
            on_illegal=on_illegal,
            max_deals=max_deals,
            contract=as_contract(contract),
        )
        self.device = find_device(device)
        self._options = self.device.from_numpy(self._settings.for_kernel())
        self._starter = Starter(self.rules, self._options, self.device)
        self._outputs = Outputs(len(self), self.device, self._settings, observation, reuse_buffers)
        self._lenient = on_illegal == "forfeit"
        self._dealt: Array | None = None
        self._everyone = self.device.arange(self.num_games)
        self._episodes = self._everyone * 0 - 1  # each game's current one, counted from 0
        self._paused = False  # `advance` may have left a finished deal on the table
        self._action_key = self.device.tensor(np.zeros(1, np.int64))
        self._seeded = False

    def __len__(self) -> int:
        return self.num_games

    def __copy__(self) -> "BatchEnv":
        return deepcopy(self)  # a shallow copy would share the games, and not their bookkeeping

    def reset(
        self,
        seed: int | None = None,
        *,
        decks: Sequence[Cards] | np.ndarray | None = None,
        dealers: Sequence[int] | np.ndarray | int | None = None,
        games: Sequence[Game] | None = None,
        scores: Any = None,
        where: Any = None,
        held_out: bool = False,
    ) -> Step:
        """Start a new episode in every game, or in some of them.

        Args:
            seed: Decides all later deals of these games, also after `decks` or `games`.
            decks: A deck for each game, top card first, to deal as it lies.
            dealers: The dealer's seat, for all games or for each. By default it is drawn.
            games: A `Game` for each game to go on from, in place of `decks` and `dealers`.
            scores: The match score to start at: one pair, or a pair for each game.
            where: The games to reset, as a boolean mask or as indices. The others stay as they are.
            held_out: Take the seed's deals from the random streams that are kept for benchmarks,
                which no ordinary seed leads to.

        Returns:
            What the seat to move sees in every game, with no rewards.
        """
        start = Start(decks, dealers, games, scores)
        if where is None:
            self._restart_all(start, seed, held_out)
        else:
            self._restart_some(where, start, seed, held_out)
        return self.observe()

    def step(
        self,
        actions: Any,
        where: Any = None,
        *,
        on_deal_end: Callable[[Array], object] | None = None,
    ) -> Step:
        """Take one action in every game, or in some of them. If one is refused, no game moves.

        Args:
            actions: An integer for each game of the batch, or for each one that `where` selects.
            where: The games that move, as a boolean mask or as indices. The others stay as they
                are, and their rewards are 0.
            on_deal_end: Is called with the indices of the games whose deal has ended, while
                `views` and `game` still show that deal.

        Returns:
            The rewards, and what the seat to move sees, for every game of the batch.
        """
        if where is not None or on_deal_end is not None:
            return self._step_in_parts(actions, self._select(where, distinct=True), on_deal_end)
        numbers = read_actions(actions, self.num_games, self.device, self._lenient)
        if self._paused or not self._lenient:
            self._check(self._everyone, numbers, actions)
        self._paused = False
        out, encoding = self._outputs.buffers(), self._outputs.encoding._code
        self._run(lanes.step, self._options, self._episodes, numbers, encoding, *out)
        return self._outputs.step(out, self.views)

    def advance(self, actions: Any, where: Any = None) -> Array:
        """The first part of `step`: it observes nothing, and leaves a finished deal on the table.

        Args:
            actions: An integer for each game of the batch, or for each one that `where` selects.
            where: The games that move, as a boolean mask or as indices. By default, all.

        Returns:
            The reward of seats 0 and 2 in each selected game. The other team gets its negative.
        """
        chosen = self._select(where, distinct=True)
        actions = self._for(chosen, actions)
        numbers = read_actions(actions, len(chosen), self.device, self._lenient)
        self._check(chosen, numbers, actions)
        return self._advance_unchecked(numbers, chosen)[0]

    def _advance_unchecked(self, actions: Array, chosen: Array) -> tuple[Array, Array]:
        """Return what `advance` and then `turns` would, for checked int64 on the batch's device."""
        device, count = self.device, len(chosen)
        self._paused = True
        rewards, seats = device.empty((count,), "float32"), device.empty((count,), "int64")
        device.run(lanes.advance, count, self._rows, self._options, chosen, actions, rewards, seats)
        return rewards, seats

    def results(self, where: Any = None) -> DealResults:
        """The results of the finished deals that `advance` has left on the table.

        Args:
            where: The games to report on, as a boolean mask or as indices. By default, all.
        """
        chosen = self._select(where)
        rows = self.device.empty((len(chosen), lanes.RESULT_SIZE), "int16")
        self.device.run(lanes.deal_results, len(chosen), self._rows, self._options, chosen, rows)
        return DealResults(rows)

    def next_deal(self, where: Any, decks: Sequence[Cards] | np.ndarray | None = None) -> None:
        """Go on from finished deals, to the next deal of the match or else to a new episode.

        Args:
            where: The games, as a boolean mask or as indices. Their deals must be over.
            decks: A deck for each of them, to deal as it lies. By default they are shuffled.
        """
        device, chosen = self.device, self._select(where, distinct=True)
        if (playing := self.turns(chosen) != at.NONE).any():
            raise InputError(f"lane {int(chosen[playing][0])}: the deal is not over")
        if decks is None:
            arguments = (self._rows, self._options, chosen, self._episodes)
            device.run(lanes.next_deal, len(chosen), *arguments)
            return
        rows, episodes, count = self._gather(chosen), self._episodes[chosen], len(chosen)
        device.run(lanes.next_deal, count, rows, self._options, device.arange(count), episodes)
        self._starter.deal_decks(rows, self._for(chosen, decks))
        self._rows[chosen], self._episodes[chosen] = rows, episodes

    def resample(self, seed: int | None, where: Any = None, card_weights: Any = None) -> Step:
        """Redeal the cards that the seat to move cannot see. Its observation stays as it was.

        Every deal that fits its view is equally likely. The other seats' earlier moves stay legal,
        but need not be what they would have chosen. A batch on a GPU is redealt on the host.

        Args:
            seed: Decides the draws, and nothing about later deals. With None they differ each time.
            where: The games to redeal, as a boolean mask or as indices. By default, all.
            card_weights: An array of shape (4, cards) for seats 0 to 3, or one such for each game
                of the batch or of `where`. A world then counts by the product of the weights that
                its unseen cards have with their holders.

        Returns:
            What the seat to move sees in every game, with no rewards.
        """
        device, chosen = self.device, self._select(where, distinct=True)
        games, numbers = device.to_numpy(self._rows[chosen]), device.to_numpy(chosen)
        if hasattr(card_weights, "detach"):  # a network's output
            card_weights = card_weights.detach().cpu().numpy()
        self._rows[chosen] = device.tensor(
            redealt(games, numbers, len(self), self.rules, seed, card_weights)
        )
        return self.observe()

    def _restart(self, where: Any, dealers: Any = None) -> None:
        """Start a new episode in some games, as `reset` does, but observe nothing.

        Args:
            where: The games, as a boolean mask or as indices.
            dealers: The dealer's seat, for all of them or for each. By default it is drawn.
        """
        self._restart_some(where, Start(dealers=dealers))

    def observe(self) -> Step:
        """What the seat to move sees in every game, as a step with no rewards."""
        return self._show(self._cleared_buffers())

    def _encode(self, views: Views) -> tuple[Array, Array]:
        """Encode any views as this batch does, and return the observations and the action masks.

        Args:
            views: Views under this batch's rules, such as those of seats that are not to move.
        """
        return self._outputs.encode(views)

    def turns(self, where: Any = None) -> Array:
        """The seat to move in each game, or -1 where a finished deal is on the table.

        Args:
            where: The games to report on, as a boolean mask or as indices. By default, all.
        """
        chosen = self._select(where)
        seats = self.device.empty((len(chosen),), "int64")
        self.device.run(lanes.turns, len(chosen), self._rows, chosen, seats)
        return seats

    @property
    def dealers(self) -> Array:
        """The dealer's seat in each game."""
        return self._rows[:, at.DEALER] + 0

    @property
    def decks(self) -> np.ndarray:
        """Each game's deck as it was dealt, top card first. It shows all four hands."""
        words = np.ascontiguousarray(self.device.to_numpy(self._rows[:, at.DECK : at.KEY]))
        return words.view(np.uint8)[:, : self.rules.deck_size].astype(np.int64)

    def random_actions(self) -> Array:
        """Draw a legal action uniformly in each game. The draws do not affect the deals."""
        actions = self.device.empty((self.num_games,), "int64")
        self._run(lanes.random_actions, at.TURN_LEGAL, self._action_key, actions)
        self._action_key += 1
        return actions

    def state(self) -> Array:
        """Each game's `state` encoding. It shows all four hands, so it is for critics only."""
        words = self._outputs.array("state", "int64", Encoding.of("state", self.rules).size // 8)
        self._run(lanes.states, words)
        return self.device.as_bytes(words)

    def views(self, where: Any = None, seats: Any = None) -> Views:
        """What one seat knows in each game.

        Args:
            where: The games, as a boolean mask or as indices. By default, all.
            seats: One seat, or a seat for each selected game. By default, the seat to move.
        """
        chosen = self._select(where)
        return self._views(chosen, self.device.tensor(read_seats(seats, len(chosen), self.device)))

    def _views_to_move(self, chosen: Array) -> Views:
        """For indices on the device, of games that wait for a move. The host waits for nothing."""
        views = self._views(chosen, chosen * 0 + at.NONE)
        views._have_moves = True
        return views

    def _views(self, chosen: Array, seats: Array) -> Views:
        device, count = self.device, len(chosen)
        rows, ids = device.empty((count, at.VIEW_SIZE), "int64"), device.empty((count,), "int64")
        device.run(lanes.views, count, self._rows, self._episodes, chosen, seats, rows, ids)
        return Views._from_rows(self.rules, rows, device, ids, self._settings.contract is not None)

    def game(self, lane: int) -> Game:
        """Copy one of the games.

        Args:
            lane: The game's index in the batch.
        """
        row = self._rows[check_integer("lane", lane, 0, self.num_games - 1)]
        return Game._from_row(
            self.rules, np.array(self.device.to_numpy(row)), self._settings.for_kernel()
        )

    def _live_game(self, index: int) -> Game:
        """A `Game` whose steps change this batch in place, up to the end of its deal. CPU only.

        Args:
            index: The game's index in the batch.
        """
        self._paused = True
        return Game._from_row(self.rules, self._rows[index], self._options)

    def snapshot(self) -> Snapshot:
        """Copy the games and their random streams, for `restore`."""
        games = np.array(self.device.to_numpy(self._rows))
        return Snapshot(self.rules, games, int(self._action_key[0]), self._seeded)

    def restore(self, snapshot: Snapshot) -> Step:
        """Go back to a snapshot, and return what the seats to move see, with no rewards.

        Args:
            snapshot: One of a batch with the same size and rules. It can be used again.
        """
        snapshot = snapshots.checked(snapshot)
        if snapshot.rules != self.rules or len(snapshot._rows) != self.num_games:
            raise InputError(
                f"the snapshot has {len(snapshot._rows)} games of {snapshot.rules.name}, and "
                f"this batch {self.num_games} of {self.rules.name}: size and rules must be equal"
            )
        self._dealt = self.device.from_numpy(snapshot._rows)
        self._action_key[0], self._seeded = snapshot._action_key, snapshot._seeded
        self._episodes += 1
        self._paused = True
        return self.observe()

    def save(self, path: PathLike) -> None:
        """Write the options and the games to a file.

        Args:
            path: The file, which is replaced if it exists.
        """
        observation = None if self._outputs.encoder else self._outputs.encoding.name
        snapshots.save(path, self.snapshot(), self._settings, observation)

    @classmethod
    def load(
        cls, path: PathLike, *, device: str = "cpu", observation: str | Encoder | None = None
    ) -> tuple["BatchEnv", Step]:
        """Read a saved batch, and return it with its current step.

        Args:
            path: A file that `save` wrote.
            device: Where the games go on, which need not be where they were saved.
            observation: Another encoding, or the encoder, if the batch had one of the user's.
        """
        saved, options, saved_observation = snapshots.load(path)
        observation = observation or saved_observation
        if observation is None:
            raise InputError(f"{path} was saved with a custom encoder: pass it as observation=")
        batch = cls(len(saved._rows), observation=observation, device=device, **vars(options))
        return batch, batch.restore(saved)

    @property
    def _rows(self) -> Array:
        """The engine's array for each game, hidden cards included. Its layout is not public."""
        if self._dealt is None:
            raise RuntimeError("the batch has no games yet: call reset() first")
        return self._dealt

    def _select(self, where: Any, distinct: bool = False) -> Array:
        """Indices on the device. They are checked here, since the kernel checks no bounds."""
        if where is None:
            return self._everyone
        on_host = where if isinstance(where, slice) else self.device.to_numpy(where)
        chosen = read_selection(on_host, self.num_games)
        if distinct:
            check_distinct(chosen)
        return self.device.tensor(chosen)

    def _for(self, chosen: Array, values: Any) -> Any:
        return for_selected(values, self.device.to_numpy(chosen), self.num_games)

    def _gather(self, chosen: Array) -> Array:
        """A copy of some games' rows, so that an error leaves the batch as it was."""
        rows = self.device.empty((len(chosen), at.GAME_SIZE), "int64")
        rows[:] = self._rows[chosen]
        return rows

    def _restart_all(self, start: Start, seed: int | None, held_out: bool) -> None:
        same_table = seed is None and self._dealt is not None
        rows = self._gather(self._everyone) if same_table else self._starter.blank_rows(len(self))
        action_key = self._action_key[0]
        if seed is not None or not self._seeded:
            action_key = self._starter.seed(rows, seed, held_out)
        self._starter.start(rows, same_table, start)
        self._dealt, self._action_key[0] = rows, action_key
        self._seeded |= seed is not None
        self._episodes += 1

    def _restart_some(
        self, where: Any, start: Start, seed: int | None = None, held_out: bool = False
    ) -> None:
        chosen = self._select(where, distinct=True)
        rows = self._gather(chosen)
        if seed is not None:
            self._starter.seed(seeded := self._starter.blank_rows(len(self)), seed, held_out)
            rows[:] = seeded[chosen]
        if len(chosen):
            start = start.of_selected(self.device.to_numpy(chosen), len(self))
            self._starter.start(rows, seed is None, start)
        self._rows[chosen] = rows
        self._episodes[chosen] += 1

    def _step_in_parts(
        self, actions: Any, chosen: Array, on_deal_end: Callable[[Array], object] | None
    ) -> Step:
        paid, deals = self.advance(actions, chosen), self.results(chosen)
        if len(ended := chosen[deals.finished]):
            if on_deal_end is not None:
                on_deal_end(ended)
            self.next_deal(ended)
        out = self._cleared_buffers()
        out.rewards[chosen, 0::2], out.rewards[chosen, 1::2] = paid[:, None], 0 - paid[:, None]
        out.results[chosen] = deals._rows
        out.done[chosen], out.truncated[chosen] = deals.episode_over, deals.truncated
        return self._show(out)

    def _cleared_buffers(self) -> Buffers:
        out = self._outputs.buffers()
        out.rewards[:] = out.results[:] = out.done[:] = out.truncated[:] = 0
        return out

    def _show(self, out: Buffers) -> Step:
        self._run(lanes.show, self._outputs.encoding._code, out.observations, out.masks, out.seats)
        return self._outputs.step(out, self.views)

    def _run(self, kernel: Any, *arguments: Any) -> None:
        self.device.run(kernel, self.num_games, self._rows, *arguments)

    def _check(self, chosen: Array, numbers: Array, given: Any) -> None:
        found = self.device.empty((len(chosen),), "int8")
        self.device.run(lanes.check, len(chosen), self._rows, chosen, numbers, found)
        refused = found & lanes.NO_TURN if self._lenient else found
        if refused.any():
            first = int(refused.nonzero()[0][0])
            lane, value = int(chosen[first]), given[first]
            value = value.tolist() if hasattr(value, "tolist") else value
            raise refusal(self.rules.game, self.game(lane).view()._row, value, f"lane {lane}: ")
