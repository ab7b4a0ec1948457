"""A table as LaTeX, for a document that loads the booktabs package."""

from manille_eval.reports.report import Figure, Table, printable

_ESCAPES = str.maketrans(
    {sign: "\\" + sign for sign in "&%$#_{}"}
    | {sign: "{" + sign + "}" for sign in "-[*`'"}  # no ligatures, and no argument to a line's end
    | {"\\": r"\textbackslash{}", "~": r"\textasciitilde{}", "^": r"\textasciicircum{}"}
    | {"<": r"\textless{}", ">": r"\textgreater{}", "|": r"\textbar{}", "\u2212": "$-$"}
)


def latex_table(table: Table) -> str:
    header, *rows = (" & ".join(map(_cell, row)) + r" \\" for row in (table.header, *table.rows))
    lines = [
        r"% This table needs \usepackage{booktabs}.",
        f"% {printable(table.note)}",
        rf"\begin{{tabular}}{{l{'r' * (len(table.header) - 1)}}}",
        *(r"\toprule", header, r"\midrule", *rows, r"\bottomrule", r"\end{tabular}"),
    ]
    return "\n".join(lines) + "\n"


def _cell(cell: str | Figure) -> str:
    if isinstance(cell, Figure):
        return "$" + str(cell).replace("%", r"\%").replace("±", r"\pm") + "$"
    return printable(cell).translate(_ESCAPES)
