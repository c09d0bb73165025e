"""Problems in which robots must watch, and local lemmas close the gap: sections of run.py."""

import math
import time

import numpy as np
from ortools.sat.python import cp_model
from outside import outside_file
from proofs import FIRST_SEED, GUARDS, check_seconds, ours, warm_up
from real_maps import fresh_solve
from tables import heading, row, shown

import placebots
from placebots import Board, Problem, Rules

ROOKS, QUEENS = Rules(goal="dominate"), Rules("queen", goal="dominate")


def real_map(name):
    return (path := outside_file(name)) and placebots.read(path)[0]


def transposed(board):
    cells = np.frombuffer(board.cells, np.uint8).reshape(board.rows, board.cols)
    return Board(board.cols, board.rows, cells.T.tobytes())


def open_board(rows, cols=None):
    return Board(rows, cols or rows, b"o" * rows * (cols or rows))


def floor_of_rooms(seed, rooms=9):
    """Rooms of 4 to 8 cells a side. Three walls in four have a door."""
    random = np.random.default_rng(seed)
    across, down = (np.cumsum([0, *random.integers(5, 10, rooms)]) for _ in range(2))
    cells = np.full((across[-1] + 1, down[-1] + 1), ord("o"), np.uint8)
    cells[across] = cells[:, down] = ord("#")
    for view, walls, ends in ((cells, across, down), (cells.T, down, across)):
        for wall in walls[1:-1]:
            doors = random.integers(ends[:-1] + 1, ends[1:])
            view[wall, doors[random.random(rooms) < 0.75]] = ord("o")
    return Board(*cells.shape, cells.tobytes())


def cpsat_with_block_sums(board, limit):
    """The time of its unproved claim, without building the model, and the value.

    A block takes one robot at most here, as for guards. With larger sums it finishes far later.
    """
    problem, model = Problem(board, ROOKS), cp_model.CpModel()
    robot = {cell: model.new_bool_var("") for cell in problem.cells}
    sums = {cell: [] for cell in problem.cells}
    for block in problem.blocks:
        total = model.new_bool_var("")
        model.add(total == sum(robot[cell] for cell in block))
        for cell in block:
            sums[cell].append(total)
    for cell, own in sums.items():
        model.add(sum(own) - (len(own) - 1) * robot[cell] >= 1)
    model.minimize(sum(robot.values()))
    solver = cp_model.CpSolver()
    solver.parameters.num_workers, solver.parameters.max_time_in_seconds = 1, limit
    solver.parameters.linearization_level = 2  # or else one worker all but ignores the LP
    began = time.perf_counter()
    is_claimed = solver.solve(model) == cp_model.OPTIMAL
    return time.perf_counter() - began if is_claimed else math.inf, solver.objective_value


def rooks_dominate(limit=30):
    warm_up()
    heading("rooks dominate", "optimum", "ours", "`check`", "CP-SAT", "lead")
    for name in ("warehouse-10-20-10-2-1", "maze-128-128-2", "den312d"):
        if board := real_map(f"{name}.map"):
            for title, each in ((f"`{name}`", board), ("transposed", transposed(board))):
                result, seconds = ours(each, ROOKS, limit)
                theirs, value = cpsat_with_block_sums(each, limit)
                assert result.bound <= value
                times = seconds if result.proved else math.inf, check_seconds(result), theirs
                lead = f"{'over ' * (theirs == math.inf)}{min(theirs, limit) / times[0]:.1f}×"
                row(title, result.value, *map(shown, times), lead)


def gaps(title, cases):
    warm_up()
    heading(title, "limit", "value", "bound", "gap", "time", "`check`", "peak")
    for name, board, rules, limit in cases:
        if board:
            result, peak, _ = fresh_solve(board, rules, limit)
            low, high = sorted([result.value, result.bound])
            gap = "**proved**" if result.proved else f"{1 - low / high:.1%}"
            times = sum(result.seconds.values()), check_seconds(result)
            figures = result.value, result.bound, gap, *map(shown, times)
            row(name, f"{limit} s", *figures, f"{peak / 1e6:.0f} MB")


def on_maps(rules, limit, *files):
    return [(f"`{file.split('.')[0]}`", real_map(file), rules, limit) for file in files]


def guards_in_a_minute():
    large = "tb3_sandbox.yaml", "brc202d.map", "Berlin_1_256.map", "orz900d.map", "depot.yaml"
    gaps("rook guards", on_maps(GUARDS, 60, *large))


def queens_dominate():
    maps = "den312d.map", "room-64-64-8.map", "maze-128-128-2.map", "Berlin_1_256.map"
    gaps("queens dominate", on_maps(QUEENS, 15, *maps) + on_maps(QUEENS, 60, "room-64-64-8.map"))


def open_rooms(limit=30):
    warm_up()
    covers = [(open_board(side), budget) for side in (8, 12, 20, 33) for budget in (2, 5, 7, 10)]
    groups = {
        "rook guards, floors of 9×9 rooms": [
            (floor_of_rooms(seed), GUARDS) for seed in range(FIRST_SEED, FIRST_SEED + 5)
        ],
        "rook guards, open boards to 120×120": [
            (open_board(*sides), GUARDS) for sides in ((30,), (60,), (50, 110), (120,))
        ],
        "2 to 10 rooks cover open boards to 33×33": [
            (board, Rules(goal="cover", budget=budget)) for board, budget in covers
        ],
        "queens dominate 8×11 and 11×8": [(open_board(8, 11), QUEENS), (open_board(11, 8), QUEENS)],
        "knights dominate a 7×7 torus": [
            (open_board(7), Rules("knight", goal="dominate", wrap=True))
        ],
        "most kings on a 17×17 torus": [(open_board(17), Rules("king", wrap=True))],
        "rooks of reach 1 dominate 14×14": [(open_board(14), Rules(goal="dominate", reach=1))],
    }
    heading(f"limit {limit} s", "proved", "slowest `solve`", "slowest `check`")
    for name, cases in groups.items():
        results, times = zip(*(ours(board, rules, limit) for board, rules in cases), strict=True)
        proved = f"{sum(result.proved for result in results)} of {len(cases)}"
        row(name, proved, shown(max(times)), shown(max(map(check_seconds, results))))
