"""Why the prover stands on HiGHS: warm starts on it and on GLOP. A section of run.py."""

import random
import time

import highspy
import numpy as np
from ortools.linear_solver import pywraplp
from proofs import QUEENS, random_boards
from tables import heading, row, shown

from placebots import Problem

DIVES, DEPTH = 10, 10


def on_highs(cells, cliques):
    lp = highspy.Highs()
    lp.setOptionValue("output_flag", False)
    lp.setOptionValue("presolve", "off")
    lp.addVars(cells, np.zeros(cells), np.ones(cells))
    lp.changeColsCost(cells, np.arange(cells), -np.ones(cells))
    for clique in cliques:
        lp.addRow(-np.inf, 1, len(clique), clique, np.ones(len(clique)))

    def solve():
        lp.run()
        return -lp.getObjectiveValue()

    return solve, lambda cell, most: lp.changeColBounds(cell, 0, most)


def on_glop(cells, cliques):
    lp = pywraplp.Solver.CreateSolver("GLOP")
    lp.SetSolverSpecificParametersAsString("use_preprocessing:false use_dual_simplex:true")
    x = [lp.NumVar(0, 1, "") for _ in range(cells)]
    lp.Maximize(sum(x))
    for clique in cliques:
        lp.Add(sum(x[cell] for cell in clique) <= 1)

    def solve():
        lp.Solve()
        return lp.Objective().Value()

    return solve, lambda cell, most: x[cell].SetUb(most)


def lp_libraries():
    """The clique LP of queens 30×30, solved again each time that five more cells are emptied."""
    problem = Problem(random_boards(30, 1)[0], QUEENS)
    number = {cell: at for at, cell in enumerate(problem.cells)}
    cliques = [[number[cell] for cell in clique] for clique in problem.cliques]
    heading("LP library", "first solve", "each later one")
    totals = []
    for name, load in (("HiGHS", on_highs), ("GLOP", on_glop)):
        solve, limit = load(len(number), cliques)
        began, rng = time.perf_counter(), random.Random(0)
        total = solve()
        first = time.perf_counter()
        for _ in range(DIVES):
            emptied = rng.sample(range(len(number)), 5 * DEPTH)
            for depth in range(DEPTH):
                for cell in emptied[depth::DEPTH]:
                    limit(cell, 0)
                total += solve()
            for cell in emptied:
                limit(cell, 1)
        row(name, shown(first - began), shown((time.perf_counter() - first) / DIVES / DEPTH))
        totals.append(total)
    assert abs(totals[0] - totals[1]) < 1e-3
