"""A search that is cut short still gives a legal placement and a proved bound."""

import json
import signal
import sys

import numpy as np
import pytest

import oracle
import placebots
from placebots import Problem, Rules
from placebots.certify.certificate import system_of
from placebots.certify.initial import initial_heuristic
from placebots.limits import Limits
from placebots.mip.cutpool import CutPool
from placebots.mip.lp.pdhg import Pdhg
from placebots.model.rules import GOALS
from placebots.problem.rows import Program
from placebots.verifier import placement_value, proved_bound, read_certificate, verify
from support import any_problem, board, cli, spawn, write

(ROOMS,) = placebots.generate("rooms", 130)
HARD = "--piece", "queen", "--goal", "guard"  # on that map


def test_the_first_placement_is_legal_and_the_first_bound_is_what_it_says():
    for seed in range(300):
        rows, given = any_problem(seed)
        problem = Problem(board(rows), Rules(**given))
        initial, unit = initial_heuristic(problem), problem.gains.unit
        bound, certificate = initial.bound()
        certificate = read_certificate(problem.board, certificate)
        assert proved_bound(problem.board, problem.rules, certificate) == bound * unit
        if (robots := initial.placement()) is not None:
            assert (
                oracle.placements(rows, **given)[frozenset(robots)] == initial.value(robots) * unit
            )
        else:
            assert problem.board.clues or {"budget", "regions"} & given.keys()


@pytest.mark.parametrize(
    ("rules", "relaxation"),
    [(Rules(goal="guard"), -36 / 11), (Rules("queen"), 6), (Rules(goal="cover", budget=2), 22)],
    ids=str,
)
def test_first_order_multipliers_reach_the_lp_bound(rules, relaxation):
    """On an open 6×6 board a rook watches 11 cells, and the same share of one on each is best."""
    system = system_of(Program(Problem(board(["o" * 6] * 6), rules)))
    approximate = Pdhg(CutPool(system), Limits())
    while not approximate.has_converged:
        approximate.advance()
    assert approximate.bound == pytest.approx(relaxation, abs=0.01)


@pytest.mark.parametrize(
    "rules", [Rules("queen"), Rules(goal="guard"), Rules(goal="cover", budget=10)], ids=str
)
def test_a_large_map_gets_a_placement_and_a_bound(rules):
    reports = []
    result = placebots.solve(ROOMS, rules=rules, time_limit=1.5, progress=reports.append)
    sense = GOALS[rules.goal].sense
    assert placement_value(ROOMS, rules, result.placement) == result.value
    assert sense * result.value <= sense * result.bound
    assert result.better is None
    values = [sense * report.value for report in reports]
    assert values == sorted(values)
    assert values[-1] == sense * result.value
    assert placebots.check(ROOMS, result).bound == result.bound


def test_a_method_that_gives_nothing_still_gets_the_rooks_bound():
    (large,) = placebots.generate("random", 60)
    result = placebots.solve(
        large, lambda _: sum(iter(int, 1)), rules=Rules("queen"), time_limit=0.1
    )
    assert (result.status, result.placement) == ("unknown", None)
    assert result.bound == min(
        placebots.solve(large, rules=Rules(p)).value for p in ("rook", "bishop")
    )


def test_a_greedy_flow_is_legal():
    from placebots.graph.maxflow import greedy_flow, network

    rows, rules = (
        ["Rooo", "oo#o", "oooo"],
        {"per_block": 2, "weights": np.arange(12).reshape(3, 4).tolist()},
    )
    net = network(Problem(board(rows), Rules(**rules)))
    assert (2, 3) in (robots := frozenset(net.placement(greedy_flow(net))))
    assert robots in oracle.placements(rows, **rules)


def test_an_unproved_answer_says_where_the_optimum_lies():
    ran = cli("solve", write("map", str(ROOMS)), *HARD, "--time-limit", 1)
    assert (ran.exit_code, ran.stdout) == (3, "Case :1\nunproved\n")
    assert "the optimum is between " in ran.stderr


def test_ctrl_c_prints_the_best_result_so_far():
    eager = "from placebots_cli import output, start; output.LINE_SECONDS = 0.2; start.main()"
    command = sys.executable, "-c", eager
    process = spawn("solve", write("map", str(ROOMS)), *HARD, "--json", command=command)
    while "gap" not in (line := process.stderr.readline()):
        assert line
    process.send_signal(signal.SIGINT)
    output, errors = process.communicate(timeout=60)
    assert (process.returncode, "Traceback" in errors) == (130, False)
    assert placebots.check(ROOMS, json.loads(output)).status == "feasible"


def test_ctrl_c_during_the_last_check_loses_nothing(monkeypatch):
    def interrupted_once(*arguments):
        monkeypatch.undo()
        raise KeyboardInterrupt

    monkeypatch.setattr("placebots.run.runner.verify", interrupted_once)
    with pytest.raises(placebots.Interrupted) as caught:
        placebots.solve(board(["o" * 8] * 8), rules=Rules("queen"))
    assert (caught.value.result.status, caught.value.result.value) == ("optimal", 8)


def test_a_long_search_whose_last_check_is_late_keeps_an_earlier_bound(monkeypatch):
    def late(board, rules, claim, deadline):
        return verify(board, rules, claim, 0.0 if claim.progress.bound == 5 else deadline)

    monkeypatch.setattr("placebots.run.runner.verify", late)
    monkeypatch.setattr("placebots.run.runner.LONG", 0)
    result = placebots.solve(
        board(["o" * 8] * 8), rules=Rules("queen", goal="guard"), time_limit=60
    )
    assert (result.status, result.value) == ("feasible", 5)
    assert "ended the check" in result.reason
    assert result.bound <= 5
