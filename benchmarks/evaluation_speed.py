"""Whole commands on two cores, start-up included: python benchmarks/evaluation_speed.py"""

import os
import subprocess
import sys
import tempfile
import time

COMMANDS = (
    "eval expert basic --deals 100000 --workers 2",
    "eval expert basic --deals 1000000 --workers 2",
    "eval policy-v1 expert --deals 100000 --workers 2",
    "benchmark policy-v1 --workers 2",
    "benchmark policy-v1 --workers 2 --rules macau",
    "benchmark policy-v2 --workers 2 --suite v2",
    "dataset cards/small-v0 expert --episodes 500",
    "dataset cards/large-v0 expert --episodes 5000",
)


def measure(command: str) -> tuple[float, float]:
    """Its seconds, and the peak memory of its largest process in MB."""
    with tempfile.TemporaryDirectory() as folder:
        start = time.perf_counter()
        process = subprocess.Popen(
            [sys.executable, "-m", "manille_app", *command.split()],
            cwd=folder,
            env=os.environ | {"MINARI_DATASETS_PATH": folder},
            stdout=subprocess.DEVNULL,
        )
        _, status, usage = os.wait4(process.pid, 0)
        if status:
            raise SystemExit(f"manille {command} failed")
        return time.perf_counter() - start, usage.ru_maxrss / 1024


if __name__ == "__main__":
    measure("eval policy-v1 expert --deals 10")  # compiles
    print("| Command | Seconds | Peak memory |\n|---|--:|--:|")
    for line in COMMANDS:
        print("| `manille {}` | {:.1f} | {:.0f} MB |".format(line, *measure(line)), flush=True)
