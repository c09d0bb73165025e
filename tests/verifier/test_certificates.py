"""Proofs that were worked out on paper, and each way in which one can be false or malformed."""

from fractions import Fraction

import pytest

from placebots.io.migrations import migrated
from placebots.model.certificate import Leaf, Lemmas, Split
from placebots.verifier import Rejected, read_certificate
from support import FIRST, board
from verifier.steps import bound, contradiction, leaf, proof, row, split

pytestmark = pytest.mark.usefixtures("each_walker")

COVER = {"kind": "cover", "row": [[2, 0]], "column": [[0, 0], [2, 3]]}

# Three queens that all see each other. Their variables are 1, 2 and 3.
THREE = "*o/oo"
PAIRS = [["row", [1, 0]], ["column", [0, 1]], ["antidiagonal", [0, 1]]]
ROWS = [row(*name) for name in PAIRS]
HALVES = [[0, 1], [1, 1], [2, 1]]
ALL = [[1, 1], [2, 1], [3, 1]]
CLIQUE = {"clique": [[0, 1], [1, 0], [1, 1]]}
TREE = {
    "kind": "tree",
    "denominator": 2,
    "rows": PAIRS,
    "nodes": [{"split": [0, 1]}, {"prices": [[0, 2]]}, {"prices": [[1, 2], [2, 2]]}],
}
# Either the three hold one robot at most, or two and more, which the rows contradict.
ON_THE_SUM = [split(*ALL, at=1), leaf(assumed=[[0, 1]]), contradiction(*HALVES, assumed=[[0, 2]])]


def migrated_tree(**change):
    """The first release stored these."""
    record = {"schema": 1, "rules": {"piece": "queen"}, "certificate": TREE | change}
    return migrated(board(THREE), record)["certificate"]


def test_a_cover():
    assert bound(FIRST, COVER) == 3
    assert bound("Ro#o/o###", {"kind": "cover", "row": [[0, 3]], "column": []}) == 2


@pytest.mark.parametrize(
    "certificate",
    [
        migrated_tree(),
        {"kind": "prices", "denominator": 2, "rows": PAIRS, "prices": HALVES},
        proof([CLIQUE], leaf([0, 1])),
        proof([*ROWS, {"round": HALVES, "denominator": 2}], leaf([3, 1])),
        proof(ROWS, *ON_THE_SUM),
        proof([*ROWS, {"part": ALL, "nodes": ON_THE_SUM}], leaf([3, 1])),
    ],
    ids=["tree", "prices", "clique", "rounding", "split on a sum", "part"],
)
def test_six_proofs_that_three_queens_make_one(certificate):
    assert bound(THREE, certificate, piece="queen") == 1
    assert read_certificate(board(THREE), certificate).to_json() == certificate
    with pytest.raises(Rejected, match=r"not true of this map|do not see each other"):
        bound(THREE, certificate, piece="rook")


def test_a_split_on_a_form_with_mixed_signs():
    """Maximise 3a + 2b where a + b ≤ 1, and a ≤ 0 by a region. Split on 3a − b ≤ 2."""
    steps = [row("row", [0, 0]), row("region-max", 0)]
    lower = leaf([0, 9], assumed=[[0, 1]], denominator=4)  # 12a + 8b ≤ 9 + 2
    upper = contradiction([1, 3], assumed=[[0, 1]])  # 3a ≤ 0 and b − 3a ≤ −3
    certificate = proof(steps, split([0, 3], [1, -1], at=2), lower, upper)
    regions = [{"cells": [[0, 0]], "max": 0}]
    assert bound("oo", certificate, weights=[[3, 2]], regions=regions) == 2


def test_only_a_split_between_0_and_1_fixes_a_variable():
    impossible = contradiction(assumed=[[0, 1]])
    assert bound("o", proof([], split([0, 1], at=1), leaf(), impossible)) == 1
    assert bound("o", proof([], split([0, -1]), leaf(), impossible)) == 1


def test_a_watcher_counts_once_though_two_moves_reach_the_cell():
    guarded = proof([row("guard", [0, 0])], leaf([0, 1]))
    assert bound("ooo", guarded, goal="guard", moves=[[0, 1], [0, 2]]) == 1


def test_prices_are_in_weights_and_leaves_in_gains():
    weights = [[0.3, 0.9]]
    prices = {"kind": "prices", "denominator": 10, "rows": [["row", [0, 0]]], "prices": [[0, 9]]}
    assert bound("oo", prices, weights=weights) == Fraction(9, 10)
    assert bound("oo", proof([row("row", [0, 0])], leaf([0, 3])), weights=weights) == Fraction(
        9, 10
    )
    guarded = proof([row("guard", [0, 0])], leaf([0, 1]))
    assert bound("oo", guarded, weights=weights, goal="guard") == Fraction(3, 10)


