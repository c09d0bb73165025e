"""The compiler: its cache is never stale, its time is not on the clock, and few wait for it."""

import importlib
import inspect
import os
import pkgutil
import shutil
import subprocess
import sys
import time
from pathlib import Path
from types import ModuleType

import pytest

import oracle
import placebots
import placebots.mip
from placebots import Problem, Rules, jit
from placebots.limits import Limits
from placebots.model.settings import Settings
from placebots.run import warmup
from placebots.run.methods import resolve
from placebots.run.runner import Run
from placebots.verifier.jit import PACKAGE, compiled_sources, stamp
from support import any_problem, any_watching_problem, board, searched

QUEENS = Problem(board(["o" * 5] * 5), Rules("queen", goal="dominate"))  # 3, by OEIS A075458


def kernels():
    names = [each.name for each in pkgutil.walk_packages(placebots.mip.__path__, "placebots.mip.")]
    members = (each for name in names for each in vars(importlib.import_module(name)).values())
    return {each for each in members if isinstance(each, jit._Kernel)}


def used_by(kernel):
    """The globals that its code and its annotations name."""
    function = kernel.__wrapped__
    names = [name for name in function.__code__.co_names if name in function.__globals__]
    return [*map(function.__globals__.get, names), *function.__annotations__.values()]


def test_the_warm_up_reaches_every_kernel_and_compiles_each_once():
    from placebots.certify.warmup import load_search

    load_search()
    reached = [kernel for kernel in kernels() if kernel.dispatcher.signatures]
    for kernel in reached:  # a callee is part of its caller's code, and is not loaded by itself
        callees = (each for each in used_by(kernel) if isinstance(each, jit._Kernel))
        reached += [each for each in callees if each not in reached]
    assert set(reached) == kernels()
    for kernel in reached:
        name = f"{kernel.__module__}.{kernel.__qualname__}-{stamp()}-*.nbc"
        assert len(list(Path(kernel.dispatcher.stats.cache_path).glob(name))) == 1, name


def test_the_stamp_covers_all_that_the_kernels_use():
    used = [each for kernel in kernels() for each in (kernel, *used_by(kernel))]
    modules = {each if isinstance(each, ModuleType) else inspect.getmodule(each) for each in used}
    ours = {Path(each.__file__) for each in modules if each and "placebots" in each.__name__}
    assert PACKAGE / "arrays.py" in ours
    assert ours <= set(compiled_sources())


def test_a_change_to_a_callee_in_another_file_is_compiled(tmp_path):
    package = tmp_path / "copy_"
    (package / "verifier").mkdir(parents=True)
    shutil.copy(PACKAGE / "verifier" / "jit.py", package / "verifier")
    (package / "arrays.py").touch()
    head = "from copy_.verifier.jit import cached_jit\n"
    caller = "from copy_.callee import one\n@cached_jit\ndef call(): return one()\n"
    (package / "caller.py").write_text(head + caller)
    script = "from copy_.caller import call; print(call(), len(call.stats.cache_hits))"

    def run(number):
        (package / "callee.py").write_text(f"{head}@cached_jit\ndef one(): return {number}\n")
        environment = os.environ | {"NUMBA_CACHE_DIR": str(tmp_path / "cache")}
        return subprocess.check_output([sys.executable, "-Bc", script], env=environment).split()

    assert [run(1), run(1), run(2)] == [[b"1", b"0"], [b"1", b"1"], [b"2", b"0"]]
    assert len(list(tmp_path.rglob("*.nbc"))) == 2  # the old code is deleted


def test_a_marker_of_other_sources_does_not_count(monkeypatch, tmp_path):
    monkeypatch.setattr(warmup, "_markers", lambda part: [tmp_path / part])
    monkeypatch.setattr(warmup, "_compiled_here", set())
    (tmp_path / "search").write_text("of another release")
    assert not warmup.is_compiled("search")
    warmup._mark_compiled("search")
    assert warmup.is_compiled("search")


def test_an_interpreted_search_against_exhaustive_search():
    for seed in range(15):
        for rows, rules in (any_problem(seed), any_watching_problem(seed)):
            with jit.interpreting():
                verdict, *_ = searched(Problem(board(rows), Rules(**rules)))
            assert (verdict.proved, verdict.value) == (True, oracle.optimum(rows, **rules))


@pytest.fixture
def compiles(monkeypatch):
    """Pretends that the cache is cold, and lists the waits for the compiler."""
    waits = []
    monkeypatch.setattr(warmup, "is_compiled", lambda part: bool(waits))
    monkeypatch.setattr(warmup, "start_compiler", lambda: None)
    monkeypatch.setattr(warmup, "precompile", waits.append)
    monkeypatch.setattr(warmup, "INTERPRETED_SECONDS", 600)
    return waits


@pytest.mark.parametrize(
    "options", [{}, {"params": {"nodes": 999}}, {"seed": 1}, {"time_limit": 60}]
)
def test_only_a_run_that_is_timed_or_must_repeat_waits_for_the_compiler(compiles, options):
    updates = []
    result = placebots.solve(QUEENS.board, rules=QUEENS.rules, progress=updates.append, **options)
    assert (result.status, result.value) == ("optimal", 3)
    assert len(compiles) == sum(update.compiling for update in updates) == bool(options)


def slow_unless_compiled(problem, limits):
    yield "begun"
    time.sleep(600 * jit.is_interpreting())
    yield limits.began


def test_a_task_that_is_too_slow_interpreted_starts_again_with_all_its_time(compiles, monkeypatch):
    monkeypatch.setattr(warmup, "INTERPRETED_SECONDS", 0.2)
    task = importlib.import_module("run.test_loading").slow_unless_compiled  # as a worker names it
    limits = Limits.of(60)
    began = limits.began
    with Run(QUEENS, Settings()) as run:
        run.load(resolve("branch-and-cut"))
        first, second = run.stream(task, limits, kill=limits.deadline)
    assert (first, len(compiles)) == ("begun", 1)
    assert second >= began + 0.2
    assert limits.deadline == pytest.approx(second + 60, abs=1e-3)
