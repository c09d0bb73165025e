"""The verifier accepts exactly the legal placements, and knows their value."""

import random

import pytest

import oracle
from placebots import Board, Rules
from placebots.model.board import Cells
from placebots.model.rules import checked_rules
from placebots.verifier import Rejected, check_pins, lasers, placement_value
from support import FIRST, any_problem, board

pytestmark = pytest.mark.usefixtures("each_walker")


@pytest.mark.parametrize(
    ("placement", "why"),
    [
        ([[0, 0], [2, 0]], r"\(0, 0\) and \(2, 0\) hit each other along their column"),
        ([[2, 0], [2, 1]], "hit each other along their row"),
        ([[0, 1]], "grass"),
        ([[1, 1]], "wall"),
        ([[0, 0], [0, 0]], "two robots"),
        ([[4, 0]], "outside"),
        ([[0, 4]], "outside"),
        ([[-1, 0]], "outside"),
        ([[0, -1]], "outside"),
        ([[10**5000, 0]], "is outside the map"),
        ([[0.0, 0]], "not a cell"),
        ([[0, False]], "not a cell"),
        ([[0, 0, 0]], "not a cell"),
        ("00", "not a list"),
        (Cells.at([16], 4), "outside"),
        (Cells.at([-1], 4), "outside"),
        (Cells.at([0], 5), "outside"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_what_is_no_placement_of_rooks(placement, why):
    with pytest.raises(Rejected, match=why):
        placement_value(board(FIRST), Rules(), placement)


ENDS = [[0, 0], [0, 2]]


@pytest.mark.parametrize(
    ("rows", "rules", "placement", "why"),
    [
        ("o*o", {}, ENDS, "hit each other"),
        ("o#o", {"wrap": True}, ENDS, "hit each other"),
        ("o#o", {"moves": [[0, 2]]}, ENDS, "hit each other along their down0right2"),
        ("ooo", {"reach": 2}, ENDS, "hit each other"),
        ("ooo", {"goal": "guard"}, ENDS, "hit each other"),
        ("o##/##o", {"piece": "knight"}, [[0, 0], [1, 2]], "hit each other"),
        ("#o/o#", {"piece": "bishop"}, [[0, 1], [1, 0]], "antidiagonal"),
        ("ooo", {"per_block": 2}, [[0, 1], *ENDS], r"\(0, 0\) to \(0, 2\) are more than 2"),
        ("oo#o", {"per_block": 2, "wrap": True}, [[0, 0], [0, 1], [0, 3]], "more than 2"),
        ("o#o", {"goal": "guard"}, [[0, 0]], r"no robot guards the open cell \(0, 2\)"),
        ("ooo", {"goal": "dominate", "reach": 1}, [[0, 2]], r"guards the open cell \(0, 0\)"),
        ("o#R", {}, [[0, 0]], r"pinned robot at \(0, 2\) is missing"),
        ("o#R", {"budget": 1}, ENDS, "2 robots, and the budget is 1"),
        ("o#o", {"regions": [{"cells": ENDS, "max": 1}]}, ENDS, "holds 2 .* allows 1"),
        ("o#o", {"regions": [{"cells": [[0, 0]] * 2, "min": 2}]}, ENDS, "holds 1 .* needs 2"),
        ("o1o", {}, ENDS, r"clue 1 at \(0, 1\) has 2"),
        ("o1o", {}, [], r"clue 1 at \(0, 1\) has 0"),
        ("0#o", {"wrap": True}, [[0, 2]], "clue 0"),
    ],
)
def test_each_rule_is_enforced(rows, rules, placement, why):
    assert frozenset(map(tuple, placement)) not in oracle.placements(rows.split("/"), **rules)
    with pytest.raises(Rejected, match=why):
        placement_value(board(rows), Rules(**rules), placement)


def test_pins_that_hit_each_other():
    check_pins(board("R*R"), Rules(goal="dominate"))
    with pytest.raises(Rejected, match="hit each other"):
        check_pins(board("R*R"), Rules())


def test_legal_placements_and_their_values_are_those_of_exhaustive_search():
    for seed in range(400):
        rows, given = any_problem(seed, cells=9)
        on = board(rows)
        rules = checked_rules(Rules(**given), on)
        legal = oracle.placements(rows, **given)
        rng = random.Random(seed)
        cells = [(r, c) for r, row in enumerate(rows) for c, s in enumerate(row) if s in "oR"]
        trials = [rng.sample(cells, rng.randint(0, min(5, len(cells)))) for _ in range(12)]
        for robots in trials + [list(placement) for placement in list(legal)[-5:]]:
            try:
                value = placement_value(on, rules, robots)
            except Rejected:
                value = None
            assert value == legal.get(frozenset(robots)), (rows, given, robots)


@pytest.mark.parametrize("rules", [Rules(per_block=200), Rules(goal="dominate")], ids=str)
def test_a_crowded_line_is_walked_once_each_way(monkeypatch, rules):
    walk = lasers.laser
    landed = []

    def counted(*arguments):
        for at in walk(*arguments):
            landed.append(at)
            yield at

    monkeypatch.setattr(lasers, "laser", counted)
    robots = [(0, col) for col in random.Random(0).sample(range(300), 200)]
    assert placement_value(Board(1, 300, b"o" * 300), rules, robots) == 200
    assert len(landed) <= 2 * 300
