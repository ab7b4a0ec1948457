"""Worker processes and Ray: what they leave behind, and what they open to the network."""

import json
import signal
import subprocess
import sys
import time
from concurrent.futures import Future
from contextlib import nullcontext
from pathlib import Path
from types import SimpleNamespace

import psutil
import pytest

from manille_eval import evaluate, tournament
from namespaces import ISOLATED, needs_namespaces
from scenes import ROOT, timeless

AGENTS = '''
import json, os, time
from pathlib import Path
import psutil
from users_agents import Dying

class Hanging:
    def act(self, view):
        Path(f"worker-{os.getpid()}").touch()
        time.sleep(600)

class Watching(Dying):
    """Notes what listens in its network namespace, and how many packets have found no route."""

    noted = False

    def note(self):
        names, counts = (line.split() for line in open("/proc/net/snmp").readlines()[:2])
        listening = [c.laddr.ip for c in psutil.net_connections() if c.status == "LISTEN"]
        seen = [listening, int(counts[names.index("OutNoRoutes")]), str(Path.home())]
        Path(os.environ["GRAVE"], f"seen-{os.getpid()}").write_text(json.dumps(seen))

    def act(self, view):
        if not self.noted:
            self.noted = True
            self.note()
        return super().act(view)
'''


@pytest.fixture
def folder(tmp_path, monkeypatch):
    (tmp_path / "watchers.py").write_text(AGENTS)
    (tmp_path / "users_agents.py").write_text((ROOT / "tests/support/users_agents.py").read_text())
    monkeypatch.setenv("GRAVE", str(tmp_path))
    monkeypatch.chdir(tmp_path)
    return tmp_path


@pytest.mark.parametrize("stop", [signal.SIGTERM, signal.SIGKILL])
def test_a_stopped_command_leaves_no_worker(stop, folder, monkeypatch):
    monkeypatch.setenv("PATH", "")  # no pgrep, as in a slim container
    flags = "eval watchers:Hanging basic --deals 10 --workers 2"
    command = psutil.Popen([sys.executable, "-m", "manille_app", *flags.split()])
    while not any(folder.glob("worker-*")):
        assert command.poll() is None
        time.sleep(0.05)
    children = command.children(recursive=True)
    command.send_signal(stop)
    assert command.wait(60) == (143 if stop == signal.SIGTERM else -stop)
    deadline = time.monotonic() + 30
    while (
        left := [child for child in children if is_alive(child)]
    ) and time.monotonic() < deadline:
        time.sleep(0.05)
    for child in left:
        child.kill()
    assert left == []


def is_alive(process):
    try:
        return process.status() != psutil.STATUS_ZOMBIE
    except psutil.NoSuchProcess:
        return False


@pytest.mark.parametrize("ray", [None, "local", "auto"])
def test_an_absurd_number_of_workers_is_refused(ray):
    with pytest.raises(ValueError, match=r"workers must be an integer from 1 to [\d,]+, not"):
        evaluate("basic", "basic", workers=10**12, ray=ray)


def ray_that_fails(failures, monkeypatch):
    """A stand-in for Ray, whose first jobs end with errors of these names."""
    exceptions = pytest.importorskip("ray.exceptions")

    def submit(job):
        future = Future()
        if failures:
            kind = getattr(exceptions, failures.pop())
            said = (ImportError("No module named 'mine'"), "Traceback\n...")
            is_worded = kind is exceptions.RaySystemError
            future.set_exception(kind(*said) if is_worded else kind.__new__(kind))
        else:
            future.set_result(job.play())
        return SimpleNamespace(future=lambda: future)

    ray = SimpleNamespace(
        remote=lambda **_: lambda _: SimpleNamespace(remote=submit),
        cluster_resources=dict,
        exceptions=exceptions,
    )
    monkeypatch.setattr("manille_eval.arena.ray_session.connect", lambda *_: nullcontext(ray))


OUTAGES = ["NodeDiedError", "ObjectLostError", "LocalRayletDiedError", "RaySystemError"]


@pytest.mark.parametrize("failures", [["OutOfMemoryError"], [*OUTAGES, "OwnerDiedError"]])
def test_a_job_that_ray_loses_is_played_again(failures, monkeypatch):
    ray_that_fails(left := [*failures], monkeypatch)
    retried = evaluate("expert", "basic", deals=20, ray="auto")
    assert not left
    assert retried.margin == evaluate("expert", "basic", deals=20).margin


@pytest.mark.parametrize("outage", OUTAGES)
def test_a_lost_cluster_is_reported_in_one_line(outage, manille, monkeypatch):
    ray_that_fails([outage] * 1000, monkeypatch)
    (line,) = manille("eval expert basic --deals 20 --ray auto", status=1).err.splitlines()
    assert line.startswith(f"error: the Ray cluster was lost, or cannot run the jobs ({outage}")
    assert ("No module named 'mine'" in line) == (outage == "RaySystemError")


@needs_namespaces
def test_local_ray_keeps_to_loopback_and_gives_the_same_numbers_after_a_crash(folder, monkeypatch):
    monkeypatch.syspath_prepend(folder)
    monkeypatch.setenv("HOME", str(folder))
    field = ["watchers:Watching@30", "random", "policy"]
    here = tournament(field, deals=600)
    for seen in folder.glob("seen-*"):
        seen.unlink()
    (folder / "die").touch()
    flags = "--deals 600 --ray local --workers 2 --json --out out"
    command = [*ISOLATED, sys.executable, "-m", "manille_app", "tournament", *field, *flags.split()]
    done = subprocess.run(command, capture_output=True, text=True, timeout=300)
    assert done.returncode == 0, done.stderr
    assert not (folder / "die").exists()
    assert timeless(json.loads(done.stdout)) == timeless(json.loads(json.dumps(here.to_json())))
    notes = [json.loads(seen.read_text()) for seen in folder.glob("seen-*")]
    assert notes
    for listening, unrouted, home in notes:
        assert {address.removeprefix("::ffff:") for address in listening} == {"127.0.0.1"}
        assert (unrouted, home) == (0, str(Path.home()))
