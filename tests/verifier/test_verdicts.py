"""What the verifier makes of claims and of stored results."""

import json
import re
import time
from fractions import Fraction
from itertools import permutations

import pytest

import oracle
import placebots
from placebots import InputError, Rules
from placebots.io.migrations import migrated
from placebots.model.board import Cells
from placebots.model.claim import Claim, Status
from placebots.verifier import best_of, judge, recheck, verdict, verify
from support import DATA, FIRST, SECOND, board, cli, objects, write
from verifier.steps import contradiction, proof, row

CORNER = board("oo/o*")  # the robot in the corner hits both others
TWO = {"kind": "cover", "row": [[0, 0], [1, 0]], "column": []}
THREE = {"kind": "cover", "row": [[0, 0], [1, 0]], "column": [[0, 0]]}
FALSE = {"kind": "cover", "row": [[0, 0]], "column": []}
BEST = Cells.of([(0, 1), (1, 0)], 2)
WORSE = Cells.of([(0, 0)], 2)
ILLEGAL = Cells.of([(0, 0), (0, 1)], 2)


def proved_by(certificate=None, placement=None):
    """What a prover says."""
    return Claim(Status.UNKNOWN, placement, certificate)


def decide(on, rules, claim, given):
    return judge(rules, claim, verify(on, rules, claim), verify(on, rules, given))


