"""Ray asks cloud metadata addresses as it starts, so tests start it where it reaches no network."""

import os
import subprocess

import pytest

# Before a command, this runs it in a network namespace with nothing but loopback.
ISOLATED = [
    "unshare",
    "--map-root-user",
    "--net",
    "sh",
    "-c",
    'ip link set lo up && exec "$@"',
    "-",
]


def can_isolate():
    try:
        return subprocess.run([*ISOLATED, "true"], capture_output=True).returncode == 0
    except FileNotFoundError:
        return False


needs_namespaces = pytest.mark.skipif(
    not os.environ.get("MANILLE_NAMESPACES") and not can_isolate(),
    reason="needs unshare, ip and network namespaces",
)
