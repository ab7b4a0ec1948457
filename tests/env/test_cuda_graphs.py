"""When a launch becomes a CUDA graph, with a stand-in for torch's streams and graphs."""

from contextlib import nullcontext
from types import SimpleNamespace

import pytest
import torch

from manille_env.devices import graphs

CURRENT, SIDE = 1, 2


@pytest.fixture
def gpu(monkeypatch):
    """A launch adds a number to a tensor: at once, or on the side stream into the open graph."""
    state = SimpleNamespace(launches=0, open=None, user_captures=False)

    class Graph(list):
        def capture_begin(self, capture_error_mode):
            state.open = self

        def capture_end(self):
            state.open = None

        def replay(self):
            for tensor, number in self:
                tensor += number

    def launch(kernel, count, arguments, stream):
        state.launches += 1
        assert (stream == SIDE) == (state.open is not None)
        state.open.append(arguments) if stream == SIDE else Graph([arguments]).replay()

    stand_ins = {
        "CUDAGraph": Graph,
        "Stream": lambda: SimpleNamespace(cuda_stream=SIDE),
        "current_stream": lambda: SimpleNamespace(cuda_stream=CURRENT),
        "stream": nullcontext,
        "is_current_stream_capturing": lambda: state.user_captures,
    }
    for name, stand_in in stand_ins.items():
        monkeypatch.setattr(torch.cuda, name, stand_in)
    state.add = lambda *arguments: graphs.launch_or_replay(launch, "add", 1, arguments)
    yield state
    graphs._repeats.cache_clear()


def test_a_repeated_launch_is_captured_once_and_runs_every_time(gpu):
    tensor = torch.zeros(4)
    for _ in range(10):
        gpu.add(tensor, 1)
    assert (tensor.tolist(), gpu.launches) == ([10] * 4, 4)


def test_a_graph_is_not_replayed_for_other_memory_or_other_numbers(gpu):
    tensor = torch.zeros(4)
    for arguments in ((tensor[:2], 1), (tensor[2:], 1), (tensor[::2], 1), (tensor[:2], 100)):
        for _ in range(5):
            gpu.add(*arguments)
    assert tensor.tolist() == [510, 505, 10, 5]


def test_inside_a_users_own_capture_it_launches_plainly(gpu):
    tensor, gpu.user_captures = torch.zeros(1), True
    for _ in range(10):
        gpu.add(tensor, 1)
    assert gpu.launches == 10