@pytest.mark.parametrize(
    ("claim", "given", "status", "why"),
    [
        (Claim(Status.FEASIBLE, BEST), proved_by(TWO), "optimal", None),
        (Claim(Status.OPTIMAL, BEST), proved_by(THREE, BEST), "feasible", "no further than 3"),
        (Claim(Status.OPTIMAL, BEST), proved_by(), "feasible", None),
        (Claim(Status.OPTIMAL, WORSE), proved_by(TWO, BEST), "invalid", "1 is not optimal"),
        (Claim(Status.OPTIMAL, WORSE, tolerance=1), proved_by(TWO, BEST), "feasible", "better"),
        (Claim(Status.FEASIBLE, WORSE), proved_by(TWO, BEST), "feasible", "better placement has 2"),
        (Claim(Status.OPTIMAL, WORSE), proved_by(FALSE), "error", "rejects our proof"),
        (Claim(Status.OPTIMAL, WORSE), proved_by(TWO, ILLEGAL), "error", "hit each other"),
        (Claim(Status.OPTIMAL, ILLEGAL), proved_by(TWO), "invalid", "hit each other"),
        (Claim(Status.FEASIBLE, ILLEGAL, timed_out=True), proved_by(TWO), "unknown", "illegal"),
        (Claim(Status.OPTIMAL), proved_by(TWO), "invalid", "gave no placement"),
        (Claim(Status.INFEASIBLE), proved_by(TWO), "unknown", "no further than 2"),
        (Claim(Status.INFEASIBLE), proved_by(TWO, BEST), "invalid", "but one has 2"),
        (Claim(Status.UNKNOWN), proved_by(TWO, BEST), "unknown", "no placement"),
        (Claim(Status.UNKNOWN, reason="it gave up"), proved_by(TWO), "unknown", "it gave up"),
        (Claim(Status.UNKNOWN, reason="it gave up"), proved_by(), "unknown", "it gave up"),
        (Claim(Status.OPTIMAL, reason="x is ½"), proved_by(TWO), "invalid", "x is ½"),
        (Claim(Status.UNKNOWN, BEST), proved_by(TWO), "optimal", None),
        (Claim(Status.INFEASIBLE, BEST), proved_by(TWO), "optimal", None),
        (Claim(Status.OPTIMAL, BEST), proved_by(TWO, ILLEGAL), "error", "rejects our proof"),
        (Claim(Status.OPTIMAL, ILLEGAL), proved_by(FALSE), "invalid", "hit each other"),
        (Claim(Status.ERROR, BEST, reason="it crashed"), proved_by(TWO), "error", "it crashed"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
@pytest.mark.usefixtures("each_walker")
def test_claims(claim, given, status, why):
    found = decide(CORNER, Rules(), claim, given)
    assert found.status == status
    assert found.reason is None if why is None else why in found.reason


@pytest.mark.usefixtures("each_walker")
def test_infeasible_needs_its_proof():
    puzzle = board("o2")
    certificate = proof([row("clue-min", 0)], contradiction([0, 1]))
    claim = Claim(Status.INFEASIBLE)
    assert decide(puzzle, Rules(), claim, proved_by()).status == "unknown"
    assert decide(puzzle, Rules(), claim, proved_by(certificate)).status == "infeasible"
    saved = {"schema": 1, "rules": {}, "status": "infeasible", "certificate": certificate}
    assert placebots.check(puzzle, saved | {"board": puzzle.sha256}).status == "infeasible"
    solvable = board("o1")
    assert placebots.check(solvable, saved | {"board": solvable.sha256}).status == "invalid"


def test_fewer_guards_are_better():
    rules = Rules(goal="guard")
    refuted = decide(CORNER, rules, Claim(Status.OPTIMAL, BEST), proved_by(None, WORSE))
    assert (refuted.status, refuted.better.placement) == ("invalid", WORSE)
    standing = decide(CORNER, rules, Claim(Status.OPTIMAL, WORSE), proved_by(None, BEST))
    assert (standing.status, standing.better) == ("feasible", None)


@pytest.mark.parametrize("bound", [None, Fraction(1)])
def test_a_fault_in_the_verifiers_own_rows_would_show(monkeypatch, bound):
    monkeypatch.setattr(verdict, "proved_bound", lambda *_: bound)
    found = decide(CORNER, Rules(), Claim(Status.OPTIMAL, BEST), proved_by(TWO))
    assert found.status == "error"
    assert "beats the proved bound" in found.reason


def nested(depth):
    data = []
    for _ in range(depth):
        data = [data]
    return data


@pytest.mark.parametrize(
    ("change", "why"),
    [
        ({"value": 4}, "states the value 4, but it shows 3"),
        ({"bound": 4}, "states the bound 4"),
        ({"bound": float("nan")}, "states the bound nan"),
        ({"certificate": None}, "states the bound 3, but it shows None"),
        ({"certificate": None, "bound": None}, "says optimal, but .* holds no certificate"),
        ({"certificate": {}}, "not a complete"),
        ({"placement": None}, "states the value 3"),
        ({"placement": None, "value": None, "status": "infeasible"}, "says infeasible"),
        ({"status": "infeasible"}, "says infeasible, but that is false: it is optimal"),
        ({"placement": [[0, 0]], "value": 1}, "says optimal"),
        ({"placement": [[0, 0]], "value": 1, "bound": 1}, "states the bound 1"),
        ({"placement": [[0, 0]], "value": True, "status": "feasible"}, "states the value True"),
        ({"better": [[9, 9]]}, "outside"),
        ({"board": board(SECOND).sha256}, "another map"),
        ({"board": board(FIRST.replace("*###", "*##0")).sha256}, "another map"),
        ({"rules": {"piece": "bishop"}}, "by diagonal and antidiagonal|hit each other"),
        ({"rules": {"colour": "red"}}, "does not implement the rule 'colour'"),
        ({"rules": None}, "malformed"),
        ({"rules": {"reach": 0}}, "malformed: reach must be"),
        ({"rules": {"reach": 10**5000}}, "malformed"),
        ({"rules": {"piece": nested(5000)}}, "malformed"),
        ({"rules": {"weights": [[1]]}}, "shaped like the map"),
        ({"rules": {"weights": [["1e999999999"] * 4] * 4}}, "must be 0, or a number"),
        ({"rules": {"regions": [{"cells": [[0, 4]], "max": 1}]}}, "outside the 4×4 map"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
@pytest.mark.usefixtures("each_walker")
def test_false_results(change, why):
    saved = placebots.solve(board(FIRST)).to_dict()
    assert placebots.check(board(FIRST), saved).status == "optimal"
    result = placebots.check(board(FIRST), saved | change)
    assert result.status == "invalid"
    assert re.search(why, result.reason)


def test_no_junk_in_any_field_ends_in_a_traceback():
    saved = placebots.solve(CORNER).to_dict()
    write("map.txt", str(CORNER))
    for junk in [None, True, -1, 1e308, "\ud800", [], {"\ud800": 0}, [[0, 0]], nested(400)]:
        edits = [{key: junk} for key in saved]
        edits += [{"rules": {key: junk}} for key in Rules.__dataclass_fields__]
        for edit in edits:
            done = cli("check", "map.txt", write("saved.json", json.dumps(saved | edit)))
            assert done.exit_code != 0 or "2 is proved optimal" in done.stdout


@pytest.mark.parametrize(
    ("wanted", "why"),
    [
        ({}, "is for 1 region, weights, not plain rules"),
        ({"weights": [[1, 3]], "regions": [{"cells": [], "max": 0}]}, "other weights"),
        ({"weights": [[1, 2]], "regions": [{"cells": [], "max": 1}]}, "other regions"),
    ],
)
def test_a_result_under_other_rules_than_those_wanted(wanted, why):
    rules = Rules(weights=[[1, 2]], regions=[{"cells": [], "max": 0}])
    saved = placebots.solve(board("oo")).to_dict() | {"rules": rules.to_dict()}
    assert why in placebots.check(board("oo"), saved, rules=Rules(**wanted)).reason
    assert "is for" not in placebots.check(board("oo"), saved, rules=rules).reason


def test_a_result_of_another_map_is_invalid_under_the_rules_that_were_wanted():
    assert placebots.check(CORNER, {"schema": 1}).rules == Rules()
    assert placebots.check(CORNER, {"schema": 1}, rules=Rules("king")).rules == Rules("king")


def test_a_solver_that_missed_the_optimum_by_rounding_stays_feasible():
    saved = placebots.check(CORNER, [(0, 0)]).to_dict()
    assert placebots.check(CORNER, saved).status == "invalid"
    assert placebots.check(CORNER, saved | {"status": "feasible"}).status == "feasible"


def test_a_check_that_runs_out_of_time_proves_and_refutes_nothing():
    rules = Rules(per_block=2)
    saved = placebots.solve(CORNER, rules=rules).to_dict()
    assert placebots.check(CORNER, saved, time_limit=1000).status == "optimal"
    result = placebots.check(CORNER, saved, time_limit=1e-9)
    assert (result.status, result.value, result.bound) == ("feasible", 3, None)
    assert "time limit ended the check" in result.reason
    beaten = saved | {"status": "feasible", "placement": [], "value": 0, "better": [[0, 0]]}
    assert recheck(CORNER, beaten, None, time.monotonic() - 1)[1].status == "feasible"


@pytest.mark.parametrize("stored", objects((DATA / "schema-1" / "results.jsonl").read_text()))
def test_stored_results_of_schema_1_still_check(stored):
    rows, saved = stored["map"], stored["result"]
    result = placebots.check(board(rows), saved)
    assert result.status == "optimal"
    assert Fraction(result.value) == oracle.optimum(rows, **saved["rules"])
    again = json.loads(json.dumps(result.to_dict()))
    saved = migrated(board(rows), saved)
    assert all(again[key] == saved[key] for key in saved.keys() - {"seconds"})


@pytest.mark.usefixtures("each_walker")
def test_released_results_of_every_kind_get_the_released_verdict():
    for stored in objects((DATA / "schema-1" / "variants.jsonl").read_text()):
        saved = stored["result"]
        again = placebots.check(board(stored["map"]), saved).to_dict()
        assert again["status"] == stored["rechecked"]
        saved = migrated(board(stored["map"]), saved)
        assert all(again[key] == saved[key] for key in ("value", "bound", "better", "certificate"))


def test_a_later_schema_is_refused_by_name():
    with pytest.raises(InputError, match="reads schema 1 to 2, not 3"):
        placebots.check(board("o"), {"schema": 3})


def test_a_claim_may_carry_its_certificate():
    assert verify(CORNER, Rules(), Claim(Status.FEASIBLE, BEST, TWO)).status == "optimal"
    assert verify(CORNER, Rules(), Claim(Status.OPTIMAL, BEST, FALSE)).status == "error"


def test_the_best_placement_meets_the_best_bound():
    claims = proved_by(THREE, BEST), proved_by(TWO, WORSE), proved_by()
    for verdicts in permutations(verify(CORNER, Rules(), claim) for claim in claims):
        best = best_of(Rules(), *verdicts)
        assert (best.status, best.placement, best.bound) == ("optimal", BEST, 2)
