"""Every kind of rule, against exhaustive search and published figures."""

import json
from fractions import Fraction

import numpy as np
import pytest

import oracle
import placebots
from placebots import Problem, Rules
from placebots.problem import Shape
from support import DATA, any_problem, board, cli, objects, write

CASES = objects((DATA / "rule-cases.jsonl").read_text())


def chessboard(side):
    return placebots.generate("open", side)[0]


def answer(result):
    return result.status, None if result.value is None else Fraction(result.value)


def proved(optimum):
    return ("infeasible", None) if optimum is None else ("optimal", Fraction(str(optimum)))


def test_the_table_of_cases_by_the_prover_and_by_solvers():
    methods = ["blocks:cbc", "pairwise:highs", "blocks:scip", "pairwise:cpsat"]
    for number, case in enumerate(CASES):
        on, rules = board(case["map"]), Rules(**case["rules"])
        for result in placebots.verify(
            on, ["branch-and-cut", methods[number % 4]], rules=rules
        ).results:
            assert answer(result) == proved(case["optimum"]), (case, result)
            assert result.claimed == result.status
        found = placebots.count(on, rules=rules)
        assert (found.count, found.proved) == (case["count"], True), case


@pytest.mark.parametrize("first", [0, 150])
def test_any_rules_against_exhaustive_search(first):
    for seed in range(first, first + 150):
        rows, rules = any_problem(seed)
        result = placebots.solve(board(rows), rules=Rules(**rules))
        assert answer(result) == proved(oracle.optimum(rows, **rules)), (rows, rules)
        stored = json.loads(json.dumps(result.to_dict()))
        assert answer(placebots.check(board(rows), stored)) == answer(result)


def test_blocks_hold_just_the_cells_that_see_each_other():
    for seed in range(400):
        rows, rules = any_problem(seed, cells=24 if seed % 2 else 12)
        given = Rules(**rules)
        axes = oracle.axes(rules.get("moves") or oracle.MOVES[given.piece])
        for cell, others in Problem(board(rows), given).conflicts.items():
            seen = (oracle.seen(rows, cell, axis, given.laser_reach, given.wrap) for axis in axes)
            assert set(others) == {(r, c) for r, c in set().union(*seen) if rows[r][c] in "oR"}


@pytest.mark.parametrize(
    ("side", "rules", "value"),
    [
        (8, Rules("king"), 16),
        (10, Rules(goal="guard"), 10),
        (8, Rules("queen", wrap=True), 6),  # OEIS A085801
        (8, Rules("queen", goal="dominate"), 5),  # A075458
        (8, Rules("knight", goal="dominate"), 12),  # A006075
        (8, Rules("king", goal="dominate"), 9),
        (40, Rules("knight"), 800),
        (101, Rules("king"), 51**2),
    ],
    ids=str,
)
def test_classical_chessboard_problems(side, rules, value):
    result = placebots.solve(chessboard(side), rules=rules)
    assert (result.method, result.status, result.value) == ("branch-and-cut", "optimal", value)


@pytest.mark.parametrize(
    "rules", [Rules(wrap=True), Rules("bishop", wrap=True), Rules(moves=[[0, 2]])], ids=str
)
def test_two_directions_make_a_matching(rules):
    (large,) = placebots.generate("random", 14, 18, walls=0.05)
    assert Shape.MATCHING in Problem(large, rules).structure
    assert placebots.verify(large, ["blocks:cbc", "maxflow", "matching", "kuhn"], rules=rules)


def test_two_sided_conflicts_need_no_tree():
    (large,) = placebots.generate("random", 30, grass=0.15)
    weights = [[(row * col) % 7 for col in range(30)] for row in range(30)]
    result = placebots.solve(large, rules=Rules("knight", weights=weights))
    assert result.status == "optimal"
    assert len(result.certificate["nodes"]) == 1
    assert all("row" in lemma for lemma in result.certificate["lemmas"])


def test_separate_parts_cost_the_sum_of_their_trees():
    rooms = board(["#".join(["ooooo"] * 12)] * 5)
    result = placebots.solve(rooms, rules=Rules(goal="guard"))
    assert (result.status, result.value) == ("optimal", 60)
    lemmas = result.certificate["lemmas"]
    assert sum("part" in lemma and "family" not in lemma for lemma in lemmas) == 12


