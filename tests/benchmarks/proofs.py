"""The prover beside solvers that prove nothing: a section of run.py."""

import json
import math
import time
from functools import cache
from statistics import geometric_mean

from tables import heading, row, shown

import placebots
from placebots import Problem, Rules
from placebots.model.settings import Settings
from placebots.run.methods import resolve
from placebots.run.runner import Run

QUEENS, GUARDS = Rules("queen"), Rules(goal="guard")
FIRST_SEED = 1000  # the prover was tuned on other boards


def random_boards(side, count, walls=0.2, grass=0.2):
    seeds = range(FIRST_SEED, FIRST_SEED + count)
    return [placebots.generate("random", side, seed=s, walls=walls, grass=grass)[0] for s in seeds]


@cache
def warm_up():
    """Load everything into the worker, and compile what is not yet cached."""
    for rules in (QUEENS, GUARDS):
        placebots.solve(placebots.generate("random", 60)[0], rules=rules, time_limit=1)
    for solver in ("cpsat", "scip"):
        placebots.solve(placebots.Board.parse("oo"), f"blocks:{solver}")


def ours(board, rules, limit):
    """The whole `solve`, its check included, and its time."""
    began = time.perf_counter()
    result = placebots.solve(board, rules=rules, time_limit=limit)
    return result, time.perf_counter() - began


def claim(board, rules, method, limit):
    """What a solver says, with no proof and no check."""
    with Run(Problem(board, rules), Settings(limit)) as run:
        return run.claim(resolve(method))


def solver_seconds(board, solver, limit, optimum=None):
    """Without building the model. Infinity if it does not claim the optimum in time."""
    said = claim(board, QUEENS, f"blocks:{solver}", limit)
    if said.claimed != "optimal":
        return math.inf
    assert optimum in (None, len(said.placement))
    return said.seconds["solve"]


def check_seconds(result):
    text = json.dumps(result.to_dict())
    began = time.perf_counter()
    assert placebots.check(result.board, json.loads(text)).status == result.status
    return time.perf_counter() - began


def queens(count=8, limit=12):
    warm_up()
    heading("queens 30×30", "optimum", "ours", "`check`", "CP-SAT", "lead")
    leads = []
    for seed, board in enumerate(random_boards(30, count), FIRST_SEED):
        result, seconds = ours(board, QUEENS, 60)
        assert result.status == "optimal"
        theirs = solver_seconds(board, "cpsat", limit, result.value)
        leads.append(min(theirs, limit) / seconds)
        times = seconds, check_seconds(result), theirs
        row(f"seed {seed}", result.value, *map(shown, times), lead(seconds, theirs, limit))
    row("geometric mean", "", "", "", "", f"{geometric_mean(leads):.1f}×")


def lead(mine, theirs, limit):
    """Their time over ours. Infinity stands for a run that did not finish."""
    if math.isinf(mine):
        return "-" if math.isinf(theirs) else f"under {theirs / limit:.1f}×"
    return f"{'over ' * math.isinf(theirs)}{min(theirs, limit) / mine:.1f}×"
