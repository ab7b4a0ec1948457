"""A transformer that reads the order of play, against the built-in network. From this folder:

python transformer.py --decisions 1000000 --seeds 3
manille eval runs/transformer-0:network=transformer:Transformer expert
"""

import torch
import tyro
from torch import Tensor, nn

from manille_env import Encoding
from manille_eval import compare
from manille_train import ppo

SEEN = Encoding.of("full")
BY_CARD = ("hand", "trick", "played", "unseen", "cannot_hold")
BY_SUIT = ("trump", "led", "trumped")
OTHERS = [name for name in SEEN.slices if name not in (*BY_CARD, *BY_SUIT, "order")]


def read(observations: Tensor, names: list[str] | tuple[str, ...]) -> Tensor:
    return torch.cat([observations[:, SEEN.slices[name]] for name in names], 1)


class Transformer(nn.Module):
    """Each card is a token. Its position is the moment at which it was played, or 0."""

    def __init__(self, width: int = 32, layers: int = 2) -> None:
        super().__init__()
        high = Tensor(SEEN.high)[None]
        self.register_buffer("scale", 1 / high)
        self.rank, self.moment = nn.Embedding(8, width), nn.Embedding(33, width)
        self.card_in = nn.Linear(read(high, BY_CARD).numel() // 32, width)
        self.suit_in = nn.Linear(read(high, BY_SUIT).numel() // 4 + 8, width)
        self.others_in = nn.Linear(read(high, OTHERS).numel(), width)
        layer = nn.TransformerEncoderLayer(width, 2, 2 * width, 0, batch_first=True)
        self.encoder = nn.TransformerEncoder(layer, layers, enable_nested_tensor=False)
        self.card_out, self.calls_out = nn.Linear(width, 2), nn.Linear(width, 3)

    def forward(self, observations: Tensor, masks: Tensor) -> Tensor:
        scaled = observations * self.scale
        cards = self.card_in(read(scaled, BY_CARD).unflatten(1, (-1, 32)).mT)
        cards = cards + self.moment(read(observations, ["order"]).long())
        cards = cards.unflatten(1, (4, 8)) + self.rank.weight
        hand = read(scaled, ["hand"]).unflatten(1, (4, 8))
        suits = self.suit_in(torch.cat([read(scaled, BY_SUIT).unflatten(1, (-1, 4)).mT, hand], 2))
        others = self.others_in(read(scaled, OTHERS))
        hidden = self.encoder((cards + suits[:, :, None]).flatten(1, 2) + others[:, None])
        play, as_trump = self.card_out(hidden).unbind(2)
        calls = as_trump.unflatten(1, (4, 8)).mean(2), self.calls_out(hidden.mean(1))
        return torch.cat([play, *calls], 1)


def main(decisions: int = 1_000_000, seeds: int = 3, deals: int = 2000, games: int = 256) -> None:
    name = "transformer:Transformer"
    shared = {"decisions": decisions, "games": games, "optimizer": "muon", "evaluations": 0}
    for seed in range(seeds):
        ppo.train(ppo.Settings(out=f"runs/built-in-{seed}", seed=seed, **shared))
        ppo.train(ppo.Settings(out=f"runs/transformer-{seed}", seed=seed, network=name, **shared))
    groups = {"transformer": f"runs/transformer-*:network={name}", "built-in": "runs/built-in-*"}
    print(compare(groups, deals=deals))


if __name__ == "__main__":
    tyro.cli(main)
