"""No change to a result makes the verifier crash, or pass what is false."""

import copy
import json
import random
from fractions import Fraction

import pytest
from hypothesis import given, settings

import oracle
import placebots
from placebots import InputError, Rules, verifier
from placebots.verifier import Rejected, placement_value
from support import DATA, FIRST, SECOND, board, objects, variants

# Worked out by hand: the first sample's cover, and both sides of a split on the three queens.
COVER = {"kind": "cover", "row": [[2, 0]], "column": [[0, 0], [2, 3]]}
TREE = {
    "kind": "tree",
    "denominator": 2,
    "rows": [["row", [1, 0]], ["column", [0, 1]], ["antidiagonal", [0, 1]]],
    "nodes": [{"split": [0, 1]}, {"prices": [[0, 2]]}, {"prices": [[1, 2], [2, 2]]}],
}
JUNK = [None, True, -1, 0, 1, 2, 1.0, 0.5, 10**30, "1", "row", "guard", [], {}, [0, 0], [[0, 0]]]


def proved_bound(on, rules, certificate):
    return verifier.proved_bound(on, rules, verifier.read_certificate(on, certificate))


def test_hand_made_certificates_prove_their_bounds():
    assert proved_bound(board(FIRST), Rules(), COVER) == 3
    assert proved_bound(board("*o/oo"), Rules("queen"), TREE) == 1


@pytest.mark.parametrize(
    ("placement", "why"),
    [
        ([[0, 0], [2, 0]], r"\(0, 0\) and \(2, 0\) hit each other"),
        ([[2, 0], [2, 1]], "hit each other along their row"),
        ([[0, 1]], "grass"),
        ([[1, 1]], "wall"),
        ([[0, 0], [0, 0]], "two robots"),
        ([[4, 0]], "outside"),
        ([[0, -1]], "outside"),
        ([[0.0, 0]], "not a cell"),
        ([[False, 0]], "not a cell"),
        ([[0, 0, 0]], "not a cell"),
        ("00", "not a list"),
    ],
)
def test_illegal_placements(placement, why):
    with pytest.raises(Rejected, match=why):
        placement_value(board(FIRST), Rules(), placement)


@pytest.mark.parametrize(
    ("change", "rules", "why"),
    [
        ({"row": []}, Rules(), r"misses the open cell \(2, 1\)"),
        ({"column": [[0, 0], [1, 3]]}, Rules(), "misses"),  # a block that starts on a wall
        ({"diagonal": []}, Rules(), "by row and column"),
        ({"row": [[9, 9]]}, Rules(), "outside"),
        ({"kind": "trust me"}, Rules(), "not a complete"),
        ({"row": [[2, 1]]}, Rules(reach=1), r"misses the open cell \(2, 0\)"),
        ({}, Rules(per_block=2), "proves nothing"),
        ({}, Rules(goal="guard"), "proves nothing"),
    ],
)
def test_false_covers(change, rules, why):
    with pytest.raises(Rejected, match=why):
        proved_bound(board(FIRST), rules, COVER | change)


@pytest.mark.parametrize(
    ("change", "why"),
    [
        ({"nodes": TREE["nodes"][:2]}, "do not exhaust"),
        ({"nodes": []}, "do not exhaust"),
        ({"nodes": TREE["nodes"] * 2}, "after its last leaf"),
        ({"nodes": [{"prices": [[0, -2]]}]}, "negative price"),
        ({"nodes": [{"prices": [[-1, 2]]}]}, "not known there"),
        ({"nodes": [{"prices": [[0, 0.5]]}]}, "not a whole number"),
        ({"nodes": [{"split": [0, 0]}, *TREE["nodes"][1:]]}, "no variable of an open"),
        ({"nodes": [{"split": [0, 1]}, *TREE["nodes"]]}, "not free"),
        ({"rows": [["guard", [1, 0]]] * 3}, "not true of this map"),
        ({"rows": [["row", [0, 0]]] * 3}, "not true of this map"),
        ({"denominator": 0}, "denominator"),
    ],
)
def test_false_trees(change, why):
    with pytest.raises(Rejected, match=why):
        proved_bound(board("*o/oo"), Rules("queen"), TREE | change)


def test_a_queens_row_is_false_for_rooks():
    with pytest.raises(Rejected, match="not true"):
        proved_bound(board("*o/oo"), Rules(), TREE)


@pytest.mark.parametrize(
    "change",
    [
        {"value": 4},
        {"bound": 4},
        {"value": 4, "bound": 4},
        {"certificate": None},
        {"certificate": {}},
        {"placement": None},
        {"placement": [[0, 0], [2, 1]], "value": 2},
        {"placement": [[0, 0], [2, 1]], "value": 2, "bound": 2},
        {"rules": {"piece": "bishop"}},
        {"rules": {"colour": "red"}},
        {"board": board(SECOND).sha256},
    ],
    ids=str,
)
def test_false_results(change):
    saved = placebots.solve(board(FIRST)).to_dict()
    assert placebots.check(board(FIRST), saved).status == "optimal"
    assert placebots.check(board(FIRST), saved | change).status == "invalid"


def slots(data):
    for key in list(data) if isinstance(data, dict) else range(len(data)):
        yield data, key
        if isinstance(data[key], dict | list):
            yield from slots(data[key])


@settings(max_examples=80)
@given(variants())
def test_a_mangled_certificate_never_proves_too_much(variant):
    rows, given_rules = variant
    if (optimum := oracle.optimum(rows, **given_rules)) is None:
        return
    result, rng = placebots.solve(board(rows), rules=Rules(**given_rules)), random.Random(0)
    for _ in range(60):
        mangled = copy.deepcopy(result.certificate)
        holder, key = rng.choice(list(slots(mangled)))
        holder[key] = rng.choice(JUNK)
        if rng.random() < 0.3:
            del holder[key]
        try:
            bound = proved_bound(result.board, result.rules, mangled)
        except Rejected:
            continue
        assert bound <= optimum if result.rules.goal == "guard" else bound >= optimum


@settings(max_examples=150)
@given(variants())
def test_the_verifier_accepts_exactly_the_legal_placements(variant):
    rows, rules = variant
    legal, rng = oracle.placements(rows, **rules), random.Random(0)
    cells = [(r, c) for r, row in enumerate(rows) for c, s in enumerate(row) if s in "oR"]
    trials = [rng.sample(cells, rng.randint(0, min(5, len(cells)))) for _ in range(20)]
    for robots in trials + [list(p) for p in list(legal)[-10:]]:
        try:
            value = placement_value(board(rows), Rules(**rules), robots)
        except Rejected:
            value = None
        assert value == legal.get(frozenset(robots))


@pytest.mark.parametrize("stored", objects((DATA / "schema-1" / "results.jsonl").read_text()))
def test_stored_results_of_schema_1_still_check(stored):
    rows, saved = stored["map"], stored["result"]
    result = placebots.check(board(rows), saved)
    assert result.status == "optimal"
    assert Fraction(result.value) == oracle.optimum(rows, **saved["rules"])
    again = json.loads(json.dumps(result.to_dict()))
    assert all(again[key] == saved[key] for key in saved.keys() - {"seconds"})


def test_a_later_schema_is_refused_by_name():
    with pytest.raises(InputError, match="reads schema 1, not 2"):
        placebots.check(board("o"), {"schema": 2})
