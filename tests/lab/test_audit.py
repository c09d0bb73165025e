"""An audit finds planted faults on their smallest boards, and blames no correct model."""

import math
import random
import time
from dataclasses import replace
from fractions import Fraction
from itertools import product
from pathlib import Path

import highspy
import numpy as np
import pulp
import pytest
from scipy.optimize import linprog

import oracle
import placebots
from placebots import Audit, InputError, Problem, Rules
from placebots.formulations import FORMULATIONS
from placebots.formulations.model import builtin
from placebots.lab.audit import exact, search
from placebots.lab.audit.examine import Trial, examine, placements_to_try
from placebots.model.rules import checked_rules
from placebots.run.methods import resolve_formulation
from placebots.run.models import builder
from support import any_problem, board, cli, objects, write

QUEEN = Rules("queen")
NO_ANTIDIAGONALS = """def formulate(lp, x, problem):
    for block in problem.blocks:
        if block.direction != "antidiagonal":
            lp += sum(x[cell] for cell in block) <= 1
"""


@pytest.fixture
def short_audit(monkeypatch):
    """Every board of up to 4 cells, whatever the clock says, and then perhaps seeded ones."""
    monkeypatch.setattr(search, "ALWAYS_TRIED", 4)
    monkeypatch.setattr(search, "GROWTH", math.inf)

    def audit(formulate, seconds=0):
        task = Audit("mine", Rules()), [resolve_formulation(formulate)], 0
        *_, found = search.Search(*task, math.inf, time.monotonic() + seconds).run()
        assert found.complete_to == 4 or found.fault or found.undecided
        return found

    return audit


def with_blocks(more):
    def formulate(lp, x, problem):
        builtin("blocks")(lp, x, problem)
        more(lp, x, problem)

    return formulate


def test_a_missing_direction_is_loose_on_two_by_two():
    ran = cli(
        "audit", write("mine.py", NO_ANTIDIAGONALS), "--piece", "queen", "--json", "--out", "f.png"
    )
    (found,) = objects(ran.stdout)
    assert (ran.exit_code, found["fault"], found["map"]) == (1, "loose", ["oo", "oo"])
    assert found["placement"] == [[0, 1], [1, 0]]
    assert found["row"] == "antidiagonal_0_1: x_0_1 + x_1_0 <= 1"
    assert Path("f.png").read_bytes().startswith(b"\x89PNG")
    assert "    oR\n    Ro\n" in cli("audit", "mine.py", "--piece", "queen").stdout


def test_breaking_symmetry_is_tight_but_keeps_the_optimum(short_audit):
    def leftmost(lp, x, problem):
        if str(problem.board) == "oo":
            lp += x[0, 0] >= x[0, 1], "left_first"

    found = short_audit(with_blocks(leftmost))
    (finding,) = found.findings
    assert (found.fault, found.map, found.placement) == ("tight", ["oo"], ((0, 1),))
    assert (finding.optimum_lost, finding.row) == (False, "left_first: x_0_0 - x_0_1 >= 0")


def test_the_search_goes_on_to_a_lost_optimum():
    def not_both_ends(lp, x, problem):
        if (0, 0) in x and (0, 1) in x:
            lp += x[0, 1] == 0

    found = placebots.audit(with_blocks(not_both_ends))
    kept, lost = found.findings
    assert (kept.map, kept.optimum_lost, lost.optimum_lost) == (["oo"], False, True)
    assert len(lost.placement) == oracle.optimum(lost.map) == 2
    assert "Worse, it is tight" in str(found)
    assert "data:image/png" in found._repr_html_()


def test_a_fault_that_needs_a_larger_board_is_shrunk(short_audit):
    def short_sighted(lp, x, problem):
        for a, b in problem.pairs:
            if abs(a[0] - b[0]) + abs(a[1] - b[1]) < 7:
                lp += x[a] + x[b] <= 1

    found = short_audit(short_sighted, 60)
    assert (found.fault, "".join(found.map)) == ("loose", "o******o")


def test_extra_variables_that_only_a_solver_can_settle(short_audit):
    def two_switches(room):
        def formulate(lp, x, problem):
            for block in problem.blocks:
                a, b = (lp.add_variable(f"{n}_{block.name}", cat=pulp.LpBinary) for n in "ab")
                lp += sum(x[cell] for cell in block) <= a + b, block.name
                lp += a + b <= room, f"room_{block.name}"

        return formulate

    assert short_audit(two_switches(1.5)).fault is None
    assert placebots.audit(two_switches(2)).map == ["oo"]
    (finding,) = placebots.audit(two_switches(0.5)).findings
    assert [row.partition(":")[0] for row in finding.row.split("; ")] == [
        "column_0_0",
        "room_column_0_0",
    ]


