"""TorchRL, Tianshou and video, with the real libraries."""

import gymnasium
import moviepy
import pytest
from torchrl.envs import PettingZooWrapper, check_env_specs

from manille_env import manille_v0
from scenes import run_example


@pytest.mark.parametrize("library", ["torchrl", "tianshou"])
def test_the_example_beats_random(library):
    assert run_example(library, 60_000) > 0


def test_torchrl_plays_the_pettingzoo_environment_by_team_and_within_the_masks():
    teams = {"even": ["player_0", "player_2"], "odd": ["player_1", "player_3"]}
    table = manille_v0.env()
    env = PettingZooWrapper(table, use_mask=True, group_map=teams, categorical_actions=True, seed=0)
    check_env_specs(env)
    rollout = env.rollout(100)
    even, odd = table.game.counted
    assert len(rollout) == len(table.game.history) > 32
    assert rollout["next", "even", "reward"].sum(0).flatten().tolist() == [even - odd] * 2
    assert rollout["next", "odd", "reward"].sum(0).flatten().tolist() == [odd - even] * 2


def test_record_video(tmp_path):
    env = gymnasium.make("Macau-v0", render_mode="rgb_array")
    env = gymnasium.wrappers.RecordVideo(env, tmp_path)
    info, over = env.reset(seed=0)[1], False
    while not over:
        _, _, over, _, info = env.step(info["action_mask"].argmax())
    env.close()
    with moviepy.VideoFileClip(*tmp_path.glob("*.mp4")) as video:
        assert (video.size, video.n_frames) == ([960, 608], 11)
