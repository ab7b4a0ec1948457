"""How a command ends: on a signal, a refusal, a user's failure or a bug of ours."""

import errno
import os
import signal
from contextlib import nullcontext
from dataclasses import dataclass

import pytest

from manille_agents import Checkpoint
from manille_app.commands.shared.flags import parse_flags
from manille_app.exits import run_command
from manille_env.errors import DivergenceError, InputError
from manille_env.internal.files import open_atomically, write_atomically
from manille_train import ppo
from small_runs import small

STOP_SIGNALS = [s for s in signal.Signals if s.name in ("SIGINT", "SIGTERM", "SIGHUP", "SIGBREAK")]


@pytest.mark.parametrize("number", STOP_SIGNALS)
def test_every_polite_stop_runs_the_clean_up(number):
    default = signal.default_int_handler if number == signal.SIGINT else signal.SIG_DFL
    before, cleaned = signal.signal(number, default), []

    def command():
        try:
            signal.raise_signal(number)
        finally:
            if number != signal.SIGINT:
                signal.raise_signal(number)  # as `timeout` does
            cleaned.append(True)

    try:
        assert (run_command(command), cleaned) == (128 + number, [True])
        assert signal.getsignal(number) == default
    finally:
        signal.signal(number, before)


def test_a_signal_that_is_ignored_as_under_nohup_stays_ignored():
    before = signal.signal(signal.SIGTERM, signal.SIG_IGN)
    try:
        assert run_command(lambda: signal.raise_signal(signal.SIGTERM)) == 0
    finally:
        signal.signal(signal.SIGTERM, before)


@pytest.mark.parametrize("signals", [1, 2])
def test_a_run_in_python_passes_a_signal_on_to_the_programs_own_handler(
    signals, tmp_path, monkeypatch
):
    """One signal waits for the save. A second, which is too late for an echo, does not."""

    def callback(_):
        for _ in range(signals):
            signal.raise_signal(signal.SIGTERM)

    def handler(*_):
        saved.append(Checkpoint.load(tmp_path).training["tally"]["updates"])

    monkeypatch.setattr("manille_train.runtime.signals._ECHO_SECONDS", -1)
    saved, before = [], signal.signal(signal.SIGTERM, handler)
    try:
        with pytest.raises(KeyboardInterrupt) if signals == 2 else nullcontext():
            ppo.train(small(ppo, tmp_path), callback=callback)
        assert signal.getsignal(signal.SIGTERM) is handler
    finally:
        signal.signal(signal.SIGTERM, before)
    assert saved == [1 if signals == 1 else 0]


def test_a_full_disk_is_one_line_and_keeps_the_old_file(tmp_path, capsys):
    def command():
        try:
            with open_atomically(tmp_path / "a"):
                raise OSError(errno.ENOSPC, "full")
        except OSError as error:
            raise RuntimeError("a library's own words") from error

    write_atomically(tmp_path / "a", b"old")
    assert run_command(command) == 1
    wanted = f"error: there is no room to write {tmp_path / 'a'}: {os.strerror(errno.ENOSPC)}\n"
    assert capsys.readouterr().err == wanted
    assert [path.read_bytes() for path in tmp_path.iterdir()] == [b"old"]


@pytest.mark.parametrize("kind", [ValueError, ImportError, KeyError, FloatingPointError])
def test_a_bug_keeps_its_traceback(kind):
    @dataclass
    class Buggy:
        def __post_init__(self):
            raise kind("a bug")

    with pytest.raises(kind, match="a bug"):
        run_command(lambda: parse_flags(Buggy, [], "x"))


def failure(kind, cause=None, **attributes):
    try:
        raise kind("the cause") from cause
    except kind as error:
        vars(error).update(attributes)
        return error


@pytest.mark.parametrize(
    ("error", "has_traceback"),
    [
        (failure(InputError), False),
        (failure(MemoryError), False),
        (failure(DivergenceError), False),
        (failure(InputError, culprit="mine"), False),
        (failure(InputError, failure(InputError)), False),
        (failure(ValueError, culprit="mine"), True),
        (failure(SystemExit, culprit="mine"), True),
        (failure(InputError, failure(InputError, failure(KeyError))), True),
        (failure(InputError, __notes__=["Traceback (most recent call last):"]), True),
    ],
)
def test_only_a_users_own_failure_gets_a_traceback_before_its_line(error, has_traceback, capsys):
    def command():
        raise error

    assert run_command(command) == 1
    *before, line = capsys.readouterr().err.splitlines()
    assert before[:1] == ["Traceback (most recent call last):"] * has_traceback
    assert line.startswith("error: mine" if hasattr(error, "culprit") else "error: ")
    assert line.endswith("the cause")


def test_an_agent_whose_extra_is_missing_is_one_line(manille, tmp_path, monkeypatch):
    needy = "from manille_env.internal.checks import import_extra\nimport_extra('absent', 'train')"
    (tmp_path / "needy.py").write_text(needy)
    monkeypatch.syspath_prepend(tmp_path)
    (line,) = manille("eval needy:Agent basic", status=1).err.splitlines()
    assert 'pip install ".[train]"' in line
