"""A list of optimal placements, and the proof that it is complete."""

import pytest

from placebots import Rules
from placebots.model.board import Cells
from placebots.verifier import Rejected, check_count
from support import board
from verifier.steps import contradiction, leaf, proof, row, split

pytestmark = pytest.mark.usefixtures("each_walker")


def count(placements, certificate, **rules):
    listed = [Cells.at(placement, 2) for placement in placements]
    checked = check_count(board("oo"), Rules(**rules), listed, certificate)
    return checked.value, checked.proved


# With a − b ≤ 0 and b − a ≤ 0, a + b ≤ 1 leaves a ≤ ½ and b ≤ ½.
BOTH_LISTED = [
    row("row", [0, 0]),
    row("other", 0),
    row("other", 1),
    {"round": [[0, 1], [1, 1]], "denominator": 2},
    {"round": [[0, 1], [2, 1]], "denominator": 2},
]
NO_THIRD = proof(BOTH_LISTED, leaf([3, 1], [4, 1]))


def test_a_complete_count():
    assert count([[0], [1]], NO_THIRD) == (1, True)
    absurd = proof([*BOTH_LISTED, row("guard", [0, 0])], contradiction([3, 1], [4, 1], [5, 1]))
    assert count([[0], [1]], absurd, goal="guard") == (1, True)
    nothing = proof([row("guard", [0, 0]), row("budget", 0)], contradiction([0, 1], [1, 1]))
    assert count([], nothing, goal="guard", budget=0) == (None, True)


def test_a_split_on_the_number_of_robots_leaves_one_placement_in_a_leaf():
    def each_in_its_leaf(*form):
        first, second, more = (contradiction([at, 1], assumed=[[0, 1]]) for at in (1, 2, 0))
        nodes = split(*form, at=1), split([0, 1]), split([1, 1]), leaf(), second, first, more
        return proof(BOTH_LISTED, *nodes)

    assert count([[0], [1]], each_in_its_leaf([0, 1], [1, 1])) == (1, True)
    for form in ([[0, 1]], [[0, 1], [1, -1]]):
        with pytest.raises(Rejected, match="no contradiction"):
            count([[0], [1]], each_in_its_leaf(*form))


def test_a_count_is_not_proved_by_a_bound_that_others_may_reach():
    optimal = proof([row("row", [0, 0])], leaf([0, 1]))
    assert count([[0]], None) == (1, False)
    assert count([[0]], optimal) == (1, False)
    assert count([[]], optimal) == (0, False)
    assert count([], optimal) == (None, False)
    assert count([[0]], proof([], leaf()), goal="guard") == (1, False)


@pytest.mark.parametrize(
    ("placements", "why"),
    [
        ([[0], [0]], "listed twice"),
        ([[0], []], "differ in value"),
        ([[0, 1]], "hit each other"),
        ([[0]], "not true of this map"),
    ],
)
def test_false_counts(placements, why):
    with pytest.raises(Rejected, match=why):
        count(placements, NO_THIRD)


@pytest.mark.parametrize("name", [["other", -1], ["other", 1], ["another", 0]], ids=str)
def test_only_a_listed_placement_is_left_out(name):
    with pytest.raises(Rejected, match="not true of this map"):
        count([[0]], proof([row(*name)], leaf()))


def test_a_rule_whose_symmetries_are_not_known_is_refused(monkeypatch):
    monkeypatch.setattr("placebots.verifier.counting.SYMMETRIC_RULES", ())
    with pytest.raises(Rejected, match="symmetries of the rule wrap"):
        count([[0], [1]], None, wrap=True)
