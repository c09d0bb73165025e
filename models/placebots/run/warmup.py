"""JIT warm-up: compile and load the kernels that a run needs, before its clock starts.

Compiling the search takes most of a minute, once for each install, and two processes share that. A
run that need not be timed or repeated does not wait: it first tries with interpreted kernels.
"""

import os
import sys
import zlib
from collections.abc import Callable, Iterator
from contextlib import ExitStack, closing, contextmanager, suppress
from contextvars import copy_context
from functools import cache
from pathlib import Path
from threading import Thread
from typing import TYPE_CHECKING, Any, TypeVar

from placebots import solvers
from placebots.certify import prove
from placebots.errors import Crashed
from placebots.jit import interpreting
from placebots.limits import Limits
from placebots.model.board import Board
from placebots.model.claim import Claim, Status
from placebots.model.rules import Rules
from placebots.model.settings import Settings
from placebots.model.workload import is_large
from placebots.problem import Problem, Shape
from placebots.run.attempt import attempt
from placebots.run.methods import Method, resolve
from placebots.verifier import NOTHING, Verdict, verify
from placebots.verifier.jit import PACKAGE, stamp

if TYPE_CHECKING:
    from placebots.process import Worker

SMALL = Board(2, 1, b"oo")  # a row block stays free, so every kernel runs
INTERPRETED_SECONDS = 10.0  # after which a search waits for the compiler, and starts again
NOTE = "note: compiling the inner loops, once for this install; the clock starts after that"

T = TypeVar("T")
_compiled_here: set[str] = set()  # which is all we know where no cache can be written


@contextmanager
def loaded(
    problem: Problem, method: Method, settings: Settings, execute: Callable[..., None]
) -> Iterator[None]:
    """Load all that a timed run needs, and compile the kernels for a large board.

    `execute(task, *args)` runs a task where the method will run, and restarts the clock.
    """
    searches = Shape.FLOW not in problem.structure
    if is_large() and not is_compiled("kernels"):
        _note()
        execute(_compile_kernels)
    own = rehearse(resolve("matching"), frozenset(Shape), False)  # our verifier and first_proof
    with ExitStack() as stack:
        if settings.timed:
            searches &= method.searches or settings.isolated
            list(own)
            execute(rehearse, stand_in(method), problem.structure, searches)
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
        from placebots.certify.warmup import load_search

        load_search()
    *_, claim = attempt(Problem(SMALL, Rules()), method, Settings(), Limits())
    has_prices = Shape.FLOW in shapes and Shape.MATCHING not in shapes
    problem = Problem(SMALL, Rules(per_block=2) if has_prices else Rules())
    len(problem.blocks)  # for a user's `place`
    for each in (claim, Claim(Status.INFEASIBLE)):
        start = verify(problem.board, problem.rules, each)
        verify(problem.board, problem.rules, next(prove(problem, Settings(), Limits(), start)))


def may_interpret(settings: Settings, start: Verdict) -> bool:
    """An interpreted search takes other steps, and more time. Does that matter to no one?"""
    must_repeat = settings.params or settings.seed is not None
    is_timed = settings.timed or settings.isolated or settings.time_limit is not None
    is_long = (
        settings.resumable or start is not NOTHING or settings.threads > 1 or settings.scheduler
    )
    return not (must_repeat or is_timed or is_long or is_large())


def interpreted(problem: Problem, task: Callable[..., Iterator[T]], *args: Any) -> Iterator[T]:
    """The task, with the search's kernels interpreted."""
    with interpreting():
        yield from task(problem, *args)


def precompile(execute: Callable[..., object] = lambda task: list(task())) -> None:
    """Compile the search on two cores, unless it is cached. `execute` runs our half as a task."""
    if not is_compiled("search"):
        _note()
        with closing(start_compiler()):
            execute(_compile_search)
        _compiled_here.add("search")


@cache
def start_compiler() -> "Worker":
    """A process that fills the cache in the background. Like any worker, it ends with this one."""
    from placebots.process import Worker

    def wait() -> None:
        with closing(worker), suppress(Crashed, OSError):
            list(worker.stream(_compile_search, True))

    worker = Worker()
    Thread(target=wait, daemon=True).start()
    return worker


def _compile_search(backwards: bool = False) -> Iterator[None]:
    from placebots.certify.warmup import load_search

    load_search(backwards)
    _mark_compiled("search")
    yield None


def _compile_kernels() -> Iterator[None]:
    _rehearse(resolve("matching"), frozenset(Shape), False, True)
    _mark_compiled("kernels")
    yield None


@cache
def _note() -> None:
    print(NOTE, file=sys.stderr, flush=True)


def is_compiled(part: str) -> bool:
    """Are the kernels of "search", or the "kernels" for large boards, cached? It loads no numba."""
    for marker in [] if part in _compiled_here else _markers(part):
        with suppress(OSError, ValueError):
            if marker.read_text() == stamp():
                _compiled_here.add(part)
    return part in _compiled_here


def _mark_compiled(part: str) -> None:
    for marker in _markers(part):
        with suppress(OSError):
            marker.parent.mkdir(parents=True, exist_ok=True)
            marker.write_text(stamp())
            return


def _markers(part: str) -> list[Path]:
    """In the folders that numba tries for its cache, in its order."""
    install = zlib.crc32(os.fsencode(PACKAGE))
    name = f"placebots-{part}-{install:x}.{sys.implementation.cache_tag}.nbi"
    if chosen := os.environ.get("NUMBA_CACHE_DIR"):
        return [Path(chosen, name)]
    home = os.environ.get("XDG_CACHE_HOME") or os.path.expanduser("~/.cache")
    return [PACKAGE / "__pycache__" / name, Path(home, "numba", name)]
