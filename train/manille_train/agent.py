"""A torch module or function as an agent."""

import inspect
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from typing import Any, TypeAlias

import numpy as np
import torch
from torch import Tensor, nn
from torch.distributions import Categorical

from manille_agents import Checkpoint, PolicyAgent
from manille_agents.neural.trained_agent import TrainedAgent
from manille_agents.policy import TIE, check_temperature
from manille_env import Views
from manille_env.custom_encoder import Encoder
from manille_env.errors import InputError
from manille_env.internal.files import PathLike
from manille_train.networks import SuitNetwork, load_weights
from manille_train.weights import uncompiled

Network: TypeAlias = Callable[[Tensor, Tensor], Any]

_TRAINING = "_manille_training"  # the attribute in which `mark_training` keeps its arguments


def torch_agent(
    network: Network,
    *,
    checkpoint: PathLike | Checkpoint | None = None,
    observation: str | Encoder | None = None,
    temperature: float = 0.0,
    seed: int | None = None,
    name: str | None = None,
) -> PolicyAgent:
    """Make an agent of a torch module or function.

    Args:
        network: Is called as the trainers call it, with float32 observations and bool masks, and
            returns logits of shape (N, actions), alone or in a tuple or dict.
        checkpoint: A file or a run's folder, whose weights are loaded into the module first.
        observation: `basic`, `full`, or your own function from a view to an array. The default is
            the checkpoint's encoding, or else `full`.
        temperature: The logits are divided by it before sampling. At 0 it plays the best action.
        seed: Seeds the sampling.
        name: What results and errors call it. The default is the name of the module's class.
    """
    if not callable(network):
        raise TypeError(f"network must be a torch module, not a {type(network).__name__}")
    plain = uncompiled(network)
    encoding = plain.encoding if isinstance(plain, SuitNetwork) else None
    if not isinstance(checkpoint, Checkpoint | None):
        checkpoint = Checkpoint.load(checkpoint)
    if checkpoint:
        encoding = _load(network, checkpoint, callable(observation)).encoding
    _check_arguments(plain)
    has_encoder = callable(observation) and not isinstance(plain, SuitNetwork)
    if encoding is not None and not has_encoder and observation not in (None, encoding.name):
        raise InputError(f"the network is for another encoding: {encoding.name}, not {observation}")
    return TrainedAgent(
        _FromNumpy(network),
        source=checkpoint,
        **getattr(network, _TRAINING, {}),
        observation=observation or (encoding.name if encoding else "full"),
        game=encoding.game if encoding else None,
        temperature=temperature,
        seed=seed,
        name=name or str(getattr(plain, "__name__", type(plain).__name__)),
    )


def mark_training(network: nn.Module, fixed_target: int | None, leaves_calls: bool) -> None:
    """Tell `torch_agent` what a module's training has left out. See `TrainedAgent`."""
    setattr(network, _TRAINING, {"fixed_target": fixed_target, "leaves_calls": leaves_calls})


def _load(network: object, stored: Checkpoint, has_encoder: bool) -> Checkpoint:
    if not isinstance(network, nn.Module):
        raise InputError("a checkpoint can be loaded only into a torch module")
    if (encoder := stored.training.get("settings", {}).get("encoder")) and not has_encoder:
        raise InputError(f"the network was trained on the encoder {encoder}: pass observation= too")
    load_weights(network, stored)
    target = stored.rules.target if stored.training.get("hides_score") else None
    mark_training(network, target, stored.leaves_calls)
    return stored


def scores(network: Network, observations: Tensor, masks: Tensor) -> Tensor:
    """Call a network: with float32 observations and bool masks, for float32 scores."""
    built_in = isinstance(network, SuitNetwork)  # it converts only the entries that it reads
    output = network(observations if built_in else observations.float(), masks.bool())
    if isinstance(output, Categorical):
        output = output.logits
    parts = [*output.values()] if isinstance(output, Mapping) else output
    parts = parts if isinstance(parts, tuple | list) else [parts]
    fitting = [part for part in parts if isinstance(part, Tensor) and part.shape == masks.shape]
    if len(fitting) != 1:
        found = (tuple(p.shape) if isinstance(p, Tensor) else type(p).__name__ for p in parts)
        raise InputError(
            f"the network must return one number per action, shape {tuple(masks.shape)}, not "
            f"{' and '.join(map(str, found))}: one such tensor, alone or in a tuple or dict"
        )
    return fitting[0].float()


