"""Self-play PPO: `python -m manille_train.ppo --minutes 2`.

Schulman et al., "Proximal Policy Optimization Algorithms" (2017), with generalized advantage
estimation. Its two optional KL terms make it the magnetic mirror descent of Sokota et al., "A
Unified Approach to Reinforcement Learning, Quantal Response Equilibria, and Two-Player Zero-Sum
Games" (2023).

An update plays a rollout, estimates its advantages (in `advantages`), draws the decisions that have
most to teach, and trains both networks. The critic may see all four hands; the actor never does.
"""

import sys
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from functools import partial
from itertools import chain, repeat
from pathlib import Path
from typing import Annotated, Any, ClassVar, NamedTuple

import torch
from torch import Tensor, nn

from manille_agents.neural.architecture import size_of
from manille_agents.spec import AgentSpec
from manille_env import Encoding
from manille_env.errors import InputError
from manille_env.internal.checks import Between
from manille_train.advantages import Estimates, Estimator, Targets
from manille_train.agent import eval_mode, gumbel_like, inference, masked_argmax, scores
from manille_train.extra_loss import Batch, ExtraLoss, check_extra_loss, extra_term
from manille_train.networks import SuitCritic
from manille_train.optimizer import Optimizer
from manille_train.reference import Reference
from manille_train.rollout import Move, Position, mean, rows_where, select, stack
from manille_train.runtime.monitor import Callback
from manille_train.runtime.run import Run, linear, open_run
from manille_train.runtime.start import load_critic, stored_critic
from manille_train.settings.common import CommonSettings, Fixed, usually
from manille_train.settings.fields import (
    AnyPlayer,
    Coefficient,
    Fraction,
    PathText,
    Width,
)

__all__ = ["Batch", "Settings", "train"]

_LEAST_GRADIENT = 0.02  # as a share of the mean, so that every decision can be drawn
# In the full game, an action below this probability is valued only when it is taken. So it is
# seldom pushed down, and the entropy bonus lifts it until it is valued again. That explores well
# for a policy that will play greedily, but leaves every blunder a share of the sampled policy.
_UNLIKELY = 0.05


