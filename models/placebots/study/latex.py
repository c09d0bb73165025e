"""Tables for print."""

from collections.abc import Sequence

from placebots.formats.tables import numeric_columns

LATEX = str.maketrans(
    {mark: rf"\{mark}" for mark in "#$%&_{}"}
    | {mark: f"{{{mark}}}" for mark in "[]*"}  # after \\ these would be its arguments
    | {"\\": r"\textbackslash{}", "^": r"\textasciicircum{}", "~": r"\textasciitilde{}"}
    | {"<": r"\textless{}", ">": r"\textgreater{}", "|": r"\textbar{}", "×": r"$\times$"}
    | dict.fromkeys(map(chr, range(32)), " ")
)


def latex(rows: Sequence[Sequence[str]]) -> str:
    """A tabular that needs no package."""
    sides = "".join("r" if numeric else "l" for numeric in numeric_columns(rows))
    head, *body = (" & ".join(entry.translate(LATEX) for entry in row) + r" \\" for row in rows)
    parts = [rf"\begin{{tabular}}{{{sides}}}", head, *(["\n".join(body)] if body else [])]
    return "\n\\hline\n".join([*parts, "\\end{tabular}\n"])
