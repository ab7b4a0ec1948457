"""The shipped agents against each other, as a Markdown table: python benchmarks/strength.py"""

import tyro

from manille_eval import evaluate

PRESETS = ("manille", "belgian", "macau")
MATCHES = (
    ("basic-v1", "random-v1", {}),
    ("expert-v1", "basic-v1", {}),
    ("policy-v1", "random-v1", {}),
    ("policy-v1", "basic-v1", {}),
    ("policy-v1", "expert-v1", {}),
    ("policy-v1+expert-v1", "expert-v1", {}),
    ("policy-v1", "expert-v1", {"calls": "expert-v1"}),
)


def main(deals: int = 5000, seed: int = 2027) -> None:
    print("| A | B |", " | ".join(f"`{preset}`" for preset in PRESETS), "|")
    print("|---|---|---|---|---|")
    for a, b, options in MATCHES:
        results = (evaluate(a, b, rules=p, deals=deals, seed=seed, **options) for p in PRESETS)
        margins = " | ".join(f"{r.margin:+.2f} ± {r.ci95[1] - r.margin:.2f}" for r in results)
        flags = "".join(f", `--{flag} {agent}`" for flag, agent in options.items())
        print(f"| `{a}`{flags} | `{b}` | {margins} |")


if __name__ == "__main__":
    tyro.cli(main)
