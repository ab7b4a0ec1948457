"""RLlib, which pins its own Gymnasium."""

from namespaces import ISOLATED, needs_namespaces
from scenes import run_example


@needs_namespaces
def test_the_example_beats_random():
    assert run_example("rllib", 40_000, under=ISOLATED) > 0
