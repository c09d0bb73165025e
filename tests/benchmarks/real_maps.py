"""Robot maps under a time limit, and published puzzles: sections of run.py."""

import json
import math
import threading
import time
from contextlib import contextmanager, suppress

import numpy as np
import psutil
from outside import outside_file
from proofs import GUARDS, QUEENS, claim, lead, ours, warm_up
from tables import heading, row, shown

import placebots
from placebots import Board, Rules
from placebots.verifier import Rejected, placement_value

LIMIT = 8
# The rules, and the formulation on which CP-SAT is fastest.
PROBLEMS = {
    "most queens": (QUEENS, "blocks"),
    "rooks guard": (GUARDS, "compact"),
    "ten rooks cover": (Rules(goal="cover", budget=10), "compact"),
}
MAPS = ("den312d", "warehouse-10-20-10-2-1", "Berlin_1_256")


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


def real_maps():
    warm_up()
    heading("map", "problem", "value", "bound", "ours", "CP-SAT's value", "CP-SAT", "lead")
    for path in filter(None, (outside_file(f"{name}.map") for name in MAPS)):
        (board,) = placebots.read(path)
        for title, (rules, formulation) in PROBLEMS.items():
            result, mine = ours(board, rules, LIMIT)
            said, value = claim(board, rules, f"{formulation}:cpsat", LIMIT), "none"
            with suppress(Rejected):
                value = placement_value(board, rules, said.placement)
            mine = mine if result.proved else math.inf
            theirs = said.seconds["solve"] if said.claimed == "optimal" else math.inf
            figures = result.value, result.bound, shown(mine), value, shown(theirs)
            had = said.seconds["solve"] if result.proved else LIMIT  # of the side that is late
            row(f"`{path.stem.partition('-')[0]}`", title, *figures, lead(mine, theirs, had))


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
