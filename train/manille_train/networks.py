"""The built-in networks. `manille_agents.neural.architecture` explains their shape."""

import torch
from torch import Tensor, nn
from torch.nn import functional

from manille_agents import Checkpoint
from manille_agents.neural.architecture import (
    DERIVED,
    Architecture,
    derive,
    feature_set,
    find_inputs,
    ranks_of,
)
from manille_agents.spec import AgentSpec
from manille_env import Encoding, Rules
from manille_env.devices import find_device
from manille_env.errors import InputError
from manille_env.internal.files import PathLike
from manille_env.rules import as_rules
from manille_train import torch_features
from manille_train.kernels.residual import Hidden, add_and_normalize
from manille_train.weights import Weights, uncompiled

# A network gains little from the exact order of play, and a critic that sees the hands gains
# little from what could be deduced about them. Leaving these out saves arithmetic.
_UNREAD = {
    "basic": (),
    "full": ("order",),
    "state": ("order", "played", "unseen", "cannot_hold", "trumped", "seat"),
}


class _Block(nn.Module):
    """A residual block. Checkpoints store the layers under these three names."""

    def __init__(self, width: int) -> None:
        super().__init__()
        self.listen = nn.Linear(width, 2 * width)  # an MLP on the mean over the suits
        self.tell = nn.Linear(2 * width, width)
        self.think = nn.Linear(width, width)  # the per-suit layer

    def forward(self, hidden: Hidden) -> Hidden:
        pooled = self.tell(self.listen(hidden.mean).relu_()) + self.think.bias
        own = functional.linear(hidden.normal, self.think.weight)
        return add_and_normalize(hidden.stream, own, pooled)


class _Trunk(nn.Module):
    """From observations (N, size) to hidden units (4, N, width), with a set for each suit."""

    _by_suit: Tensor
    _shared: Tensor
    _by_suit_scale: Tensor
    _shared_scale: Tensor

    def __init__(
        self, encoding: Encoding, width: int, blocks: int, reads: tuple[str, ...] | None = None
    ) -> None:
        super().__init__()
        if reads is None:
            reads = tuple(name for name in encoding.slices if name not in _UNREAD[encoding.name])
        self.encoding = encoding
        self.architecture = Architecture(width, blocks, reads)
        self._inputs = inputs = find_inputs(encoding, reads)
        for name, array in inputs._asdict().items():
            self.register_buffer(f"_{name}", torch.from_numpy(array), persistent=False)
        self.suit_in = nn.Linear(inputs.by_suit.shape[1], width)
        self.shared_in = nn.Linear(len(inputs.shared), width)
        self.blocks = nn.ModuleList(_Block(width) for _ in range(blocks))

    def features(self, observations: Tensor) -> Tensor:
        """Return the last hidden layer, with shape (4, N, width).

        Args:
            observations: A tensor of shape (N, size), in the network's encoding.
        """
        return self._hidden(observations).normal

    def _hidden(self, observations: Tensor, context: Tensor | None = None) -> Hidden:
        by_suit, shared = self._entries(observations)
        by_suit = by_suit.transpose(0, 1).to(torch.float32, memory_format=torch.contiguous_format)
        own = functional.linear(by_suit, self.suit_in.weight * self._by_suit_scale)
        bias = self.shared_in.bias + self.suit_in.bias
        shared = functional.linear(shared.float(), self.shared_in.weight * self._shared_scale, bias)
        hidden = add_and_normalize(None, own, shared if context is None else shared + context)
        for block in self.blocks:
            hidden = block(hidden)
        return hidden

    def _entries(self, observations: Tensor) -> tuple[Tensor, Tensor]:
        """The inputs of each suit, with shape (N, 4, entries), and those of no suit."""
        if self.architecture.reads != DERIVED:
            return observations[:, self._by_suit], observations[:, self._shared]
        is_traced = torch.jit.is_tracing()  # type: ignore[attr-defined, no-untyped-call]
        if (is_traced or torch.compiler.is_exporting()) and self.encoding.name == "full":
            # A graph cannot hold numba's code, which is otherwise the faster.
            return torch_features.derive(self.encoding, observations)
        sizes = [self._by_suit.numel(), len(self._shared)]
        by_suit, shared = self._derive(observations).split(sizes, 1)
        return by_suit.unflatten(1, self._by_suit.shape), shared

    @torch.compiler.disable  # type: ignore[untyped-decorator]
    def _derive(self, observations: Tensor) -> Tensor:
        rows = observations.to(torch.int8).contiguous()
        if not rows.is_cuda:
            return torch.from_numpy(derive(self.encoding, self._inputs, rows.numpy()))
        derived = rows.new_zeros(len(rows), self._inputs.size)
        kernel, ranks = feature_set(self.encoding).derive_on_device, ranks_of(self.encoding)
        find_device(rows.device).run(kernel, len(rows), rows, ranks, derived)
        return derived