def test_a_goal_that_is_counted_wrongly():
    def blind(lp, x, problem, watched):
        for cell, wanted in watched.items():
            lp += x[cell] >= wanted

    def sees_through_walls(lp, x, problem, watched):
        for wanted in watched.values():
            lp += sum(x.values()) >= wanted

    cover = Rules(goal="cover", budget=1)
    (low,) = placebots.audit(blind, rules=cover).findings
    assert (low.fault, low.reason) == (
        "tight",
        "the model values this placement at 1, and it is worth 2",
    )
    assert placebots.audit(sees_through_walls, rules=cover).map == ["o#o"]
    assert placebots.audit(sees_through_walls, rules=Rules(goal="dominate")).fault == "loose"


def test_cutting_planes_are_audited_too(short_audit):
    def separate(lp, x, point, problem):
        for block in problem.blocks:
            if sum(point[cell] for cell in block) > 1.001:
                lp += sum(x[cell] for cell in block) <= limit

    def nothing(lp, x, problem):
        pass

    nothing.separate = separate
    limit = 1
    assert short_audit(nothing).fault is None
    limit = 0
    assert placebots.audit(nothing).fault == "tight"


def test_a_clean_audit_covers_six_cells_and_compares_bounds(monkeypatch):
    monkeypatch.setattr("placebots.lab.audit.BUDGET", 0.01)
    ran = cli("audit", "pairwise", "--against", "blocks", "--json")
    (found,) = objects(ran.stdout)
    assert (ran.exit_code, found["fault"], found["complete_to"]) == (0, None, 6)
    shapes = [(rows, cols) for rows in range(1, 7) for cols in range(1, 7) if rows * cols <= 6]
    assert found["boards"] == sum(3 ** (rows * cols) for rows, cols in shapes)
    # A cell is grass, a wall, empty or a robot.
    assert found["placements"] == sum(4 ** (rows * cols) for rows, cols in shapes)
    assert found["differs"] == {"map": ["ooo"], "lp_bound": 1.5, "against_bound": 1}
    assert found["stronger"] == 0 < found["weaker"]


@pytest.mark.parametrize("name", FORMULATIONS)
def test_our_models_agree_with_exhaustive_search_on_every_placement(name):
    for seed in range(40):
        rows, rules = any_problem(seed, cells=8)
        problem = Problem(board(rows), checked_rules(Rules(**rules), board(rows)))
        if not FORMULATIONS[name].misfit(problem):
            trial = Trial(builder(resolve_formulation(name)), problem)
            placements = placements_to_try(trial, 0)
            assert examine(trial, placements) is None, (rows, rules)
            allowed = [each for each in placements if trial.objective(each) > -math.inf]
            assert len(allowed) == len(oracle.placements(rows, **rules))


def test_weights_and_regions_are_fitted_to_each_board():
    write("w.csv", "1,-2\n3,0.5\n")
    write("r.json", '{"regions": [{"cells": [[9, 9], [4, 4]], "max": 1}]}')
    words = ["--weights", "w.csv", "--rules", "r.json", "--piece", "queen", "--json"]
    (found,) = objects(cli("audit", write("mine.py", NO_ANTIDIAGONALS), *words).stdout)
    assert found["rules"]["weights"] == [[1, -2], [3, 0.5]]
    assert found["rules"]["regions"] == [{"cells": [[0, 0], [1, 1]], "max": 1}]


def test_a_formulation_that_fails_hangs_or_does_not_apply():
    with pytest.raises(InputError, match=r"on the map \*: .*KeyError"):
        placebots.audit(lambda lp, x, problem: x[0, 0])
    with pytest.raises(InputError, match="flow does not apply"):
        placebots.audit("flow", rules=QUEEN)
    hung = placebots.audit(lambda lp, x, problem: time.sleep(600), budget_seconds=0.1)
    assert (hung.stalled, hung.fault, hung.complete_to) == (True, None, 0)