@dataclass(frozen=True, kw_only=True)
class Settings(CommonSettings):
    """Train a policy by self-play with PPO."""

    optimizer: str = usually("soap", untuned="muon")
    """The optimizer: soap, muon or adam. It is muon with a start, a small game or your own module.
    Such runs, and all without soap, have other defaults too:
    width 64, critic_width 48, critic_pace 1, actor_share 0.25 and weight_decay 0."""
    width: Width = usually(96, untuned=64)
    """The number of hidden units per suit in the built-in network."""
    weight_decay: Fraction = usually(0.03, untuned=0.0)
    """Decoupled weight decay on the matrices, as in AdamW."""

    clip: Annotated[float, Between(0, 10**6, exclude_low=True)] = 0.2
    """The clipping range of the ratio between an action's new and old probability."""
    gae_lambda: Fraction = 0.7
    """The lambda of GAE, per decision: 0 trusts only the critic, and 1 only the final result."""
    # A small game has samples enough. With afterstates, some seeds settle early on a worse policy.
    afterstates: bool = usually(True, small_game=False)
    """Value each likely action by where it leads. It needs the built-in critic, seeing all."""
    return_weight: Fraction = 0.3
    """With afterstates, how much the return of the action taken corrects the critic's value."""
    off_belief: bool = False
    """Off-belief learning: value the afterstates with the unseen cards redealt uniformly."""
    actor_share: Annotated[float, Between(0, 1, exclude_low=True)] = usually(
        0.35, small_game=1.0, untuned=0.25
    )
    """The share of the decisions that the actor trains on, drawn by the size of their gradient."""
    epochs: Annotated[int, Between(1, 10_000)] = 1
    """The number of passes over each rollout."""
    entropy: Coefficient = usually(0.08, fine_tuning=0.005)
    """The initial entropy bonus. It decays linearly to final_entropy."""
    final_entropy: Coefficient = usually(0.01, fine_tuning=0.002)
    """The entropy bonus at the end of the budget."""
    call_entropy: Coefficient = 3.0
    """The factor by which the bonus is larger for trump and joins, so that they settle last."""

    last_policy_kl: Coefficient = 0.0
    """The weight of a KL penalty towards the policy that played the rollout."""
    reference: AnyPlayer = "uniform"
    """The policy that reference_kl pulls towards: uniform, or any agent that has probabilities.
    A network without a temperature stands for the softmax of its logits."""
    reference_kl: Coefficient = 0.0
    """The weight of a KL penalty towards the reference."""
    final_reference_kl: Coefficient | None = None
    """The weight that reference_kl decays to, linearly. By default it stays constant."""

    critic_sees_all: bool = True
    """Give the critic all four hands, and not just the actor's observation."""
    critic_width: Width = usually(64, untuned=48)
    """The number of hidden units per suit in the built-in critic."""
    critic_blocks: Annotated[int, Between(0, 100)] = usually(2)
    """The number of residual blocks in the built-in critic."""
    critic_start: PathText | None = None
    """The folder of a PPO run whose critic to start from, with its size. By default it is new.
    It needs the same inputs, and as many kinds of player in the mixes."""
    critic_pace: Annotated[float, Between(0, 10**6, exclude_low=True)] = usually(
        1.5, fine_tuning=16.0, fine_tuning_both=1.0, untuned=1.0
    )
    """The factor by which the critic's learning rate is larger than the actor's.
    In fine-tuning it is 16 by default, unless critic_start gives a trained critic."""
    critic_warmup: Fraction = usually(0.0, fine_tuning=0.25, fine_tuning_both=0.04)
    """The share of the budget in which only the critic learns. A new one misleads the actor.
    In fine-tuning it is 0.25 by default, or 0.04 with critic_start."""

    algorithm: ClassVar[str] = "ppo"
    _MODULES: ClassVar[set[str]] = {"network", "critic"}

    def __post_init__(self) -> None:
        super().__post_init__()
        if self.reference != "uniform" and not (self.reference_kl or self.final_reference_kl):
            raise InputError("a reference has no effect without a weight: set reference_kl too")

    @property
    def _builds_on(self) -> list[Any]:
        others = (self.critic_start, self.reference)
        return super()._builds_on + [name for name in others if name and name != "uniform"]

    def _cases(self, own: set[str]) -> Iterator[str]:
        if self.start and self.critic_start:  # a trained critic needs no large steps to catch up
            yield "fine_tuning_both"
        yield from (cases := [*super()._cases(own)])
        if cases or self.optimizer not in (None, "soap"):
            yield "untuned"

    def _fixed(self, own: set[str]) -> Iterator[Fixed]:
        yield from super()._fixed(own)
        if "critic" in own:
            yield Fixed("critic_width", None, "your own critic")
            yield Fixed("critic_blocks", None, "your own critic")
            yield Fixed("afterstates", False, "a run with your own critic")
        elif self.critic_start and (size := size_of(stored_critic(self.critic_start)[1])):
            yield Fixed("critic_width", size[0], self.critic_start)
            yield Fixed("critic_blocks", size[1], self.critic_start)
        if not self.critic_sees_all:
            yield Fixed("afterstates", False, "a run whose critic does not see all hands")

    def _without_effect(self) -> dict[str, str]:
        needs = super()._without_effect()
        if not self.afterstates:
            needs |= dict.fromkeys(("return_weight", "off_belief"), "afterstates")
        elif self.off_belief:
            needs["return_weight"] = "the real cards, which off_belief redeals"
        if self.contract is not None or self._game_rules.game == "macau":
            needs["call_entropy"] = "calls to make"
        elif not (self.entropy or self.final_entropy):
            needs["call_entropy"] = "an entropy bonus"
        return needs


class Choices(NamedTuple):
    """The learner's decisions in one rollout."""

    observation: Tensor
    mask: Tensor
    action: Tensor
    log_probs: Tensor
    """The log probabilities of all actions, under the policy that played."""
    advantages: Tensor
    """Each action's advantage, times its probability."""
    reference: Tensor
    """The log probabilities under the reference, if a KL term needs them."""
    weight: Tensor
    """The importance weight, which makes up for the decisions that were not drawn."""


