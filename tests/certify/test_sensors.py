"""Sensors, demands and sites, against exhaustive search and the definition of sight."""

import json
import random
from fractions import Fraction

import pytest

import oracle
import placebots
from placebots import Problem, Rules
from placebots.certify import sensor_rows
from placebots.certify.certificate import system_of
from placebots.limits import Limits
from placebots.mip.parameters import Parameters
from placebots.mip.solver import build_solver
from placebots.problem.sight_index import SightIndex
from placebots.run.plan import default_method, oversize
from placebots.verifier import sight
from support import DATA, ROOT, any_watching_problem, board, objects, searched

CASES = objects((DATA / "sensor-cases.jsonl").read_text())


def answer(result):
    return result.status, None if result.value is None else Fraction(result.value)


def proved(optimum):
    return ("infeasible", None) if optimum is None else ("optimal", Fraction(str(optimum)))


def random_rows(rng, side):
    symbols = "o" * rng.choice([2, 6, 20, 60]) + "*#"
    width = rng.randint(1, side)
    return ["".join(rng.choices(symbols, k=width)) for _ in range(rng.randint(1, side))]


def test_the_table_of_cases():
    for case in CASES:
        on, rules = board(case["map"]), Rules(**case["rules"])
        assert answer(placebots.solve(on, rules=rules)) == proved(case["optimum"]), case
        found = placebots.count(on, rules=rules)
        assert (found.count, found.proved) == (case["count"], True), case


def test_any_rules_against_exhaustive_search():
    methods = ["blocks:highs", "pairwise:highs", "big-m:highs", "cliques:highs", "compact:highs"]
    for seed in range(90):
        rows, rules = any_watching_problem(seed)
        on, given = board(rows), Rules(**rules)
        result = placebots.solve(on, rules=given)
        assert answer(result) == proved(oracle.optimum(rows, **rules)), (seed, rows, rules)
        stored = json.loads(json.dumps(result.to_dict()))
        assert answer(placebots.check(on, stored, rules=given)) == answer(result)
        if seed % 3 == 0:
            try:
                by_model = placebots.solve(on, methods[seed % 5], rules=given)
            except placebots.InputError as refusal:
                assert "does not apply" in str(refusal)
            else:
                assert (answer(by_model), by_model.claimed) == (answer(result), result.status)


@pytest.mark.parametrize("bare", [False, True])
def test_rows_that_are_found_late_against_exhaustive_search(bare, monkeypatch):
    """Small maps take the way of large ones: no row is listed, and neighbourhoods are split on."""
    monkeypatch.setattr(sensor_rows, "MOST_PAIRS_FOR_CLIQUES", -1)
    monkeypatch.setattr(sensor_rows, "MOST_PAIRS_FOR_COVER", -1)
    monkeypatch.setattr(sensor_rows, "LEAST_SITES", 2)
    goals = set()
    for seed in range(200, 300):
        rows, rules = any_watching_problem(seed)
        if rules.get("piece") != "sensor":
            continue
        verdict, _, limits = searched(Problem(board(rows), Rules(**rules)), bare=bare)
        assert answer(verdict) == proved(oracle.optimum(rows, **rules)), (seed, rows, rules)
        if limits.tallies["sight"].calls:
            goals.add(rules["goal"])
    assert goals == {"most", "guard", "dominate", "cover"}


def test_sensors_are_moved_to_watch_more_without_any_row(monkeypatch):
    """Three whole discs of 49 cells fit side by side, in one way only."""
    monkeypatch.setattr(sensor_rows, "MOST_PAIRS_FOR_COVER", -1)
    problem = Problem(board(["o" * 27] * 9), Rules("sensor", 4, goal="cover", budget=3))
    program, limits = sensor_rows.SensorProgram(problem), Limits()
    missing = sensor_rows.SensorConstraints(program, limits)
    incumbent = build_solver(system_of(program), Parameters(), limits, 0, missing).incumbent
    incumbent.submit(program.indexes < 3)
    incumbent.improve(0.5, target=3 * 49)
    assert incumbent.value == 3 * 49


