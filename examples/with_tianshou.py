"""Tianshou's DQN in all four seats of the PettingZoo environment. It needs: pip install tianshou"""

import numpy as np
import torch
import tyro
from tianshou.algorithm import DQN
from tianshou.algorithm.modelfree.dqn import DiscreteQLearningPolicy
from tianshou.algorithm.multiagent.marl import MultiAgentOffPolicyAlgorithm
from tianshou.algorithm.optim import AdamOptimizerFactory
from tianshou.data import Collector, VectorReplayBuffer
from tianshou.env import DummyVectorEnv, PettingZooEnv
from tianshou.trainer import OffPolicyTrainerParams
from tianshou.utils.net.common import Net

from manille_env import manille_v0
from manille_eval import evaluate
from manille_train import torch_agent

TABLES = 64


def make_env() -> PettingZooEnv:
    return PettingZooEnv(manille_v0.env(observation="basic"))


def main(steps: int = 200_000, deals: int = 2000, seed: int = 0) -> None:
    torch.manual_seed(seed)
    np.random.seed(seed)  # noqa: NPY002  (Tianshou explores with the global generator)
    env, envs = make_env(), DummyVectorEnv([make_env] * TABLES)
    envs.seed(seed)

    size = env.observation_space["observation"].shape
    network = Net(state_shape=size, action_shape=39, hidden_sizes=[128, 128])
    policy = DiscreteQLearningPolicy(model=network, action_space=env.action_space, eps_training=0.1)
    # Tianshou would bootstrap from the next seat's view, so let returns run to the deal's end.
    dqn = DQN(policy=policy, optim=AdamOptimizerFactory(), gamma=1.0, n_step_return_horizon=36)
    seats = MultiAgentOffPolicyAlgorithm(algorithms=[dqn] * 4, env=env)
    buffer = VectorReplayBuffer(100_000, TABLES)
    seats.run_training(
        OffPolicyTrainerParams(
            training_collector=Collector(seats, envs, buffer, exploration_noise=True),
            max_epochs=1,
            epoch_num_steps=steps,
            collection_step_num_env_steps=None,
            collection_step_num_episodes=TABLES,
            batch_size=1024,
            update_step_num_gradient_steps_per_sample=0.004,
            show_progress=False,
        )
    )

    agent = torch_agent(lambda observations, _: network(observations)[0], observation="basic")
    print(evaluate(agent, "random", deals=deals))


if __name__ == "__main__":
    tyro.cli(main)
