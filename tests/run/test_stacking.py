"""Many small maps share a solver's run, and each keeps its own verdict."""

import random

import pytest

import oracle
import placebots
from placebots import Problem, Rules
from placebots.solvers.cbc import program as real_cbc
from support import board, cli, program, write


def small_maps(count):
    rng = random.Random(0)
    shapes = [(rng.randint(1, 4), rng.randint(1, 4)) for _ in range(count)]
    return [["".join(rng.choices("oooo*#", k=cols)) for _ in range(rows)] for rows, cols in shapes]


def verified(maps, rules, *methods, **options):
    problems = [Problem(board(rows), Rules(**rules)) for rows in maps]
    return list(placebots.verify_each(problems, methods, **options))


@pytest.mark.parametrize("rules", [{}, {"piece": "bishop"}])
def test_each_case_has_its_own_optimum_and_proof(rules):
    maps = [*small_maps(40), ["oRo", "ooo"]]
    for rows, agreement in zip(maps, verified(maps, rules), strict=True):
        assert agreement.value == oracle.optimum(rows, **rules)
        for result in agreement.results:
            assert result.to_dict()["shared"] == 41
            assert placebots.check(board(rows), result.to_dict()).status == "optimal"


@pytest.mark.parametrize(
    ("rules", "method", "options"),
    [
        ({"wrap": True}, "matching", {}),
        ({"moves": [[0, 2]]}, "matching", {}),
        ({}, "blocks:highs", {"seed": 1}),
        ({}, "pairwise:highs", {}),
    ],
)
def test_what_is_not_shared(rules, method, options):
    agreements = verified(small_maps(16), rules, method, **options)
    assert all(agreements)
    assert {agreement.results[0].shared for agreement in agreements} == {1}


def test_one_wrong_answer_blames_one_case(monkeypatch):
    """This CBC drops the first robot of every model that has a block of four cells."""
    source = f"""import re, subprocess, sys
subprocess.run([{real_cbc()!r}, *sys.argv[1:]])
rows = re.findall(r"X\\d+ +(C\\d+)", open("model.mps").read())
if any(rows.count(row) == 4 for row in rows):
    solution = re.sub(r"(X\\d+ +)1", r"\\g<1>0", open("model.sol").read(), count=1)
    open("model.sol", "w").write(solution)"""
    monkeypatch.setenv("PLACEBOTS_CBC", program("cbc", source))
    first, *others = verified([["oooo"], *[["oo"]] * 19], {})
    assert [result.status for result in first.results] == ["invalid", "optimal", "optimal"]
    assert all(others)


def test_a_solver_that_fails_on_a_stack_gets_each_case_alone(monkeypatch):
    source = f"""import os, sys, time
if os.path.getsize("model.mps") > 2000:
    time.sleep(600)
os.execv({real_cbc()!r}, sys.argv)"""
    monkeypatch.setenv("PLACEBOTS_CBC", program("cbc", source))
    agreements = verified([["oo"]] * 16, {}, time_limit=0.5)
    assert all(agreements)
    assert [result.shared for result in agreements[0].results] == [1, 16, 16]


def test_the_table_marks_shared_time():
    write("maps.txt", "16\n" + "1 2\noo\n" * 16)
    assert cli("verify", "maps.txt").stdout.count(" shared)") == 48