class SuitNetwork(_Trunk):
    """The built-in network. It gives a score to every action: trump, joins and cards alike.

    Args:
        encoding: The layout of its observations, from `Encoding.of`.
        width: The number of hidden units per suit.
        blocks: The number of residual blocks.
        reads: The slices of the observation that it takes in. The default is all but `order`.
            With `("derived",)` it takes in features that are derived from a `full` observation.
    """

    def __init__(
        self,
        encoding: Encoding,
        width: int = 64,
        blocks: int = 2,
        reads: tuple[str, ...] | None = None,
    ) -> None:
        super().__init__(encoding, width, blocks, reads)
        # A suit has an output for each of its cards, and one for naming it as trump.
        self.suit_out = _output_layer(width, ranks_of(encoding) + 1)
        self.calls_out = _output_layer(width, 3) if encoding.game == "manille" else None

    @staticmethod
    def load(source: PathLike, rules: Rules | str = "manille") -> "SuitNetwork":
        """Build the network of a checkpoint or of a shipped policy, with its weights.

        Args:
            source: A checkpoint's file, a run's folder, or a name such as `policy-v2`.
            rules: Chooses among a shipped policy's networks, which are one for each preset.
        """
        spec = AgentSpec.read(source)
        if (checkpoint := spec.network(as_rules(rules))) is None:
            raise InputError(f"{spec.title} is no network: give a checkpoint or a shipped policy")
        return rebuild(checkpoint)

    def forward(self, observations: Tensor, masks: Tensor) -> Tensor:
        """Return a score for each action, with shape (N, actions).

        Args:
            observations: A tensor of shape (N, size).
            masks: The legal actions. The caller applies them.
        """
        hidden = self._hidden(observations)
        by_suit = self.suit_out(hidden.normal).transpose(0, 1)
        cards = by_suit[:, :, :-1].flatten(1)
        if self.calls_out is None:
            return cards
        return torch.cat([cards, by_suit[:, :, -1], self.calls_out(hidden.mean)], 1)


class SuitCritic(_Trunk):
    """From states, or observations, to one value each.

    With more than one kind of `players`, it is also told which of them sits in each seat.
    """

    def __init__(
        self,
        encoding: Encoding,
        width: int,
        blocks: int,
        reads: tuple[str, ...] | None = None,
        players: int = 1,
    ) -> None:
        super().__init__(encoding, width, blocks, reads)
        self.pool = nn.Linear(width, 2 * width)
        self.value_out = _output_layer(2 * width, 1)
        self.seating = nn.Parameter(torch.zeros(4, players, width)) if players > 1 else None

    def forward(self, states: Tensor, players: Tensor | None = None) -> Tensor:
        context = None
        if self.seating is not None and players is not None:
            seated = functional.one_hot(players, self.seating.shape[1]).flatten(1)
            context = seated.float() @ self.seating.flatten(0, 1)
        return self.value_out(self.pool(self._hidden(states, context).mean).relu_())


BUILT_IN = (SuitNetwork, SuitCritic)


def load_weights(network: nn.Module, checkpoint: Checkpoint) -> None:
    shape, plain = checkpoint.architecture, uncompiled(network)
    is_built_in = isinstance(plain, SuitNetwork) and isinstance(shape, Architecture)
    if is_built_in and plain.architecture != shape:
        sizes = ", ".join(f"{name}={value!r}" for name, value in vars(shape).items())
        raise InputError(
            f"the checkpoint is of another network: build the SuitNetwork with {sizes}"
        )
    weights = {name: torch.tensor(array) for name, array in checkpoint.weights.items()}
    try:
        Weights(network).load_state_dict(weights)
    except RuntimeError as error:
        detail = " ".join(str(error).split())
        raise InputError(f"the checkpoint is of another network: {detail}") from None


def rebuild(checkpoint: Checkpoint) -> SuitNetwork:
    shape = checkpoint.architecture
    if isinstance(shape, str):
        raise InputError(
            f"the checkpoint holds a custom network, {shape}: add "
            f":network={checkpoint._class_to_name} to its path"
        )
    network = SuitNetwork(checkpoint.encoding, shape.width, shape.blocks, shape.reads)
    load_weights(network, checkpoint)
    return network


def _output_layer(inputs: int, outputs: int) -> nn.Linear:
    """Starts near zero, so that a new policy is near uniform."""
    layer = nn.Linear(inputs, outputs)
    nn.init.normal_(layer.weight, std=0.01 / inputs**0.5)
    nn.init.zeros_(layer.bias)
    return layer
