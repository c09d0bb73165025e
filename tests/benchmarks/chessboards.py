"""The classical tables, up to the first open board that is not proved: a section of run.py."""

from tables import heading, row

import placebots
from placebots import Rules

LIMIT, LARGEST = 60, 20
LARGE_SIDES = (30, 50, 100, 200)
PROBLEMS = {
    "most queens": Rules("queen"),
    "most queens on a torus": Rules("queen", wrap=True),
    "most kings": Rules("king"),
    "most knights": Rules("knight"),
    "most bishops": Rules("bishop"),
    "queens dominate": Rules("queen", goal="dominate"),
    "queens guard": Rules("queen", goal="guard"),
    "kings dominate": Rules("king", goal="dominate"),
    "knights dominate": Rules("knight", goal="dominate"),
}


def chessboards():
    heading("problem", "sides 1, 2, 3, ...", "larger sides", "first side not proved")
    for name, rules in PROBLEMS.items():
        values, larger, failed = [], [], "-"
        for side in (*range(1, LARGEST + 1), *LARGE_SIDES):
            (board,) = placebots.generate("open", side)
            result = placebots.solve(board, rules=rules, time_limit=LIMIT)
            if not result.proved:
                failed = "{}: from {} to {}".format(side, *sorted([result.value, result.bound]))
                break
            if side <= LARGEST:
                values.append(str(result.value))
            else:
                larger.append(f"{side}: {result.value:,}")
        row(name, ", ".join(values), "; ".join(larger) or "-", failed)
