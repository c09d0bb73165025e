"""Loading and compiling what a run needs before its clock starts, by a rehearsal on a small map."""

import hashlib
import os
import re
import sys
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager, suppress
from contextvars import copy_context
from functools import cache
from importlib.util import find_spec
from pathlib import Path
from threading import Thread

from placebots import solvers
from placebots.certify import load_search, prove
from placebots.limits import Limits
from placebots.model.board import Board
from placebots.model.claim import Claim, Status
from placebots.model.rules import Rules
from placebots.model.settings import Settings
from placebots.model.workload import is_large
from placebots.problem import Problem, Shape
from placebots.run.attempt import attempt
from placebots.run.methods import Method, resolve
from placebots.verifier import verify

SMALL = Board(2, 1, b"oo")  # a row block stays free, so every kernel runs
PACKAGE = Path(__file__).parents[1]
LOOPS = re.compile(rb"\n@\w*(kernel|jit|loop|inner)|cached_jit")
NOTE = "note: compiling the inner loops, once for this install; the clock starts after that"


@contextmanager
def loaded(
    problem: Problem, method: Method, settings: Settings, execute: Callable[..., None]
) -> Iterator[None]:
    """`execute(task, *args)` runs a task where the method will run, and restarts the clock."""
    searches = Shape.FLOW not in problem.structure
    if parts := uncompiled(searches):
        execute(compile_ahead, parts)
    own = rehearse(resolve("matching"), frozenset(Shape), False)  # our verifier and first_proof
    with ExitStack() as stack:
        if settings.timed:
            searches &= method.searches or settings.isolated
            list(own)
            execute(rehearse, stand_in(method), problem.structure.shapes, searches)
        elif is_large() and settings.time_limit is not None:  # after a kill, no time is left
            loading = Thread(target=copy_context().run, args=[list, own])
            loading.start()
            stack.callback(loading.join)
        yield


def stand_in(method: Method) -> Method:
    """The method without a user's code."""
    if method.plugin is None:
        return method
    return resolve(f"blocks:{method.solver}" if method.is_model else "matching")


def rehearse(method: Method, shapes: frozenset[Shape], searches: bool) -> Iterator[None]:
    """A task that leaves the method, the prover and the verifier nothing to load."""
    yield _rehearse(method, shapes, searches, is_large())


@cache
def _rehearse(method: Method, shapes: frozenset[Shape], searches: bool, _compiled: bool) -> None:
    if method.solver is not None and solvers.lookup(method.solver).external:
        solvers.load(method.solver)
        method = method.relaxed  # a separate program has nothing to load, and may hang
    if searches:
        load_search()
    *_, claim = attempt(Problem(SMALL, Rules()), method, Settings(), Limits())
    problem = Problem(SMALL, Rules(per_block=2) if _has_prices(shapes) else Rules())
    len(problem.blocks)  # for a user's `place`
    for each in (claim, Claim(Status.INFEASIBLE)):
        start = verify(problem.board, problem.rules, each)
        verify(problem.board, problem.rules, next(prove(problem, Settings(), Limits(), start)))


def _has_prices(shapes: frozenset[Shape]) -> bool:
    return Shape.FLOW in shapes and Shape.MATCHING not in shapes


def uncompiled(searches: bool) -> list[str]:
    """What the work at hand needs and numba's cache lacks. This loads no numba."""
    needs = {"search": searches, "kernels": is_large()}
    if missing := [part for part, needed in needs.items() if needed and not _is_stamped(part)]:
        _is_stamped.cache_clear()  # they are compiled next, perhaps by another process
    return missing


def compile_ahead(parts: list[str]) -> Iterator[None]:
    """A task that fills numba's cache, and leaves a stamp there."""
    if _rehearse.cache_info().currsize == 0:  # where no cache can be written, each run comes here
        print(NOTE, file=sys.stderr, flush=True)
    for part in parts:
        _rehearse(resolve("matching"), frozenset(Shape), part == "search", is_large())
        for stamp in _stamps(part):
            with suppress(OSError):
                stamp.parent.mkdir(parents=True, exist_ok=True)
                stamp.write_text(_edition())
                break
    yield None


@cache
def _is_stamped(part: str) -> bool:
    for stamp in _stamps(part):
        with suppress(OSError, ValueError):
            if stamp.read_text() == _edition():
                return True
    return False


def _stamps(part: str) -> list[Path]:
    """In the folders that numba tries for its cache, in its order."""
    name = f"placebots-{part}.{sys.implementation.cache_tag}.nbi"
    if chosen := os.environ.get("NUMBA_CACHE_DIR"):
        return [Path(chosen, name)]
    home = os.environ.get("XDG_CACHE_HOME") or os.path.expanduser("~/.cache")
    return [PACKAGE / "__pycache__" / name, Path(home, "numba", name)]


@cache
def _edition() -> str:
    """It changes with numba, and with any file that has a loop for it to compile."""
    files = [file for file in sorted(PACKAGE.rglob("*.py")) if LOOPS.search(file.read_bytes())]
    if (numba := find_spec("numba")) and numba.origin:
        files.append(Path(numba.origin))
    ages = [(str(file), file.stat().st_mtime) for file in files]
    return hashlib.sha256(repr(ages).encode()).hexdigest()
