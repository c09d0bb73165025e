"""An audit finds planted faults on their smallest boards, and blames no correct model."""

import math
import time
from pathlib import Path

import highspy
import pulp
import pytest

import oracle
import placebots
from placebots import Audit, InputError, Problem, Rules
from placebots.formulations import FORMULATIONS
from placebots.formulations.model import builtin
from placebots.lab.audit import search
from placebots.lab.audit.examine import Subject, Trial, examine, placements_to_try
from placebots.solving.catalog import resolve_formulation
from placebots.values.rules import checked_rules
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
        steps = search.Search(Audit("mine", Rules()), [resolve_formulation(formulate)], 0)
        *_, found = steps.run(math.inf, time.monotonic() + seconds)
        assert found.complete_to == 4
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
            trial = Trial(Subject(builtin(name)), problem)
            placements = placements_to_try(trial, 0)
            assert examine(trial, placements) is None, (rows, rules)
            allowed = [each for each in placements if trial.gain(each) > -math.inf]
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
