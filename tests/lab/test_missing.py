"""`relax --missing`, against all the placements that exhaustive search finds."""

import math
from collections import Counter
from pathlib import Path

import numpy as np
import pytest
from scipy import optimize

import oracle
import placebots
from placebots import InputError, Rules
from support import ROOT, any_problem, board, cli, objects


def total(terms, values):
    return sum(each * values.get((row, col), 0) for row, col, each in terms)


def watched_by(rows, rules, placement):
    reach = 1 if rules.get("piece") in ("king", "knight") else rules.get("reach")
    axes = oracle.axes(rules.get("moves") or oracle.MOVES[rules.get("piece", "rook")])
    seen = (
        oracle.seen(rows, cell, a, reach, rules.get("wrap")) for cell in placement for a in axes
    )
    return set(placement).union(*seen)


def assert_valid_and_violated(relaxation, rows, rules):
    """Returns the placements that meet the inequality exactly."""
    terms, limit, _, watched = relaxation.missing
    assert math.gcd(*(each for *_, each in terms + watched)) == 1
    shares = {(r, c): relaxation.others[f"watched_{r}_{c}"] for r, c, _ in watched}
    assert total(terms, relaxation.x) + total(watched, shares) > limit + 1e-5
    sums = {
        robots: total(terms, dict.fromkeys(robots, 1))
        + total(watched, dict.fromkeys(watched_by(rows, rules, robots), 1))
        for robots in oracle.placements(rows, **rules)
    }
    assert max(sums.values()) <= limit, (rows, rules)
    return [robots for robots, each in sums.items() if each == limit]


def as_points(placements, cells):
    return np.array([[*(cell in robots for cell in cells), 1] for robots in placements], float)


def test_three_queens_lack_their_clique():
    words = "relax", ROOT / "instances/gaps/queen.txt", "--piece", "queen", "--missing"
    (found,) = objects(cli(*words, "--json").stdout)
    clique = [[0, 1, 1], [1, 0, 1], [1, 1, 1]]
    assert found["missing"] == {"terms": clique, "limit": 1, "facet": True}
    assert "Missing: x_0_1 + x_1_0 + x_1_1 ≤ 1" in cli(*words, "--out", "clique.svg").stdout
    assert Path("clique.svg").stat().st_size


def test_under_any_rules_it_is_found_exactly_if_there_is_one():
    met = Counter()
    rooms = [(["ooo"] * 3, {"goal": "guard"}), (["oooo"] * 3, {"goal": "cover", "budget": 2})]
    rooms.append((["ooo"] * 3, {"goal": "dominate"}))
    for rows, rules in [*rooms, *map(any_problem, range(50))]:
        legal = oracle.placements(rows, **rules)
        name = "blocks" if "per_block" in rules else "pairwise"
        relaxation = placebots.relax(board(rows), name, rules=Rules(**rules), missing=True)
        if not legal:
            continue
        points = as_points(legal, relaxation.x)
        if relaxation.missing is None:
            _, distance = optimize.nnls(points.T, [*relaxation.x.values(), 1])
            assert distance < 1e-4, (rows, rules)
            met[None] += 1
            continue
        tight = assert_valid_and_violated(relaxation, rows, rules)
        met[rules["goal"], relaxation.missing.facet] += 1
        if rules["goal"] != "cover":
            face = np.linalg.matrix_rank(as_points(tight, relaxation.x))
            assert relaxation.missing.facet == (face == np.linalg.matrix_rank(points) - 1)
    assert {None, ("most", True), ("guard", False), ("dominate", True), ("cover", True)} <= set(met)


@pytest.mark.parametrize(
    "rules",
    [
        {"goal": "guard"},
        {"goal": "dominate", "budget": 3},
        {"goal": "cover", "budget": 2},
        {"piece": "queen"},
    ],
    ids=str,
)
def test_what_is_found_in_a_window_holds_on_the_whole_map(rules):
    rows = ["oooo#", "ooooo", "oooo*"]
    found = placebots.relax(board(rows), "pairwise", rules=Rules(**rules), window=[0, 0, 2, 2])
    assert found.window == (0, 0, 2, 2)
    assert_valid_and_violated(found, rows, rules)


def test_on_a_large_map_a_window_is_chosen():
    rows = ["o#" * 40 + "*o", "#o" * 39 + "##oo"]
    found = placebots.relax(board(rows), "blocks", rules=Rules("king"), missing=True)
    assert found.missing == (((0, 81, 1), (1, 80, 1), (1, 81, 1)), 1, True, ())
    assert "of the window from" in str(found)
    with pytest.raises(InputError, match="limits are 64 open cells"):
        placebots.relax(board(rows), window=[0, 0, 1, 81])


@pytest.mark.parametrize("window", ["0,0,1", "0,0,5,5", "1,1,0,0", "a,b,c,d", "0,0,-1,1"])
def test_a_wrong_window(window):
    done = cli("relax", "-", "--window", window, input="oo\noo\n")
    assert done.exit_code == 2
    assert "window" in done.stderr


def test_the_other_variables_are_shown():
    found = placebots.relax(board("ooo/ooo/ooo"), "compact", rules=Rules(goal="guard"))
    assert found.others["y_row_1_0"] == pytest.approx(sum(found.x[1, col] for col in range(3)))
    assert len(found.to_dict()["others"]) == 6
    assert "y_row_1_0" in str(found).split("other variables")[1].split("\n\n")[0]
