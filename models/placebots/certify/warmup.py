"""Each compiled loop of the search, run once on a small board, so that none compiles later."""

import numpy as np

from placebots.certify.certificate import system_of
from placebots.limits import Limits
from placebots.mip.incumbent import Incumbent
from placebots.mip.lp.pdhg import Pdhg
from placebots.mip.lp.safe_bounds import Multipliers
from placebots.mip.parameters import Parameters
from placebots.mip.separation import Query
from placebots.mip.separators import SEPARATORS
from placebots.mip.tree import Tree
from placebots.model.board import Board, Cells
from placebots.model.rules import Rules
from placebots.problem import Problem
from placebots.problem.rows import Program
from placebots.verifier import sight

QUEENS = Board(3, 3, b"*ooo*oooo")
ROOM = Board(15, 15, b"o" * 225)  # large enough for tiles
PROBLEMS = (
    (QUEENS, Rules("queen")),
    (QUEENS, Rules("queen", goal="cover", budget=1)),
    (ROOM, Rules(goal="guard")),
)


def rehearse() -> None:
    sensors = Problem(Board(1, sight.SMALL + 1, b"o" * (sight.SMALL + 1)), Rules("sensor"))
    sensors.sensor_sight.seen_from(0)
    sight.watched_from(sensors.board, sensors.rules, 0)
    sight.demands_met(sensors.board, sensors.rules, Cells.at([0], sensors.board.cols))
    for board, rules in PROBLEMS:
        system = system_of(Program(Problem(board, rules)))
        limits = Limits()
        incumbent = Incumbent(system, Parameters(), limits, 0)
        tree = Tree(incumbent, {}, limits)
        pool = tree.pool
        Pdhg(pool, limits).advance()
        if board is QUEENS:
            tree.lp.solve(-np.inf)
            tree.branching.choose(np.full(system.matrix.shape[1], 0.5), 0.0, -np.inf)
            tree.lp.add_rows(np.zeros(1, np.int64))
        point = np.full(system.matrix.shape[1], 0.5)
        incumbent.improve(0.002, np.inf, point)
        multipliers = Multipliers(np.array([pool.own_rows - 1]), np.ones(1))
        limits.deadline = 0  # so that a family proves none of the cuts that it finds
        for family in SEPARATORS.values():
            family.find(Query(pool, point, multipliers, limits, np.random.default_rng(0), 0))
