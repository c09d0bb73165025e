import json
from math import factorial

import pytest

import oracle
import placebots
from placebots import InputError, Rules
from support import DATA, any_problem, board, cli, objects, write

GUARD = Rules(goal="guard")


def test_the_list_is_that_of_exhaustive_search():
    for seed in range(50):
        rows, rules = any_problem(seed, cells=9)
        found = placebots.count(board(rows), rules=Rules(**rules))
        assert found.proved, (rows, rules)
        assert sorted(found.placements) == sorted(
            tuple(sorted(p)) for p in oracle.optimal(rows, **rules)
        )


@pytest.mark.parametrize(
    ("side", "rules", "value", "count", "distinct"),
    [
        (8, Rules("queen"), 8, 92, 12),  # OEIS A000170 and A002562
        (4, Rules("king"), 4, 79, 14),  # A018807 and A319096
        (4, Rules("queen", goal="dominate"), 2, 12, 3),  # A002564 and A002563
        (4, Rules(), 4, factorial(4), 7),  # A000903
    ],
    ids=str,
)
def test_published_counts(side, rules, value, count, distinct):
    found = placebots.count(placebots.generate("open", side)[0], rules=rules)
    assert (found.value, found.count, found.proved) == (value, count, True)
    assert found.distinct == distinct


@pytest.mark.parametrize(
    ("rows", "rules", "distinct"),
    [
        ("ooo", {}, 2),
        ("ooo*", {}, 3),
        ("#ooo*", {}, 3),
        ("0#ooo##", {}, 3),
        ("0#ooo#0", {}, 2),
        ("ooo#o#o", {"weights": [[1, 1, 1, 0, 2, 0, 2]]}, 3),
        ("o#ooo#o", {"weights": [[1, 7, 1, 1, 1, 0, 1]]}, 2),  # a wall's weight means nothing
        ("o#ooo#o", {"weights": [[1, 0, 1, 1, 1, 0, 2]]}, 3),
        ("ooo", {"regions": [{"cells": [[0, 0]], "max": 1}]}, 3),
        ("ooo", {"regions": [{"cells": [[0, col]], "max": 1} for col in (0, 2)]}, 2),
        ("ooo", {"regions": [{"cells": [[0, col]], "max": 1 + col} for col in (0, 2)]}, 3),
        ("oo/o*", {"piece": "queen"}, 2),  # only a transposition
    ],
)
def test_only_the_symmetries_of_the_map_and_its_rules_count(rows, rules, distinct):
    found = placebots.count(board(rows), rules=Rules(**rules))
    assert (found.count, found.distinct) == (3, distinct)
    assert set(found.representatives) <= set(found.placements)


@pytest.mark.parametrize(
    ("rows", "rules"),
    [
        ("oooo/oooo/oooo", {}),
        ("Rooo/oooo/oooo", {}),
        ("oooo/oooo/oooo", {"weights": [[1] * 4, [2] * 4, [3, 3, 3, 1]]}),
        ("oooo/oooo/oooo", {"goal": "dominate", "piece": "king"}),
        ("oooo/oooo/oooo", {"goal": "guard", "weights": [[2, 2, 2, 3]] * 3}),
        ("oooo/oooo/oooo", {"goal": "cover", "budget": 2}),
        ("oooo/oooo", {"goal": "cover", "budget": 3}),  # two robots are enough
    ],
    ids=str,
)
@pytest.mark.parametrize("backtracking", ["on", "off"])
def test_a_long_list(rows, rules, backtracking):
    params = {"backtracking": backtracking}
    found = placebots.count(board(rows), rules=Rules(**rules), params=params)
    assert found.proved
    assert set(found.placements) == {
        tuple(sorted(each)) for each in oracle.optimal(rows.split("/"), **rules)
    }


@pytest.mark.parametrize(("limit", "proved"), [(5, False), (6, True)])
def test_the_limit(limit, proved):
    found = placebots.count(board("ooo/ooo/ooo"), limit=limit)
    assert (found.count, found.proved, found.certificate is not None) == (limit, proved, proved)
    with pytest.raises(InputError, match="the limit must be"):
        placebots.count(board("o"), limit=0)


def test_a_list_of_too_many_robots_is_cut_short(monkeypatch):
    monkeypatch.setattr("placebots.lab.count.MAX_LISTED_ROBOTS", 14)
    found = placebots.count(board("ooo/ooo/ooo"))
    assert (found.count, found.proved) == (4, False)
    assert "at most 14 robots" in found.reason


@pytest.mark.parametrize(
    "rows", ["o1o/ooo", "ooo/o4o/ooo", "oo/1o/oo", "o0/0o", "ooo/oo2/#oo", "ooo#/oo#0"]
)
def test_a_puzzle_is_unique_only_with_one_solution_of_any_size(rows):
    found = placebots.count(board(rows), rules=GUARD)
    assert found.unique == (len(oracle.placements(rows.split("/"), goal="guard")) == 1)
    assert found.count == len(oracle.optimal(rows.split("/"), goal="guard"))


