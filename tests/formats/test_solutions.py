"""Solution files, as real solvers wrote them."""

import pytest

from placebots import InputError
from placebots.formats.solutions import is_solution, parse_solution
from placebots.formats.text import Text, load
from support import DATA

FOLDER = DATA / "solutions"
RIGHT, OUTER, LEFT = [(0, 1), (1, 2)], [(0, 0), (1, 2)], [(0, 0), (1, 1)]
FILES = {
    "cbc.sol": ("optimal", RIGHT, 2),
    "cbc-rows.sol": ("optimal", LEFT, -2),
    "cbc-csv.sol": ("feasible", LEFT, None),
    "glpk.sol": ("optimal", RIGHT, 2),
    "gurobi.sol": ("feasible", OUTER, 2),
    "gurobi.mst": ("feasible", OUTER, None),
    "gurobi.json": ("optimal", OUTER, 2),
    "highs.sol": ("optimal", RIGHT, 2),
    "highs-table.sol": ("optimal", RIGHT, 2),
    "highs-sparse.sol": ("optimal", RIGHT, 2),
    "highs-duals.sol": ("optimal", OUTER, 2),
    "scip.sol": ("optimal", RIGHT, 2),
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
    assert not solution.fractional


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
    assert list(solution.fractional) == ([] if whole else [(3, 12)])


@pytest.mark.parametrize(
    ("content", "claimed"),
    [
        ("Stopped on time (no integer solution - continuous used) - objective value 1", "unknown"),
        ("Stopped on time - objective value 1", "feasible"),
        ("Optimal (within gap tolerance) - objective value 1", "feasible"),
        ("Status:     INTEGER NON-OPTIMAL", "feasible"),
        ("solution status: time limit reached\nno solution available", "unknown"),
    ],
)
def test_a_stopped_solver_claims_no_optimum(content, claimed):
    assert parse_solution(Text("s", f"{content}\nx_0_0 1")).claimed == claimed


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("x_0_0 1\nx_0_0 0", "line 2: x_0_0 is given twice"),
        ("x_0_0 1\nx_0_1", "line 2: expected x_ROW_COL and its value"),
        ("x_0_0,0,5", "line 1: expected"),
        ("Maximize\nvalue: x_0_0 + x_0_1", "line 2: expected"),
        ("Optimal - objective value 2\n 0 C0001 1 0", "no variable is named x_ROW_COL"),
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
