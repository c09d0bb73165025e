"""LP relaxations and cutting planes, against bounds that follow from mathematics."""

import time
from pathlib import Path

import pytest

import oracle
import placebots
from placebots import InputError, Problem, Rules
from placebots.formulations.model import build, builtin
from placebots.model.rules import checked_rules
from support import ROOT, SECOND, any_problem, board, cli, objects, write

QUEEN = Rules("queen")
ODD_CYCLES, CPSAT = (str(ROOT / "examples" / f"{n}.py") for n in ("odd_cycles", "native_cpsat"))
PENTAGON = "o**o/**o#/o**o"  # for queens, five cells of which each sees two


def test_half_a_robot_everywhere_violates_every_block():
    write("map", "ooo\nooo\nooo")
    (found,) = objects(cli("relax", "map", "--formulation", "pairwise", "--json").stdout)
    assert found["lp_bound"] == 4.5
    assert found["x"] == [[row, col, 0.5] for row in range(3) for col in range(3)]
    assert [clique["total"] for clique in found["violated"]] == [1.5] * 6


def test_the_multipliers_of_blocks_are_a_cover():
    relaxation = placebots.relax(board(SECOND))
    blocks = {block.name: block for block in Problem(board(SECOND), Rules()).blocks}
    assert relaxation.multipliers.keys() == blocks.keys()
    assert sum(relaxation.multipliers.values()) == relaxation.lp_bound == 5
    for cell in relaxation.x:
        assert sum(relaxation.multipliers[name] for name in blocks if cell in blocks[name]) >= 1


@pytest.mark.parametrize("name", ["blocks", "compact"])
def test_the_multipliers_add_up_to_the_bound_under_any_rules(name):
    for seed in range(40):
        rows, rules = any_problem(seed)
        relaxation = placebots.relax(board(rows), name, rules=Rules(**rules))
        if relaxation.lp_bound is None:
            assert oracle.optimum(rows, **rules) is None
            continue
        model = build(
            Problem(board(rows), checked_rules(Rules(**rules), board(rows))), builtin(name)
        )
        sides = {name: -row.constant for name, row in model.named_rows.items()}
        sides |= {f"upper_{variable.name}": variable.upBound for variable in model.lp.variables()}
        total = sum(sides[name] * value for name, value in relaxation.multipliers.items())
        assert total == pytest.approx(relaxation.lp_bound, abs=1e-6), (rows, rules)


def test_one_odd_cycle_closes_the_gap_of_a_pentagon():
    relaxation = placebots.relax(board(PENTAGON), ODD_CYCLES, rules=QUEEN)
    assert (relaxation.lp_bound_before, relaxation.lp_bound) == (2.5, 2)
    assert (relaxation.rounds, relaxation.cuts) == (1, 1)
    assert "It was 2.5 before 1 cut in 1 round." in str(relaxation)


@pytest.mark.parametrize("seed", [None, 1])
def test_compare_shows_the_cuts(seed):
    methods = [f"{ODD_CYCLES}:highs", "cliques:highs"]
    results = placebots.compare(board(PENTAGON), methods, rules=QUEEN, seed=seed)
    figures = [(r.lp_bound_before, r.rounds, r.cuts, r.lp_bound, r.lp_gap) for r in results]
    assert figures == [(2.5, 1, 1, 2, 0), (None, None, None, 2.5, 0.25)]
    assert "LP before  rounds  cuts" in str(results)


def test_an_export_holds_the_cuts():
    placebots.export(board(PENTAGON), "m.lp", ODD_CYCLES, rules=QUEEN)
    assert Path("m.lp").read_text().count("<= 2") == 1


def test_rows_that_only_separate_knows_hold_for_the_answer():
    source = """def formulate(lp, x, problem):
    pass
def separate(lp, x, point, problem):
    for a, b in problem.pairs:
        if min(point[a], point[b]) > 0.99:
            lp += x[a] + x[b] <= 1
"""
    method = write("lazy.py", source) + ":highs"
    assert placebots.solve(board("ooo/ooo/ooo"), method).status == "optimal"


@pytest.mark.parametrize(
    ("body", "said"),
    [
        ("lp += x[0, 0] <= 1", "before 1 cut in 0 rounds"),  # it would add that for ever
        ("1 / 0", "mine.py, line 4: ZeroDivisionError"),
        ("lp += x[0, 0]", "changed the objective"),
    ],
)
def test_a_faulty_separate(body, said):
    write("mine.py", f"def formulate(lp, x, p):\n  pass\ndef separate(lp, x, point, p):\n  {body}")
    assert said in cli("relax", write("map", "o#o"), "--formulation", "mine.py").output


def test_a_helper_named_separate_is_left_alone():
    write("mine.py", "def separate(a, b): pass\ndef formulate(lp, x, p): separate(1, 2)")
    assert placebots.solve(board("o"), "mine.py:highs").status == "optimal"


def test_limits_and_refusals():
    stopped = placebots.relax(board("o"), lambda lp, x, problem: time.sleep(600), time_limit=0.1)
    assert (stopped.lp_bound, stopped.timed_out) == (None, True)
    with pytest.raises(InputError, match="glop has no parameter"):
        placebots.relax(board("o"), params={"cuts": "off"})
    assert cli("relax", write("map", "o"), "--out", "point.txt").exit_code == 2


def test_the_picture_and_the_notebook():
    relaxation = placebots.relax(board("ooo/*#*"), "pairwise")
    relaxation.save("point.svg")
    assert "pairwise: LP bound 1.5" in Path("point.svg").read_text()
    page = relaxation._repr_html_()
    assert "data:image/png" in page
    assert "(0,0) (0,1) (0,2)" in page


@pytest.mark.parametrize("rules", [{"piece": "queen"}, {"goal": "dominate", "piece": "king"}])
def test_the_native_cpsat_example(rules):
    result = placebots.solve(board(SECOND), CPSAT, rules=Rules(**rules), time_limit=30, seed=1)
    assert result.status == result.claimed == "optimal"
    assert result.solver_bound == oracle.optimum(SECOND.split("/"), **rules)
