"""A network in NumPy takes one core, and leaves the process's BLAS as it was."""

from threadpoolctl import threadpool_limits

from manille_agents import make_agent
from manille_agents.neural import numpy_network
from manille_env import BatchEnv


def blas_threads():
    pools = numpy_network._thread_pools().select(user_api="blas").info()
    return {pool["num_threads"] for pool in pools}


def test_a_batch_runs_on_one_thread(monkeypatch):
    batch, seen, logits = BatchEnv(5), [], numpy_network.NumpyNetwork._logits
    batch.reset(seed=0)

    def watched(network, observations):
        seen.append(blas_threads())
        return logits(network, observations)

    monkeypatch.setattr(numpy_network.NumpyNetwork, "_logits", watched)
    with threadpool_limits(2):
        make_agent("policy").act_batch(batch.views())
        assert (seen[-1], blas_threads()) == ({1}, {2})
