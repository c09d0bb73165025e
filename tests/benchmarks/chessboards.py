"""The classical tables, up to the first open board that is not proved: sections of run.py."""

import time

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


def counts():
    heading("problem", "value", "count", "distinct", "seconds")
    (chessboard,) = placebots.generate("open", 8)
    problems = {
        "most queens, 8×8": (chessboard, Rules("queen")),
        "queens dominate, 8×8": (chessboard, Rules("queen", goal="dominate")),
        "one row of 300": (placebots.Board.parse("o" * 300), Rules()),
        "one row of 3,000": (placebots.Board.parse("o" * 3000), Rules()),
    }
    placebots.count(chessboard, rules=Rules("queen"))  # to load the search
    for name, (board, rules) in problems.items():
        began = time.perf_counter()
        found = placebots.count(board, rules=rules)
        seconds = f"{time.perf_counter() - began:.1f}" if found.proved else "not proved"
        row(name, found.value, f"{found.count:,}", f"{found.distinct:,}", seconds)
