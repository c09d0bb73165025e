"""Robot maps under a time limit, and published puzzles: sections of run.py."""

import json
import threading
import time
from contextlib import contextmanager, suppress

import numpy as np
import psutil
from outside import outside_file
from proofs import GUARDS, QUEENS, claim, warm_up
from tables import heading, row, shown

import placebots
from placebots import Board, Problem, Rules
from placebots.process import close_all
from placebots.verifier import Rejected, placement_value

LIMIT = 15
COVER = Rules(goal="cover", budget=10)
MAPS = [
    *("maze-32-32-2.map", "room-32-32-4.map", "den312d.map", "room-64-64-8.map"),
    *("warehouse-10-20-10-2-1.map", "tb3_sandbox.yaml", "maze-128-128-2.map", "brc202d.map"),
    *("Berlin_1_256.map", "orz900d.map", "depot.yaml"),
]


@contextmanager
def peak_memory():
    """The most bytes that this process and its workers held together, sampled every 0.1 s."""
    peak, over = [0], threading.Event()

    def sample():
        me = psutil.Process()
        while not over.wait(0.1):
            with suppress(psutil.Error):
                held = sum(each.memory_info().rss for each in [me, *me.children(recursive=True)])
                peak[0] = max(peak[0], held)

    thread = threading.Thread(target=sample)
    thread.start()
    yield peak
    over.set()
    thread.join()


def fresh_solve(board, rules, limit=LIMIT):
    """In a new worker, as a command has: the result, the peak, and the time to the first answer."""
    close_all()
    reports = []
    with peak_memory() as peak:
        result = placebots.solve(board, rules=rules, time_limit=limit, progress=reports.append)
    close_all()
    return result, peak[0], reports[0].seconds


def greedy(board, rules):
    """Again and again the cell that sees the fewest free cells, or to watch, the most."""
    problem = Problem(board, rules)
    number = {cell: at for at, cell in enumerate(problem.cells)}
    members = [np.array([number[cell] for cell in block]) for block in problem.blocks]
    lines = [[] for _ in number]
    for line, cells in enumerate(members):
        for cell in cells:
            lines[cell].append(line)
    lines = np.array(lines).T
    free, in_line, robots = np.ones(len(number), bool), np.array(list(map(len, members))), 0
    while free.any() and robots != rules.budget:
        seen = in_line[lines].sum(axis=0) - (len(lines) - 1) * free
        if rules.goal != "cover":
            seen = np.where(free, seen if rules.goal == "guard" else -seen, -np.inf)
        hit = np.unique(np.concatenate([members[line] for line in lines[:, seen.argmax()]]))
        np.subtract.at(in_line, lines[:, hit[free[hit]]].ravel(), 1)
        free[hit] = False
        robots += 1
    return int((~free).sum()) if rules.goal == "cover" else robots


def by_cpsat(board, rules, formulation):
    said = claim(board, rules, f"{formulation}:cpsat", LIMIT)
    with suppress(Rejected):
        value = placement_value(board, rules, said.placement)
        return f"{value}{', claimed best' if said.claimed == 'optimal' else ''}"
    return "none"


def on_real_maps(title, rules, formulation):
    warm_up()
    heading(title, "open cells", "greedy", "CP-SAT", "ours", "bound", "gap", "time", "peak")
    for name in MAPS:
        if path := outside_file(name):
            (board,) = placebots.read(path)
            result, peak, _ = fresh_solve(board, rules)
            low, high = sorted([result.value, result.bound])
            gap = "**proved**" if result.proved else f"{1 - low / high:.1%}"
            peers = greedy(board, rules), by_cpsat(board, rules, formulation)
            cost = f"{sum(result.seconds.values()):.1f} s", f"{peak / 1e6:.0f} MB"
            row(
                f"`{path.stem}`",
                f"{board.open_cells:,}",
                *peers,
                result.value,
                result.bound,
                gap,
                *cost,
            )


def real_queens():
    on_real_maps("queens", QUEENS, "blocks")


def real_guards():
    on_real_maps("guards", GUARDS, "compact")


def real_cover():
    on_real_maps("cover with 10", COVER, "compact")


def real_growth():
    if (path := outside_file("Berlin_1_256.map")) is None:
        return
    warm_up()
    (berlin,) = placebots.read(path)
    tenfold = Board.from_array(np.tile(berlin.to_arrays()[0], (2, 5)))
    heading("Berlin", "open cells", "first answer", "peak", "value", "bound")
    for name, rules in (("queens", QUEENS), ("guards", GUARDS)):
        for board in (berlin, tenfold):
            result, peak, first = fresh_solve(board, rules)
            cost = shown(first), f"{peak / 1e6:.0f} MB"
            row(name, f"{board.open_cells:,}", *cost, result.value, result.bound)


def puzzles():
    """Light Up: each published solution must be found, and proved to be the only one."""
    if (path := outside_file("janko.json")) is None:
        return
    warm_up()
    times, right = [], 0
    for puzzle in json.loads(path.read_text())["data"].values():
        began = time.perf_counter()
        found = placebots.count(Board.parse(puzzle["problem"], "akari"), rules=GUARDS)
        times.append(time.perf_counter() - began)
        grid = [line.split() for line in puzzle["solution"].splitlines()[1:]]
        lamps = tuple((r, c) for r, line in enumerate(grid) for c, s in enumerate(line) if s == "o")
        right += bool(found.unique and found.placements == (lamps,))
    heading("puzzles", "the published lamps, proved unique", "in all", "median", "slowest")
    row(len(times), right, *map(shown, (sum(times), np.median(times), max(times))))
