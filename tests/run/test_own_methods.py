import random
import subprocess
import sys

import numpy as np
import pulp
import pytest

import placebots
from placebots import InputError, Rules
from support import SAMPLE, SECOND, board, cli, write

FORMULATE = """import pulp
def formulate(lp, x, problem):
    print("chatter")
    for block in problem.blocks:
        lp += pulp.lpSum(x[cell] for cell in block) <= {}
"""


@pytest.mark.parametrize(
    ("source", "method", "code", "said"),
    [
        (FORMULATE.format(1), "mine.py:cbc", 0, "2 cases proved"),
        (FORMULATE.format(1), "mine.py:highs", 0, "2 cases proved"),
        (FORMULATE.format(2), "mine.py:cbc", 1, "hit each other"),
        (FORMULATE.format(0), "mine.py:cbc", 1, "go with --constraints\n#R"),
        (FORMULATE.format(-1), "mine.py:cbc", 1, "no placement exists"),
        (FORMULATE.format("1 / 0"), "mine.py:cbc", 3, "mine.py, line 5: ZeroDivisionError"),
        (FORMULATE.format("("), "mine.py:cbc", 2, "mine.py, line 5: SyntaxError"),
        (FORMULATE.replace("<=", "*").format(1), "mine.py:cbc", 3, "changed the objective"),
        (FORMULATE.format(1), "mine.py", 2, "defines no place()"),
        ("def place(problem):\n    return problem.cells", "mine.py", 1, "hit each other"),
        ("def place(problem):\n    return None", "mine.py", 1, "not a list of cells"),
        ("import os\ndef place(problem):\n    os._exit(0)", "mine.py", 3, "exited with status 0"),
        ("import nonesuch\ndef place(problem): ...", "mine.py", 3, "line 1: ModuleNotFoundError"),
    ],
    ids=range(13),
)
def test_a_file_is_judged_like_ours(source, method, code, said):
    write("mine.py", source)
    ran = cli("verify", SAMPLE, "--method", method)
    assert ran.exit_code == code
    assert said in ran.output
    assert "chatter" not in ran.stdout


def test_a_file_as_windows_saves_it():
    write("MINE.PY", "\ufeff" + FORMULATE.format(1).replace("\n", "\r\n"))
    assert placebots.solve(board(SECOND), "MINE.PY:cbc").value == 5


@pytest.mark.parametrize("solver", ["cbc", "highs"])
def test_two_variables_of_one_name_are_not_merged(solver):
    def formulate(lp, x, problem):
        for block in problem.blocks:
            lp += pulp.lpSum(x[cell] for cell in block) == lp.add_variable("used", 0, 1)

    result = placebots.solve(board(SECOND), (formulate, solver))
    assert result.status == "error"
    assert "'used'" in result.reason


def test_each_file_gets_its_own_neighbour():
    for folder, cells in (("good", "problem.cells"), ("bad", "[]")):
        write(f"{folder}/mine.py", "from helper import place")
        write(f"{folder}/helper.py", f"def place(problem):\n    return {cells}")
    results = placebots.verify(board("o"), ["good/mine.py", "bad/mine.py"]).results
    assert [result.status for result in results] == ["optimal", "invalid"]


@pytest.mark.parametrize("seed", [1, 2])
def test_the_seed_reaches_a_users_generators(seed):
    def place(_):
        return [(0, random.randrange(500)), (0, 500 + np.random.randint(500))]

    wanted = random.Random(seed).randrange(500), 500 + np.random.RandomState(seed).randint(500)
    result = placebots.solve(board("o" * 1000), place, rules=Rules(per_block=2), seed=seed)
    assert tuple(col for _, col in result.placement) == wanted


def test_callables():
    def formulate(lp, x, problem):
        for cell, seen in problem.conflicts.items():
            lp += pulp.lpSum(x[other] for other in seen) <= len(seen) * (1 - x[cell])

    assert placebots.verify(board(SECOND), [formulate, (formulate, "scip")]).agree
    assert placebots.solve(board("oo/o*"), lambda _: np.array([[0, 1], [1, 0]])).status == "optimal"


@pytest.mark.parametrize("rules", [Rules(), Rules(per_block=2), Rules("queen")], ids=str)
def test_a_weak_algorithm_is_shown_a_better_placement(rules):
    result = placebots.solve(board("ooo/ooo"), lambda problem: problem.cells[:1], rules=rules)
    assert (result.status, result.value) == ("invalid", 1)
    assert len(result.better) > 1


def test_an_endless_algorithm_is_stopped():
    result = placebots.solve(board("o"), lambda _: sum(iter(int, 1)), time_limit=0.1)
    assert (result.status, result.timed_out) == ("unknown", True)


def test_a_script_needs_no_main_guard():
    script = """import placebots
print(placebots.verify(placebots.Board.parse("o#o"), ["blocks:cbc", lambda p: p.cells]).value)"""
    assert subprocess.check_output([sys.executable, write("script.py", script)]) == b"2\n"


def test_a_model_that_is_too_large_is_refused_with_its_size():
    with pytest.raises(InputError, match="7,960,000 constraints"):  # 400 lines of C(200, 2) pairs
        placebots.solve(placebots.generate("open", 200)[0], "pairwise:cbc")
