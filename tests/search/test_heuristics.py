"""The local searches, on fixed work."""

import json
import math

import pytest

from placebots import Problem, Rules
from placebots.prover.rows import system_of
from placebots.reduction.program import Program
from placebots.search.effort import Effort
from placebots.search.incumbent import Incumbent
from placebots.search.parameters import Parameters
from support import DATA, board


def incumbent_for(the_board, rules, heuristics=None, seed=0):
    system = system_of(Program(Problem(the_board, rules)))
    return Incumbent(system, Parameters(heuristics=heuristics), Effort(), seed)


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
