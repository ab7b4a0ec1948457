"""MaskablePPO on the Gymnasium environment. It needs: pip install sb3-contrib"""

import gymnasium
import tyro
from sb3_contrib import MaskablePPO
from stable_baselines3.common.env_util import make_vec_env

from manille_eval import evaluate
from manille_train import torch_agent


def make_env() -> gymnasium.Env:
    """MaskablePPO finds the mask by itself, in `action_masks()`."""
    return gymnasium.make("manille_env:Manille-v0", observation="basic", flat=True)


def main(steps: int = 200_000, deals: int = 2000, seed: int = 0) -> None:
    envs = make_vec_env(make_env, n_envs=32, seed=seed)
    model = MaskablePPO(
        "MlpPolicy", envs, 1e-3, n_steps=64, batch_size=256, n_epochs=4, gamma=1.0, seed=seed
    )
    model.learn(steps)

    agent = torch_agent(
        lambda observations, _: model.policy.get_distribution(observations).distribution.logits,
        observation="basic",
    )
    print(evaluate(agent, "random", deals=deals))


if __name__ == "__main__":
    tyro.cli(main)