def test_a_contradiction_in_a_part_shows_that_nothing_is_legal():
    steps = [row("clue-min", 0), {"part": [], "nodes": [contradiction([0, 1])]}]
    assert bound("o2", proof(steps, contradiction([1, 1]))) is None


def test_a_pin_counts_even_if_it_loses():
    assert bound("R#o", proof([], leaf()), weights=[[-2, 0, -1]]) == -2


@pytest.mark.parametrize(
    ("change", "rules", "why"),
    [
        ({"row": []}, {}, r"misses the open cell \(2, 1\)"),
        ({"column": [[0, 0], [1, 3]]}, {}, "misses"),  # a block that starts on a wall
        ({"diagonal": []}, {}, "by row and column"),
        ({"row": [[9, 9]]}, {}, "outside"),
        ({"kind": "trust me"}, {}, "not a complete"),
        ({"row": [[2, 1]]}, {"reach": 1}, r"misses the open cell \(2, 0\)"),
        ({}, {"per_block": 2}, "proves nothing"),
        ({}, {"goal": "guard"}, "proves nothing"),
        ({}, {"weights": [[2] * 4] * 4}, "proves nothing"),
    ],
)
def test_false_covers(change, rules, why):
    with pytest.raises(Rejected, match=why):
        bound(FIRST, COVER | change, **rules)


@pytest.mark.parametrize(
    ("change", "why"),
    [
        ({"nodes": TREE["nodes"][:2]}, "do not exhaust"),
        ({"nodes": [{"prices": [[0, -2]]}]}, "negative price"),
        ({"nodes": [{"prices": [], "split": [0, 1]}]}, "no kind of node"),
        ({"nodes": [{"split": [0, 0]}, *TREE["nodes"][1:]]}, "no variable of an open"),
        ({"nodes": [{"split": [0, 1]}, *TREE["nodes"]]}, "not free"),
        ({"denominator": 0}, "denominator"),
    ],
)
def test_false_trees(change, why):
    with pytest.raises(Rejected, match=why):
        bound(THREE, migrated_tree(**change), piece="queen")


BIG = 10**199


