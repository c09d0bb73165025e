"""Python drops no part of a row in silence."""

import pulp
import pytest

import placebots
from support import board, cli, write

MISUSES = {
    "lp += 1 <= a + b <= 2": "as two rows",
    "lp += a <= 1 and b <= 1": "as two rows",
    "lp += a == 1 or b == 1": "add a binary",
    "if a + b >= 1: lp += b == 0": "add a binary",
    "lp += a + b != 2, 'not_both'": "!= makes no row",
    "lp += a != 1": "!= makes no row",
    "lp += a != b": "a + b == 1",
}
HEAD = "def formulate(lp, x, problem):\n a, b = x.values()\n "


@pytest.mark.parametrize(("line", "advice"), MISUSES.items())
def test_it_is_refused_with_its_line_and_what_to_write(line, advice):
    done = cli("audit", write("mine.py", HEAD + line), "--on", "-", input="oo")
    assert done.exit_code == 2
    assert "mine.py, line 3" in done.stderr
    assert advice in done.stderr


def test_in_separate_and_in_an_algorithm_too():
    def formulate(lp, x, problem):
        pass

    def place(problem):
        return 0 <= pulp.LpProblem().add_variable("y") <= 1

    formulate.separate = lambda lp, x, point, problem: 0 <= x[0, 0] <= 1
    for method in ((formulate, "highs"), place):
        assert "as two rows" in placebots.solve(board("oo"), method).reason


def test_what_is_meant_stays():
    def formulate(lp, x, problem):
        for a in x.values():
            lp += a + pulp.lpSum(b for b in x.values() if b != a) <= 1
        lp += sum([]) <= 1
        assert all(row.name != "mine" for row in lp.constraints())

    assert placebots.solve(board("oo"), (formulate, "highs")).status == "optimal"
