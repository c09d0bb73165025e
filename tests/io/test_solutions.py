"""Solution files, as real solvers wrote them."""

import subprocess

import highspy
import pulp
import pytest

from placebots import InputError, InputWarning
from placebots.grids.reader import Text
from placebots.io.files import load
from placebots.io.solutions import is_binary, is_solution, parse_solution
from support import DATA, SAMPLE, cli, write

FOLDER = DATA / "solutions"
RIGHT, OUTER, LEFT = [(0, 1), (1, 2)], [(0, 0), (1, 2)], [(0, 0), (1, 1)]
FILES = {
    "cbc.sol": ("optimal", RIGHT, 2),
    "cbc-rows.sol": ("optimal", LEFT, -2),
    "cbc-csv.sol": ("optimal", LEFT, None),
    "glpk.sol": ("optimal", RIGHT, 2),
    "gurobi.sol": ("optimal", OUTER, 2),
    "gurobi.mst": ("optimal", OUTER, None),
    "gurobi.json": ("optimal", OUTER, 2),
    "highs.sol": ("optimal", RIGHT, 2),
    "highs-table.sol": ("optimal", RIGHT, 2),
    "highs-sparse.sol": ("optimal", RIGHT, 2),
    "highs-duals.sol": ("optimal", OUTER, 2),
    "scip.sol": ("optimal", RIGHT, 2),
    "cplex.sol": ("optimal", OUTER, 2),
    "cplex.mst": ("optimal", OUTER, None),
    "xpress.slx": ("optimal", RIGHT, None),
    "cbc-infeasible.sol": ("infeasible", [], None),
    "highs-infeasible.sol": ("infeasible", [], None),
    "highs-table-infeasible.sol": ("infeasible", [], None),
    "scip-infeasible.sol": ("infeasible", [], None),
}


@pytest.mark.parametrize("ending", ["\n", "\r\n", " \n\n"], ids=repr)
@pytest.mark.parametrize("name", FILES)
def test_each_solvers_file(name, ending):
    text = Text(name, load(FOLDER / name).content.replace("\n", ending))
    assert is_solution(text)
    solution = parse_solution(text)
    assert (solution.claimed, solution.robots, solution.objective) == FILES[name]


@pytest.mark.parametrize(
    ("line", "whole"),
    [
        ("x_3_12 0.9999995", True),
        ("x_3_12 = 1.0", True),
        ('"x_3_12";1,00;;', True),
        ("X_3_12\t1.000000000E+00", True),
        ("x_3_12 0.99999", False),
        ("x_3_12 2", False),
        ("**  4 x_3_12 1.5 0", False),
    ],
)
def test_a_value_is_whole_within_a_millionth(line, whole):
    solution = parse_solution(Text("s", f"max_3_1 1\nx_3_1_seen 1\nx_0_0 -1e-9\n{line}"))
    assert solution.robots == [(3, 12)]
    assert all(map(is_binary, solution.values.values())) == whole


@pytest.mark.parametrize(
    ("content", "claimed"),
    [
        ("Stopped on time (no integer solution - continuous used) - objective value 1", "unknown"),
        ("Stopped on time - objective value 1", "feasible"),
        ("Optimal (within gap tolerance) - objective value 1", "feasible"),
        ("MIP - Integer optimal, tolerance (0.5/1e-06):  Objective =  1.0e+00", "feasible"),
        ("Status:     INTEGER NON-OPTIMAL", "feasible"),
        ("solution status: time limit reached\nno solution available", "unknown"),
    ],
)
def test_a_stopped_solver_claims_no_optimum(content, claimed):
    assert parse_solution(Text("s", f"{content}\nx_0_0 1")).claimed == claimed


@pytest.mark.parametrize(
    ("name", "optimal", "stopped"),
    [
        ("gurobi.json", '"ObjBound": 2', '"ObjBound": 3'),
        ("gurobi.json", '"ObjBound": 2', '"ObjBound": "2.0001"'),
        ("cplex.sol", "integer optimal solution", "integer optimal, tolerance"),
        ("cplex.sol", "integer optimal solution", "time limit exceeded"),
    ],
)
def test_a_solver_that_stopped_at_a_gap_claims_no_optimum(name, optimal, stopped):
    solution = parse_solution(Text(name, load(FOLDER / name).content.replace(optimal, stopped)))
    assert (solution.claimed, solution.robots) == ("feasible", OUTER)