class Schedule(NamedTuple):
    """The values of the scheduled settings in one update."""

    learning_rate: float
    entropy_bonus: float
    reference_weight: float

    @classmethod
    def at(cls, progress: float, settings: Settings) -> "Schedule":
        first, final = settings.reference_kl, settings.final_reference_kl
        return cls(
            linear(settings.learning_rate, settings.final_learning_rate, progress),
            linear(settings.entropy, settings.final_entropy, progress),
            linear(first, first if final is None else final, progress),
        )


def train(
    settings: Settings,
    network: nn.Module | None = None,
    critic: nn.Module | None = None,
    *,
    extra_loss: ExtraLoss | None = None,
    resume: bool = False,
    callback: Callback | None = None,
) -> Path:
    """Train a policy, and return the run's folder.

    Args:
        settings: The run's settings.
        network: Your own module `network(observations, masks) -> logits`. It is trained in place.
        critic: Your own module `critic(states)`, which returns one number per row.
        extra_loss: A term `extra_loss(network, batch)` that is added to the actor's loss. It gets
            a `Batch`, and returns a scalar. If it is a module, its parameters are trained too.
        resume: Go on with the saved run in `settings.out`. Pass your own modules again.
        callback: Is given the metrics of each update. If it returns False, the run saves and stops.
    """
    with open_run(settings, network, resume, callback, critic) as run:
        return learn(run, critic, extra_loss)


def learn(
    run: Run[Settings], critic: nn.Module | None = None, extra_loss: ExtraLoss | None = None
) -> Path:
    settings, actor = run.settings, run.network
    _check_repeatable(run)
    estimator, reference = _estimator(run, critic), _reference(run)
    actor_optimizer = _actor_optimizer(run, extra_loss)
    critic_optimizer = run.optimize("critic", estimator.critic)

    for progress in run.updates():
        schedule = Schedule.at(progress, settings)
        with inference(actor), inference(estimator.critic), run.machine.fast_math():
            positions, moves, estimates = roll_out(run, estimator)
            choices = choices_of(settings, reference, positions, moves, estimates.advantages)

        batches = [run.minibatches(estimates.targets) for _ in range(settings.epochs)]
        rate = schedule.learning_rate * settings.critic_pace
        critic_loss = run.machine.aside(fit_critic, run, estimator, critic_optimizer, batches, rate)
        choices = draw_by_gradient(run, choices, schedule)
        rate = schedule.learning_rate if progress >= settings.critic_warmup else 0.0
        for _ in range(settings.epochs):
            terms = extra_terms(run, extra_loss, positions, moves)
            for some, term in zip(run.minibatches(choices), terms, strict=False):
                actor_optimizer.step(actor_loss(run, some, schedule) + term, rate)

        run.record(critic_loss=critic_loss(), explained_variance=estimates.explained_variance)
        run.record(learning_rate=schedule.learning_rate, entropy_bonus=schedule.entropy_bonus)
    return run.folder.path


def roll_out(run: Run[Settings], estimator: Estimator) -> tuple[Position, Move, Estimates]:
    """The critic values each step while the actor plays the next."""
    played, valued = [], []
    for step in run.games.steps(partial(sample, run.network)):
        played.append(step)
        valued.append(run.machine.aside(estimator.value_step, *step))
    positions, moves = map(stack, zip(*played, strict=True))
    values = stack([wait() for wait in reversed(valued)][::-1])  # the two threads meet halfway
    return positions, moves, estimator.estimate(positions, moves, values, run.games.position())


def log_policy(actor: nn.Module, observations: Tensor, masks: Tensor) -> Tensor:
    return _masked_log_softmax(scores(actor, observations, masks), masks)


def sample(actor: nn.Module, observations: Tensor, masks: Tensor) -> tuple[Tensor, Tensor]:
    log_probs = log_policy(actor, observations, masks)
    return masked_argmax(log_probs + gumbel_like(log_probs), masks), log_probs


