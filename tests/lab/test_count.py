import json
from math import factorial

import pytest

import oracle
import placebots
from placebots import InputError, Rules
from support import any_problem, board, cli, objects, write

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
    ("side", "rules", "value", "count"),
    [
        (8, Rules("queen"), 8, 92),  # OEIS A000170
        (4, Rules("king"), 4, 79),  # A018807
        (4, Rules("queen", goal="dominate"), 2, 12),  # A002564
        (4, Rules(), 4, factorial(4)),
    ],
    ids=str,
)
def test_published_counts(side, rules, value, count):
    found = placebots.count(placebots.generate("open", side)[0], rules=rules)
    assert (found.value, found.count, found.proved) == (value, count, True)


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
    assert (
        listed.stdout
        == "case 1: 2 optimal placements of value 2, and no other\n\nRo\noR\n\noR\nRo\n"
    )
    cut = cli("count", "map", "--limit", 1, "--json")
    assert (cut.exit_code, objects(cut.stdout)[0]["proved"]) == (3, False)
    (none,) = objects(cli("count", "map", "--goal", "guard", "--budget", 1, "--json").stdout)
    assert [none[key] for key in ("value", "count", "proved", "placements")] == [None, 0, True, []]


@pytest.mark.parametrize(
    ("change", "why"),
    [
        (lambda s: {"count": 3}, "states the count"),
        (lambda s: {"value": 3}, "states the value"),
        (lambda s: {"unique": True}, "says unique"),
        (lambda s: {"certificate": None}, "not ruled out"),
        (lambda s: {"placements": 7}, "not a list"),
        (lambda s: {"placements": s["placements"][:1], "count": 1}, "not true of this map"),
    ],
    ids=range(6),
)
def test_a_stored_count_is_checked_again(change, why):
    square = board("oo/oo")
    stored = json.loads(json.dumps(placebots.count(square).to_dict()))
    assert placebots.check(square, stored).status == "optimal"
    assert why in placebots.check(square, stored | change(stored)).reason
