"""Learn who holds each card beside a policy, as an auxiliary loss. Score it, and search with it.

python own_belief.py --updates 100 --deals 300
"""

from tempfile import TemporaryDirectory

import numpy as np
import torch
import tyro
from torch import Tensor, nn

from manille_agents import Pimc, PolicyBelief, sample_worlds
from manille_env import Encoding, Game, View
from manille_eval import evaluate, score_belief
from manille_train import SuitNetwork, ppo, torch_agent

SEEN, STATE, WIDTH = Encoding.of("full"), Encoding.of("state"), 64


class HolderLoss(nn.Module):
    """A head on the policy's last hidden layer, and its cross-entropy with the hidden hands."""

    def __init__(self) -> None:
        super().__init__()
        self.head = nn.Linear(WIDTH, 3 * 8)

    def predict(self, network: SuitNetwork, observations: Tensor) -> Tensor:
        """For each of the next three seats and each card, the log probability that it holds it."""
        by_suit = self.head(network.features(observations)).unflatten(2, (3, 8))
        ruled_out = observations[:, SEEN.slices["cannot_hold"]].unflatten(1, (3, 32))
        return (by_suit.permute(1, 2, 0, 3).flatten(2) - 30 * ruled_out).log_softmax(1)

    def forward(self, network: SuitNetwork, batch: ppo.Batch) -> Tensor:
        held = batch.state[:, STATE.slices["other_hands"]].unflatten(1, (3, 32))
        return -(self.predict(network, batch.observation) * held).sum() / held.sum()


class NetworkBelief:
    """The sampler turns the head's probabilities into legal worlds."""

    name = "network"

    def __init__(self, network: SuitNetwork, loss: HolderLoss) -> None:
        self.network, self.loss = network, loss

    @torch.no_grad()
    def __call__(self, view: View, n: int, seed: int) -> tuple[list[Game], np.ndarray]:
        seen, weights = Tensor(view.observe("full")[0][None]), np.ones((4, 32))
        weights[(view.seat + np.arange(1, 4)) % 4] = self.loss.predict(self.network, seen)[0].exp()
        return sample_worlds(view, n, seed, card_weights=weights), np.ones(n)


def main(updates: int = 100, deals: int = 300, worlds: int = 30) -> None:
    torch.manual_seed(0)
    network, loss = SuitNetwork(SEEN, WIDTH, reads=("derived",)), HolderLoss()
    with TemporaryDirectory() as out:
        budget = {"games": 512, "decisions": updates * 512 * 36}
        settings = ppo.Settings(out=out, optimizer="muon", evaluations=0, **budget)
        ppo.train(settings, network, extra_loss=loss)

    belief, players = NetworkBelief(network, loss), torch_agent(network)
    for each in (belief, PolicyBelief()):
        print(score_belief(each, players=players, deals=max(deals // 10, 2), worlds=10 * worlds))
    for searcher in (Pimc(worlds=worlds, belief=belief), f"pimc:worlds={worlds}"):
        print(evaluate(searcher, players, calls="expert", deals=deals))


if __name__ == "__main__":
    tyro.cli(main)
