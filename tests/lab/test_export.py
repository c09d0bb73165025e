"""Exported files, read back by other programs."""

import re
import shutil
import subprocess
from pathlib import Path

import highspy
import numpy as np
import pulp
import pytest
from ortools.linear_solver.python import model_builder
from scipy.sparse import csgraph, csr_array

import oracle
import placebots
from placebots import InputError, Rules
from placebots.formulations import FORMULATIONS
from support import SAMPLE, SECOND, board, cli, write

PROBLEMS = [
    (SECOND, {}),
    ("Ro*/ooo", {"weights": [[-1, 2.5, 0], [4, 0.25, 3]]}),
    ("ooo/o#o", {"goal": "guard"}),
    ("o*********oo/***********#/************/oooo****oooo", {"piece": "bishop"}),
]


def by_cbc(name):
    command = [pulp.apis.coin_api.pulp_cbc_path, name, "-solve"]
    return float(
        re.search(r"Objective value: +(\S+)", subprocess.check_output(command, text=True))[1]
    )


def by_scip(name):
    model, solver = model_builder.Model(), model_builder.Solver("scip")
    assert model.import_from_mps_file(name)
    assert solver.solve(model) == model_builder.SolveStatus.OPTIMAL
    return solver.objective_value


@pytest.mark.parametrize("formulation", FORMULATIONS)
@pytest.mark.parametrize(("rows", "rules"), PROBLEMS)
def test_models_read_back(formulation, rows, rules):
    optimum = float(oracle.optimum(rows.split("/"), **rules))
    for name in ("model.lp", "model.mps"):
        placebots.export(board(rows), name, formulation, rules=Rules(**rules))
    negated = "negated" in Path("model.mps").read_text()
    assert negated == ("goal" not in rules)
    assert by_cbc("model.lp") == optimum
    assert by_cbc("model.mps") == by_scip("model.mps") == (-optimum if negated else optimum)


@pytest.mark.parametrize(("rows", "rules"), [(SECOND, {}), ("Roo/ooo/ooo", {"per_block": 2})])
def test_the_network_reads_back(rows, rules):
    placebots.export(board(rows), "net.max", rules=Rules(**rules))
    lines = [line.split() for line in Path("net.max").read_text().splitlines()]
    ((nodes, count),) = [map(int, words[2:]) for words in lines if words[0] == "p"]
    ends = {words[2]: int(words[1]) - 1 for words in lines if words[0] == "n"}
    tails, heads, room = np.array([words[1:] for words in lines if words[0] == "a"], np.int32).T
    graph = csr_array((room, (tails - 1, heads - 1)), shape=(nodes, nodes))
    assert len(room) == count
    assert csgraph.maximum_flow(graph, ends["s"], ends["t"]).flow_value == oracle.optimum(
        rows.split("/"), **rules
    )


def test_names_tell_the_cell_and_the_block():
    assert cli("export", SAMPLE, "--case", 2, "--out", "m.lp").exit_code == 0
    assert "row_0_1: x_0_1 + x_0_2 + x_0_3 <= 1" in Path("m.lp").read_text()


def test_a_users_names_stay_names():
    def formulate(lp, x, problem):
        slack = lp.add_variable("end", 0, 1)
        lp += pulp.lpSum(x.values()) + slack <= 1, "one\nEnd\n: \\ é"

    for name, value in (("m.lp", 1), ("m.mps", -1)):
        placebots.export(board("ooo"), name, formulate)
        assert by_cbc(name) == value


@pytest.mark.skipif(not shutil.which("glpsol"), reason="GLPK is not installed")
@pytest.mark.parametrize(
    ("name", "flag", "value"), [("m.lp", "--lp", 2), ("m.mps", "--freemps", -2)]
)
def test_glpk_reads_an_empty_model_and_an_unbounded_integer(name, flag, value):
    def counting(lp, x, problem):
        lp += pulp.lpSum(x.values()) == lp.add_variable("robots", 0, cat=pulp.LpInteger)

    for formulation in ("pairwise", counting):
        placebots.export(board("o#o"), name, formulation)
        subprocess.run(["glpsol", flag, name, "-o", "solution"], check=True)
        assert f"= {value} (" in Path("solution").read_text()
        assert by_cbc(name) == value


def test_a_refusal_leaves_the_old_file():
    write("old.max", "precious")
    write("old.lp", "precious")
    with pytest.raises(InputError, match="four blocks"):
        placebots.export(board("o"), "old.max", rules=Rules("queen"))
    with pytest.raises(InputError, match="ZeroDivisionError"):
        placebots.export(board("o"), "old.lp", lambda lp, x, problem: 1 / 0)
    assert Path("old.max").read_text() == Path("old.lp").read_text() == "precious"


@pytest.mark.parametrize("name", ["m.lp", "m.mps"])
def test_highs_reads_every_digit_and_any_name(name):
    def formulate(lp, x, problem):
        for word in ("inflow", "NaN_1", "e1", "x_7_7"):
            lp += x[0, 0] <= lp.add_variable(word, None, 1), word

    weights = [[0.1 + 0.2, 123456789.01234567]]
    placebots.export(board("oo"), name, formulate, rules=Rules(weights=weights))
    reader = highspy.Highs()
    assert reader.readModel(name) == highspy.HighsStatus.kOk
    model = reader.getLp()
    assert sorted(map(abs, model.col_cost_)) == [0, 0, 0, 0, *weights[0]]
    assert [name for name in model.col_names_ if name.startswith("x_")] == ["x_0_0", "x_0_1"]


@pytest.mark.parametrize("name", ["m.lp", "m.mps"])
def test_a_map_with_no_open_cell(name):
    placebots.export(board("#*"), name)
    assert by_cbc(name) == 0
