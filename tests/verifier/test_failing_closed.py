"""No rule is ever ignored: not by the verifier, and not by a fast method."""

from dataclasses import dataclass, fields
from fractions import Fraction

import pytest

import oracle
import placebots
from placebots import InputError, Problem, Rules
from placebots.model import rules as goals
from placebots.run.methods import ALGORITHMS
from placebots.verifier import Rejected, placement_value, proved_bound, read_certificate, refusals
from support import board

pytestmark = pytest.mark.usefixtures("each_walker")

ROWS = ["o#o#o", "#oooo"]
# For each field, a value that changes the optimum on that map.
EXAMPLES = {
    "piece": "queen",
    "reach": 1,
    "per_block": 2,
    "weights": [[2] * 5] * 2,
    "goal": "dominate",
    "moves": [[1, 2]],
    "wrap": True,
    "budget": 1,
    "regions": [{"cells": [[0, 4]], "max": 0}],
    "demand": 0,
    "sites": [[1, 1, 1, 1, 0], [1] * 5],
    "constraints": {"rows": [{"name": "empty", "terms": {"x_0_4": 1}, "max": 0}]},
}
NEEDS = {"demand": {"goal": "dominate"}}
FAST = [name for name, algorithm in ALGORITHMS.items() if algorithm.needs is not None]
COVER = {"kind": "cover", "row": [[0, 0]], "column": []}
PRICES = {"kind": "prices", "denominator": 1, "rows": [], "prices": []}


@pytest.mark.parametrize("name", [field.name for field in fields(Rules)])
def test_each_field_changes_what_is_proved(name):
    base = NEEDS.get(name, {})
    given = {name: EXAMPLES[name], **base}
    as_region = {"regions": EXAMPLES["regions"]}
    optimum = oracle.optimum(ROWS, **(as_region if name == "constraints" else given))
    assert optimum != oracle.optimum(ROWS, **base)
    plain = placebots.solve(board(ROWS), rules=Rules(**base)).to_dict()
    assert placebots.check(board(ROWS), plain | {"rules": given}).status == "invalid"
    for method in FAST:
        try:
            result = placebots.solve(board(ROWS), method, rules=Rules(**given))
        except InputError as error:
            assert "does not apply" in str(error)
        else:
            assert (result.status, Fraction(result.value)) == ("optimal", optimum)


def assert_refused(rules, why):
    on = board("oo")
    with pytest.raises(Rejected, match=why):
        placement_value(on, rules, [])
    with pytest.raises(Rejected, match=why):
        proved_bound(on, rules, read_certificate(on, PRICES))
    with pytest.raises(InputError, match=why):
        placebots.solve(on, rules=rules)


@pytest.mark.parametrize("name", [field.name for field in fields(Rules)])
def test_a_field_is_refused_unless_the_verifier_lists_it(monkeypatch, name):
    monkeypatch.setattr(refusals, "UNDERSTOOD_RULES", refusals.UNDERSTOOD_RULES - {name})
    fitting = {"weights": [[1, 1]], "sites": [[1, 1]], "regions": [{"cells": [], "max": 0}]}
    fitting["constraints"] = {"rows": []}
    rules = Rules(**{name: (EXAMPLES | fitting)[name]}, **NEEDS.get(name, {}))
    assert_refused(rules, f"does not implement the rule {name}")


@dataclass(frozen=True)
class Mirrored(Rules):
    mirrored: bool = True


def test_a_field_that_a_subclass_adds_is_refused():
    assert_refused(Mirrored(), "does not implement the rule mirrored")
    assert not Problem(board("oo"), Mirrored()).structure
    with pytest.raises(Rejected, match="a cover proves nothing"):
        proved_bound(board("oo"), Mirrored(), read_certificate(board("oo"), COVER))


def test_a_new_goal_is_refused(monkeypatch):
    monkeypatch.setitem(goals.GOALS, "fewest", goals.Goal(minimises=True))
    assert_refused(Rules(goal="fewest"), "does not implement the goal fewest")


@dataclass(frozen=True)
class Roomy(Rules):
    per_block: int = 2


def test_a_default_that_a_subclass_changes_is_a_change():
    assert Roomy().to_dict() == {"per_block": 2}
    with pytest.raises(Rejected, match="a cover proves nothing"):
        proved_bound(board("oo"), Roomy(), read_certificate(board("oo"), COVER))


def test_weights_that_were_checked_for_one_board_are_checked_again_for_another():
    rules = placebots.solve(board("o#"), rules=Rules(weights=[[1, None]])).rules
    with pytest.raises(InputError, match="shaped like the map"):
        placebots.solve(board("o/o"), rules=rules)