def test_an_earlier_run_of_highs_on_other_threads_hides_no_board(short_audit):
    highspy.Highs.resetGlobalScheduler(True)
    earlier = highspy.Highs()
    earlier.setOptionValue("threads", 2)
    earlier.addBinary()
    earlier.run()

    def with_a_spare_variable(lp, x, problem):
        builtin("blocks")(lp, x, problem)
        lp += lp.add_variable("spare", 0, 7) + lp.add_variable("other", 0, 5) == sum(x.values())

    assert short_audit(with_a_spare_variable).fault is None


def switched(m, spare=False):
    """Valid: a robot turns a switch on, and a cell with a switch on sees no robot."""

    def formulate(lp, x, problem):
        for (row, col), seen in problem.conflicts.items():
            names = [f"on_{row}_{col}", f"spare_{row}_{col}"][: 1 + spare]
            on = sum(lp.add_variable(name, cat="Binary") for name in names)
            lp += x[row, col] <= m * on
            lp += pulp.lpSum(x[cell] for cell in seen) <= m * (1 - on)

    return formulate


@pytest.mark.parametrize(("m", "spare"), [(1e6, False), (1e7, True), (1e15, True)])
def test_a_valid_big_m_has_no_fault_and_gets_a_warning(short_audit, m, spare):
    found = short_audit(switched(m, spare))
    assert (found.fault, found.undecided, found.largest_m) == (None, 0, m)
    assert "A solver may take 1/M for 0" in str(found)


def with_a_switch(m):
    def formulate(lp, x, problem):
        y, z = (lp.add_variable(name, cat="Binary") for name in "yz")
        lp += y + 0.5 <= m * z
        for block in problem.blocks:
            if block.direction == "row":
                lp += pulp.lpSum(x[cell] for cell in block) <= 1

    return formulate


def test_a_model_that_highs_refuses_is_decided_exactly(short_audit):
    found = short_audit(with_a_switch(1e15))
    assert (found.fault, found.map, found.undecided) == ("loose", ["o", "o"], 0)


def test_a_question_that_nothing_settles_is_no_pass(short_audit, monkeypatch):
    monkeypatch.setattr(exact, "MAX_WORK", 0)
    found = short_audit(with_a_switch(1e16))
    assert (found.fault, found.boards, found.undecided) == (None, 0, 3 + 18 + 54 + 243)
    assert "is undecided" in str(found)
    assert "on the map o, HiGHS refuses the model" in found.to_dict()["why_undecided"]
    monkeypatch.setattr(placebots, "audit", lambda *_, **__: replace(found, boards=1))
    assert cli("audit", "blocks").exit_code == 3


def test_a_tolerance_neither_hides_a_tight_row_nor_makes_one(short_audit):
    def at_most(limit, share):
        def more(lp, x, problem):
            for block in problem.blocks:
                lp += pulp.lpSum(share * x[cell] for cell in block) <= limit

        return with_blocks(more)

    assert short_audit(at_most(0.3, 0.1 + 0.2)).fault is None
    assert short_audit(at_most(1 - 1e-8, 1)).map == ["o"]


def test_the_time_limit_of_a_mip_does_not_grow():
    columns = [exact.Column(0, 5, True, 1)] * 2
    for limit in (5, 7):
        exact.Matrix(tuple(columns), (exact.Row(((0, 2), (1, 3)), 0, limit),)).proposal()
    assert exact._highs().getOptionValue("time_limit")[1] == exact.SECONDS


@pytest.mark.parametrize("is_integer", [True, False])
def test_the_exact_search_agrees_with_enumeration_and_with_scipy(is_integer):
    rng = random.Random(1)
    for _ in range(150):
        gains = [rng.randint(-2, 3) for _ in range(4)]
        table = [[rng.randint(-3, 4) for _ in gains] for _ in range(4)]
        limits = [Fraction(rng.randint(-9, 9), 2) for _ in table]
        columns = [exact.Column(-1, 2, is_integer, gain) for gain in gains]
        rows = [
            exact.Row(tuple((at, a) for at, a in enumerate(line) if a), -math.inf, limit)
            for line, limit in zip(table, limits, strict=True)
        ]
        if is_integer:
            points = np.array(list(product(range(-1, 3), repeat=4)))
            legal = points[(points @ np.transpose(table) <= np.array(limits, float)).all(axis=1)]
            expected = max(legal @ gains, default=None)
        else:
            solved = linprog(np.negative(gains), table, limits, bounds=(-1, 2))
            expected = pytest.approx(-solved.fun) if solved.success else None
        point = exact.best_solution(columns, rows)
        assert (point and exact.objective_value(columns, point)) == expected
        assert point is None or exact.is_solution(columns, rows, point)
