"""The compiled walker equals the reference, and compiling can only cost time."""

import os
import random
import subprocess
import sys
from pathlib import Path

import pytest

from placebots import Board, Rules
from placebots.model.board import OPEN, Cells
from placebots.model.workload import LARGE
from placebots.verifier import fast, lasers, walkers


def walked(walker, on, rules, cells):
    """All that a walker says about these cells, and the marks that it leaves."""
    marks = bytearray(len(on.cells))
    found = [walker.first_misplaced(on, cells, marks), bytes(marks)]
    for step in rules.directions.values():
        found.append(walker.first_hit(on, rules, cells, step, marks))
    marks = bytearray(len(on.cells))
    for step in rules.directions.values():
        for way in (step, lasers.opposite(step)):
            walker.mark_lasers(on, rules, cells, way, marks)
            found += [bytes(marks), walker.first_unmarked(on, marks)]
    shifted = [Cells.at([at + by for at in cells.indexes], on.cols) for by in (-1, 0, 1)]
    return found + [walker.all_on_board(on, each) for each in shifted]


def test_the_two_walkers_agree():
    rng = random.Random(0)
    for _ in range(1500):
        rows, cols = rng.randint(1, 8), rng.randint(1, 8)
        symbols = rng.choice([b"o", b"ooooooo*#R", b"o*#"])
        on = Board(rows, cols, bytes(rng.choices(symbols, k=rows * cols)))
        moves = rng.sample([[0, 1], [1, 1], [1, 2], [0, 2], [3, 3], [1, 1_000_000]], 2)
        reach = rng.choice([None, None, 1, 2, 3, 2**31 - 2])
        rules = Rules(moves=moves, reach=reach, wrap=rng.random() < 0.4)
        cells = Cells.at(rng.choices(range(rows * cols), k=rng.randint(0, 6)), cols)
        assert walked(fast, on, rules, cells) == walked(lasers, on, rules, cells)


def test_the_two_walkers_find_the_same_crowded_block():
    rng = random.Random(0)
    crowded = 0
    for _ in range(500):
        rows, cols = rng.randint(1, 6), rng.randint(1, 6)
        on = Board(rows, cols, bytes(rng.choices(b"oooooo*#", k=rows * cols)))
        rules = Rules(moves=[[0, 1], [1, 2]], per_block=rng.randint(2, 3), wrap=rng.random() < 0.5)
        standing = bytearray(symbol == OPEN and rng.random() < 0.6 for symbol in on.cells)
        held = [at for at, robot in enumerate(standing) if robot]
        robots = Cells.at(rng.sample(held, len(held)), cols)
        for step in rules.directions.values():
            found = fast.first_crowded(on, rules, robots, step, standing)
            assert found == lasers.first_crowded(on, rules, robots, step, standing)
            crowded += found is not None
    assert 100 < crowded < 2000


def test_a_large_board_is_walked_by_compiled_code():
    large = Board(1, LARGE, b"o" * LARGE)
    assert walkers.walker_for(large) is fast


def test_compiled_lasers_walk_a_crowded_line_once():
    """If each went on to the edge, these would make 10¹² steps."""
    size = 1_000_000
    line = Board(1, size, b"o" * size)
    sources = Cells.at([0] * size + list(range(size - 1, size // 2, -1)), size)
    marks = bytearray(size)
    fast.mark_lasers(line, Rules(), sources, (0, 1), marks)
    assert marks == b"\1" * size
    robots = Cells.at(range(size), size)
    assert fast.first_crowded(line, Rules(per_block=size), robots, (0, 1), marks) is None


def python(script, **environment):
    words = [sys.executable, "-c", script]
    return subprocess.check_output(words, env=os.environ | environment, text=True).split()


def test_compiling_begins_at_200_000_cells():
    script = """import sys, placebots
print(placebots.solve(placebots.Board(1, {0}, b"o" * {0})).value, "numba" in sys.modules)"""
    assert python(script.format(199_999)) == ["1", "False"]
    assert python(script.format(200_000)) == ["1", "True"]


def empty(file):
    file.write_bytes(b"")


def block(file):
    """Nobody can read or replace a file that has become a folder, not even root."""
    file.unlink()
    file.mkdir()


@pytest.mark.parametrize("damage", [empty, block])
def test_a_damaged_cache_only_costs_time(monkeypatch, damage):
    from placebots.verifier.jit import cached_jit

    def double(number):
        return 2 * number

    monkeypatch.setattr("numba.config.CACHE_DIR", os.getcwd())
    assert cached_jit(double)(2) == 4
    (file,) = Path().rglob("*.nbc")
    damage(file)
    assert cached_jit(double)(3) == 6
    if damage is empty:
        mended = cached_jit(double)
        assert mended(4) == 8
        assert mended.stats.cache_hits


def test_all_works_with_the_compiler_turned_off():
    script = """import placebots
from placebots import Rules
from placebots.model import workload
workload.LARGE = 0
for side, rules in [(300, Rules()), (30, Rules(per_block=2)), (5, Rules("king", wrap=True))]:
    result = placebots.solve(placebots.generate("open", side)[0], rules=rules)
    print(result.status, result.value)"""
    # Two rows of a 5×5 torus hold two kings at most, so five kings are the most.
    wanted = ["optimal", "300", "optimal", "60", "optimal", "5"]
    assert python(script, NUMBA_DISABLE_JIT="1") == wanted
