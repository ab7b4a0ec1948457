"""The other half of test_cuda.py. It is a script because numba reads its mode once, at import."""

import sys
import tempfile
import zlib
from contextlib import ExitStack, contextmanager
from types import SimpleNamespace
from unittest import mock

import numba
import numpy as np
import torch
from torch.overrides import TorchFunctionMode

from manille_agents import make_agent
from manille_agents.heuristics import agent as heuristics
from manille_agents.neural import features, state_features
from manille_agents.partners.habits import habitual_moves
from manille_env import ActionError, BatchEnv, Game, Record, write_records
from manille_env.devices import Device, graphs
from manille_env.devices.threads import run_on_threads
from manille_env.kernel import lanes
from manille_env.kernel.jit import LaneKernel
from manille_train.kernels.afterstates import play_to_next_choice
from manille_train.kernels.suits import rename_suits


def games(device):
    """Print a digest of all that a batch returns."""

    def show(*arrays):
        assert all(torch.is_tensor(array) == (device == "cuda") for array in arrays)
        arrays = [torch.as_tensor(array).cpu().numpy() for array in arrays]
        print(*(f"{a.dtype}{a.shape}{zlib.crc32(a.tobytes())}" for a in arrays))

    agents = [make_agent(name, seed=0) for name in ("random", "basic", "expert", "policy-v1")]
    for rules, options in (
        ("manille", {}),
        ("belgian", {"episode": "match", "shuffle": "hindu", "reward": "tricks"}),
        ("macau", {"shuffle": "hindu", "observation": "basic"}),
    ):
        batch = BatchEnv(9, rules, device=device, **options)
        batch.reset(seed=1, decks=[Game(rules, seed=seed).deck for seed in range(9)], dealers=2)
        for turn in range(44):  # into the second deal
            by_agent = agents[turn % 5].act_batch(batch.views()) if turn % 5 < 4 else None
            step = batch.step(batch.random_actions() if by_agent is None else by_agent)
            show(step.observation, step.action_mask, step.seat, step.rewards, step.done)
            show(step.result.points)
            if turn % 4 == 0:
                show(batch.state(), *batch.views([3]).observe())
        for turn in range(9):
            where = np.arange(9) % 3 == turn % 3
            show(batch.step(batch.random_actions(), where=where).observation)
        show(batch.reset(where=[4]).observation, batch.views([4, 2], [0, 3]).subset([1]).ids)
        while batch.turns([5])[0] >= 0:
            batch.advance(batch.random_actions(), [5])
        batch.next_deal([5])
        try:
            batch.step([*batch.random_actions().tolist()[:8], 99])
        except ActionError as error:
            print(error)
        show(batch.restore(batch.snapshot()).observation)
        show(batch.reset(games=[batch.game(8 - lane) for lane in range(9)]).observation)
        show(batch.reset().observation)


def widen_entries(module):
    """Compiled code computes with int8 entries as int64. Uncompiled, NumPy would overflow."""
    write = module.write_features

    def write_widely(seen, *others):
        wide = others[-1].astype(np.int64)
        write(seen.astype(np.int64), *others[:-1], wide)
        others[-1][:] = wide

    module.write_features = write_widely


def training():
    from manille_train import dmc, ppo
    from small_runs import small, weights

    for trainer in (ppo, dmc):
        with tempfile.TemporaryDirectory() as top:
            folder, starts = f"{top}/run", f"{top}/starts.jsonl"
            write_records(starts, [Record.of(Game("manille,hand_size=2", seed=0), list("NESW"))])
            options = {
                "rules": "manille,hand_size=2",
                "games": 8,
                "steps": 12,
                "decisions": 2 * 8 * 12,
                "opponents": "self,past,expert,policy-v1,random",
            }
            if trainer is ppo:
                options |= dict.fromkeys(("permute_suits", "afterstates", "off_belief"), True)
            else:
                options["starts"] = starts
            for resume in (False, True):
                settings = small(trainer, folder, device="cuda", stop_after=1e-9, **options)
                trainer.train(settings, resume=resume)
            assert weights(folder)["suit_out.bias"].any()


class HostWaits(TorchFunctionMode):
    """Counts the calls that would make the host wait for a GPU, and the entries that they copy."""

    count = entries = 0

    def __torch_function__(self, function, _types, arguments=(), keywords=None):
        name = function.__name__
        by_mask = name == "__getitem__" and getattr(arguments[1], "dtype", None) == torch.bool
        copies = name in ("cpu", "tolist", "item", "__bool__", "__int__", "__index__", "__float__")
        self.count += by_mask or copies or name in ("nonzero", "bincount", "unique", "tensor")
        self.entries += arguments[0].numel() if copies else 0
        return function(*arguments, **keywords or {})


def waits_of_a_mix():
    """The other players cost one more wait in each step, for a count of each one's games."""
    from manille_train import ppo
    from manille_train.runtime.run import open_run
    from small_runs import small

    found = []
    for mix in ("self", "self,past,random,expert,policy-v1"):
        with tempfile.TemporaryDirectory() as folder:
            settings = small(ppo, folder, device="cuda", steps=6, opponents=mix, partners=mix)
            with open_run(settings, None, False) as run, torch.no_grad(), HostWaits() as waits:
                run.games.play(lambda *seen: ppo.sample(run.network, *seen))
        found.append((waits.count, waits.entries))
    assert np.subtract(found[1], found[0]).tolist() == [6, 6 * 5], found