@pytest.mark.parametrize(
    ("certificate", "why"),
    [
        # Trees that leave a case out.
        (proof(ROWS), "do not exhaust"),
        (proof(ROWS, *ON_THE_SUM[:2]), "do not exhaust"),
        (proof(ROWS, split(), split(), leaf(), leaf()), "do not exhaust"),
        (proof(ROWS, leaf(), leaf()), "after its last leaf"),
        (proof([{"part": ALL, "nodes": []}], leaf()), "do not exhaust"),
        # What is cited must come before, and an assumption must be in force.
        (proof(ROWS, leaf([3, 1])), "number 3, which is not known"),
        (proof(ROWS, leaf([-1, 1])), "number -1, which is not known"),
        (proof([{"round": [[0, 1]], "denominator": 2}], leaf()), "not known"),
        (proof([{"round": [[1, 1]], "denominator": 2}, CLIQUE], leaf()), "not known"),
        (proof([{"part": ALL, "nodes": [leaf([0, 1])]}], leaf()), "not known"),
        (proof([], leaf(assumed=[[0, 1]])), "not known"),
        (proof([*ROWS, {"part": ALL, "nodes": ON_THE_SUM}], leaf(assumed=[[0, 1]])), "not known"),
        (proof([], split(), split(*ALL), leaf(), leaf(), leaf(assumed=[[1, 1]])), "not known"),
        (proof(ROWS, leaf([0, -1])), "negative price"),
        (proof([], split(*ALL), leaf(), leaf(assumed=[[0, -1]])), "negative price"),
        (proof([*ROWS, {"round": [[0, -1]], "denominator": 1}], leaf()), "negative price"),
        # Contradictions that are none.
        (proof([], contradiction()), "no contradiction"),
        (proof(ROWS, ON_THE_SUM[0], ON_THE_SUM[2], ON_THE_SUM[2]), "no contradiction"),
        (proof([], split(*ALL, at=2), leaf(), contradiction(assumed=[[0, 1]])), "no contradiction"),
        # Forms.
        (proof([], split([1, 1], [1, 1]), leaf(), leaf()), "variable twice"),
        (proof([], split([0, 1]), leaf(), leaf()), "names 0, which is no variable"),
        (proof([], split([-1, 1]), leaf(), leaf()), "no variable"),
        (proof([{"part": [[5, 1]], "nodes": [leaf()]}], leaf()), "no variable"),
        (proof([], split([1, 1]), split([1, 1]), leaf(), leaf(), leaf()), "not free"),
        # Shapes and types.
        (proof([], split([1, 0.5]), leaf(), leaf()), "not a whole number"),
        (proof([], split([1, 1], at=0.5), leaf(), leaf()), "not a whole number"),
        (proof(ROWS, leaf([0, True])), "not a whole number"),
        (proof([row("upper", True)], leaf()), "not a whole number"),
        (proof(ROWS, leaf([0, 1, 1], [1])), "not a list of pairs"),
        (proof(ROWS, leaf("01")), "not a list of pairs"),
        (proof(ROWS, leaf() | {"prices": {}}), "not a list of pairs"),
        (proof(ROWS, leaf(denominator=-1)), "not a positive whole"),
        (proof(ROWS, leaf(denominator=1.0)), "not a positive whole"),
        (proof([{"round": [], "denominator": 0}], leaf()), "not a positive whole"),
        (proof({}, leaf()), "not a list of a certificate's steps"),
        (proof([{"row": "row"}], leaf()), "not the name of a row"),
        (proof([row("row", [0, 2])], leaf()), "outside"),
        (proof([{"clique": [[0, 2]]}], leaf()), "outside"),
        # A key that this verifier does not know might change what a step means.
        (proof([], leaf()) | {"limit": 0}, "not a complete"),
        (proof([ROWS[0] | {"limit": 0}], leaf()), "no kind of lemma"),
        (proof([CLIQUE | {"limit": 0}], leaf()), "no kind of lemma"),
        (proof([{"round": [], "denominator": 1, "limit": 0}], leaf()), "no kind of lemma"),
        (proof([{"part": [], "nodes": [leaf()], "limit": 0}], leaf()), "no kind of lemma"),
        (proof([], split() | {"limit": 0}, leaf(), leaf()), "no kind of node"),
        (proof([], leaf() | {"limit": 0}), "no kind of node"),
        (proof([], contradiction() | {"limit": 0}), "no kind of node"),
        # Digits, as they are written and as they grow.
        (proof([{"round": [], "denominator": 10 * BIG}], leaf()), "200 digits"),
        (proof([], split([1, -10 * BIG]), leaf(), leaf()), "200 digits"),
        (proof([], split(at=-10 * BIG), leaf(), leaf()), "200 digits"),
        (proof([CLIQUE, {"round": [[0, BIG]] * 10, "denominator": 1}], leaf()), "200 digits"),
        (proof([CLIQUE, {"part": [], "nodes": [leaf(*[[0, BIG]] * 10)]}], leaf()), "200 digits"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_false_proofs(certificate, why):
    with pytest.raises(Rejected, match=why):
        bound(THREE, certificate, piece="queen")


AT_MOST = [{"cells": [[0, 0]], "max": 1}]
AT_LEAST = [{"cells": [[0, 0]], "min": 1}]


@pytest.mark.parametrize(
    ("name", "rules"),
    [
        (["row", [0, 1]], {}),  # grass
        (["row", [0, 3]], {}),  # a wall
        (["row", 0], {}),
        (["diagonal", [0, 0]], {}),
        (["row", [0, 0]], {"goal": "dominate"}),
        (["row", [0, 0]], {"goal": "cover", "budget": 2}),
        (["guard", [0, 0]], {}),
        (["guard", [0, 0]], {"goal": "cover", "budget": 2}),
        (["guard", [0, 1]], {"goal": "guard"}),
        (["watched", [0, 0]], {"goal": "guard"}),
        (["pin", [0, 0]], {}),
        (["upper", 1], {}),
        (["upper", 4], {}),
        (["budget", 0], {}),
        (["budget", 1], {"budget": 1}),
        (["region-min", 0], {"regions": AT_MOST}),
        (["region-max", 0], {"regions": AT_LEAST}),
        (["region-max", 1], {"regions": AT_MOST}),
        (["region-max", -1], {"regions": AT_MOST}),
        (["clue-min", 1], {}),
        (["clue-max", -1], {}),
        (["clue", 0], {}),
        (["other", 0], {}),
        (["other", -1], {}),
    ],
    ids=str,
)
def test_rows_that_the_problem_lacks(name, rules):
    with pytest.raises(Rejected, match="is not true of this map"):
        bound("o*o1", proof([row(*name)], leaf()), **rules)


@pytest.mark.parametrize(
    ("rows", "rules", "why"),
    [
        ("o#o", {}, "do not see each other"),
        ("ooo", {"reach": 1}, "do not see each other"),
        ("oo*", {}, r"\(0, 2\), which is not open"),
        ("ooo", {"per_block": 2}, "proves nothing"),
        ("ooo", {"goal": "dominate"}, "proves nothing"),
        ("ooo", {"goal": "cover", "budget": 2}, "proves nothing"),
    ],
)
def test_false_cliques(rows, rules, why):
    with pytest.raises(Rejected, match=why):
        bound(rows, proof([{"clique": [[0, 0], [0, 2]]}], leaf()), **rules)


def test_our_own_provers_types_are_not_trusted():
    with pytest.raises(Rejected, match="not a whole number"):
        bound("oo", Lemmas([], [Split([(0, 1)], 0.5), Leaf([], [], 1), Leaf([], [], 1)]))
