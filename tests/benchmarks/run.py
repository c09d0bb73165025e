"""The figures of docs/performance.md: python tests/benchmarks/run.py [SECTION]..."""

import math
import subprocess
import sys
import tempfile
import time
from functools import cache, partial
from pathlib import Path
from statistics import geometric_mean

import numpy as np
from chessboards import chessboards, counts
from long_searches import many_workers, on_dask, slices, two_threads
from lp_libraries import lp_libraries
from many_maps import many_maps
from own_rows import own_rows
from peers import PEERS, ortools_flow, textbook_pulp
from PIL import Image
from proofs import exact_scip, hard_queens, queens, variants
from real_maps import puzzles, real_cover, real_growth, real_guards, real_queens
from sensors import large_sensors, sensors
from tables import heading, row, shown
from timing import best_time
from watching import guards_in_a_minute, open_rooms, queens_dominate, rooks_dominate

import placebots
from placebots.study.environment import machine

SHARES = [(0.02, 0.1), (0.05, 0), (0.1, 0.1), (0.2, 0.2), (0.1, 0.6), (0.4, 0)]
RANDOM = {f"random {w}, {g}": {"family": "random", "walls": w, "grass": g} for w, g in SHARES}
MAPS = RANDOM | {
    family: {"family": family}
    for family in ("open", "checkerboard", "rooms", "triangle", "staircase", "chain", "decoy")
}
ROUNDS = 3  # for all but those that are far behind
DEADLINES = {1000: 5, 3163: 30}
COMMAND = str(Path(sys.executable).with_name("placebots"))
# A small parent reads the peak, since a child's count starts from its parent's size.
PEAK = """import resource, subprocess, sys, time
began = time.perf_counter()
subprocess.run(sys.argv[1:], stdout=subprocess.DEVNULL, check=True)
print(time.perf_counter() - began, resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss * 1024)"""


def grid(name, side):
    (board,) = placebots.generate(rows=side, **MAPS[name])
    return np.frombuffer(board.cells, np.uint8).reshape(side, side)


def ours(array, method=None):
    result = placebots.solve(placebots.Board(*array.shape, array.tobytes()), method)
    assert result.status == "optimal", result
    return result.value


def race(contenders, array, deadline):
    """Each contender's time. All that finish must find one value."""
    small = grid("random 0.2, 0.2", 40)

    def warm(function):
        # Ours compiles only once it has seen enough cells.
        return grid("random 0.2, 0.2", 500) if function is ours else small

    runs = dict.fromkeys(contenders, (math.inf, None))
    for turn in range(ROUNDS):  # in turns, so that a slow spell of the machine meets everyone
        for name, function in contenders.items():
            if turn == 0 or runs[name][0] <= 3 * sorted(t for t, _ in runs.values())[1] < math.inf:
                timed = best_time(function, warm(function), array, deadline)
                runs[name] = min(runs[name], timed, key=lambda run: run[0])
    assert len({value for _, value in runs.values()} - {None}) == 1, runs
    return {name: seconds for name, (seconds, _) in runs.items()}


@cache
def against_peers(side):
    heading(f"{side}×{side}", "ours", *PEERS, "lead")
    table, leads = {}, {}
    for name in MAPS:
        times = table[name] = race({"ours": ours} | PEERS, grid(name, side), DEADLINES[side])
        leads[name] = min(DEADLINES[side], *(times[peer] for peer in PEERS)) / times["ours"]
        row(name, *map(shown, times.values()), f"{leads[name]:.1f}×")
    print(f"\nLead on random maps: {geometric_mean(leads[name] for name in RANDOM):.1f}×")
    return table


def engine():
    against_peers(1000)


def growth():
    small, large = against_peers(1000), against_peers(3163)
    heading("ten times the cells", "time grows by", "random maps finished")
    for who in ("ours", *PEERS):
        factors = [large[n][who] / small[n][who] for n in RANDOM if math.isfinite(large[n][who])]
        row(who, f"{geometric_mean(factors):.0f}×" if factors else "-", len(factors))


def maxflow():
    heading("1000×1000", "maxflow", "bare OR-Tools", "ratio")
    for name in RANDOM:
        pair = {"ours": partial(ours, method="maxflow"), "peer": ortools_flow}
        mine, theirs = race(pair, grid(name, 1000), 60).values()
        row(name, shown(mine), shown(theirs), f"{mine / theirs:.2f}")


