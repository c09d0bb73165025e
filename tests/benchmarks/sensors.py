"""The fewest sensors that watch a floor: sections of run.py."""

import time
from functools import cache
from pathlib import Path

import numpy as np
from outside import outside_file
from proofs import FIRST_SEED, claim
from real_maps import peak_memory
from tables import heading, row, shown

import placebots
from placebots import Board, Problem, Rules
from placebots.formulations import too_large
from placebots.process import close_all

LIMIT = 30
OFFICE = Path(__file__).parents[2] / "instances" / "floor-plan.png"
SENSORS = Rules("sensor", goal="dominate")
SMALL = ("room-32-32-4.map", "den312d.map", "room-64-64-8.map", "warehouse-10-20-10-2-1.map")
LARGE = {"tb3_sandbox.yaml": 1, "depot.yaml": 5, "Berlin_1_256.map": 1}  # and the size of a cell


@cache
def warm_up():
    (office,) = placebots.read(OFFICE, cell=20, main_area=True)
    for method in ("branch-and-cut", "blocks:highs", "blocks:cpsat"):
        placebots.solve(office, method, rules=SENSORS, time_limit=LIMIT)


def floors():
    (office,) = placebots.read(OFFICE, cell=10)
    yield "office", office, SENSORS
    yield "office, reach 8", office, Rules("sensor", 8, goal="dominate")
    yield "office, reach 8, demand 2", office, Rules("sensor", 8, goal="dominate", demand=2)
    yield "office, `--cell 4`", placebots.read(OFFICE, cell=4)[0], SENSORS
    for path in filter(None, map(outside_file, SMALL)):
        yield f"`{path.stem}`", placebots.read(path)[0], SENSORS
    for side in (60, 100):
        (rooms,) = placebots.generate("rooms", side, seed=FIRST_SEED + 1)
        yield f"`rooms` {side}×{side}", rooms, SENSORS
    yield "office, `cover` by 5", office, Rules("sensor", goal="cover", budget=5)


def on_the_whole_model(board, rules, solver, ours, optimum):
    """The solver's own time until it claims the optimum, without the building of the model."""
    if too_large(Problem(board, rules), "blocks"):
        return "too large"
    said = claim(board, rules, f"blocks:{solver}", LIMIT)
    if said.claimed != "optimal":
        return f"late, over {LIMIT / ours:.0f}×"
    assert rules.budget or len(said.placement) == optimum
    return f"{shown(said.seconds['solve'])}, {said.seconds['solve'] / ours:.1f}×"


def sensors():
    warm_up()
    heading("sensors", "open cells", "optimum", "rows cited", "proved in", "HiGHS", "CP-SAT")
    for name, board, rules in floors():
        began = time.perf_counter()
        result = placebots.solve(board, rules=rules, time_limit=LIMIT)
        ours = time.perf_counter() - began
        cited = sum("row" in lemma for lemma in result.certificate["lemmas"])
        optimum = result.value if result.proved else f"{result.bound}..{result.value}"
        peers = [
            on_the_whole_model(board, rules, solver, ours, result.value)
            for solver in ("highs", "cpsat")
        ]
        row(name, f"{board.open_cells:,}", optimum, cited, shown(ours), *peers)


def large_floors():
    for name, cell in LARGE.items():
        if path := outside_file(name):
            (board,) = placebots.read(path, cell=cell, main_area=True)
            yield f"`{path.stem}`", board
    yield "ten Berlins", Board.from_array(np.tile(board.to_arrays()[0], (2, 5)))


def large_sensors():
    """Each in a new worker, as a command has."""
    warm_up()
    heading("sensors", "open cells", "first answer", "then", "in 30 s", "bound", "peak")
    for name, board in large_floors():
        close_all()
        reports = []
        with peak_memory() as peak:
            result = placebots.solve(
                board, rules=SENSORS, time_limit=LIMIT, progress=reports.append
            )
        first = next(report for report in reports if report.value is not None)
        figures = shown(first.seconds), first.value, result.value, result.bound
        row(name, f"{board.open_cells:,}", *figures, f"{peak[0] / 1e6:.0f} MB")