def test_the_verifier_and_the_reduction_see_what_the_definition_says():
    rng = random.Random(1)
    for _ in range(150):
        rows = random_rows(rng, 14)
        rules = Rules("sensor", rng.choice([None, None, 1, 2.5, 5]))
        problem = Problem(board(rows), rules)
        robots = rng.sample(problem.cells, min(3, len(problem.cells)))
        for row, col in robots:
            view = SightIndex(problem).seen_from(row * len(rows[0]) + col)
            seen = [divmod(at, len(rows[0])) for at in sorted(view)]
            wanted = oracle.sensed(rows, (row, col), rules.reach) | {(row, col)}
            assert seen == sorted(cell for cell in wanted if rows[cell[0]][cell[1]] == "o")
            literal = sight.watched_from(problem.board, rules, row * len(rows[0]) + col)
            assert [divmod(at, len(rows[0])) for at in sorted(literal)] == seen


def test_they_agree_on_large_maps_too():
    rng = random.Random(2)
    for _ in range(60):
        rules = Rules("sensor", rng.choice([None, None, 13, 30.5]))
        problem = Problem(board(random_rows(rng, 120)), rules)
        for at in rng.sample(problem.indexes, min(20, len(problem.indexes))):
            fast = problem.visibility.seen_from(at).tolist()
            assert sorted(fast) == sorted(sight.watched_from(problem.board, rules, at))


def test_blocks_hold_just_the_cells_that_see_each_other():
    rng = random.Random(3)
    for _ in range(40):
        rows, reach = random_rows(rng, 6), rng.choice([None, 2.5])
        problem = Problem(board(rows), Rules("sensor", reach))
        assert {cell for block in problem.blocks for cell in block} == set(problem.cells)
        assert len({block.name for block in problem.blocks}) == len(problem.blocks)
        for cell, others in problem.conflicts.items():
            assert set(others) == oracle.sensed(rows, cell, reach) & set(problem.cells)


def test_the_cells_whose_demand_cannot_be_met():
    rng = random.Random(4)
    for _ in range(60):
        rows = random_rows(rng, 6)
        demand = [rng.choices([0, 1, 2, 3], k=len(row)) for row in rows]
        sites = [rng.choices([0, 0, 1], k=len(row)) for row in rows]
        rules = Rules("sensor", 2, goal="dominate", demand=demand, sites=sites)
        problem = Problem(board(rows), rules)
        assert [divmod(at, len(rows[0])) for at in SightIndex(problem).unmeetable()] == [
            (r, c)
            for r, c in problem.cells
            if len(({(r, c)} | oracle.sensed(rows, (r, c), 2)) & set(problem.sites)) < demand[r][c]
        ]


def test_the_office_is_proved_in_few_nodes_by_splits_on_neighbourhoods():
    """Splits on single sites take over 200 nodes. HiGHS and CP-SAT claim the same optimum."""
    (office,) = placebots.read(ROOT / "instances" / "floor-plan.png", cell=10)
    office = placebots.Board.parse(str(office))  # as a text map
    params = {"cuts": "off", "nodes": 60}
    result = placebots.solve(office, rules=Rules("sensor", goal="dominate"), params=params)
    assert answer(result) == proved(12)


def test_a_floor_of_many_rooms_is_proved_in_few_nodes_by_half_cuts():
    """Splits alone leave a gap of three after 800 nodes. HiGHS and CP-SAT claim 297 too."""
    (floor,) = placebots.generate("rooms", 100, seed=1000)
    result = placebots.solve(floor, rules=Rules("sensor", goal="dominate"), params={"nodes": 20})
    assert answer(result) == proved(297)


@pytest.mark.parametrize("rules", [{}, {"wrap": True}, {"moves": [(0, 1)]}])
def test_rooks_watch_a_large_open_board_however_they_are_named(rules):
    problem = Problem(board(["o" * 300] * 300), Rules(goal="dominate", **rules))
    assert oversize(default_method(problem), problem) is None
