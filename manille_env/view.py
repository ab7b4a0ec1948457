"""What one seat knows: the only thing that agents and encoders are given."""

import secrets
from collections.abc import Iterable, Iterator, Sequence
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray

from manille_env.cards import Action, actions_in, names
from manille_env.devices import CPU, Array, Device
from manille_env.encodings import Encoding
from manille_env.errors import InputError
from manille_env.illegal_actions import why_illegal
from manille_env.internal.selection import read_selection
from manille_env.kernel import lanes, single
from manille_env.kernel import layout as at
from manille_env.kernel.jit import LaneKernel
from manille_env.kernel.views import unseen_cards
from manille_env.partial_deal import PartialDeal
from manille_env.position import Position
from manille_env.rendering import render_image
from manille_env.rendering.text import narrate
from manille_env.rules import Rules, as_rules


class View(Position):
    """One seat's knowledge at one moment. It is a copy, with no path back to the game.

    Views come from `Game.view`, from the environments, and from `View.from_play`.
    """

    __slots__ = ("fixed_contract",)

    fixed_contract: bool
    """The calls came from the game's `contract`, so they say nothing about the hands."""

    @classmethod
    def _from_row(cls, rules: Rules, row: at.Row, fixed_contract: bool = False) -> Self:
        """Wrap the kernel's array, unchecked and uncopied."""
        view = cls()
        view.rules, view._row, view.fixed_contract = rules, row, fixed_contract
        return view

    @classmethod
    def from_play(
        cls,
        rules: Rules | str = "manille",
        *,
        seat: int,
        hand: Sequence[int | str] | str,
        dealer: int,
        moves: Iterable[Any] | str = (),
        first_asked: int | None = None,
        scores: tuple[int, int] = (0, 0),
        after_tie: bool = False,
        face_up: int | str | None = None,
    ) -> Self:
        """Build the view of a seat in a game that is played elsewhere.

        Args:
            rules: A `Rules`, or a preset's name with any changes.
            seat: The seat that holds the hand.
            hand: Its cards as they were dealt, with those that it has played since.
            dealer: The dealer's seat.
            moves: All the calls and cards so far, in order: one string, or a list of numbers, of
                names, or of pairs as in a `history`.
            first_asked: The opponent who is asked first whether to join. By default, the seat
                after the dealer.
            scores: The match score before the deal, seats 0 and 2 first.
            after_tie: Whether a tie in the deal before doubles this one.
            face_up: In Macau, the dealer's last card.

        Raises:
            ValueError: If no deal allows the moves. It names the first such move, and says why.
        """
        rules = as_rules(rules)
        deal = PartialDeal(rules, seat, hand, dealer, first_asked, scores, after_tie, face_up)
        deal.play(moves)
        return cls._from_row(rules, deal.view())

    @property
    def seat(self) -> int:
        """The seat whose view this is."""
        return int(self._row[at.SEAT])

    @property
    def hand(self) -> tuple[Action, ...]:
        """The cards that the seat still holds."""
        return actions_in(self.rules.game, self._row[at.HAND])

    @property
    def unseen(self) -> tuple[Action, ...]:
        """The cards that the other three seats hold between them."""
        return actions_in(self.rules.game, unseen_cards(self._row))

    @property
    def legal_actions(self) -> tuple[Action, ...]:
        """The seat's legal actions. There are none while another seat is to move."""
        return actions_in(self.rules.game, self._row[at.LEGAL])

    def why_illegal(self, action: int | str) -> str | None:
        """Say which rule an action would break, or return None if it is legal.

        Args:
            action: A card or a call, by number or by name.
        """
        return why_illegal(self.rules.game, self._row, action)

    def observe(self, encoding: str = "full") -> tuple[NDArray[np.int8], NDArray[np.int8]]:
        """Encode the view as the environments do, and return the observation and the action mask.

        Args:
            encoding: `full` or `basic`.
        """
        layout = Encoding._for_seat(encoding, self.rules)
        observation = np.empty(layout.size, np.int8)
        mask = np.empty(self.rules.num_actions, np.int8)
        single.observe_view(self._row, layout._code, observation, mask)
        return observation, mask

    def to_text(self) -> str:
        """Write the view in plain English, with the whole deal so far and the legal moves."""
        return narrate(self, self.seat, self.hand)

    def to_json(self) -> dict[str, Any]:
        """The view as plain values for `json.dumps`, with its cards and calls by name."""
        row, plays = self._row.tolist(), [(seat, card.name) for seat, card in self._plays()]
        return {
            "seat": row[at.SEAT],
            "hand": [card.name for card in self.hand],
            "dealer": row[at.DEALER],
            "first_asked": row[at.FIRST_ASKED],
            "phase": self.phase,
            "trump": self.trump,
            "face_up": None if (card := self.face_up) is None else card.name,
            "fixed_contract": self.fixed_contract,
            "calls": [(seat, call.name) for seat, call in self.calls],
            "plays": plays,
            "trick": plays[len(plays) // 4 * 4 :],
            "multiplier": self.multiplier,
            "points": row[at.POINTS : at.POINTS + 2],
            "counted": self.counted,
            "scores": row[at.SCORES : at.SCORES + 2],
        }

    def __eq__(self, other: object) -> bool:
        return isinstance(other, View) and np.array_equal(self._row, other._row)

    def __hash__(self) -> int:
        return hash(self._row.tobytes())

    def __repr__(self) -> str:
        return f"<View of seat {self.seat}, {self.phase}: {names(self.hand)}>"

    def _repr_png_(self) -> bytes | None:
        return render_image(self)._repr_png_()

    @property
    def _bottom_seat(self) -> int:
        return self.seat

    def _cards_shown(self, seat: int) -> list[Action | None]:
        if seat == self.seat:
            return list(self.hand)
        played = sum(by == seat for by, _ in self._plays())
        shown = [self.face_up] if seat == self.dealer and self.face_up in self.unseen else []
        return [None] * (self.rules.hand_size - played - len(shown)) + shown


class Views:
    """Many views in one array, for agents that act on a batch. Indexing gives a `View`.

    They come from `BatchEnv.views` and `Views.of`.
    """

    __slots__ = ("_fixed_contract", "_have_moves", "_ids", "_rows", "device", "done", "rules")

    rules: Rules
    """The rules of the games."""
    done: np.ndarray | None
    """In the views given to `end_deals`, a bool for each: its episode is over too."""
    device: Device
    _rows: Array
    _ids: Array | None
    _fixed_contract: bool
    _have_moves: bool
    """It is known that each is of a seat to move. On a GPU, checking would make the host wait."""

    @classmethod
    def _from_rows(
        cls,
        rules: Rules,
        rows: Array,
        device: Device = CPU,
        ids: Array | None = None,
        fixed_contract: bool = False,
    ) -> Self:
        """Wrap the kernel's arrays, one view in each row, unchecked and uncopied."""
        views = cls()
        views.rules, views._rows, views.device = rules, rows, device
        views._ids, views.done, views._fixed_contract = ids, None, fixed_contract
        views._have_moves = False
        return views

    def _with_rows(self, rows: Array, ids: Array, device: Device) -> "Views":
        """Other views from the same table."""
        return Views._from_rows(self.rules, rows, device, ids, self._fixed_contract)

    @property
    def ids(self) -> Array:
        """An int64 for each view that names its seat in its episode, and is never reused.

        An agent that plays many games at once keeps its memory under these keys. Their values mean
        nothing, and may differ from run to run.
        """
        if self._ids is None:
            self._ids = self.device.tensor(fresh_id() + np.arange(len(self)))
        return self._ids

    @classmethod
    def of(cls, views: Sequence[View], ids: Sequence[int] | None = None) -> "Views":
        """Put single views together.

        Args:
            views: One view or more, all under the same rules.
            ids: An id for each. By default, each view counts as a new episode.
        """
        if isinstance(views, Position):
            raise TypeError("Views.of takes a list of views: pass [game.view()]")
        listed = list(views)
        if strangers := [type(view).__name__ for view in listed if not isinstance(view, View)]:
            raise TypeError(f"Views.of takes a View, not a {strangers[0]}: pass [game.view()]")
        if len({view.rules for view in listed}) != 1:
            raise InputError("Views.of needs one view or more, all under the same rules")
        keys = None if ids is None else _read_ids(ids, len(listed))
        rows, fixed = np.stack([view._row for view in listed]), [v.fixed_contract for v in listed]
        return cls._from_rows(listed[0].rules, rows, CPU, keys, all(fixed))

    def subset(self, where: Any) -> "Views":
        """Some of these views, with their ids.

        Args:
            where: A boolean mask, or indices.
        """
        device = self.device
        on_host = where if isinstance(where, slice) else device.to_numpy(where)
        chosen = read_selection(on_host, len(self))
        indices = device.tensor(chosen)
        part = self._with_rows(self._rows[indices], self.ids[indices], device)
        part.done = None if self.done is None else self.done[chosen]
        return part

    def cpu(self) -> "Views":
        """These views in NumPy arrays, wherever they were."""
        if self.device is CPU:
            return self
        moved = self._with_rows(
            self.device.to_numpy(self._rows), self.device.to_numpy(self.ids), CPU
        )
        moved.done = self.done
        return moved

    def observe(self, encoding: str = "full") -> tuple[Array, Array]:
        """Encode the views, and return the observations and the action masks, one row per view.

        Args:
            encoding: `full` or `basic`.
        """
        layout, device = Encoding._for_seat(encoding, self.rules), self.device
        words = device.empty((len(self), layout.size // 8), "int64")
        masks = device.empty((len(self), self.rules.num_actions), "int8")
        device.run(lanes.observe_views, len(self), self._rows, layout._code, words, masks)
        return device.as_bytes(words), device.as_rows(masks)

    def _run_kernel(self, kernel: LaneKernel, *arguments: int | Array) -> Array:
        """The actions of a compiled agent, `kernel(lane, scratch, rows, *arguments, actions)`."""
        actions = self.device.empty((len(self),), "int64")
        self.device.run(kernel, len(self), self._rows, *arguments, actions)
        return actions

    def __len__(self) -> int:
        return len(self._rows)

    def __getitem__(self, index: int) -> View:
        row = np.array(self.device.to_numpy(self._rows[int(index)]))
        return View._from_row(self.rules, row, self._fixed_contract)

    def __iter__(self) -> Iterator[View]:
        rows: Any = self.device.to_numpy(self._rows)
        return (View._from_row(self.rules, np.array(row), self._fixed_contract) for row in rows)


def _read_ids(ids: Any, count: int) -> np.ndarray:
    given = np.asarray(ids)
    if given.shape != (count,) or given.dtype.kind not in "iu":
        raise InputError(f"expected {count} ids, an integer for each view, not {ids!r}")
    return given.astype(np.int64)


def fresh_id() -> int:
    """The start of a range of ids that no other range will reach, in this process or another."""
    return secrets.randbits(62)
