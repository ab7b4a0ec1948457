"""MaskablePPO on our Gymnasium environment, given every help that we could find.

It runs on the native vector environment, against the very opponent that it is measured on, with
scaled rewards and a learning rate that falls over the budget.
`python benchmarks/maskable_ppo.py --rate 0.002` tries other settings.
"""

import time
from dataclasses import dataclass

import gymnasium
import torch
import tyro
from sb3_contrib import MaskablePPO
from stable_baselines3.common.vec_env import VecEnv

from manille_agents import Agent
from manille_eval import evaluate
from manille_train import torch_agent


class Lanes(VecEnv):
    """A Gymnasium vector environment, as Stable-Baselines3 wants one."""

    def __init__(self, lanes: gymnasium.vector.VectorEnv) -> None:
        self.lanes = lanes
        super().__init__(lanes.num_envs, lanes.single_observation_space, lanes.single_action_space)

    def reset(self):
        observations, self.info = self.lanes.reset(seed=self._seeds[0])
        return observations

    def step_async(self, actions) -> None:
        self.actions = actions

    def step_wait(self):
        observations, rewards, ended, _, self.info = self.lanes.step(self.actions)
        return observations, rewards / 15, ended, [{}] * self.num_envs

    def env_method(self, method_name, *_, **__):
        return self.info["action_mask"]  # the only method that MaskablePPO calls

    def get_attr(self, attr_name, indices=None):
        return [getattr(self.lanes, attr_name)] * self.num_envs

    def env_is_wrapped(self, wrapper_class, indices=None):
        return [False] * self.num_envs

    def set_attr(self, attr_name, value, indices=None) -> None:
        setattr(self.lanes, attr_name, value)

    def close(self) -> None:
        self.lanes.close()


@dataclass(frozen=True)
class Settings:
    observation: str = "basic"
    partner: str = "basic-v1"
    lanes: int = 512
    steps: int = 16
    minibatch: int = 512
    epochs: int = 1
    rate: float = 6e-3
    gae_lambda: float = 0.9
    entropy: float = 0.01
    width: int = 64

    def train(self, seed: int, seconds: float, clock=time.perf_counter) -> tuple[float, Agent]:
        """Return the seconds that it really took, and the agent."""
        options = {"partner": self.partner, "opponents": "basic-v1", "flat": True}
        lanes = gymnasium.make_vec(
            "manille_env:Manille-v0", self.lanes, observation=self.observation, **options
        )
        model = MaskablePPO(
            "MlpPolicy",
            Lanes(lanes),
            self.rate,
            n_steps=self.steps,
            batch_size=self.minibatch,
            n_epochs=self.epochs,
            gamma=1.0,
            gae_lambda=self.gae_lambda,
            ent_coef=self.entropy,
            policy_kwargs={"net_arch": [self.width] * 2, "activation_fn": torch.nn.ReLU},
            seed=seed,
        )
        agent = torch_agent(
            lambda observations, _: model.policy.get_distribution(observations).distribution.logits,
            observation=self.observation,
        )
        model.env.reset()  # loads the compiled code, off the clock
        start = clock()
        while (spent := clock() - start) < seconds:
            model.lr_schedule = lambda _: self.rate * (1 - spent / seconds)
            model.learn(1, reset_num_timesteps=False)
        return spent, agent


if __name__ == "__main__":
    player = tyro.cli(Settings).train(seed=100, seconds=15)[1]
    print(evaluate(lambda: player, "basic-v1", deals=5000, seed=100))