def choices_of(
    settings: Settings,
    reference: Reference | None,
    positions: Position,
    moves: Move,
    advantages: Tensor,
) -> Choices:
    decided = (positions.observation, positions.mask, moves.action, moves.scores)
    seen, masks, actions, log_probs = rows_where(moves.chosen, *decided)
    anchor = weights = torch.ones_like(advantages[:, 0])  # as an anchor, only a placeholder
    if reference is not None:
        anchor = _masked_log_softmax(reference.logits(positions.game[moves.chosen]), masks)
    elif settings.reference_kl or settings.final_reference_kl:
        anchor = _masked_log_softmax(masks.float(), masks)
    return Choices(seen, masks, actions, log_probs, advantages, anchor, weights)


def draw_by_gradient(run: Run[Settings], choices: Choices, schedule: Schedule) -> Choices:
    """Importance sampling. Most decisions are clear or do not matter, and add almost nothing."""
    share, logits = run.settings.actor_share, choices.log_probs.clone().requires_grad_()
    if share == 1:
        return choices
    losses, _ = losses_of(run, logits.log_softmax(-1), choices, schedule)
    sizes = torch.autograd.grad(losses.sum(), logits)[0].norm(dim=1)
    sizes += _LEAST_GRADIENT * sizes.mean() + 1e-12
    for _ in range(5):  # no probability can pass 1, so the others must grow to fill the share
        sizes *= share / sizes.clamp(max=1).mean()
    probabilities = sizes.clamp(max=1)
    drawn = (torch.rand_like(probabilities) < probabilities).nonzero()[:, 0]
    return select(choices._replace(weight=probabilities.mean() / probabilities), drawn)


def losses_of(
    run: Run[Settings], log_probs: Tensor, choices: Choices, schedule: Schedule
) -> tuple[Tensor, dict[str, Tensor]]:
    """The loss of each decision, and its metrics."""
    settings, probs = run.settings, log_probs.softmax(-1)
    log_ratios = (log_probs - choices.log_probs).clamp(max=20)  # exp must not overflow
    ratios = log_ratios.exp()
    clipped = ratios.clamp(1 - settings.clip, 1 + settings.clip)
    gain = torch.minimum(ratios * choices.advantages, clipped * choices.advantages).sum(-1)

    entropy = -(probs * log_probs).sum(-1)
    is_call = choices.action >= run.games.env.rules.num_cards
    bonus = schedule.entropy_bonus * torch.where(is_call, settings.call_entropy, 1.0)
    losses, metrics = -(gain + bonus * entropy), {}
    for name, weight, other in (
        ("last_policy_kl", settings.last_policy_kl, choices.log_probs),
        ("reference_kl", schedule.reference_weight, choices.reference),
    ):
        if weight:
            metrics[name] = (probs * (log_probs - other)).sum(-1)
            losses = losses + weight * metrics[name]

    log_ratio = log_ratios.detach().gather(1, choices.action[:, None])[:, 0]
    metrics |= {"actor_loss": losses, "entropy": entropy, "kl": log_ratio.expm1() - log_ratio}
    return losses, metrics | {"clip_fraction": log_ratio.expm1().abs() > settings.clip}


def actor_loss(run: Run[Settings], choices: Choices, schedule: Schedule) -> Tensor:
    # The policy must be the one that played the rollout, or the ratio would not start at 1.
    with eval_mode(run.network), run.machine.fast_math():
        log_probs = log_policy(run.network, choices.observation, choices.mask)
    losses, metrics = losses_of(run, log_probs, choices, schedule)
    if len(weight := choices.weight):
        run.record(**{n: (weight * x.detach()).sum() / weight.sum() for n, x in metrics.items()})
    return mean(choices.weight * losses)


def extra_terms(
    run: Run[Settings], loss: ExtraLoss | None, positions: Position, moves: Move
) -> Iterator[Tensor | float]:
    """The user's term for each step. It is over all the decisions, not just those drawn."""
    if loss is None:
        yield from repeat(0.0, run.settings.minibatches)
        return
    decided = (positions.observation, positions.mask, moves.action, positions.state)
    for batch in run.minibatches(Batch(*rows_where(moves.chosen, *decided))):
        if not len(batch.action):  # this rank still joins the others' step
            yield 0.0
            continue
        term = extra_term(loss, run.network, batch)
        run.record(extra_loss=term)
        yield term


