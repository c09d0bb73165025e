"""The local searches, on fixed work."""

import json
import math

import numpy as np
import pytest

from placebots import Problem, Rules
from placebots.certify.certificate import system_of
from placebots.limits import Limits
from placebots.mip.heuristics import HEURISTICS
from placebots.mip.incumbent import Incumbent
from placebots.mip.parameters import Parameters
from placebots.problem.rows import Program
from support import DATA, board


def incumbent_for(the_board, rules, heuristics=None, seed=0):
    system = system_of(Program(Problem(the_board, rules)))
    return Incumbent(system, Parameters(heuristics=heuristics), Limits(), seed)


@pytest.mark.parametrize("name", ["rule-cases.jsonl", "sensor-cases.jsonl"])
def test_local_search_alone_reaches_the_optimum_under_every_rule(name):
    missed = []
    for line in (DATA / name).read_text().splitlines():
        case = json.loads(line)
        problem = Problem(board(case["map"]), Rules(**case["rules"]))
        incumbent = incumbent_for(problem.board, problem.rules)
        if case["optimum"] is None:
            incumbent.improve(0.001, math.inf)
            assert incumbent.point is None
            continue
        optimum = round(case["optimum"] / problem.gains.unit)
        incumbent.improve(0.05, optimum)
        if incumbent.value != optimum:
            missed.append((case, incumbent.value))
    assert not missed, missed[0]


def rooms(side, count=1):
    """Square rooms in a row, with walls between them."""
    return board(["#".join(["o" * side] * count)] * side)


DOMINATE = Rules("queen", goal="dominate")
# n queens fit on an n×n board. Five dominate 11×11, in one way and its mirror images, and four
# do not (OEIS A075458 and A002563).
FIVE_QUEENS = [(1, 3), (3, 9), (5, 5), (7, 1), (9, 7)]
CASES = {
    "greedy": (rooms(9), Rules(goal="guard"), 0, -9),
    "rounding": (rooms(11), DOMINATE, 1e-4, -5),
    "annealing": (rooms(30), Rules("queen"), 0.05, 30),
    "weighting": (rooms(11), DOMINATE, 0.05, -5),
    "relocation": (rooms(10), Rules("queen", goal="cover", budget=5), 0.05, 100),
    "windows": (rooms(10, 25), DOMINATE, 1.5, -5 * 25),
}


@pytest.mark.parametrize("name", HEURISTICS)
def test_each_heuristic_reaches_an_optimum_that_the_others_miss(name):
    the_board, rules, work, optimum = CASES[name]
    relaxed = None
    if name == "rounding":
        relaxed = np.full(121, 0.02)
        relaxed[[11 * row + col for row, col in FIVE_QUEENS]] = 0.5
    values = []
    for names in (None, frozenset(HEURISTICS) - {name}):
        incumbent = incumbent_for(the_board, rules, names)
        incumbent.improve(work, optimum, relaxed)
        values.append(incumbent.value)
    assert values[0] == optimum > values[1]
