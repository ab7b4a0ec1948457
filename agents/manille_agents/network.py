"""The built-in network in NumPy, so that a checkpoint plays without torch."""

from collections.abc import Mapping

import numpy as np

from manille_agents.architecture import Architecture, find_inputs
from manille_env import Encoding


class NumpyNetwork:
    """From observations and masks to logits. It mirrors `manille_train.networks.SuitNetwork`."""

    def __init__(
        self, architecture: Architecture, encoding: Encoding, weights: Mapping[str, np.ndarray]
    ) -> None:
        self._blocks = architecture.blocks
        self._inputs = find_inputs(encoding, architecture.reads)
        self._weights = weights
        self._has_calls = encoding.game == "manille"

    def __call__(self, observations: np.ndarray, masks: np.ndarray) -> np.ndarray:
        inputs = self._inputs
        suits = self._layer("suit_in", observations[:, inputs.by_suit] * inputs.by_suit_scale)
        shared = self._layer("shared_in", observations[:, inputs.shared] * inputs.shared_scale)
        suits = _relu(suits + shared[:, None])
        for block in range(self._blocks):
            name = f"blocks.{block}"
            normal = _normalise(suits)
            heard = _relu(self._layer(f"{name}.listen", normal.mean(1)))
            told = self._layer(f"{name}.tell", heard)
            suits = suits + _relu(self._layer(f"{name}.think", normal) + told[:, None])
        suits = _normalise(suits)
        by_suit = self._layer("suit_out", suits)
        cards = by_suit[:, :, :-1].reshape(len(suits), 4 * (by_suit.shape[2] - 1))
        if not self._has_calls:
            return cards
        return np.hstack([cards, by_suit[:, :, -1], self._layer("calls_out", suits.mean(1))])

    def _layer(self, name: str, inputs: np.ndarray) -> np.ndarray:
        weight = self._weights[f"{name}.weight"]
        outputs = inputs.reshape(-1, weight.shape[1]) @ weight.T + self._weights[f"{name}.bias"]
        return outputs.reshape(*inputs.shape[:-1], len(weight))


def _relu(values: np.ndarray) -> np.ndarray:
    return np.maximum(values, 0)


def _normalise(values: np.ndarray) -> np.ndarray:
    centred = values - values.mean(-1, keepdims=True)
    return centred / np.sqrt(np.square(centred).mean(-1, keepdims=True) + 1e-5)
