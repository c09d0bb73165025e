"""An LP bound that a legal placement beats is flagged, though no optimum is proved."""

from fractions import Fraction
from pathlib import Path

import placebots
from placebots import Rules
from placebots.api.result import Result
from placebots.lab.compare import _with_gaps
from placebots.study import analysis, report
from placebots.study.comparison import comparisons, scored
from placebots.study.store import read_manifest
from placebots.verifier import Verdict
from support import board


def test_by_compare():
    on, rules = board("oo/oo"), Rules()
    common = {"board": on, "rules": rules, "status": "feasible", "claimed": "feasible"}
    results = [
        Result(method="lonely", value=1, lp_bound=1.5, **common),
        Result(method="right", value=2, lp_bound=2 - 1e-9, **common),
    ]
    best = Verdict("feasible", value=Fraction(2))
    flag, _ = _with_gaps(placebots.Problem(on, rules), results, best, []).notes
    assert flag == "lonely is wrong: its LP bound of 1.5 rules out a legal placement of value 2"


def test_by_a_study(store):
    unproved = {"status": "feasible", "claimed": "feasible", "bound": 12}
    store(
        [
            ("lonely", "a", 1, unproved, {"value": 9, "lp_bound": 9.5}),
            ("right", "a", 1, unproved, {"lp_bound": 10}),
        ]
    )
    runs = placebots.load_runs("out")
    assert runs["lp_bound_beaten"].tolist() == [True, False]
    manifest = read_manifest(Path("out"))
    (warning,) = report.warnings(runs, [], manifest)
    assert warning.startswith("lonely is wrong: on 1 board, its LP bound rules out a legal")
    (comparison,) = comparisons(scored(runs, manifest), manifest, 0.01)
    note = analysis.gaps(comparison).notes[-1]
    assert note == "These gave a wrong answer or an impossible bound: lonely."
