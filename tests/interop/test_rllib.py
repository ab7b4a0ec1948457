"""RLlib, which pins its own Gymnasium."""

from scenes import run_example


def test_the_example_beats_random():
    assert run_example("rllib", 40_000) > 0