def fit_critic(
    run: Run[Settings],
    estimator: Estimator,
    optimizer: Optimizer,
    epochs: list[Iterable[Targets]],
    learning_rate: float,
) -> Tensor:
    """Take a step on each minibatch, and return the mean loss."""
    losses = []
    for seen, players, value in chain(*epochs):
        with run.machine.fast_math():
            loss = mean((estimator.predict(seen, players) - value).square())
        optimizer.step(loss, learning_rate)
        losses.append(loss.detach())
    return torch.stack(losses).mean()


def _masked_log_softmax(logits: Tensor, masks: Tensor) -> Tensor:
    """A large finite penalty, where -inf would give NaN in the entropy or with no legal action."""
    return logits.masked_fill(~masks, -1e9).log_softmax(-1)


def _check_repeatable(run: Run[Settings]) -> None:
    """PPO compares a decision's probabilities in two different batches."""
    position = run.games.position()
    seen = position.observation, position.mask
    among_others = (torch.cat([part, part[:1].expand_as(part)]) for part in seen)
    with inference(run.network):
        first, second = scores(run.network, *seen), scores(run.network, *among_others)
    if not torch.allclose(first, second[: len(first)], rtol=1e-2, atol=1e-3, equal_nan=True):
        raise InputError(
            "PPO needs a network that gives one observation the same logits each time, in any "
            "batch: make its noise and its batch statistics depend on self.training"
        )


def _actor_optimizer(run: Run[Settings], loss: ExtraLoss | None) -> Optimizer:
    if loss is not None and not callable(loss):
        raise TypeError(f"extra_loss must be a function of the network and a batch, not {loss!r}")
    run.depends_on("extra_loss", loss)
    others = {"extra_loss": loss} if isinstance(loss, nn.Module) else {}
    if loss is not None:  # this also gives lazy layers their weights
        for module in others.values():
            module.to(run.machine.place)
        now = run.games.position()
        trial = Batch(now.observation, now.mask, now.mask.byte().argmax(1), now.state)
        check_extra_loss(loss, run.network, trial)
    return run.optimize("actor", run.network, **others)


def _estimator(run: Run[Settings], critic: nn.Module | None) -> Estimator:
    settings, afterstates = run.settings, run.settings.afterstates
    if critic is None:
        critic = _built_in_critic(settings, run.games.pool.size if afterstates else 1)
    if settings.critic_start and not run.is_resumed:
        load_critic(critic, settings.critic_start)
    if afterstates:  # this compiles their kernel before the clock starts
        none = torch.zeros(0, dtype=torch.long, device=run.machine.place)
        run.games.afterstates(run.games.position(), none, none)
    if settings.off_belief:  # and this the sampler
        run.games.redeal(run.games.position())
    # Equilibria of small games, and the target of a KL term, are about the sampled policy.
    is_sampled = (
        settings._game_rules.is_small or settings.reference_kl or settings.final_reference_kl
    )
    return Estimator(
        critic,
        run.games,
        settings.critic_sees_all,
        afterstates,
        settings.gae_lambda,
        settings.return_weight,
        unlikely=0.0 if is_sampled else _UNLIKELY,
        off_belief=settings.off_belief,
    )


def _built_in_critic(settings: Settings, players: int) -> SuitCritic:
    if settings.critic_width is None:
        raise InputError("the run trains a custom critic: resume it in Python, with that critic")
    if not settings.critic_sees_all and callable(settings.observation):
        raise InputError("the built-in critic cannot read your own encoder: pass a critic too")
    state = Encoding.of("state", settings._game_rules)
    encoding = state if settings.critic_sees_all else settings.encoding
    width, blocks = settings.critic_width, settings.critic_blocks
    return SuitCritic(encoding, width, blocks, settings._reads, players)


def _reference(run: Run[Settings]) -> Reference | None:
    if run.settings.reference == "uniform":
        return None
    spec = AgentSpec.parse(run.settings.reference)
    reference = Reference(spec, run.settings, run.games.env)
    run.players.check("reference", [spec])
    return reference


if __name__ == "__main__":
    from manille_app.cli import main

    sys.exit(main(["train", "ppo", *sys.argv[1:]]))
