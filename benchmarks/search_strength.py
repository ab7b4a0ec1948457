"""The search players' strength, as a Markdown table: python benchmarks/search_strength.py"""

import tyro

from manille_eval import evaluate

# A, B, who calls, the rules, the deals. It all takes about two hours of one core.
MATCHES = (
    ("champion-v1", "pimc-v1", "policy-v1", "manille", 1000),
    ("champion-v1", "pimc-v1", "policy-v1", "belgian", 1000),
    ("champion-v1", "policy-v1", None, "manille", 400),
    ("champion-v1", "policy-v1", None, "macau", 150),
    ("policy-v1", "pimc-v1", None, "manille", 1000),
    ("policy-v1", "pimc-v1", "policy-v1", "manille", 1000),
    ("pimc-v1", "basic-v1", "basic-v1", "manille", 1000),
    ("ismcts-v1", "basic-v1", "basic-v1", "manille", 500),
    ("oracle-v1", "policy-v1", "policy-v1", "manille", 1000),
)


def main(rows: tuple[int, ...] = (), seed: int = 2027, workers: int = 1) -> None:
    """Play all the matches, or only these rows of the table, counted from 0."""
    print("| A | B | `--calls` | `--rules` | `--deals` | Margin | Card margin |")
    print("|---|---|---|---|---|---|---|")
    for a, b, calls, rules, deals in [MATCHES[row] for row in rows] or MATCHES:
        r = evaluate(a, b, calls=calls, rules=rules, deals=deals, seed=seed, workers=workers)
        print(
            f"| {r.a} | {r.b} | {calls or ''} | {rules} | {deals:,}",
            f"| {r.margin:+.2f} ± {r.ci95[1] - r.margin:.2f}",
            f"| {r.card_margin:+.2f} ± {r.card_ci95[1] - r.card_margin:.2f} |",
            flush=True,
        )


if __name__ == "__main__":
    tyro.cli(main)
