"""A time limit is met whatever the method does. The clock is a stand-in, so no test is timed."""

import os
import time
from types import SimpleNamespace

import pytest

import placebots
from placebots import Rules, limits
from support import board, write

LIMIT = 0.5
BLOCK = """import signal, time
def {}:
    signal.pthread_sigmask(signal.SIG_BLOCK, [signal.SIGALRM, signal.SIGTERM])
    open("blocked", "w").close()
    time.sleep(600)
"""


@pytest.fixture
def clock(monkeypatch):
    """It stands still until the method blocks, and then gains 20 ms whenever it is read."""
    began = time.monotonic() + 1e4  # so that the worker's own clock ends nothing
    clock = SimpleNamespace(elapsed=0.0)

    def monotonic():
        clock.elapsed += 0.02 * os.path.exists("blocked")
        return began + clock.elapsed

    monkeypatch.setattr(limits, "time", SimpleNamespace(monotonic=monotonic))
    return clock


@pytest.mark.parametrize(
    ("function", "solver", "status"),
    [
        ("place(problem)", "", "unknown"),
        ("formulate(lp, x, problem)", ":cbc", "unknown"),
        ("formulate(lp, x, problem)", ":branch-and-cut", "feasible"),
    ],
)
def test_a_method_that_blocks_is_stopped_and_leaves_a_bound(clock, function, solver, status):
    method = write("mine.py", BLOCK.format(function)) + solver
    rules = Rules("queen", wrap=True)  # four fit on this torus (OEIS A085801)
    result = placebots.solve(board(["o" * 6] * 6), method, rules=rules, time_limit=LIMIT)
    assert (result.status, result.timed_out) == (status, True)
    assert result.bound >= 4
    assert LIMIT < clock.elapsed < LIMIT + 2
