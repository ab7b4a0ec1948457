"""The compile cache, what is compiled, and the notice at a terminal."""

import importlib
import os
import platform
import subprocess
import sys
from contextlib import suppress
from pathlib import Path

import numba
import pytest

from manille_agents.heuristics import agent as heuristics
from manille_agents.solver import solving
from manille_env.kernel import cache
from manille_env.kernel.jit import entry, kernel, on_x86
from scenes import python

CALLERS = """
from manille_env.kernel.jit import entry, kernel, long_entry, routine

@kernel
def double(number): return 2 * number

@routine
def triple(number): return double(number) + number

@entry
def first(number): return double(number) + triple(number)

@long_entry
def second(number): return double(number) - triple(number)

class Agent:
    def act(self, view): return view.legal_actions[first(0)]
"""
COUNTING = """
import sys, callers
from numba.core import event
with event.install_recorder("numba:run_pass") as recorded:
    print(*(getattr(callers, name)(2) for name in sys.argv[1:]))
passes = [e.data for _, e in recorded.buffer if e.is_end]
print(*(p["qualname"].split("_")[0] for p in passes if p["name"].startswith("native_lowering")))
"""


@pytest.fixture
def callers(tmp_path, monkeypatch):
    (tmp_path / "callers.py").write_text(CALLERS)
    monkeypatch.chdir(tmp_path)


@pytest.mark.parametrize("processes", [["first second"], ["first", "second"]])
def test_a_function_is_compiled_once_for_all_its_callers(processes, callers):
    printed = [python("-c", COUNTING, *names.split()).stdout.splitlines() for names in processes]
    results, compiled = (" ".join(lines) for lines in zip(*printed, strict=True))
    assert (results, compiled) == ("10 -2", "double triple first second")


def test_two_lane_kernels_never_share_a_name():
    """LLVM takes two functions of one name for the same."""
    moves = heuristics.basic_moves, heuristics.expert_moves
    loops = [each.on_cpu.py_func.__globals__["_run_lanes"].py_func for each in moves]
    assert len({*map(cache.cache_name, loops)}) == 2


def test_an_entry_with_the_code_for_other_types_is_not_used(tmp_path, monkeypatch):
    def half(number):
        return number / 2

    monkeypatch.setattr(numba.config, "CACHE_DIR", str(tmp_path))
    assert (entry(half)(3), entry(half)(5.0)) == (1.5, 2.5)
    for_integers, for_floats = sorted(tmp_path.rglob("*.nbc"))
    for_floats.write_bytes(for_integers.read_bytes())
    assert entry(half)(4.5) == 2.25


def at_a_terminal(*arguments):
    """What a command writes to standard error."""
    reader, writer = os.openpty()
    words = [sys.executable, "-m", "manille_app", *arguments]
    with subprocess.Popen(words, stdout=subprocess.DEVNULL, stderr=writer) as command:
        os.close(writer)
        shown = b""
        with suppress(OSError):  # Linux's end of the stream
            while more := os.read(reader, 4096):
                shown += more
    os.close(reader)
    assert command.returncode == 0, shown
    return shown.decode()


def test_a_command_says_once_that_its_workers_compile_and_only_at_a_terminal(callers, tmp_path):
    line = ["eval", "callers:Agent", "basic", "--deals", "4", "--workers", "2"]
    assert "Compiling" not in python("-m", "manille_app", *line).stderr
    assert "Compiling" not in at_a_terminal(*line)
    (tmp_path / "callers.py").write_text(CALLERS + "# changed")
    assert at_a_terminal(*line).count("Compiling") == 1


def test_the_compile_cache_notices_every_folder_that_a_function_reaches(tmp_path, monkeypatch):
    sources = {
        "caller": "from middle_folder.code import call as inner",
        "middle": "from last_folder.code import call as inner",
        "last": "inner = int",
    }
    for name, source in sources.items():
        (folder := tmp_path / f"{name}_folder").mkdir()
        body = "from manille_env.kernel.jit import kernel\n@kernel\ndef call(): return inner()"
        (folder / "code.py").write_text(f"{source}\n{body}")
    monkeypatch.syspath_prepend(tmp_path)
    call = importlib.import_module("caller_folder.code").call
    names = {cache.cache_name(call)}
    for name in sources:
        (tmp_path / f"{name}_folder/code.py").write_text("changed")
        cache._folder_digest.cache_clear()
        names.add(cache.cache_name(call))
        del sys.modules[f"{name}_folder.code"], sys.modules[f"{name}_folder"]
    assert len(names) == 4


@pytest.mark.parametrize("suffix", ["nbi", "nbc"])
def test_a_damaged_cache_entry_is_compiled_and_written_again(suffix, tmp_path, monkeypatch):
    def seven():
        return 7

    def comes_from_disk():
        compiled = entry(seven)
        assert compiled() == 7
        return bool(compiled.stats.cache_hits)

    monkeypatch.setattr(numba.config, "CACHE_DIR", str(tmp_path))
    assert not comes_from_disk()
    (file,) = tmp_path.rglob(f"*.{suffix}")
    whole = file.read_bytes()
    for damaged in (b"", whole[: len(whole) // 2], bytes(len(whole))):
        file.write_bytes(damaged)
        assert (comes_from_disk(), comes_from_disk()) == (False, True)


def test_the_solvers_cache_depends_on_the_kernel():
    folders = {Path(file).parent.name for file in cache._reachable(vars(solving))}
    assert {"solver", "kernel"} <= folders


@pytest.mark.parametrize(("machine", "form"), [("x86_64", 2), ("AMD64", 2), ("arm64", 1)])
def test_only_x86_gets_the_hand_built_forms(machine, form, monkeypatch):
    monkeypatch.setattr(platform, "machine", lambda: machine)

    @kernel
    def portable():
        return 1

    on_x86(portable)(lambda: 2)
    assert numba.njit(lambda: portable())() == form
