import os
import shlex

# The suite runs one process a core, and threads that spin while they wait would starve the others.
os.environ.setdefault("OMP_WAIT_POLICY", "passive")
os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")

import pytest
from hypothesis import settings

from manille_app.cli import main

settings.register_profile("seeded", derandomize=True, deadline=None, database=None, max_examples=60)
settings.register_profile("soak", settings.get_profile("seeded"), max_examples=3000)


def pytest_addoption(parser):
    parser.addoption("--soak", action="store_true", help="ten million deals, and long fuzzing")


def pytest_configure(config):
    settings.load_profile("soak" if config.getoption("soak") else "seeded")


@pytest.fixture(params=["manille", "belgian", "macau"])
def preset(request):
    return request.param


@pytest.fixture
def manille(capsys, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)

    def run(line, status=0):
        assert main(shlex.split(line)) == status
        return capsys.readouterr()

    return run
