"""Every formulation on every solver."""

import shutil
import subprocess
import sys

import pulp
import pytest

import oracle
import placebots
from placebots import InputError, Rules
from placebots.formulations import FORMULATIONS
from support import SECOND, board

NO_GLPK = pytest.mark.skipif(not shutil.which("glpsol"), reason="GLPK is not installed")
INTEGER = ["cbc", "highs", "scip", "cpsat", "HiGHS", pytest.param("GLPK_CMD", marks=NO_GLPK)]
THROUGH_PULP = ("HiGHS", "GLPK_CMD")  # PuLP hands on no bound
WEIGHTS = [[1, -2, 0.001], [0.002, 0, 3]]
PROBLEMS = [
    (SECOND, {}),
    ("#*", {}),
    ("o#o", {}),
    ("oRo/ooo", {"piece": "bishop"}),
    ("ooo/ooo", {"weights": WEIGHTS}),
    ("ooo/o#o", {"goal": "guard"}),
]


@pytest.mark.parametrize("solver", INTEGER)
@pytest.mark.parametrize("formulation", FORMULATIONS)
def test_optimum_with_each_profile_and_seed(formulation, solver):
    """The profiles take turns, so on each solver they meet every formulation and every problem."""
    for turn, (rows, rules) in enumerate(PROBLEMS, list(FORMULATIONS).index(formulation)):
        profile, seed = [("default", None), ("bare", 3), ("tuned", 0)][turn % 3]
        settings = {"rules": Rules(**rules), "profile": profile, "seed": seed}
        (result,) = placebots.compare(board(rows), f"{formulation}:{solver}", **settings)
        assert (result.status, result.claimed) == ("optimal", "optimal"), (rows, result)
        assert float(result.value) == float(oracle.optimum(rows.split("/"), **rules))
        if solver in THROUGH_PULP:
            assert result.solver_bound is None
        else:
            assert result.solver_bound == pytest.approx(float(result.value))


@pytest.mark.parametrize("solver", INTEGER)
def test_a_stopped_solver_does_not_claim_the_optimum(solver):
    (hard,) = placebots.generate("random", 20, walls=0.1)
    (result,) = placebots.compare(hard, f"big-m:{solver}", profile="bare", time_limit=0.3)
    assert result.timed_out
    assert result.claimed != "optimal"
    assert result.status in ("optimal", "feasible", "unknown")


@pytest.mark.parametrize("solver", INTEGER)
def test_every_kind_of_variable_reaches_the_solver(solver):
    def formulate(lp, x, problem):
        free, whole = lp.add_variable("free"), lp.add_variable("whole", -3, None, pulp.LpInteger)
        lp += free == pulp.lpSum(x.values()) - 5
        lp += free <= 2 * whole
        lp += whole <= -1.5  # so whole is -2 at most, and one robot is left

    assert placebots.solve(board("ooo"), (formulate, solver)).status == "optimal"


def test_cpsat_names_the_continuous_variable_that_it_would_round():
    def halves(lp, x, problem):
        half = lp.add_variable("half", 0, 0.5)
        lp += pulp.lpSum(x.values()) <= 2 * half

    assert placebots.solve(board("oo"), (halves, "scip")).value == 1
    result = placebots.solve(board("oo"), (halves, "cpsat"))
    assert result.status == "error"
    assert "would round the continuous variable half" in result.reason


@pytest.mark.parametrize("solver", ["cbc", "highs", "scip"])
def test_a_model_solved_at_the_root_took_no_nodes(solver):
    (result,) = placebots.compare(board("ooo/ooo/ooo"), f"blocks:{solver}", profile="bare")
    assert result.nodes == 0


def test_highspy_and_ortools_share_a_process():
    script = "import pulp, placebots; placebots.explain(placebots.Board(1, 2, b'oo'))"
    subprocess.run(
        [sys.executable, "-c", f"{script}; import highspy, ortools.math_opt.python.mathopt"],
        check=True,
    )


@pytest.mark.parametrize("solver", ["cbc", "highs", "cpsat", "HiGHS"])
def test_threads(solver):
    assert placebots.solve(board(SECOND), f"blocks:{solver}", threads=2).value == 5


def test_glop_places_robots_only_where_the_relaxation_is_integral():
    assert placebots.solve(board(SECOND), "blocks:glop").status == "optimal"
    result = placebots.solve(board("*o/oo"), "blocks:glop", rules=Rules("queen"))
    assert (result.status, result.placement, result.solver_bound) == ("unknown", None, 1.5)


def test_a_seed_changes_the_order_and_repeats():
    (open_map,) = placebots.generate("open", 7)
    found = [placebots.solve(open_map, "blocks:cbc", seed=s).placement for s in (1, 1, 2)]
    assert found[0] == found[1] != found[2]


def test_an_unknown_solver_is_refused():
    with pytest.raises(InputError, match="the installed ones are cbc"):
        placebots.solve(board("o"), "blocks:nonesuch")
