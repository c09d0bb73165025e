"""Every formulation under rules of every kind, against exhaustive search."""

import pulp
import pytest

import oracle
import placebots
from placebots import InputError, Problem, Rules
from placebots.formulations import FORMULATIONS
from placebots.limits import Limits
from placebots.model.rules import checked_rules
from placebots.model.settings import Settings
from placebots.run.attempt import attempt
from placebots.run.methods import resolve
from placebots.run.plan import admit
from support import any_problem, board


@pytest.mark.parametrize("solver", ["cbc", "highs", "cpsat"])
@pytest.mark.parametrize("name", FORMULATIONS)
def test_the_solvers_own_optimum(name, solver):
    for seed in range(60 if solver == "highs" else 15):
        rows, rules = any_problem(seed, cells=9)
        problem = Problem(board(rows), checked_rules(Rules(**rules), board(rows)))
        if FORMULATIONS[name].misfit(problem):
            continue
        *_, claim = attempt(problem, resolve(f"{name}:{solver}"), Settings(), Limits())
        optimum = oracle.optimum(rows, **rules)
        if optimum is None:
            assert claim.claimed == "infeasible", (rows, rules)
        else:
            assert claim.statistics["solver_bound"] == pytest.approx(float(optimum)), (rows, rules)


def test_a_users_rows_count_where_robots_may_hit_each_other():
    def by_blocks(lp, x, problem):
        for block in problem.blocks:
            lp += pulp.lpSum(x[cell] for cell in block) <= 1

    def none_in_the_middle(lp, x, problem):
        assert (problem.pairs, problem.cliques, problem.conflicts[0, 0]) == ((), (), ())
        assert (problem.sight[0, 0], len(problem.lines)) == (((0, 1),), 11)
        lp += x[0, 1] == 0

    kings = Rules("king", goal="dominate")
    two_that_touch = board("o**o/*oo*/o**o")
    assert placebots.solve(two_that_touch, by_blocks, rules=kings).value == 2
    result = placebots.solve(board("ooo"), none_in_the_middle, rules=kings)
    assert result.reason.startswith("2 is not optimal: a better placement has 1. That placement")


@pytest.mark.parametrize(
    ("rules", "value"), [({"goal": "dominate"}, 2), ({"goal": "cover", "budget": 1}, 3)]
)
def test_a_user_may_write_the_goals_rows(rules, value):
    def formulate(lp, x, problem, watched):
        for cell, wanted in watched.items():
            lp += x[cell] + pulp.lpSum(x[other] for other in problem.sight[cell]) >= wanted

    def forgetful(lp, x, problem, watched):
        pass

    results = placebots.verify(board("oo/oo"), [formulate, forgetful], rules=Rules(**rules)).results
    assert (results[0].status, results[0].value) == ("optimal", value)
    assert results[1].constraints == len(rules) - 1  # only a budget
    assert results[1].solver_bound != value


def test_compact_takes_a_map_that_is_too_large_for_spelled_out_guard_rows():
    line, guard = board("o" * 2100), Rules(goal="guard")
    with pytest.raises(InputError, match="These apply: compact:cbc"):
        placebots.solve(line, "blocks:cbc", rules=guard)
    result = placebots.solve(line, "compact:cbc", rules=guard)
    assert (result.value, result.nonzeros) == (1, 2101 + 2100)


def test_cliques_of_kings_are_squares():
    (result,) = placebots.compare(board("ooo/ooo/ooo"), "cliques:cbc", rules=Rules("king"))
    assert (result.constraints, result.nonzeros, result.lp_bound) == (4, 16, 4)


def test_admitting_the_block_model_walks_no_line():
    """That would take a second on a large map, before the time limit's clock starts."""
    problem = Problem(placebots.generate("open", 1000)[0], Rules())
    admit(problem, [resolve("blocks:cbc")])
    assert "runs" not in vars(problem)
