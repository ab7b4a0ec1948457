"""Make the two populations of partners: python benchmarks/partner_pool.py

It trains a pool of small networks, adds the eight rule-based players, and plays their cross-play
matrix. The held-out partners are those who fit each other worst. The training partners are chosen
from the rest in the same way. Finished work is kept in the folder.
"""

import multiprocessing
from collections.abc import Iterable
from contextlib import chdir
from functools import cache, partial
from itertools import chain, combinations, product, starmap
from pathlib import Path
from statistics import mean

import torch
import tyro

from manille_agents import Checkpoint
from manille_agents.neural import features
from manille_agents.partners.habits import ASKS, BOLD, LONGEST, HabitualPlayer
from manille_env import Encoding, Rules
from manille_eval import CrossPlay, cross_play
from manille_train import SuitNetwork, dmc, ppo

SIZES = {"held-out": (5, 4), "training": (4, 4)}  # networks, and rule-based players

# Short runs of plain self-play all learn alike, so most networks are pulled towards a convention
# by a KL term. Its code says which of the 7, 8, 9, jack and queen mean "I hold this suit's top".
CODES = {
    "high": (-1, -1, 1, 1, 1),
    "odd": (1, -1, 1, -1, 1),
    "middle": (-1, 1, 1, -1, -1),
    "faces": (-1, -1, -1, 1, 1),
}
CODES |= {f"not-{name}": tuple(-sign for sign in code) for name, code in CODES.items()}
PULLED = {"reference_kl": 0.2, "entropy": 0, "final_entropy": 0, "decisions": 2_500_000}
TEXTBOOK = PULLED | {"afterstates": False, "actor_share": 1, "reference_kl": 0.12}
MMD = PULLED | {"last_policy_kl": 0.2}
POOL = {
    "ppo": (ppo, {"decisions": 3_000_000}),
    "dmc": (dmc, {"decisions": 5_000_000}),
    "high": (ppo, PULLED),
    "not-high": (ppo, MMD),
    "odd": (ppo, TEXTBOOK),
    "not-odd": (ppo, PULLED | {"width": 48}),
    "middle": (ppo, MMD | {"width": 48}),
    "not-middle": (ppo, PULLED | {"blocks": 1}),
    "faces": (ppo, PULLED | {"gae_lambda": 0.9}),
    "not-faces": (ppo, TEXTBOOK | {"width": 48}),
}


@torch.no_grad()
def convention(code: tuple[int, ...]) -> Checkpoint:
    """A linear policy that signals by the code, and plays points to the suits that its partner has.

    Large biases hold the layer norm still, and the third hidden unit is the others' zero.
    """
    network = SuitNetwork(Encoding.of("full"), 5, 0, ("derived",))
    for weight in network.parameters():
        weight.zero_()
    signs, into, out = torch.tensor([*code, 0, 0, 0]), network.suit_in, network.suit_out.weight
    into.bias += torch.tensor([100, 100, 100, 200, 0])
    into.weight[0, features.TOP_HELD], into.weight[0, features.TOP_UNSEEN] = 1, -0.5
    into.weight[1, -8 * features.ROWS :].view(-1, 8)[features.PLAYED_ROWS + 2] = signs
    out[:8, 0], out[:8, 1] = 3 * signs, torch.tensor([2, 2, 2, 3, 4, 5, 6, 0])
    out[:, 2] = -out.sum(1)
    out *= into.bias.std(correction=0)
    weights = {name: weight.numpy() for name, weight in network.state_dict().items()}
    return Checkpoint(Rules.preset("manille"), network.encoding, network.architecture, weights)


def train(folder: Path, first_seed: int, name: str) -> str:
    """It works inside the folder, so that a checkpoint's settings name no other path."""
    (trainer, settings), seed = POOL[name], first_seed + [*POOL].index(name)
    with chdir(folder):
        if name in CODES:
            settings = settings | {"reference": f"{name}.safetensors"}
            convention(CODES[name]).save(settings["reference"])
        shared = {"optimizer": "muon", "threads": 1, "evaluations": 0, "quiet": True}
        settings = trainer.Settings(out=name, seed=seed, **shared | settings)
        trainer.train(settings, resume=Path(name).exists())
    return str(folder / name)


def rule_based() -> list[HabitualPlayer]:
    return [HabitualPlayer(sum(each)) for each in product((ASKS, 0), (LONGEST, 0), (BOLD, 0))]


def least_alike(played: CrossPlay, choices: Iterable[tuple]) -> tuple[float, tuple]:
    """Of the populations whose members all beat expert, the one with the lowest mean fit."""
    fit = cache(lambda *pair: played.fit(*pair).mean)
    is_strong = cache(lambda one: played.beside(one, one).margin > 0)
    strong = (members for members in choices if all(map(is_strong, members)))
    scored = ((mean(starmap(fit, combinations(members, 2))), members) for members in strong)
    return min(scored, key=lambda found: found[0])


def main(
    folder: Path = Path("runs/partner-pool"), seed: int = 100, deals: int = 4000, workers: int = 2
) -> None:
    """Print the two populations. Another seed gives a new pool."""
    folder.mkdir(parents=True, exist_ok=True)
    with multiprocessing.get_context("spawn").Pool(workers) as pool:
        kinds = [pool.map(partial(train, folder, seed), POOL, 1), rule_based()]
    everyone, out = [*chain(*kinds)], folder / "cross-play"
    played = cross_play(everyone, everyone, deals=deals, seed=seed, workers=workers, out=out)
    required = {str(folder / "dmc")}  # so that the held-out networks come from both trainers
    for population, sizes in SIZES.items():
        choices = (sum(parts, ()) for parts in product(*map(combinations, kinds, sizes)))
        fit, chosen = least_alike(played, (c for c in choices if required <= {*c}))
        print(f"{population}, with a mean fit of {fit:+.2f}:")
        print(*(f"  {played.beside(one, one)}" for one in chosen), sep="\n")
        kinds, required = [[one for one in kind if one not in chosen] for kind in kinds], set()


if __name__ == "__main__":
    tyro.cli(main)
