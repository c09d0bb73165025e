"""An LP bound that a legal placement beats is flagged, though no optimum is proved."""

from pathlib import Path

import placebots
from placebots import Rules
from placebots.lab.compare import _with_gaps
from placebots.values.result import Result
from support import board, write

LONELY = "def formulate(lp, x, problem):\n    lp += sum(x.values()) <= 1\n"


def test_by_compare():
    on, rules = board("oo/oo"), Rules()
    common = {"board": on, "rules": rules, "status": "feasible", "claimed": "feasible"}
    results = [
        Result(method="lonely", value=1, lp_bound=1.5, **common),
        Result(method="right", value=2, lp_bound=2 - 1e-9, **common),
    ]
    flag, _ = _with_gaps(placebots.Problem(on, rules), results, []).notes
    assert flag == "lonely is wrong: its LP bound of 1.5 rules out a legal placement of value 2"


def test_by_a_study():
    write("lonely.py", LONELY)
    methods = 'methods = ["lonely.py:glop", "blocks:glop"]'
    write("study.toml", f'{methods}\ngenerate = {{family = "open", sizes = [2]}}')
    placebots.bench("study.toml", "results")
    runs = placebots.load_runs("results")
    assert list(runs.loc[runs["lp_bound_beaten"], "method"]) == ["lonely.py:glop"]
    assert "lonely.py:glop is wrong: on 1 board" in Path("results/report.html").read_text()
