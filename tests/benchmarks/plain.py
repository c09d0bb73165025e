"""The plain problem beside other libraries' matching and max-flow: a section of run.py."""

import math
import multiprocessing
import time

import numpy as np
from peers import PEERS
from tables import heading, row, shown

import placebots

SIDE, DEADLINE = 1000, 3
REPEATS, ENOUGH_SECONDS = 7, 0.7
SHARES = [(0.05, 0), (0.2, 0.2), (0.1, 0.6), (0.4, 0)]
MAPS = {f"random {w}, {g}": {"family": "random", "walls": w, "grass": g} for w, g in SHARES}
MAPS |= {family: {"family": family} for family in ("open", "rooms", "decoy")}


def grid(name, side):
    (board,) = placebots.generate(rows=side, **MAPS[name])
    return np.frombuffer(board.cells, np.uint8).reshape(side, side)


def ours(array):
    result = placebots.solve(placebots.Board(*array.shape, array.tobytes()))
    assert result.status == "optimal", result
    return result.value


def _repeat(pipe, function, warm_up, argument):
    function(warm_up)
    pipe.send(None)
    while True:
        began = time.perf_counter()
        value = function(argument)
        pipe.send((time.perf_counter() - began, value))


def best_time(function, warm_up, argument, deadline):
    """The shortest of several runs and its value; infinity and None past the deadline."""
    context = multiprocessing.get_context("fork")
    ours, theirs = context.Pipe()
    process = context.Process(target=_repeat, args=(theirs, function, warm_up, argument))
    process.start()
    theirs.close()
    ours.recv()
    runs = []
    while len(runs) < REPEATS and sum(t for t, _ in runs) < ENOUGH_SECONDS and ours.poll(deadline):
        runs.append(ours.recv())
    process.kill()
    process.join()
    return min(runs, default=(math.inf, None))


def plain():
    heading(f"{SIDE}×{SIDE}", "ours", *PEERS, "lead")
    warm_up = grid("random 0.2, 0.2", 500)  # ours compiles only once it has seen enough cells
    for name in MAPS:
        array = grid(name, SIDE)
        runs = [best_time(each, warm_up, array, DEADLINE) for each in (ours, *PEERS.values())]
        times, values = zip(*runs, strict=True)
        assert len(set(values) - {None}) == 1, runs
        row(name, *map(shown, times), f"{min(DEADLINE, *times[1:]) / times[0]:.1f}×")