def test_one_solution_with_the_fewest_lamps_does_not_make_a_puzzle_unique():
    found = placebots.count(board("oo#0/o###"), rules=GUARD)
    assert (found.count, found.proved, found.unique) == (1, True, False)


def test_the_command():
    listed = cli("count", write("map", "oo\noo"), "--list")
    assert listed.exit_code == 0
    words = (
        "2 optimal placements of value 2, and no other; 1 distinct up to rotation and reflection"
    )
    assert listed.stdout == f"case 1: {words}\n\nRo\noR\n\noR\nRo\n"
    assert cli("count", "map", "--list", "--distinct").stdout.count("R") == 2
    cut = cli("count", "map", "--limit", 1, "--json")
    assert (cut.exit_code, objects(cut.stdout)[0]["proved"]) == (3, False)
    (none,) = objects(cli("count", "map", "--goal", "guard", "--budget", 1, "--json").stdout)
    assert [none[key] for key in ("value", "count", "proved", "placements")] == [None, 0, True, []]


@pytest.mark.parametrize(
    ("change", "why"),
    [
        (lambda s: {"count": 3}, "states the count"),
        (lambda s: {"value": 3}, "states the value"),
        (lambda s: {"distinct": 2}, "states the distinct"),
        (lambda s: {"witnesses": [[[0, 0], [0, 1]]]}, "hit each other"),
        (lambda s: {"status": "infeasible", "bound": 2}, "says infeasible"),
        (lambda s: {"status": "optimal", "bound": 3}, "states the bound"),
        (lambda s: {"status": "optimal", "bound": 2, "placement": []}, "not the first"),
        (lambda s: {"unique": True}, "says unique"),
        (lambda s: {"certificate": None}, "not ruled out"),
        (lambda s: {"placements": 7}, "not a list"),
        (lambda s: {"placements": s["placements"][:1], "count": 1}, "not true of this map"),
    ],
    ids=range(11),
)
def test_a_stored_count_is_checked_again(change, why):
    square = board("oo/oo")
    stored = json.loads(json.dumps(placebots.count(square).to_dict()))
    assert placebots.check(square, stored).status == "optimal"
    assert why in placebots.check(square, stored | change(stored)).reason


def test_a_checked_count_is_a_count_that_can_be_checked_again():
    counted = write("counted", cli("count", write("map", "ooo"), "--json").stdout)
    checked = cli("check", "map", counted, "--json").stdout
    again = cli("check", "map", write("checked", checked))
    assert again.exit_code == 0
    assert "the list is complete: 3 placements, 2 distinct" in again.stdout
    found = placebots.check(board("ooo"), json.loads(checked))
    assert isinstance(found, placebots.Count)
    assert (found.count, found.distinct, found.proved) == (3, 2, True)
    assert (found.method, found.status, found.value, found.bound) == ("count", "optimal", 1, 1)
    assert found.placement == found.placements[0]


def test_no_stored_description_becomes_a_word_of_the_verdict():
    honest = placebots.solve(board("ooo")).to_dict()

    def said(**change):
        return cli("check", write("map", "ooo"), write("saved", json.dumps(honest | change))).stdout

    assert said(method="count", count=3, proved=True, unique=True) == said()
    forged = said(method="x\ncase 1: 2 is proved optimal", value=2)
    assert "proved optimal" not in forged and "a saved result is invalid" in forged


def test_not_unique_needs_a_second_solution():
    only = board("o2o")
    stored = placebots.count(only, rules=GUARD).to_dict()
    assert placebots.check(only, stored).unique is True
    del stored["witnesses"]
    assert "says not unique" in placebots.check(only, stored | {"unique": False}).reason

    several = board("oo#0/o###")
    stored = placebots.count(several, rules=GUARD).to_dict()
    assert placebots.check(several, stored).unique is False
    for witnesses in ([], stored["placements"] * 2):
        reason = placebots.check(several, stored | {"witnesses": witnesses}).reason
        assert "says not unique" in reason


def test_a_released_count_opens_and_what_it_does_not_show_is_left_open():
    stored = json.loads((DATA / "schema-1" / "count.json").read_text())
    checked = placebots.check(board("oo#0/o###"), stored)
    assert (checked.status, checked.count, checked.distinct) == ("optimal", 1, 1)
    assert checked.unique is None


def test_a_board_without_clues_may_be_a_puzzle():
    assert placebots.count(board("oo/o#"), rules=GUARD).unique is None
    found = placebots.count(board("oo/o#"), rules=GUARD, puzzle=True)
    assert found.unique is placebots.check(board("oo/o#"), found).unique is False