def cbc():
    heading("300×300", "blocks:cbc", "textbook script", "lead")
    for name in RANDOM:
        pair = {"ours": partial(ours, method="blocks:cbc"), "peer": textbook_pulp}
        mine, theirs = race(pair, grid(name, 300), 300).values()
        row(name, shown(mine), shown(theirs), f"{theirs / mine:.2f}×")


def kuhn():
    heading("2000×2000", "kuhn", "hopcroft-karp", "matching")
    for name in ("checkerboard", "decoy"):
        each = {m: partial(ours, method=m) for m in ("kuhn", "hopcroft-karp", "matching")}
        row(name, *map(shown, race(each, grid(name, 2000), 60).values()))


def process(*arguments, repeats=3):
    """The whole command's best time, and its peak resident bytes."""
    command = [sys.executable, "-S", "-c", PEAK, COMMAND, *map(str, arguments)]
    runs = [subprocess.check_output(command, stderr=subprocess.DEVNULL) for _ in range(repeats)]
    return min(tuple(map(float, run.split())) for run in runs)


def written(folder, side, count, share=0.2, seed=0):
    path = Path(folder, f"{side}-{count}-{seed}.txt")
    options = {"rows": side, "count": count, "walls": share, "grass": share, "seed": seed}
    words = [f"--{name}={value}" for name, value in options.items()]
    path.write_bytes(subprocess.check_output([COMMAND, "generate", "random", *words]))
    return path


def files():
    heading("whole process", "time", "peak", "")
    with tempfile.TemporaryDirectory() as folder:
        for command in ("solve", "verify"):
            seconds, peak = process(command, written(folder, 50, 11))
            row(f"`{command}`, 11 maps of 50×50", shown(seconds), f"{peak / 1e6:.0f} MB", "")
        seconds, peak = process("solve", large := written(folder, 5000, 1, 0.1))
        began = time.perf_counter()
        placebots.read(large)
        share = (time.perf_counter() - began) / seconds
        reading = f"{peak / 25e6:.1f} bytes per cell; reading is {share:.0%}"
        row("`solve`, 5000×5000", shown(seconds), f"{peak / 1e6:.0f} MB", reading)
        for command in ("solve", "verify"):
            for count in (1000, 10_000):
                seconds, peak = process(command, written(folder, 10, count), repeats=1)
                work, rate = (
                    f"`{command}`, {count:,} maps of 10×10",
                    f"{count / seconds:,.0f} cases/s",
                )
                row(work, shown(seconds), f"{peak / 1e6:.0f} MB", rate)


def images():
    heading("9000×9000 pixels", "time", "peak", "bytes per pixel")
    office = Image.open(Path(__file__).parents[2] / "instances" / "floor-plan.png")
    with tempfile.TemporaryDirectory() as folder:
        for kind, mode in {"grey": "L", "colour": "RGB", "colour with alpha": "RGBA"}.items():
            path = f"{folder}/plan.png"
            office.convert(mode).resize((9000, 9000), Image.Resampling.NEAREST).save(path)
            seconds, peak = process("solve", path, "--cell", "30", repeats=1)
            row(f"PNG, {kind}", shown(seconds), f"{peak / 1e6:.0f} MB", f"{peak / 9000**2:.1f}")


SECTIONS = {
    section.__name__: section
    for section in (
        *(engine, growth, maxflow, cbc, kuhn, files, many_maps, images),
        *(queens, hard_queens, exact_scip, variants, own_rows, lp_libraries),
        *(chessboards, counts),
        *(rooks_dominate, open_rooms, guards_in_a_minute, queens_dominate),
        *(real_queens, real_guards, real_cover, real_growth, puzzles),
        *(sensors, large_sensors),
        *(two_threads, slices, on_dask, many_workers),
    )
}

if __name__ == "__main__":
    if unknown := set(sys.argv[1:]) - set(SECTIONS):
        sys.exit(f"unknown section {min(unknown)}; choose from {', '.join(SECTIONS)}")
    print(*(f"{name}: {value}" for name, value in machine().items() if name != "host"), sep="; ")
    for section in sys.argv[1:] or SECTIONS:
        SECTIONS[section]()
