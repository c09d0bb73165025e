"""The prover beside solvers that prove nothing, and beside exact SCIP: sections of run.py."""

import json
import math
import shutil
import subprocess
import tempfile
import time
from functools import cache
from pathlib import Path
from statistics import geometric_mean

from outside import outside_file
from tables import heading, row, shown

import placebots
from placebots import Problem, Rules
from placebots.model.settings import Settings
from placebots.run.methods import resolve
from placebots.run.runner import Run

QUEENS, GUARDS = Rules("queen"), Rules(goal="guard")
FIRST_SEED = 1000  # the prover was tuned on other boards
EXACT_SCIP = """set exact enable TRUE
set presolving emphasis off
set separating emphasis off
set conflict enable FALSE
set certificate filename scip.vipr
set limits time {limit}
read model.lp
optimize
quit
"""


def random_boards(side, count, walls=0.2, grass=0.2):
    seeds = range(FIRST_SEED, FIRST_SEED + count)
    return [placebots.generate("random", side, seed=s, walls=walls, grass=grass)[0] for s in seeds]


@cache
def warm_up():
    """Load everything into the worker, and compile what is not yet cached."""
    for rules in (QUEENS, GUARDS):
        placebots.solve(placebots.generate("random", 60)[0], rules=rules, time_limit=15)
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


def queens():
    warm_up()
    heading("queens 30×30", "optimum", "ours", "`check`", "CP-SAT", "SCIP", "lead")
    leads = []
    for seed, board in enumerate(random_boards(30, 10), FIRST_SEED):
        result, seconds = ours(board, QUEENS, 120)
        assert result.status == "optimal"
        cpsat = solver_seconds(board, "cpsat", 120, result.value)
        scip = solver_seconds(board, "scip", min(cpsat, 120), result.value)
        leads.append(min(cpsat, scip, 120) / seconds)
        times = seconds, check_seconds(result), cpsat, scip
        row(f"seed {seed}", result.value, *map(shown, times), f"{leads[-1]:.1f}×")
    print(f"\nLead over the faster solver: {geometric_mean(leads):.1f}×")


def hard_queens():
    warm_up()
    heading("queens, 120 s", "value", "bound", "ours", "CP-SAT", "SCIP")
    for side, count in ((35, 3), (40, 2)):
        for seed, board in enumerate(random_boards(side, count), FIRST_SEED):
            result, seconds = ours(board, QUEENS, 120)
            times = [seconds if result.proved else math.inf]
            times += [solver_seconds(board, solver, 120) for solver in ("cpsat", "scip")]
            row(f"{side}×{side}, seed {seed}", result.value, result.bound, *map(shown, times))


def exact_scip(limit=120):
    """It needs a `scip` with exact mode on the PATH, such as conda-forge's."""
    if shutil.which("scip") is None:
        print("\nexact_scip is skipped: there is no scip on the PATH")
        return
    warm_up()
    heading("queens 25×25", "ours", "exact SCIP", "lead", "our VIPR file", "SCIP's")
    for seed, board in enumerate(random_boards(25, 4), FIRST_SEED):
        with tempfile.TemporaryDirectory() as name:
            folder = Path(name)
            began = time.perf_counter()
            placebots.export(board, folder / "ours.vipr", rules=QUEENS)
            mine = time.perf_counter() - began
            placebots.export(board, folder / "model.lp", rules=QUEENS)
            began = time.perf_counter()
            script = EXACT_SCIP.format(limit=limit)
            log = subprocess.check_output(["scip"], input=script, text=True, cwd=folder)
            theirs = time.perf_counter() - began
            sizes = [(folder / f"{who}.vipr").stat().st_size / 1e6 for who in ("ours", "scip")]
        least = "" if "optimal solution found" in log else "over "
        times = shown(mine), least + shown(theirs), f"{least}{theirs / mine:.0f}×"
        row(f"seed {seed}", *times, *(f"{size:.2f} MB" for size in sizes))


def variants():
    warm_up()
    open_boards = [placebots.generate("open", side)[0] for side in range(1, 21)]
    groups = {
        "kings, open boards to 20×20": (open_boards, Rules("king")),
        "guards, open boards to 20×20": (open_boards, GUARDS),
        "queens 100×100, walls 0.5, grass 0.1": (random_boards(100, 10, 0.5, 0.1), QUEENS),
        "guards 60×60": (random_boards(60, 10), GUARDS),
        "knights 200×200, grass 0.15": (random_boards(200, 3, 0, 0.15), Rules("knight")),
    }
    if room := outside_file("room-32-32-4.map"):
        groups["queens, `room-32-32-4`"] = placebots.read(room), QUEENS
        groups["guards, `room-32-32-4`"] = placebots.read(room), GUARDS
    heading("limit 20 s", "proved", "slowest `solve`", "slowest `check`")
    for name, (boards, rules) in groups.items():
        results, times = zip(*(ours(board, rules, 20) for board in boards), strict=True)
        proved = f"{sum(result.proved for result in results)} of {len(boards)}"
        row(name, proved, shown(max(times)), shown(max(map(check_seconds, results))))
