"""Each solver takes its own parameters, refuses all others, and shows its log."""

import importlib.util
import itertools
import random
import shutil

import pulp
import pytest

from placebots import InputError, solvers
from placebots.model.settings import Settings
from support import program

GLPK = pytest.mark.skipif(not shutil.which("glpsol"), reason="GLPK is not installed")
GUROBI = pytest.mark.skipif(not importlib.util.find_spec("gurobipy"), reason="no Gurobi")


def independent_set(size, share):
    """In a random graph, by pairs: a weak model, which needs branching."""
    lp, draw = pulp.LpProblem("test"), random.Random(0).random
    x = [lp.add_variable(f"x{n}", cat=pulp.LpBinary) for n in range(size)]
    lp += -pulp.lpSum(x)
    for a, b in itertools.combinations(x, 2):
        if draw() < share:
            lp += a + b <= 1
    return lp


@pytest.mark.parametrize(
    ("solver", "params"),
    [
        ("cbc", {"maxNodes": "1"}),
        ("cbc", {"ratioGap": "0.99", "cuts": "off"}),
        ("cbc", {"maxit": "1"}),
        ("highs", {"mip_max_nodes": "1"}),
        ("highs", {"mip_rel_gap": "100"}),
        ("scip", {"limits/nodes": "1", "lp/presolving": "false", "lp/initalgorithm": "p"}),
        ("scip", {"limits/gap": "100"}),
        ("cpsat", {"stop_after_first_solution": "true", "search_branching": "FIXED_SEARCH"}),
        ("glop", {"max_number_of_iterations": "1"}),
        ("HiGHS", {"time_limit": "0"}),
        pytest.param("GLPK_CMD", {"mipgap": "100", "dfs": "true"}, marks=GLPK),
        pytest.param("GUROBI", {"SolutionLimit": "1"}, marks=GUROBI),
    ],
)
def test_a_parameter_stops_the_solver_early(solver, params):
    solvers.load(solver).check_params(solver, params)
    stopped = solvers.run(solver, independent_set(30, 0.5), Settings(60, "bare", params=params))
    assert stopped.claimed in ("feasible", "unknown")
    assert not stopped.timed_out


@pytest.mark.parametrize(
    ("solver", "name", "value", "message"),
    [
        ("cbc", "maxNodez", "1", "no parameter 'maxNodez'; did you mean maxNodes"),
        ("cbc", "ma", "1", "no parameter 'ma'"),
        ("cbc", "export", "stolen", "no parameter 'export'"),
        ("cbc", "cuts", "banana", "off on root"),
        ("cbc", "cuts", "-quit", "refuses '-quit'"),
        ("cbc", "maxNodes", "1.5", "refuses '1.5'"),
        ("cbc", "maxNodes", "-7", "valid range is -1 to"),
        ("highs", "presolv", "off", "did you mean presolve"),
        ("highs", "presolve", "banana", "refuses 'banana'"),
        ("highs", "threads", "2", "--threads"),
        ("scip", "limits/nodez", "1", "no parameter 'limits/nodez'"),
        ("scip", "limits/nodes", "many", "refuses 'many'"),
        ("scip", "limits/nodes", "-5", "refuses '-5'"),
        ("cpsat", "linearisation_level", "2", "did you mean linearization_level"),
        ("cpsat", "linearization_level", "-1", "refuses '-1'"),
        ("cpsat", "linearization_level", "1 num_workers: 8", "refuses"),
        ("cpsat", "search_branching", "banana", "choose from AUTOMATIC_SEARCH"),
        ("glop", "use_dual_simplex", "2", "refuses '2'"),
        ("HiGHS", "presolv", "off", "did you mean presolve"),
        ("HiGHS", "mip_max_nodes", "many", "refuses 'many'"),
        ("MOSEK", "anything", "1", "takes no parameters"),
        pytest.param("GLPK_CMD", "cutz", "true", "did you mean cuts", marks=GLPK),
        pytest.param("GLPK_CMD", "wlp", "stolen", "no parameter 'wlp'", marks=GLPK),
        pytest.param("GLPK_CMD", "cuts", "off", "it is a switch", marks=GLPK),
        pytest.param("GLPK_CMD", "tmlim", "soon", "refuses 'soon'", marks=GLPK),
        pytest.param("GUROBI", "Cutz", "1", "Unknown parameter", marks=GUROBI),
    ],
)
def test_a_bad_parameter_is_refused_quietly(capfd, solver, name, value, message):
    with pytest.raises(InputError, match=message):
        solvers.load(solver).check_params(solver, {name: value})
    assert capfd.readouterr() == ("", "")


@pytest.mark.parametrize(
    ("solver", "word"),
    [
        ("cbc", "CBC MILP Solver"),
        ("highs", "Solving report"),
        ("scip", "SCIP Status"),
        ("cpsat", "CpSolverResponse"),
        ("glop", "Initial problem"),
        ("HiGHS", "Solving report"),
        pytest.param("GLPK_CMD", "GLPSOL", marks=GLPK),
    ],
)
def test_the_log_is_shown_only_when_asked_for(capfd, solver, word):
    solvers.run(solver, independent_set(5, 1), Settings())
    assert capfd.readouterr() == ("", "")
    assert solvers.run(solver, independent_set(5, 1), Settings(log=True)).claimed == "optimal"
    assert word in "".join(capfd.readouterr())


def test_bare_highs_runs_no_heuristic(capfd):
    def sources(profile):
        """The letters with which HiGHS marks where each better solution came from."""
        solvers.run("highs", independent_set(30, 0.5), Settings(profile=profile, log=True))
        return {line[1] for line in capfd.readouterr().err.splitlines() if "%" in line}

    assert "J" in sources("default")  # the feasibility jump
    assert not sources("bare") & set("JLF")


def test_default_cpsat_has_its_own_settings(capfd):
    for profile, changed in (("default", False), ("tuned", True)):
        solvers.run("cpsat", independent_set(5, 1), Settings(profile=profile, log=True))
        assert ("linearization_level" in capfd.readouterr().err) == changed


def test_a_cbc_without_threads_says_so(monkeypatch, capfd):
    source = f"""import os, sys
real = {solvers.load("cbc").program()!r}
print("No match for threads - ? for list of commands", flush=True)
os.execv(real, sys.argv)"""
    monkeypatch.setenv("PLACEBOTS_CBC", program("cbc", source))
    assert solvers.run("cbc", independent_set(5, 1), Settings(threads=2)).bound == -1
    assert "built without threads" in capfd.readouterr().err