def test_infeasible_is_proved_stored_and_exits_with_0():
    words = [write("map", "ooo\nooo"), "--goal", "guard", "--budget", 1]
    assert cli("solve", *words).stdout == "Case :1\ninfeasible\n"
    solved = cli("solve", *words, "--json")
    (stored,) = objects(solved.stdout)
    assert (solved.exit_code, stored["status"], stored["value"]) == (0, "infeasible", None)
    assert "no placement is legal" in cli("check", "map", write("saved", solved.stdout)).stdout
    assert "1 of them infeasible" in cli("verify", *words).stdout


def test_a_false_claim_of_infeasibility_is_invalid():
    def formulate(lp, x, problem):
        lp += sum(x.values()) <= -1

    result = placebots.solve(board("ooo/ooo"), formulate, rules=Rules("knight", goal="dominate"))
    assert (result.claimed, result.status) == ("infeasible", "invalid")


@pytest.mark.parametrize(
    "rules", [{}, {"per_block": 2}, {"piece": "queen"}, {"goal": "guard"}], ids=str
)
def test_weights_of_any_double_are_proved_exactly(rules):
    rows = ["oooo", "o*oo", "oo#o"]
    weights = [[0.1 + 0.2, 0.3, 1e-9 / 3, 9e14], [2 / 3, 0, 0.3, 1 / 7], [1 / 7, 0.1, 0, 2 / 3]]
    result = placebots.solve(board(rows), rules=Rules(weights=weights, **rules))
    assert answer(result) == ("optimal", oracle.optimum(rows, weights=weights, **rules))
    rounded = placebots.solve(board(rows), "blocks:cbc", rules=Rules(weights=weights, **rules))
    assert rounded.status in ("optimal", "feasible")
    assert rounded.bound == result.value


@pytest.mark.parametrize("goal", ["guard", "dominate"])
def test_random_doubles_on_a_larger_board(goal):
    (large,) = placebots.generate("random", 20)
    rules = Rules(goal=goal, weights=np.random.default_rng(0).random((20, 20)))
    assert placebots.verify(large, ["branch-and-cut", "compact:highs"], rules=rules).agree


def test_one_huge_weight_among_ones():
    """The best is that robot, and the most that fit beside it."""
    (large,) = placebots.generate("random", 160)
    at = large.cells.index(b"o")
    weights = [
        [9 * 10**14 if row * 160 + col == at else 1 for col in range(160)] for row in range(160)
    ]
    pinned = placebots.Board(160, 160, large.cells.replace(b"o", b"R", 1))
    result = placebots.solve(large, rules=Rules(weights=weights))
    assert (result.status, result.value) == (
        "optimal",
        9 * 10**14 - 1 + placebots.solve(pinned).value,
    )


@pytest.mark.parametrize(
    "rules", [Rules(budget=1), Rules(regions=[{"cells": [[0, 0], [0, 2]], "max": 1}])], ids=str
)
def test_two_pins_with_room_for_one_are_infeasible(rules):
    assert placebots.solve(board("R#R"), rules=rules).status == "infeasible"


@pytest.mark.parametrize("goal", ["guard", "dominate"])
def test_too_small_a_budget_on_a_large_map_is_infeasible(goal):
    """A rook watches fewer than 140 cells of it."""
    (large,) = placebots.generate("random", 70)
    assert large.open_cells > 5 * 140
    assert placebots.solve(large, rules=Rules(goal=goal, budget=5)).status == "infeasible"


@pytest.mark.parametrize(("goal", "heavy"), [("most", 10**18 + 1), ("guard", 10**18 - 3)])
def test_gains_that_a_double_loses_beside_a_heavy_one_are_still_proved(goal, heavy):
    rows = ["R#ooo", "##ooo", "##ooo"]
    rules = {"piece": "queen", "goal": goal, "weights": [[heavy, 1, 2, 1, 1]] * 3}
    result = placebots.solve(board(rows), rules=Rules(**rules))
    assert answer(result) == ("optimal", oracle.optimum(rows, **rules))


def test_a_cell_alone_in_its_block_is_split_on_only_once():
    """Weights so far apart leave whole points unproved, and the tree then splits on any cell."""
    rows = ["ooooo", "*oooo", "ooo*o", "ooo*o", "oo*o*", "o*ooo", "ooooo"]
    sizes = {"s": 1e-9, "m": 1, "l": 9e14}
    letters = ["ssslm", "slsmm", "lmmsl", "slmml", "msmls", "lslsl", "sssll"]
    weights = [[sizes[letter] for letter in row] for row in letters]
    rules = {"piece": "queen", "goal": "guard", "weights": weights}
    result = placebots.solve(board(rows), rules=Rules(**rules))
    assert answer(result) == ("optimal", oracle.optimum(rows, **rules))
