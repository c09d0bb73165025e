"""Graphs against CP-SAT: a section of run.py."""

import math
import runpy
import time
from pathlib import Path
from statistics import geometric_mean

import networkx as nx
from ortools.sat.python import cp_model
from outside import outside_file
from tables import heading, row, shown

import placebots
from placebots import Board, Problem, Rules

LIMIT = 10
PACE_SIZES = (20, 50, 100, 150, 200, 250, 300)


def ours(board, limit=LIMIT, **rules):
    began = time.perf_counter()
    result = placebots.solve(board, rules=Rules(**rules), time_limit=limit)
    return time.perf_counter() - began if result.proved else math.inf, result


def cp_sat(board, goal):
    model = cp_model.CpModel()
    x = [model.new_bool_var("") for _ in board.cells]
    if goal == "most":
        for one, other in board.edges:
            model.add_at_most_one(x[one], x[other])
        model.maximize(sum(x))
    else:
        for vertex, others in enumerate(board.neighbours):
            model.add_bool_or([x[each] for each in (vertex, *others)])
        model.minimize(sum(x))
    solver = cp_model.CpSolver()
    solver.parameters.num_workers = 1
    solver.parameters.linearization_level = 2
    solver.parameters.max_time_in_seconds = LIMIT
    is_optimal = solver.solve(model) == cp_model.OPTIMAL
    return solver.wall_time, solver.objective_value if is_optimal else None


def against_cp_sat(name, boards, goal):
    mine = [ours(board, goal=goal) for board in boards]
    theirs = [cp_sat(board, goal) for board in boards]
    pairs = list(zip(mine, theirs, strict=True))
    assert all(value in (None, result.value) for (_, result), (_, value) in pairs)
    lead = geometric_mean(peer / own for (own, _), (peer, _) in pairs)
    values = ", ".join(str(result.value) for _, result in mine)
    slowest = [shown(max(seconds for seconds, _ in runs)) for runs in (mine, theirs)]
    row(name, values, slowest[0], f"CP-SAT: {slowest[1]}", f"{lead:.1f}")


def restated(name, board, goal, **rules):
    pairs = Problem(board, Rules(**rules)).pairs
    seconds, result = ours(Board.from_graph(pairs), goal=goal)
    built_in, same = ours(board, goal=goal, **rules)
    assert result.value == same.value
    lead = f"{built_in / seconds:.1f}"
    row(f"{name}, as a graph", result.value, shown(seconds), f"as a map: {shown(built_in)}", lead)


def graphs():
    """One thread, warm; our time includes the proof and its check, and CP-SAT proves nothing.

    CP-SAT has one worker, `linearization_level` 2 and 10 s. The lead is the peer's time over ours.
    For the seven Bremen graphs of PACE 2025, of 32 to 311 vertices, it is a geometric mean, and the
    times are the longest. The random graph has 300,000 edges.
    """
    heading("problem", "optimum", "time", "peer", "lead")
    for goal in ("most", "dominate"):
        ours(Board.from_graph(nx.grid_2d_graph(5, 5, periodic=True)), goal=goal)
    files = [outside_file(f"bremen_subgraph_{size}.gr") for size in PACE_SIZES]
    if all(files):
        boards = [placebots.read(file)[0] for file in files]
        against_cp_sat("Bremen, independent set", boards, "most")
        against_cp_sat("Bremen, dominating set", boards, "dominate")
    cube = runpy.run_path(str(Path(__file__).parents[2] / "examples" / "cube.py"))["board"]
    against_cp_sat("most queens in a cube of side 5", [cube(5)], "most")
    (square,) = placebots.generate("open", 12)
    restated("queens dominate 12×12", square, "dominate", piece="queen")
    restated("reach 1 dominates 12×12", square, "dominate", reach=1)
    restated("most queens, random 25×25", *placebots.generate("random", 25), "most", piece="queen")
    sparse = Board.from_graph(nx.gnm_random_graph(100_000, 300_000, seed=0))
    for name, goal in {"independent set": "most", "dominating set": "dominate"}.items():
        _, result = ours(sparse, 12, goal=goal)
        ends = "{:,} to {:,}".format(*sorted([result.value, result.bound]))
        row(f"100,000 random vertices, {name}", ends, "a limit of 12 s", "-", "-")
