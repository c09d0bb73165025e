"""Sensors, demands and sites: what the verifier refuses, and the rows that it gives."""

import random

import pytest

import oracle
import placebots
from placebots import InputError, Problem, Rules
from placebots.model.certificate import Row
from placebots.model.rules import checked_rules
from placebots.problem.rows import Program
from placebots.run.plan import admit
from placebots.verifier import Rejected, placement_value
from placebots.verifier.facts import Facts
from support import board
from verifier.steps import bound, leaf, proof, row

SENSOR = {"piece": "sensor", "goal": "most"}
WATCH = SENSOR | {"goal": "dominate"}


def value(rows, robots, **rules):
    return placement_value(board(rows), checked_rules(Rules(**rules), board(rows)), robots)


@pytest.mark.parametrize(
    ("rows", "robots", "rules", "why"),
    [
        ("ooo/ooo", [(0, 0), (1, 2)], SENSOR, r"\(0, 0\) and \(1, 2\) see each other"),
        ("o#/#o", [(0, 0)], WATCH, r"no robot guards the open cell \(1, 1\)"),
        ("o#/oo", [(0, 0)], WATCH, r"no robot guards the open cell \(1, 1\)"),
        ("o****/*****/*****/****o", [(0, 0)], WATCH | {"reach": 4.999}, "no robot guards"),
        ("ooo", [(0, 0)], {"goal": "dominate", "demand": [[1, 1, 2]]}, r"too few .* \(0, 2\)"),
        ("oo", [(0, 1)], {"sites": [[1, 0]]}, r"\(0, 1\) stands on a cell that is no site"),
        ("o#o", [(0, 0)], {"goal": "guard", "sites": [[1, 0, 0]]}, "no robot guards"),
    ],
)
def test_an_illegal_placement_is_rejected(rows, robots, rules, why):
    with pytest.raises(Rejected, match=why):
        value(rows, robots, **rules)


def test_the_limit_is_within_reach_and_grass_stops_no_sight():
    assert value("o****/*****/*****/****o", [(0, 0)], **WATCH, reach=5) == 1


def test_a_robot_counts_once_however_many_lasers_it_has_on_a_cell():
    with pytest.raises(Rejected, match="too few"):
        value("oooo", [(0, 0)], goal="dominate", demand=[[0, 0, 2, 0]], moves=[[0, 1], [0, 2]])


def test_a_cell_counts_if_it_has_a_demand_that_is_met():
    rules = {"goal": "cover", "budget": 2, "demand": [[0, 1, 2, 3]], "weights": [[1, 2, 4, 8]]}
    assert value("oooo", [(0, 0), (0, 1)], **rules) == 6
    assert bound("oooo", proof([], leaf()), **rules) == 14


@pytest.mark.parametrize(
    ("rows", "step", "rules"),
    [
        ("oo", row("guard", [0, 0]), {"goal": "dominate", "demand": [[0, 1]]}),
        ("oo", row("watched", [0, 0]), {"goal": "cover", "budget": 1, "demand": [[0, 1]]}),
        ("oo", row("row", [0, 0]), SENSOR),
        ("o#/oo", {"clique": [[0, 0], [1, 1]]}, SENSOR),
        ("oo", {"clique": [[0, 0], [0, 1]]}, WATCH),
        ("oo", row("upper", 1), {"sites": [[1, 0]]}),
    ],
)
def test_a_false_lemma_is_rejected(rows, step, rules):
    with pytest.raises(Rejected):
        bound(rows, proof([step], leaf()), **rules)


def test_a_pinned_robot_needs_a_site():
    with pytest.raises(InputError, match=r"the pinned robot at \(0, 0\) stands on a cell that"):
        placebots.solve(board("Ro"), rules=Rules(sites=[[0, 1]]))


def test_each_guard_row_counts_each_watcher_once():
    """Lines that wrap, or that are parallel, meet in more than one cell."""
    rng = random.Random(0)
    for _ in range(120):
        width, symbols = rng.randint(1, 9), rng.choice(["o", "o" * 9 + "*#"])
        rows = ["".join(rng.choices(symbols, k=width)) for _ in range(rng.randint(1, 9))]
        moves = rng.sample([[0, 1], [0, 2], [1, 1], [1, 2]], rng.randint(1, 2))
        sites = [rng.choices([0, 1, 1, 1], k=width) for _ in rows]
        wrap = rng.random() < 0.7
        given = Rules(goal="dominate", moves=moves, wrap=wrap, sites=sites, demand=2)
        problem = Problem(board(rows), checked_rules(given, board(rows)))
        facts, program = Facts(problem.board, problem.rules), Program(problem)
        matrix = program.spelled_out(program.goal_rows[0]).toarray()
        for cell, coefficients in zip(problem.cells, matrix, strict=True):
            lines = [oracle.seen(rows, cell, axis, None, wrap) for axis in oracle.axes(moves)]
            wanted = [-(site in {cell}.union(*lines)) for site in problem.sites]
            terms, limit = facts.total([(facts.row(Row("guard", cell)), 1)])
            assert ([terms.pop(key, 0) for key in program.keys], limit) == (wanted, -2)
            assert (coefficients.tolist(), terms) == (wanted, {})


@pytest.mark.parametrize(
    "rules", [{"wrap": True}, {"moves": [[0, 1]]}, {"piece": "queen", "wrap": True}], ids=str
)
def test_a_large_open_board_is_admitted_however_its_lines_are_named(rules):
    problem = Problem(placebots.generate("open", 300)[0], Rules(goal="dominate", **rules))
    admit(problem, [placebots.run.methods.resolve("branch-and-cut")])
    rows = Program(problem).goal_rows[0]
    assert rows.direct.nnz + rows.through.nnz <= 6 * 300**2
