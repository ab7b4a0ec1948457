"""Rates on a machine whose speed drifts: short turns for everybody, and medians."""

import statistics
import time
from collections.abc import Callable, Mapping
from typing import TypeAlias

Work: TypeAlias = Callable[[], int]
"""Does a little work, and returns the steps that it made."""


def rate(work: Work, seconds: float) -> float:
    done, start = 0, time.perf_counter()
    while (spent := time.perf_counter() - start) < seconds:
        done += work()
    return done / spent


def median_rates(works: Mapping[str, Work], rounds: int, seconds: float = 0.3) -> dict[str, float]:
    for work in works.values():
        work()  # compiles
        rate(work, seconds)  # lets a batch's lanes fall out of step, as they do in use
    rates: dict[str, list[float]] = {name: [] for name in works}
    for _ in range(rounds):
        for name, work in works.items():
            time.sleep(0.05)  # the last one's threads stop spinning
            rates[name].append(rate(work, seconds))
    return {name: statistics.median(found) for name, found in rates.items()}


def short(number: float) -> str:
    size, letter = (1e6, "M") if number >= 1e6 else (1e3, "k") if number >= 1e3 else (1, "")
    return f"{float(f'{number / size:.3g}'):g}{letter}"


def print_table(header: list[str], rows: list[list[str]]) -> None:
    lines = ["| " + " | ".join(row) + " |" for row in (header, *rows)]
    print(lines[0], "|---" + "|--:" * (len(header) - 1) + "|", *lines[1:], "", sep="\n", flush=True)
