"""JIT warm-up of the search: each kernel runs once on a small board."""

from collections.abc import Callable
from functools import partial

import numpy as np

from placebots.certify import prove
from placebots.certify.certificate import system_of
from placebots.certify.sensor_rows import SensorProgram
from placebots.limits import Limits
from placebots.mip.backtracking import Backtracker
from placebots.mip.cutpool import CutPool
from placebots.mip.incumbent import Incumbent
from placebots.mip.lp.pdhg import Pdhg
from placebots.mip.lp.safe_bounds import Duals
from placebots.mip.parameters import Parameters
from placebots.mip.separation import Query
from placebots.mip.separators import SEPARATORS
from placebots.mip.solver import build_solver
from placebots.mip.symmetry import group_of
from placebots.mip.system import System
from placebots.mip.tree import Tree
from placebots.model.board import Board
from placebots.model.rules import Rules
from placebots.model.settings import Settings
from placebots.problem import Problem
from placebots.problem.rows import Program
from placebots.verifier import fast_decisions, sight
from placebots.verifier.decisions import ROW, Replay, Table
from placebots.verifier.facts import Facts

SMALL = Board(3, 3, b"*ooo*oooo")
QUEENS = SMALL, Rules("queen")
COVER = SMALL, Rules("queen", goal="cover", budget=1)
GUARD = Board(15, 15, b"o" * 225), Rules(goal="guard")  # large enough for tiles


def _system(board: Board, rules: Rules) -> System:
    return system_of(Program(Problem(board, rules)))


def _heuristics(board: Board, rules: Rules) -> None:
    system = _system(board, rules)
    Incumbent(system, Parameters(), Limits(), 0).improve(0.002, np.inf, np.full(system.cells, 0.5))


def _separators(board: Board, rules: Rules) -> None:
    pool = CutPool(_system(board, rules))
    point = np.full(pool.matrix.shape[1], 0.5)
    duals = Duals(np.array([pool.model_rows - 1]), np.ones(1))
    no_time = Limits(0)  # so that no sub-MIP starts
    for separator in SEPARATORS.values():
        separator.find(Query(pool, point, duals, no_time, np.random.default_rng(0), 0))


def _sight() -> None:
    sensors = Problem(Board(1, sight.SMALL + 1, b"o" * (sight.SMALL + 1)), Rules("sensor"))
    SensorProgram(sensors).sight.watcher_counts()
    sight.watched_from(sensors.board, sensors.rules, 0)


def _min_cut() -> None:
    knights = _system(SMALL, Rules("knight"))
    list(build_solver(knights, Parameters(), Limits()).steps())


def _lp() -> None:
    system, limits = _system(*QUEENS), Limits()
    tree = Tree(Incumbent(system, Parameters(), limits, 0), {}, limits)
    Pdhg(tree.pool, limits).advance()
    tree.lp.solve(-np.inf)
    tree.branching.choose(np.full(system.matrix.shape[1], 0.5), 0.0, -np.inf)
    tree.lp.add_rows(np.zeros(1, np.int64))
    list(prove(Problem(*QUEENS), Settings(profile="bare"), Limits()))


def _backtracking() -> None:
    system = _system(*QUEENS)
    Backtracker(system, group_of(system, system.cells), Limits(), None).probe([], 0)


def _replay() -> None:
    table = Table(Facts(*QUEENS), [], {}, (0, 0, 0), None)
    fast_decisions.run(Replay(table, 0, {}), ROW.to_bytes(4, "little"), None)


# Two processes share the compiling by starting at opposite ends.
STEPS: list[Callable[[], None]] = [
    _lp,
    _min_cut,
    _backtracking,
    *(partial(_separators, *problem) for problem in (QUEENS, GUARD)),
    *(partial(_heuristics, *problem) for problem in (COVER, GUARD, QUEENS)),
    _replay,
    _sight,  # first in the background: the verifier needs it even after an interpreted search
]


def load_search(backwards: bool = False) -> None:
    """Import and compile all that a search may need."""
    for step in reversed(STEPS) if backwards else STEPS:
        step()