def check_scores(network: nn.Module, observations: Tensor, masks: Tensor) -> None:
    """Try a network before any work is done."""
    _check_arguments(uncompiled(network))
    with inference(network):
        try:
            found = scores(network, observations, masks)
        except RuntimeError as error:
            if "shape" not in str(error):
                raise
            raise InputError(
                f"the network fails on observations of shape {tuple(observations.shape)} and "
                f"masks of shape {tuple(masks.shape)}: {error}"
            ) from error
    if not found[masks].isfinite().all():
        raise InputError("the network returns NaN or infinity for a legal action")
    if (found >= 0).all() and torch.allclose(found.sum(1), found.new_ones(())):
        raise InputError("the network returns probabilities: leave out its softmax")


def _check_arguments(network: object) -> None:
    """Scripted modules and other callables have no signature to read."""
    forward = network.forward if isinstance(network, nn.Module) else network
    if inspect.ismethod(forward) or inspect.isfunction(forward):
        try:
            inspect.signature(forward).bind("observations", "masks")
        except TypeError:
            raise InputError(
                f"the network is called with observations and masks, so {forward.__qualname__} "
                "must take those two arguments"
            ) from None


def masked_argmax(preferences: Tensor, masks: Tensor) -> Tensor:
    """The legal action with the highest preference. It is legal even if those are NaN."""
    return preferences.nan_to_num().masked_fill(~masks, -torch.inf).argmax(-1)


@contextmanager
def eval_mode(network: object) -> Iterator[None]:
    """No dropout and no batch statistics, and afterwards the module's mode as it was."""
    modules = network.modules() if isinstance(network, nn.Module) else ()
    # cuDNN gives a recurrent layer's gradients only in training mode.
    training = [m for m in modules if m.training and (not isinstance(m, nn.RNNBase) or m.dropout)]
    for module in training:
        module.training = False
    try:
        yield
    finally:
        for module in training:
            module.training = True


@contextmanager
def inference(network: object) -> Iterator[None]:
    with eval_mode(network), torch.no_grad():
        yield


def gumbel_like(logits: Tensor) -> Tensor:
    """With this noise added, the highest logit is a sample from their softmax."""
    return -(-torch.rand_like(logits).log()).log()


class NetworkOnDevice:
    """It plays as `torch_agent` does, but on tensors that stay on the network's device."""

    def __init__(self, network: nn.Module, temperature: float = 0.0) -> None:
        self._network, self._temperature = network, check_temperature(temperature)

    def act_batch(self, encoding: str, views: Views) -> Tensor:
        observations, masks = map(torch.as_tensor, views.observe(encoding))
        return self.choose(observations, masks.bool())

    def choose(self, observations: Tensor, masks: Tensor) -> Tensor:
        with inference(self._network):
            logits = scores(self._network, observations, masks).masked_fill(~masks, -torch.inf)
        below_best = logits - logits.amax(-1, keepdim=True)
        if not self._temperature:
            return masked_argmax((below_best >= -TIE).float(), masks)
        return masked_argmax(below_best / self._temperature + gumbel_like(logits), masks)


class _FromNumpy:
    def __init__(self, network: Network) -> None:
        self.network = network

    def __call__(self, observations: np.ndarray, masks: np.ndarray) -> np.ndarray:
        weights = self.network.parameters() if isinstance(self.network, nn.Module) else ()
        place = next((weight.device for weight in weights), "cpu")
        inputs = (torch.as_tensor(array, device=place) for array in (observations, masks))
        with inference(self.network):
            return scores(self.network, *inputs).cpu().numpy()
