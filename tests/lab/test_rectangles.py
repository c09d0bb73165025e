"""The formulation `rectangles`, against all legal placements."""

import random

import pytest

import oracle
import placebots
from placebots import Problem, Rules
from placebots.formulations.model import build, builtin
from placebots.model.rules import checked_rules
from support import any_problem, board


@pytest.mark.parametrize("goal", ["guard", "dominate"])
def test_it_closes_the_gap_of_an_open_room(goal):
    """Fewer than 6 rooks leave a row and a column empty. The plain LP has 54/14."""
    found = placebots.relax(board(["o" * 9] * 6), "rectangles", rules=Rules(goal=goal))
    assert found.lp_bound_before == pytest.approx(54 / 14)
    assert 5 < found.lp_bound <= 6


def test_no_cut_excludes_a_legal_placement():
    cuts = 0
    for seed in range(150):
        rng = random.Random(seed)
        rows, rules = any_problem(seed)
        rules = {name: rules[name] for name in rules.keys() & {"wrap", "weights", "regions"}}
        rules |= {
            "goal": rng.choice(["guard", "dominate"]),
            "piece": rng.choice(["rook", "bishop"]),
        }
        problem = Problem(board(rows), checked_rules(Rules(**rules), board(rows)))
        model = build(problem, builtin("rectangles"))
        before = model.lp.numConstraints()
        for _ in range(3):
            model.cut_off({each.name: rng.random() ** 3 / 2 for each in model.x.values()})
        added = model.lp.constraints()[before:]
        for placement in oracle.placements(rows, **rules) if added else ():
            for row in added:
                assert sum(row.get(model.x[cell], 0) for cell in placement) >= -row.constant
        cuts += len(added)
    assert cuts > 100


def test_a_cell_with_no_demand_makes_no_rectangle():
    rules = Rules(goal="dominate", demand=[[1, 1], [1, 0]])
    assert placebots.relax(board("oo/oo"), "rectangles", rules=rules).lp_bound == 1
