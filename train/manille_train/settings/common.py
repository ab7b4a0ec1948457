"""The settings that both trainers share."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field, fields, replace
from typing import Annotated, Any, ClassVar, NamedTuple, Self

from manille_agents.neural.architecture import DERIVED
from manille_agents.spec import parse_mix
from manille_env import Encoding, Rules
from manille_env.errors import InputError
from manille_env.internal.checks import Between, check_choice
from manille_env.options import Options, as_contract
from manille_env.rules import parse_rules
from manille_train.settings.fields import (
    AnyPlayer,
    Decisions,
    Fraction,
    Mix,
    Observation,
    PathText,
    RulesText,
    Width,
    validate,
)

CURVES = ("margin", "match_win_rate", "nash_conv")
NO_CONTRACT = "free"
FREE_ON_RESUME = {
    *("out", "minutes", "decisions", "stop_after", "device", "threads", "compile"),
    *("evaluations", "curve", "eval_against", "eval_deals", "save_every", "keep_every", "quiet"),
}
_MOST_ROLLOUT_ROWS = 10**8


def usually(value: Any, **cases: Any) -> Any:
    """A setting that is None until the run begins, unless the user gives it.

    If no network decides it, it takes `value`, or its value in one of `CommonSettings._cases`.
    """
    return field(default=None, metadata={"usual": value, **cases})


class Fixed(NamedTuple):
    """A setting that can have only one value. That is None if it can have no effect."""

    name: str
    value: Any
    by: str


@dataclass(frozen=True, kw_only=True)
class CommonSettings:
    """The settings of a run, whatever its algorithm. Each is also a flag and a TOML key.

    A setting that `start` or your own network can decide is None until the run begins, unless you
    give it. `manille train --help` shows the values that it takes if nothing decides it.
    """

    out: PathText | None = None
    """The run's folder. By default, a new folder is made under runs/."""
    minutes: Annotated[float, Between(0, 10**7, exclude_low=True)] | None = None
    """The training budget in minutes. If no budget is given, it is 2 minutes.
    Start-up does not count, but the compiling in the first update of compile and CUDA does."""
    decisions: Decisions | None = None
    """The training budget in actions by any seat. Only this budget makes a run repeatable."""
    stop_after: Annotated[float, Between(0, exclude_low=True)] | None = None
    """Save and stop after this many minutes. The run can be continued with --resume."""
    seed: Annotated[int, Between(0)] = 0
    """The seed of the initial weights, the deals and the exploration."""
    start: PathText | None = None
    """A checkpoint or shipped policy to fine-tune, with its game, its size and gentler defaults.
    With another episode, its reward is not taken over."""

    rules: RulesText = usually("manille")
    """The rules: a preset, followed by any changes, such as belgian,target=61."""
    observation: Observation = usually("full")
    """The player's observation: full or basic. From Python it can also be your own encoder."""
    episode: str = usually("deal")
    """Whether an episode is one deal or a whole match."""
    reward: str = usually("points")
    """What the player is rewarded for: points, win or tricks.
    With points or tricks, each deal of a match is paid as it would be alone."""
    match_equity: bool = usually(True)
    """In matches for the win, draw the starting scores and pay each deal its change in equity.
    Without it, only the last deal is paid. With starts, the record gives the scores."""
    shuffle: str = usually("uniform")
    """How the deck is shuffled between deals: uniform or hindu."""
    shuffles: Annotated[int, Between(0)] = usually(3)
    """The number of Hindu shuffles between deals."""
    contract: str | None = None
    """A trump suit, or null, that is fixed in every deal, so that only card play is trained.
    With free, the players make their own calls, even if start had a contract."""
    starts: PathText | None = None
    """A record, at whose positions all episodes begin: each decision of a finished deal, and the
    end of an unfinished one. Only a match takes over the record's score."""
    permute_suits: bool = False
    """Relabel the suits at random for each seat of the learner and of past, in each episode."""

    opponents: Mix = "self"
    """The other team: a weighted mix of self, past and agents, such as self=3,past=1,expert=1."""
    partners: Mix = "self"
    """The learner's partner: a weighted mix of self, past and agents."""
    snapshots: Annotated[int, Between(1, 10_000)] = 8
    """The number of earlier networks that the player called past is drawn from."""
    snapshot_every: Annotated[int, Between(1)] = 20
    """The number of updates between two snapshots for past."""

    network: str | None = None
    """Your own network, as module:Class with any options, such as my_nets:Seq:width=64.
    It is called as network(observations, masks), and returns a score for each action."""
    width: Width = usually(64)
    """The number of hidden units per suit in the built-in network."""
    blocks: Annotated[int, Between(0, 100)] = usually(2)
    """The number of residual blocks in the built-in network."""
    derived_features: bool = usually(True)
    """Give the built-in networks features that are derived from the full observation."""
    games: Annotated[int, Between(1, 10**7)] = 1024
    """The number of games that each rank plays in parallel."""
    steps: Annotated[int, Between(1, 100_000)] = 36
    """The number of actions taken in each game between two updates."""
    minibatches: Annotated[int, Between(1, 100_000)] = 16
    """The number of minibatches, and so of gradient steps, in one pass over a rollout."""
    optimizer: str = usually("muon")
    """The optimizer: soap, muon or adam."""
    learning_rate: Annotated[float, Between(0, 1000, exclude_low=True)] = usually(
        8e-3, fine_tuning=4e-4
    )
    """The initial learning rate. It decays linearly to final_learning_rate."""
    final_learning_rate: Annotated[float, Between(0, 1000)] = 5e-5
    """The learning rate at the end of the budget."""
    weight_decay: Fraction = 0.0
    """Decoupled weight decay on the matrices, as in AdamW. It is meant for long runs."""

    device: str = "cpu"
    """The device that plays and trains: cpu, cuda or cuda:N.
    Under torchrun, the ranks of a machine take one GPU each, counting up from this one."""
    threads: Annotated[int, Between(1, 1024)] | None = None
    """The number of CPU threads on each rank. By default, torch chooses.
    With two or more, a single rank runs PPO's built-in critic and actor side by side."""
    compile: bool = False
    """Compile the networks with torch.compile. This is meant for a GPU."""
    evaluations: Annotated[int, Between(0, 10**9)] = 20
    """The number of points on the learning curve."""
    curve: str | None = None
    """What the curve shows: margin, match_win_rate (the default in matches) or nash_conv."""
    eval_against: AnyPlayer = "expert-v1"
    """The opponent that the learning curve is measured against.
    With a contract, the curve is measured on ordinary deals, and expert-v1 makes the calls."""
    eval_deals: Annotated[int, Between(1, 10**8)] = 500
    """The number of duplicate deals for each point on the learning curve."""
    save_every: Annotated[float, Between(0)] = 30.0
    """The number of seconds between two saves of the run."""
    keep_every: Decisions | None = None
    """Keep a checkpoint in checkpoints/ each time that this many more decisions have been made."""
    quiet: bool = False
    """Do not show progress."""

    algorithm: ClassVar[str]
    _MODULES: ClassVar[set[str]] = {"network"}
    """The arguments of `train` in which a user can pass their own module."""

    def __post_init__(self) -> None:
        for name, value in self._as_dict().items():
            if value is not None or name not in self._defaults():
                object.__setattr__(self, name, validate(type(self), name, value))
        if self.minutes is not None and self.decisions is not None:
            raise InputError("give one budget: minutes or decisions, not both")
        if self.minutes is None and self.decisions is None:
            object.__setattr__(self, "minutes", 2.0)
        if self.games * self.steps > _MOST_ROLLOUT_ROWS:
            raise InputError(f"games times steps must be at most {_MOST_ROLLOUT_ROWS:,}")
        for name in ("out", "start", "starts"):
            if getattr(self, name) == "":
                raise InputError(f"{name} is empty: give a path, or leave it out")
        check_choice("optimizer", self._value("optimizer"), ("soap", "muon", "adam"))
        if self.curve is not None:
            check_choice("curve", self.curve, CURVES)
        _ = self.encoding  # this checks the observation and the game's options
        parse_mix("opponents", self.opponents)
        parse_mix("partners", self.partners)

    @property
    def table(self) -> Options:
        """The options of the environment."""
        return Options(
            rules=self._game_rules,
            contract=None if self.contract == NO_CONTRACT else as_contract(self.contract),
            **{name: self._value(name) for name in ("episode", "reward", "shuffle", "shuffles")},
        )

    @property
    def _game_rules(self) -> Rules:
        """The rules that the text in `rules` describes."""
        return parse_rules(self._value("rules"))

    @property
    def encoding(self) -> Encoding:
        """The layout of the observation. With your own encoder, that of `full`."""
        name = "full" if callable(self.observation) else self._value("observation")
        return Encoding._for_seat(name, self.table.rules)

    @property
    def _reads(self) -> tuple[str, ...] | None:
        """What a new built-in network takes in, as `SuitNetwork` wants it."""
        return DERIVED if self.derived_features and self.observation != "basic" else None

    @property
    def _scores_vary(self) -> bool:
        """Whether the learner meets other match scores than 0-0."""
        return self.episode == "match"

    @property
    def _pays_equity(self) -> bool:
        """Whether each deal is paid its change in the probability of winning the match."""
        return self.match_equity and (self.episode, self.reward) == ("match", "win")

    @property
    def _builds_on(self) -> list[Any]:
        """The stored networks that the run learns from."""
        return [self.start] if self.start else []

    @classmethod
    def _defaults(cls, case: str = "usual") -> dict[str, Any]:
        """The values that `usually` gives for one case."""
        return {each.name: each.metadata[case] for each in fields(cls) if case in each.metadata}

    def _cases(self, own: set[str]) -> Iterator[str]:
        """The cases of `usually` that this run is in. The first that has a value decides."""
        if self.start:  # with large steps, a trained network forgets
            yield "fine_tuning"
        if self._game_rules.is_small:
            yield "small_game"
        if own:
            yield "own_module"

    def _fixed(self, own: set[str]) -> Iterator[Fixed]:
        """What follows from the other settings, and from which `_MODULES` are the user's own."""
        if "network" in own:
            yield from (Fixed(name, None, "your own network") for name in ("width", "blocks"))
        if own == self._MODULES:
            yield Fixed("derived_features", False, "a run with no built-in network")
        if self.observation == "basic":
            yield Fixed("derived_features", False, "a run with the basic observation")

    def _without_effect(self) -> dict[str, str]:
        """The settings that the others leave nothing to do, each with what it would need."""
        mixes = (*parse_mix("opponents", self.opponents), *parse_mix("partners", self.partners))
        needs: dict[str, str] = {}
        if not any(isinstance(p, str) and p.partition(":")[0] == "past" for p in mixes):
            needs |= dict.fromkeys(("snapshots", "snapshot_every"), "past in a mix of players")
        if self.shuffle != "hindu":
            needs["shuffles"] = "shuffle = hindu"
        if self.curve == "nash_conv":
            needs |= dict.fromkeys(("eval_against", "eval_deals"), "another curve than nash_conv")
        return needs

    def _filled(self, values: Mapping[str, Any]) -> Self:
        """A copy in which the settings that were left out have these values."""
        return replace(self, **{n: v for n, v in values.items() if getattr(self, n) is None})

    def _value(self, name: str) -> Any:
        return self._defaults()[name] if getattr(self, name) is None else getattr(self, name)

    def _as_dict(self) -> dict[str, Any]:
        """Every setting by name."""
        return {each.name: getattr(self, each.name) for each in fields(self)}

    def updated(self, changes: Mapping[str, Any]) -> Self:
        """A copy with some settings changed.

        Args:
            changes: New values by name. A new budget replaces the old one, of either kind.
        """
        values = self._as_dict()
        for name in changes:
            check_choice("setting", name, values)
        if "minutes" in changes or "decisions" in changes:
            values |= {"minutes": None, "decisions": None}
        return type(self)(**values | dict(changes))
