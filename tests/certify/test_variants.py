import random
from decimal import Decimal
from fractions import Fraction
from itertools import cycle

import pytest
from hypothesis import given, settings

import oracle
import placebots
from placebots import InputError, Problem, Rules
from placebots.run.plan import applicable
from support import DATA, board, cli, objects, variants, write

CASES = objects((DATA / "small-cases.jsonl").read_text())


@pytest.mark.parametrize("case", CASES, ids=lambda c: " ".join(["/".join(c["map"]), *c["options"]]))
def test_small_cases_by_every_method_that_applies(case):
    words = [write("map.txt", "\n".join(case["map"])), *case["options"], "--json"]
    if "weights" in case:
        table = "\n".join(" ".join(map(str, row)) for row in case["weights"])
        words += ["--weights", write("weights.txt", table)]
    solved = cli("solve", *words)
    if case["optimum"] is None:
        assert solved.exit_code == 2
        assert "pinned robots at (0, 1) and (0, 2) hit each other" in solved.stderr
        return
    assert cli("check", "map.txt", write("saved.json", solved.stdout)).exit_code == 0
    rules = Rules(**objects(solved.stdout)[0]["rules"])
    names = [method.name for method in applicable(Problem(board(case["map"]), rules))]
    solvers = cycle(["highs", "scip", "cpsat"])
    names += [name.replace("cbc", next(solvers)) for name in names if ":" in name]
    results = objects(cli("compare", *words, *(f"--method={name}" for name in names)).stdout)
    assert [(r["status"], r["value"]) for r in results] == [("optimal", case["optimum"])] * len(
        names
    )
    if "blocks_lp" in case:
        assert results[0]["lp_bound"] == pytest.approx(float(Fraction(case["blocks_lp"])))
    if "usage" in case:
        assert objects(cli("explain", *words).stdout)[0]["usage"] == case["usage"]


@settings(max_examples=50)
@given(variants())
def test_combined_rules_against_exhaustive_search(variant):
    rows, rules = variant
    if (optimum := oracle.optimum(rows, **rules)) is None:
        with pytest.raises(InputError, match="pinned"):
            placebots.solve(board(rows), rules=Rules(**rules))
        return
    methods = [m.name for m in applicable(Problem(board(rows), Rules(**rules)))]
    for result in placebots.verify(board(rows), methods, rules=Rules(**rules)).results:
        assert (result.status, Fraction(result.value)) == ("optimal", optimum), result
    assert placebots.check(board(rows), result.to_dict()).status == "optimal"


def test_queens_on_triangles_match_oeis_a274616():
    triangles = [placebots.generate("triangle", side)[0] for side in range(1, 13)]
    results = [placebots.solve(triangle, rules=Rules("queen")) for triangle in triangles]
    assert [result.value for result in results] == [1, 1, 2, 2, 3, 4, 5, 5, 6, 7, 7, 8]
    assert {result.status for result in results} == {"optimal"}


@pytest.mark.parametrize("rules", [Rules("queen"), Rules(goal="guard")], ids=str)
def test_a_20_by_20_map_is_proved(rules):
    (large,) = placebots.generate("random", 20, seed=1)
    assert placebots.check(large, placebots.solve(large, rules=rules)).status == "optimal"


@pytest.mark.parametrize("rules", [{"piece": "queen"}, {"goal": "guard"}, {"reach": 1}], ids=str)
def test_weights_twelve_orders_apart_are_proved(rules):
    rows, rng = ["ooo", "o*o", "ooo"], random.Random(1)
    for _ in range(8):
        weights = [rng.choices(["0.000001", "0.000003", "1000000"], k=3) for _ in rows]
        result = placebots.solve(board(rows), rules=Rules(weights=weights, **rules))
        assert result.status == "optimal"
        assert Fraction(result.value) == oracle.optimum(rows, weights=weights, **rules)


def test_decimal_weights_are_exact():
    result = placebots.solve(board("o#o"), rules=Rules(weights=[[0.1, None, 0.2]]))
    assert result.value == result.bound == Decimal("0.3")


def test_the_heaviest_placement_need_not_be_the_largest():
    result = placebots.solve(board("oo/o*"), rules=Rules(weights=[[5, 2], [2, 0]]))
    assert (result.status, result.placement) == ("optimal", ((0, 0),))


def test_a_search_that_runs_out_keeps_a_checkable_bound():
    (large,) = placebots.generate("random", 45)
    result = placebots.solve(large, "blocks:cpsat", rules=Rules("queen"), time_limit=1.5)
    assert result.status == "feasible"
    assert result.bound > result.value
    again = placebots.check(large, result)
    assert (again.status, again.bound) == ("feasible", result.bound)


@pytest.mark.parametrize(
    ("method", "rules", "why"),
    [
        ("matching", Rules("queen"), "four blocks"),
        ("kuhn", Rules(weights=[[1, 1]]), "no weights"),
        ("maxflow", Rules(goal="guard"), "no flow problem"),
        ("flow:cbc", Rules(reach=1), "overlap"),
        ("pairwise:cbc", Rules(per_block=2), "any two"),
    ],
)
def test_a_method_that_does_not_apply_says_why_and_what_does(method, rules, why):
    with pytest.raises(InputError, match=f"{why}.*These apply: blocks:cbc"):
        placebots.solve(board("oo"), method, rules=rules)


@pytest.mark.parametrize(
    "rules",
    [
        {"per_block": 2, "reach": 1},
        {"per_block": 2, "goal": "guard"},
        {"reach": 0},
        {"piece": "pawn"},
    ],
)
def test_bad_rules_are_refused(rules):
    with pytest.raises(InputError):
        Rules(**rules)
