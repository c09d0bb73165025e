"""Problems that are stated as constraints: a section of run.py."""

from pathlib import Path

import pulp
from proofs import ours, warm_up
from tables import heading, row, shown

import placebots
from placebots import Rules

EXAMPLES = Path(__file__).parents[2] / "examples"


def example(name, goal="custom", **rules):
    return Rules(goal=goal, constraints=EXAMPLES / f"{name}.py", **rules)


def dominate(lp, x, problem):
    lp.sense = pulp.LpMinimize
    for cell, seen in problem.sight.items():
        lp += x[cell] + pulp.lpSum(x[other] for other in seen) >= 1


def most(lp, x, problem):
    for line in problem.lines:
        lp += pulp.lpSum(x[cell] for cell in line) <= 1


STATED = [
    ("total domination, queens", 10, example("total", piece="queen")),
    ("total domination, reach 1", 12, example("total", reach=1)),
    ("peaceable queens", 7, example("peaceable", piece="queen")),
    ("connected domination, queens", 6, example("connected", "dominate", piece="queen")),
    ("connected domination, queens", 8, example("connected", "dominate", piece="queen")),
    ("total domination, reach 1, with 100,489 rows", 317, example("total", reach=1)),
]
RESTATED = [
    ("domination, queens", 11, dominate, {"piece": "queen"}),
    ("domination, rooks", 20, dominate, {}),
    ("domination, reach 1", 12, dominate, {"reach": 1}),
    ("most queens on a torus", 8, most, {"piece": "queen", "wrap": True}),
]


def constraints(limit=20):
    """The whole `solve` on an open board: the constraints' code, the proof and its check.

    A built-in problem that is restated under the goal `custom` has its own time beside it.
    """
    warm_up()
    heading("problem", "side", "optimum", "as constraints", "built in")
    for name, side, rules in STATED:
        result, seconds = ours(placebots.generate("open", side)[0], rules, limit)
        optimum = result.value if result.proved else f"{result.bound}..{result.value}"
        row(name, side, optimum, shown(seconds), "")
    for name, side, constrain, rules in RESTATED:
        (board,) = placebots.generate("open", side)
        usual, its_seconds = ours(board, Rules(goal=constrain.__name__, **rules), limit)
        result, seconds = ours(board, Rules(goal="custom", constraints=constrain, **rules), limit)
        assert (result.status, result.value) == ("optimal", usual.value)
        row(name, side, result.value, shown(seconds), shown(its_seconds))
