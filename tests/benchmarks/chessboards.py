"""The classical problems on open boards: sections of run.py."""

import math
from collections import defaultdict
from statistics import geometric_mean

from proofs import check_seconds, ours, warm_up
from tables import heading, row, shown

import placebots
from placebots import Board, Problem, Rules

SHIFT = 0.1  # seconds, added to both times of a ratio
GUARD, DOMINATE, TORUS = {"goal": "guard"}, {"goal": "dominate"}, {"wrap": True}
# Each with the optimum of its boards, by their sides.
SMALL = [
    ("queens guard a torus", Rules("queen", **GUARD, **TORUS), {7: 5, 8: 4, 9: 5}),
    ("queens dominate a torus", Rules("queen", **DOMINATE, **TORUS), {8: 4, 10: 5}),
    ("most queens on a torus", Rules("queen", **TORUS), {8: 6, 9: 7, 10: 9, 12: 10}),
    ("queens watch a flat board", Rules("queen", **DOMINATE), {8: 5, 12: 6}),
    ("queens watch a flat board", Rules("queen", **GUARD), {(11, 8): 6, 12: 7}),
    ("knights", Rules("knight", **DOMINATE, **TORUS), {8: 8, 9: 12}),
    ("knights", Rules("knight", **DOMINATE), {13: 28}),
    ("knights", Rules("knight", **GUARD), {12: 24}),
    ("knights", Rules("knight", **TORUS), {9: 27}),
    ("reach 1 dominates", Rules(reach=1, **DOMINATE), {12: 35, 14: 47}),
    ("reach 1 dominates", Rules(reach=1, **DOMINATE, **TORUS), {9: 18, 11: 27}),
    ("kings dominate a torus", Rules("king", **DOMINATE, **TORUS), {10: 14}),
    ("most kings on a torus", Rules("king", **TORUS), {13: 39}),
    ("bishops dominate", Rules("bishop", **DOMINATE), {10: 10}),
]


def open_board(side):
    rows, cols = side if isinstance(side, tuple) else (side, side)
    return Board(rows, cols, b"o" * rows * cols)


def cp_sat_seconds(board, rules, optimum, limit):
    """The better of the linearization levels 1 and 2, on one worker, and without the building."""
    from ortools.sat.python import cp_model

    problem, model = Problem(board, rules), cp_model.CpModel()
    x = {cell: model.new_bool_var("") for cell in problem.cells}
    for block in problem.blocks if rules.goal != "dominate" else ():
        model.add_at_most_one(x[cell] for cell in block)
    for cell, seen in problem.sight.items() if rules.goal != "most" else ():
        model.add_bool_or(x[each] for each in {cell, *seen})
    (model.maximize if rules.goal == "most" else model.minimize)(sum(x.values()))
    best = math.inf
    for level in (2, 1):
        solver = cp_model.CpSolver()
        solver.parameters.num_workers, solver.parameters.linearization_level = 1, level
        solver.parameters.max_time_in_seconds = min(best, limit)
        if solver.solve(model) == cp_model.OPTIMAL:
            assert solver.objective_value == optimum
            best = min(best, solver.wall_time)
    return best


def measured(limit):
    """For each board its group, its name, our time and CP-SAT's. A late run counts as the limit."""
    warm_up()
    placebots.solve(open_board(12), rules=Rules("queen", **GUARD))  # loads the compiled verifier
    for group, rules, optima in SMALL:
        for side, optimum in optima.items():
            board = open_board(side)
            result, seconds = ours(board, rules, limit)
            assert not result.proved or result.value == optimum
            times = (
                seconds if result.proved else math.inf,
                cp_sat_seconds(board, rules, optimum, limit),
            )
            yield group, f"{rules}, {board.rows}×{board.cols}", *times


def lead(times, limit):
    ratios = ((min(theirs, limit) + SHIFT) / (min(mine, limit) + SHIFT) for mine, theirs in times)
    return f"{geometric_mean(ratios):.2g}×"


def small_boards(limit=3):
    """25 open boards: our whole `solve`, with its proof and check, beside CP-SAT's bare claim.

    CP-SAT has one worker, an `at_most_one` for each line, a `bool_or` for each cell, and the better
    of two settings. The lead is the geometric mean of (its time + 0.1 s) / (ours + 0.1 s), where a
    run that is late counts as the limit.
    """
    groups = defaultdict(list)
    for group, _, *times in measured(limit):
        groups[group].append(times)
    groups["all"] = [times for group in groups.values() for times in group]
    heading("problem", "boards", "ours, slowest", "CP-SAT, slowest", "lead")
    for group, times in groups.items():
        slowest = map(max, zip(*times, strict=True))
        row(group, len(times), *map(shown, slowest), lead(times, limit))


def each_small_board(limit=10):
    """The same board by board, with a longer limit. It takes about three minutes."""
    heading("board", "ours", "CP-SAT", "lead")
    everything = []
    for _, name, *times in measured(limit):
        everything.append(times)
        row(name, *map(shown, times), lead([times], limit))
    row("all", "", "", lead(everything, limit))


LARGEST = 20
PROBLEMS = {
    "most queens on a torus": Rules("queen", **TORUS),
    "queens dominate": Rules("queen", **DOMINATE),
    "queens guard": Rules("queen", **GUARD),
    "queens dominate a torus": Rules("queen", **DOMINATE, **TORUS),
    "queens guard a torus": Rules("queen", **GUARD, **TORUS),
    "knights dominate": Rules("knight", **DOMINATE),
    "reach 1 dominates": Rules(reach=1, **DOMINATE),
}


def chessboards(limit=25):
    """Each side in turn, up to 20 or to the first that is not proved. It takes four minutes."""
    warm_up()
    heading("problem", "sides 1, 2, 3, ...", "the last took", "`check`", "first side not proved")
    for name, rules in PROBLEMS.items():
        values, failed = [], "-"
        for side in range(1, LARGEST + 1):
            result, seconds = ours(open_board(side), rules, limit)
            if not result.proved:
                failed = "{}: from {} to {}".format(side, *sorted([result.value, result.bound]))
                break
            values.append(str(result.value))
            last = result, seconds
        row(name, ", ".join(values), shown(last[1]), shown(check_seconds(last[0])), failed)