def launches_repeat():
    """A graph replays a launch's numbers, so the key of `random_actions` must not be one."""
    batch, launches = BatchEnv(9, device="cuda"), []
    batch.reset(seed=0)
    with mock.patch.object(batch.device, "run", lambda *arguments: launches.append(arguments)):
        for _ in range(2):
            batch.random_actions()
    first, second = ([*map(graphs._identity, arguments[:-1])] for arguments in launches)
    assert first == second


def ptx():
    """Compile and launch each kernel with the arguments that the batch really passes it."""
    calls = {}

    def record(_device, kernel, count, *arguments):
        calls[kernel] = arguments
        run_on_threads(kernel, count, arguments)

    with mock.patch.object(Device, "run", record), mock.patch("builtins.print"):
        games("cpu")
    defined = [*vars(lanes).values(), *vars(heuristics).values()]
    assert set(calls) == {kernel for kernel in defined if isinstance(kernel, LaneKernel)}

    for module in (features, state_features):
        rows = np.zeros((9, 1024), np.int8)
        calls[module.derive_on_device] = (rows, 8, rows)

    rows, numbers = np.zeros((9, 80), np.int64), np.zeros(9, np.int64)
    calls[habitual_moves] = (rows, 7, numbers)
    results = numbers.astype(np.float32), numbers.astype(np.int8), rows
    calls[play_to_next_choice] = (rows, numbers, numbers, *results)
    calls[rename_suits] = (rows, rows, rows)

    vars(np).pop("row_stack", None)  # as in NumPy 2.5
    from manille_env.devices import launch

    with tempfile.TemporaryDirectory() as folder, stand_in_for_the_driver(folder) as launched:
        for kernel, arguments in calls.items():
            tensors = [torch.tensor(a) if isinstance(a, np.ndarray) else a for a in arguments]
            launch.launch(kernel, 9, tuple(tensors), 0)
            (compiled,) = launch._compiled(kernel, kinds_of(launch, tensors)).overloads.values()
            assert ".entry" in compiled.inspect_asm((9, 0))
            print(kernel.function.__name__)
        check_launches(launch, launched)


def kinds_of(launch, arguments):
    return tuple(map(launch._kind, arguments))


def check_launches(launch, launched):
    """No shape compiles anything anew, nor does a new process, and no launch touches warnings."""
    launch._compiled.cache_clear()
    seats = torch.empty(9, dtype=torch.int64)
    with mock.patch("warnings.catch_warnings", side_effect=AssertionError("at a launch")):
        for count in (9, 1, 1):
            rows = torch.empty((50, count), dtype=torch.int64).t()
            arguments = (rows, seats[:count], seats[:count])
            with mock.patch("numba.cuda.dispatcher.warn", side_effect=AssertionError):
                launch.launch(lanes.turns, count, arguments, 0)
            lanes_given, _, _, _, _, *layout = launched.call_args.args[3:13]
            assert (lanes_given.value, layout) == (
                count,
                [rows.data_ptr(), count, 50, 8, 8 * count],
            )
    stats = launch._compiled(lanes.turns, kinds_of(launch, arguments))
    assert (len(stats._cache_hits), len(stats._cache_misses)) == (1, 0)
    wrapped = launch._device_array.cache_info().misses
    launch.launch(lanes.turns, 1, arguments, 0)
    assert launch._device_array.cache_info().misses == wrapped


@contextmanager
def stand_in_for_the_driver(cache_folder):
    """Everything above the driver is numba-cuda's own. Yield the mock that gets the launches."""
    hopper = SimpleNamespace(compute_capability=(9, 0), id=0)
    context = mock.MagicMock(device=hopper)
    stand_ins = {
        "core.config.CACHE_DIR": cache_folder,
        "dispatcher.get_current_device": lambda: hopper,
        "api.current_context": lambda: context,
        "cudadrv.devices._runtime": mock.MagicMock(get_or_create_context=lambda _: context),
        "cudadrv.driver._to_core_stream": lambda stream: stream,
        "codegen.CUDACodeLibrary.get_cufunc": mock.MagicMock(),
        "codegen.JITCUDACodegen.magic_tuple": lambda _: "stand-in",
        "dispatcher.LaunchConfig": mock.Mock(),
        "dispatcher.launch": mock.Mock(),
    }
    with ExitStack() as stack:
        for name, stand_in in stand_ins.items():
            stack.enter_context(mock.patch(f"numba.cuda.{name}", stand_in))
        yield stand_ins["dispatcher.launch"]


if __name__ == "__main__":
    if numba.config.DISABLE_JIT:
        widen_entries(features)
        widen_entries(state_features)
    if sys.argv[1] == "ptx":
        ptx()
    else:
        games("cuda")
        training()
        waits_of_a_mix()
        launches_repeat()