def test_of_several_solutions_of_cplex_the_first_is_read():
    one = '<CPLEXSolution><variable name="x_0_{}" value="1"/></CPLEXSolution>'
    pool = f"<CPLEXSolutions>{one.format(0)}{one.format(1)}</CPLEXSolutions>"
    with pytest.warns(InputWarning, match="holds 2 solutions"):
        assert parse_solution(Text("s", pool)).robots == [(0, 0)]


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("x_0_0 1\nx_0_0 0", "line 2: x_0_0 is given twice"),
        ("x_0_0 1\nx_0_1", "line 2: expected x_ROW_COL and its value"),
        ("x_0_0,0,5", "line 1: expected"),
        ("Maximize\nvalue: x_0_0 + x_0_1", "line 2: expected"),
        ("Optimal - objective value 2\n 0 C0001 1 0", "no variable is named x_ROW_COL"),
        ("<CPLEXSolution>\n<header>\n</CPLEXSolution>", "line 3: broken XML"),
        ('<CPLEXSolution><variable name="x_0_0"/></CPLEXSolution>', "as CPLEX writes it"),
        ('<CPLEXSolution><variable name="x1" value="1"/></CPLEXSolution>', "no variable is named"),
        ('{"SolutionInfo": {}}', "no solution as Gurobi writes it"),
    ],
)
def test_what_cannot_be_read_is_named(content, message):
    with pytest.raises(InputError, match=message):
        parse_solution(Text("s", content))


@pytest.mark.parametrize(
    "content", ["Ro#\n*oR", '{"schema": 1, "status": "optimal"}', "Case :1\n2"]
)
def test_other_answers_are_no_solution_files(content):
    assert not is_solution(Text("s", content))


@pytest.mark.parametrize("name", FILES)
def test_check_proves_or_refutes_each_file(name):
    ran = cli("check", write("map", "oo#\n*oo"), FOLDER / name)
    if "infeasible" in name:
        assert (ran.exit_code, "claimed that no placement exists" in ran.stdout) == (1, True)
    else:
        assert (ran.exit_code, ran.stdout) == (0, "case 1: 2 is proved optimal under plain rules\n")


@pytest.mark.parametrize(
    ("content", "code", "said"),
    [
        ("x_0_0 1", 1, "1 is not optimal: a better placement has 2. The file holds no status"),
        ("Stopped on time - objective value 1\n0 x_0_0 1 0", 3, "a better placement has 2"),
        ("x_0_0 1\nx_0_1 1", 1, "hit each other"),
        ("x_0_0 0.5\nx_0_1 0.5", 1, "x_0_0 is 0.5, not 0 or 1"),
        ("x_0_0 1\nx_1_1 1\nx_0_2 0", 1, "x_0_2 is no open cell"),
        ("objective value: 3\nx_0_0 1\nx_1_1 1", 1, "the objective as 3, not 2"),
        ("solution status: time limit reached\nno solution available", 3, "found no solution"),
    ],
)
def test_check_says_what_is_wrong(content, code, said):
    ran = cli("check", write("map", "oo#\n*oo"), write("answer", content))
    assert (ran.exit_code, said in ran.stdout) == (code, True), ran.output


@pytest.mark.parametrize("budget", [0, 1])
def test_a_csv_of_cbc_has_values_even_for_an_infeasible_model(budget):
    csv = write("cbc.csv", "name,solution\nx_0_0,1\nx_0_1,0.5\n")
    said = cli("check", write("map", "oo"), csv, "--goal", "guard", "--budget", budget).stdout
    assert "CBC's CSV holds no status" in said
    assert ("it is proved that this one is infeasible" in said) == (budget == 0)


@pytest.mark.parametrize("model", ["m.lp", "m.mps"])
def test_from_export_through_a_solver_to_check(model):
    problem = ["--case", 2, "--goal", "cover", "--budget", 2]
    cli("export", SAMPLE, *problem, "--formulation", "compact", "--out", model)
    subprocess.run([pulp.apis.coin_api.pulp_cbc_path, model, "-solve", "-solution", "cbc.sol"])
    highs = highspy.Highs()
    highs.readModel(model)
    highs.run()
    highs.writeSolution("highs.sol", 0)
    for answer in ("cbc.sol", "highs.sol"):
        assert cli("check", SAMPLE, answer, *problem).stdout.startswith("case 2: 8 is proved")
    assert "case 1 of 2" in cli("check", SAMPLE, "cbc.sol").stderr
