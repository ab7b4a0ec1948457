"""The time and the memory of exact evaluation: python benchmarks/exact_speed.py

Each case runs in a process of its own, after a small game has loaded the compiled code.
"""

import resource
import time
from concurrent.futures import ProcessPoolExecutor

from manille_eval import exploit_exactly
from timing import print_table

CASES = (
    (2, None, "expert"),
    (2, None, "policy-v1"),
    (3, "hearts", "random"),
    (3, "hearts", "expert"),
    (3, "hearts", "policy-v1"),
    (3, "null", "expert"),
)


def measure(hand_size: int, contract: str | None, agent: str) -> list[str]:
    exploit_exactly(agent, rules="manille,hand_size=2", contract="hearts")
    wall, cpu = time.perf_counter(), time.process_time()
    found = exploit_exactly(agent, rules=f"manille,hand_size={hand_size}", contract=contract)
    wall, cpu = time.perf_counter() - wall, time.process_time() - cpu
    peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss * 1024  # Linux counts in KiB
    figures = (f"{found.nash_conv:.2f}", f"{wall:.1f}", f"{cpu:.1f}", f"{peak / 1e9:.1f}")
    return [str(hand_size), contract or "calls", f"`{agent}`", *figures]


def main() -> None:
    with ProcessPoolExecutor(1, max_tasks_per_child=1) as pool:
        rows = [pool.submit(measure, *case).result() for case in CASES]
    header = ["`hand_size`", "Contract", "Agent", "NashConv", "Seconds", "CPU seconds", "Peak GB"]
    print_table(header, rows)


if __name__ == "__main__":
    main()
