"""Values worked out from the definitions."""

import numpy as np
import pandas as pd
import pytest

from placebots.study import analysis
from placebots.study.statistics import holm, performance_ratios, shifted_mean, wilcoxon


def test_shifted_mean():
    assert shifted_mean([0, 3, 15], 1) == pytest.approx(3)  # the cube root of 1 * 4 * 16, less 1


def test_performance_ratios():
    times = np.array([[1, 2], [6, 2], [np.inf, 5], [np.inf, np.inf]])
    assert performance_ratios(times).tolist() == [[1, 2], [3, 1], [np.inf, 1], [np.inf, np.inf]]


def test_wilcoxon():
    ones = [1.0] * 6
    assert wilcoxon([2, 3, 4, 5, 6, 7], ones, 0.01) == pytest.approx(2 / 64)
    # Rank 2 is negative. Of the 64 sets of ranks, {}, {1} and {2} sum to 2 or less.
    assert wilcoxon([2, 0.4, 4, 5, 6, 7], ones, 0.01) == pytest.approx(6 / 64)
    assert wilcoxon(ones, ones, 0.01) == 1


def test_holm():
    assert holm([0.04, 0.01, 0.03, 0.6]) == pytest.approx([0.09, 0.04, 0.09, 0.6])


def run(method, instance, seed, seconds, status="optimal", **rest):
    usual = {
        "rules": "plain",
        "profile": None,
        "claimed": "optimal",
        "timed_out": False,
        "value": 1,
    }
    usual |= {"time_limit": 63, "nodes": np.nan, "lp_gap": np.nan, "family": "f", "reason": "why"}
    own = {"method": method, "instance": instance, "name": instance, "seed": seed}
    return usual | own | {"seconds": seconds, "status": status} | rest


def test_tables():
    runs = [
        *(run("fast", "a", 0, 1, nodes=0), run("fast", "a", 1, 7, nodes=30)),
        *(run("fast", "b", 0, 3, nodes=10), run("fast", "b", 1, 3, nodes=10)),
        run("fast", "c", 0, 50),  # the other method has not run it, so it is not compared
        run("slow", "a", 0, 3, nodes=90),
        run("slow", "a", 1, 62.9, timed_out=True, claimed="feasible", nodes=0),
        run("slow", "b", 0, 0.1, "invalid"),
        run("slow", "b", 1, 0.1, "feasible"),
    ]
    tables = analysis.tables(analysis.prepared(pd.DataFrame(runs)), shift=1)
    fast, slow = tables["summary"]
    assert [slow[outcome] for outcome in analysis.OUTCOMES] == [1, 1, 1, 1, 0]
    # (2 * 8 * 4 * 4)^(1/4) - 1, and (4 * 64 * 64 * 64)^(1/4) - 1
    assert (fast["time (s)"], slow["time (s)"], slow["time / best"]) == pytest.approx(
        (3, 31, 31 / 3)
    )
    # Both have a count only on board a with seed 0.
    assert (fast["nodes"], slow["nodes / best"], fast["node runs"]) == pytest.approx((0, 10, 1))
    assert [(row["method"], row["board"]) for row in tables["disagreements"]] == [("slow", "b")]
    assert [(row["boards"], row["p"]) for row in tables["significance"]] == [(2, 0.5)]
    assert [row["worst"] for row in tables["seeds"]] == [4, 16]


def test_an_answer_after_the_limit_has_timed_out():
    runs = pd.DataFrame([run("late", "a", 0, 63.5), run("late", "b", 0, 62.5)])
    assert analysis.prepared(runs)["outcome"].tolist() == ["timed out", "proved"]
