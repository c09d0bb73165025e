import csv
import sys
from fractions import Fraction

import pytest

import placebots
from placebots import Rules
from placebots.lab.compare import _with_gaps
from placebots.process import close_all
from placebots.verifier import Verdict
from support import ROOT, SAMPLE, board, cli, objects, write

OPEN_8 = ROOT / "instances" / "teaching" / "open-8.txt"


def test_sizes_and_bounds_on_the_open_map():
    rows = objects(cli("compare", OPEN_8, "--json").stdout)
    fields = ("variables", "constraints", "nonzeros", "lp_bound", "lp_gap", "value")
    assert {row["method"]: tuple(row[name] for name in fields) for row in rows} == {
        "blocks:cbc": (64, 16, 128, 8, 0, 8),
        "pairwise:cbc": (64, 16 * 28, 16 * 56, 32, 3, 8),
        "big-m:cbc": (64, 64, 64 * 15, 32, 3, 8),
        "flow:cbc": (80, 16, 144, 8, 0, 8),
        "matching": (None, None, None, None, None, 8),
        "maxflow": (None, None, None, None, None, 8),
    }


def test_the_bare_profile_shows_a_weak_formulation():
    (small,) = placebots.generate("open", 5)
    strong, weak = placebots.compare(small, ["blocks:cbc", "pairwise:cbc"], profile="bare")
    (helped,) = placebots.compare(small, ["pairwise:cbc"])
    assert max(strong.nodes, helped.nodes) <= 1 < weak.nodes


def test_a_time_out_is_an_ordinary_row():
    ran = cli("compare", OPEN_8, "-m", "big-m:cbc", "--profile", "bare", "--time-limit", 0.5)
    assert ran.exit_code == 0
    assert "(time limit)" in ran.stdout


def test_a_default_method_that_is_too_large_is_left_out():
    line = write("line.txt", "o" * 2100)
    ran = cli("compare", line, "--json")
    assert [r["method"] for r in objects(ran.stdout)] == [
        "blocks:cbc",
        "flow:cbc",
        "matching",
        "maxflow",
    ]
    assert "pairwise:cbc is left out" in ran.stderr
    assert cli("compare", line, "-m", "pairwise:cbc").exit_code == 2


@pytest.mark.parametrize("name", ["=1+1.py", "@a,b.py"])
def test_csv_keeps_a_name_as_text(name):
    write(name, "def place(problem): return []")
    ran = cli("compare", SAMPLE, "--csv", "-m", name, "-m", "matching")
    rows = list(csv.DictReader(ran.stdout.splitlines()))
    assert ran.exit_code == 1
    assert [row["method"] for row in rows] == [f"'{name}", "matching"] * 2
    assert [row["value"] for row in rows] == ["0", "3", "0", "5"]


def test_gaps_where_no_optimum_is_proved():
    problem = placebots.Problem(board("ooo/ooo/ooo"), Rules())
    unproved = {"board": problem.board, "rules": problem.rules, "status": "feasible", "claimed": ""}
    unproved |= {"seconds": {"build": 0, "solve": 0, "verify": 0}, "variables": 9}
    weak = placebots.Result(method="weak", value=1, lp_bound=6.0, **unproved)
    strong = placebots.Result(method="strong", value=2, bound=3, lp_bound=3.0, **unproved)
    results = _with_gaps(
        problem, [weak, strong], Verdict("feasible", value=Fraction(2), bound=3), []
    )
    gaps = [(each.lp_gap, each.lp_gap_best, each.gap_closed) for each in results]
    assert gaps == [(None, 2, 0), (None, 0.5, 0.75)]
    assert str(results).splitlines()[2].split()[5:7] == ["*50.0%", "75.0%"]
    assert results.notes == ("* no optimum is proved, so gaps are to the best value found, 2",)
    _, row = csv.DictReader(results.to_csv().splitlines())
    assert (row["lp_gap"], row["lp_gap_best"], row["gap_closed"]) == ("", "0.5", "0.75")


def test_the_gap_of_a_wrong_model_is_negative():
    def too_tight(lp, x, problem):
        lp += sum(x.values()) <= 1.5

    def too_many(lp, x, problem):
        lp += sum(x.values()) >= 3

    results = placebots.compare(board("oo/oo"), [too_tight, "pairwise:cbc"])
    assert [result.lp_gap for result in results] == [-0.25, 0]
    assert results.notes == (
        "too_tight:cbc is wrong: its LP bound of 1.5 rules out the optimum, 2",
    )
    results = placebots.compare(board("oo/oo"), [too_many, "blocks:cbc"], rules=Rules(goal="guard"))
    assert [result.lp_gap for result in results] == pytest.approx([-0.5, 1 / 3])


@pytest.mark.parametrize(
    ("rules", "names"),
    [
        (Rules("queen"), "blocks pairwise big-m cliques"),
        (Rules(goal="guard"), "blocks pairwise big-m flow compact rectangles"),
        (Rules(goal="dominate"), "blocks compact rectangles"),
    ],
    ids=str,
)
def test_the_default_formulations_are_those_that_differ(rules, names):
    results = placebots.compare(board("oo"), rules=rules)
    assert [result.method for result in results] == [f"{name}:cbc" for name in names.split()]


def test_kernels_are_loaded_before_the_first_method_is_timed():
    close_all()

    def place(problem):
        return placebots.Answer([], nodes=len(sys.modules.keys() & {"numba"}))

    # Too small to be compiled for in one run, but not in all of these.
    (large,) = placebots.generate("random", 250)
    assert placebots.compare(large, [place, "matching"])[0].nodes == 1


def test_a_notebook_gets_a_table_with_names_as_text():
    write("<b>.py", "def place(problem): return problem.cells")
    page = placebots.compare(board("o"), ["<b>.py", "blocks:cbc"])._repr_html_()
    assert page.count("<tr>") == 3
    assert "&lt;b&gt;.py" in page
