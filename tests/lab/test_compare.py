import csv

import pytest

import placebots
from support import ROOT, SAMPLE, cli, objects, write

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
