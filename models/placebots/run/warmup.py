"""Loading and compiling what a run needs before its clock starts, by a rehearsal on a small map."""

import hashlib
import os
import re
import sys
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import replace
from functools import cache
from importlib.util import find_spec
from pathlib import Path

from placebots import solvers
from placebots.certify import load_search, prove
from placebots.certify.request import Request
from placebots.model.board import Board, Cells
from placebots.model.claim import Claim, Proof, Status
from placebots.model.rules import Rules
from placebots.model.workload import is_large
from placebots.problem import Problem, Shape
from placebots.run.attempt import attempt
from placebots.run.methods import Method, resolve
from placebots.run.settings import Clock, Options
from placebots.verifier import decide

SMALL = Board(2, 1, b"oo")  # a row block stays free, so every kernel runs
PACKAGE = Path(__file__).parents[1]
LOOPS = re.compile(rb"\n@\w*(kernel|jit|loop|inner)|cached_jit")
NOTE = "note: compiling the inner loops, once for this install; the clock starts after that"


def stand_in(method: Method) -> Method:
    """The method without a user's code or settings."""
    if method.plugin is None:
        return replace(method, params=(), log=False)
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
    *_, claim = attempt(Problem(SMALL, Rules()), method, Options(), Clock(None))
    problem = Problem(SMALL, Rules(per_block=2) if _has_prices(shapes) else Rules())
    len(problem.blocks)  # for a user's `place`

    def proof(placement: Cells | None) -> Proof:
        return next(prove(problem, Request(placement))).proof

    for each in (claim, Claim(Status.INFEASIBLE)):
        decide(problem.board, problem.rules, each, proof)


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
