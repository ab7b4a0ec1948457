"""The installed product, read-only, and run from a folder whose files have tempting names."""

import importlib.util
import json
import os
import re
import signal
import stat
import subprocess
import sys
import sysconfig
from pathlib import Path
from urllib.request import ProxyHandler, build_opener

import pytest

PACKAGES = Path(sysconfig.get_path("purelib"))
MANILLE = Path(sysconfig.get_path("scripts"), "manille")
# Root writes where it likes, unless it gives up that power.
AS_A_USER = ["setpriv", "--bounding-set=-dac_override"] if os.geteuid() == 0 else []


@pytest.fixture(autouse=True, scope="module")
def read_only():
    ours = [path for package in PACKAGES.glob("manille_*") for path in package.rglob("*")]
    modes = {path: path.stat().st_mode for path in [PACKAGES, *PACKAGES.glob("manille_*"), *ours]}
    for path, mode in modes.items():
        path.chmod(mode & ~(stat.S_IWUSR | stat.S_IWGRP | stat.S_IWOTH))
    assert subprocess.run([*AS_A_USER, "touch", PACKAGES / "manille_env/new"]).returncode != 0
    yield
    for path, mode in modes.items():
        path.chmod(mode)


@pytest.fixture(autouse=True)
def users_folder(tmp_path, monkeypatch):
    for name in ("train", "eval", "app"):
        (tmp_path / f"{name}.py").write_text(f"raise SystemExit('{name}.py was imported')")
    (tmp_path / "agents.py").write_text(
        "class Mine:\n    def act(self, view):\n        return view.legal_actions[0]"
    )
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("XDG_CACHE_HOME", str(Path(sys.prefix, "users-cache")))


def run(*command, status=0):
    done = subprocess.run([*AS_A_USER, *command], capture_output=True, text=True, timeout=900)
    assert done.returncode == status, done.stdout + done.stderr
    return done.stderr if status else done.stdout


class TestWithoutExtras:
    def test_the_environments_and_every_agent_run_with_no_torch(self):
        assert importlib.util.find_spec("torch") is None
        script = """
import gymnasium, manille_agents, manille_env
for name in manille_agents.agent_names():
    env = gymnasium.make("Manille-v0", partner=name, render_mode="rgb_array")
    env.step(env.reset(seed=0)[1]["action_mask"].argmax())
env.render()
gymnasium.make_vec("Macau-v0", 4).reset()
print(manille_env.__file__)
"""
        assert Path(run(sys.executable, "-c", script).strip()).is_relative_to(PACKAGES)

    def test_it_evaluates_the_users_agent(self):
        printed = run(
            MANILLE, "eval", "policy", "agents:Mine", "--deals=50", "--workers=2", "--json"
        )
        assert json.loads(printed)["ci95"][0] > 0

    @pytest.mark.parametrize(
        ("command", "extra"),
        [
            ("train", "train"),
            ("play", "table"),
            ("dataset cards-v0 basic", "dataset"),
            ("eval manille_agents.openspiel:ISMCTS basic", "openspiel"),
        ],
    )
    def test_a_missing_library_gives_the_command_that_installs_it(self, command, extra):
        (line,) = run(MANILLE, *command.split(), status=1).splitlines()
        assert f'pip install ".[{extra}]"' in line


class TestWithExtras:
    def test_it_trains_and_evaluates(self):
        run(sys.executable, "-m", "manille_app", "train", "--minutes=0.2", "--out=runs/first")
        assert json.loads(run(MANILLE, "eval", "runs/first", "random", "--json"))["ci95"][0] > 0

    def test_it_serves_the_table(self):
        command = [*AS_A_USER, MANILLE, "play", "agents:Mine", "--port=0", "--no-browser"]
        with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as server:
            try:
                address = re.search(r"http://127\.0\.0\.1:\d+/", server.stdout.readline())[0]
                get = build_opener(ProxyHandler({})).open
                script = re.search(r'src="([^"]+\.js)"', get(address).read().decode())[1]
                assert b"import" in get(address + script).read()
                assert b"agents:Mine" in get(address + "api/offer").read()
            finally:
                server.send_signal(signal.SIGINT)
