"""Fair figures, on made-up runs whose means are easy to work out."""

from pathlib import Path

import pytest

import placebots
from placebots.study import analysis, report
from placebots.study.comparison import comparisons, scored
from placebots.study.store import read_manifest

CLAIMED = {"status": "feasible", "bound": 12}
HEURISTIC = {"status": "feasible", "claimed": "feasible", "bound": None}
WRONG = {"status": "invalid", "value": None, "bound": None, "reason": "robots hit each other"}
CRASHED = {"status": "error", "claimed": "error", "value": None, "bound": None, "reason": "broke"}
LATE = {"status": "unknown", "claimed": "unknown", "value": None, "bound": None, "timed_out": True}
QUEENS = {"rules": {"piece": "queen"}}


def compared(shift=1):
    manifest = read_manifest(Path("out"))
    return comparisons(scored(placebots.load_runs("out"), manifest), manifest, shift)


def column(table, key, shift=1):
    return {row["method"]: row[key] for row in table(compared(shift)[0]).rows}


def test_means_ratios_and_nodes(store):
    second = {"seed": 1}
    store(
        [
            ("fast", "a", 1, {"nodes": 0}),
            ("fast", "a", 7, second, {"nodes": 30}),
            ("fast", "b", 3, {"nodes": 10}),
            ("fast", "b", 3, second, {"nodes": 10}),
            ("fast", "c", 50),  # the other method has not run it, so it is not compared
            ("slow", "a", 3, {"nodes": 90}),
            ("slow", "a", 62.9, second, {"timed_out": True, "nodes": 0}),
            ("slow", "b", 0.1, CRASHED),
            ("slow", "b", 0.1, second, HEURISTIC, {"value": 9}),
        ]
    )
    (comparison,) = compared()
    fast, slow = analysis.summary(comparison).rows
    outcomes = ("proved", "feasible", "timed out", "wrong", "failed")
    assert [slow[outcome] for outcome in outcomes] == [1, 1, 1, 0, 1]
    # (2 * 8 * 4 * 4)^(1/4) - 1, and (4 * 64 * 64 * 64)^(1/4) - 1
    assert (fast["time (s)"], slow["time (s)"]) == pytest.approx((3, 31))
    assert slow["low"] < slow["time / best"] == pytest.approx(31 / 3)
    # Both have a count only on board a with seed 0.
    assert (fast["nodes"], slow["nodes / best"], fast["node runs"]) == pytest.approx((0, 10, 1))
    assert [(row["boards"], row["p"]) for row in analysis.significance(comparison).rows] == [
        (2, 0.5)
    ]
    assert "with 3 runs charged the limit" in report.winner(comparison)


def test_an_answer_after_the_limit_has_timed_out(store):
    store([("late", "a", 63.5), ("late", "b", 62.5)])
    assert compared()[0].runs["outcome"].tolist() == ["timed out", "proved"]


@pytest.mark.parametrize(
    ("time", "expected"), [("proved", [63, 63, 63, 63]), ("solver", [3, 15, 63, 63])]
)
def test_solver_time_counts_a_claim_that_nothing_refutes(store, time, expected):
    runs = [
        ("a", "x", 3, CLAIMED),
        ("b", "x", 15, CLAIMED),
        ("heuristic", "x", 1, HEURISTIC),
        ("refuted", "x", 1, CLAIMED, {"value": 9}),
    ]
    store(runs, time=time)
    assert list(column(analysis.summary, "time (s)").values()) == pytest.approx(expected)
    (comparison,) = compared()
    assert comparison.best == ("a" if time == "solver" else None)
    assert "nothing was proved" in report.winner(comparison).lower()
    assert report.trust(comparison.runs).startswith(
        "Wrong: 1 answer, from refuted. Unproved: 3 answers, with 2 claimed"
    )


def test_what_refutes_a_claim_depends_on_the_goal(store):
    guard = {"rules": {"goal": "guard"}, "bound": 8}
    none = {"status": "unknown", "claimed": "infeasible", "value": None, "bound": None}
    store(
        [
            ("nine", "x", 1, CLAIMED, guard, {"value": 9}),
            ("ten", "x", 1, CLAIMED, guard, {"bound": 5}),
            ("none", "x", 1, guard, none),
            ("none", "y", 1, guard, none),
        ]
    )
    runs = placebots.load_runs("out")
    assert runs["refuted"].tolist() == [False, True, True, False]
    assert runs["gap"][:2].tolist() == [1 / 8, 2 / 8]
    assert compared()[0].runs["outcome"].tolist() == ["claimed", "wrong", "wrong", "claimed"]


def test_a_proof_of_infeasibility_counts(store):
    none = {"status": "infeasible", "claimed": "infeasible", "value": None, "bound": None}
    store([("a", "x", 3, none)])
    assert column(analysis.summary, "proved") == {"a": 1}
    assert column(analysis.summary, "time (s)") == {"a": pytest.approx(3)}
    assert [row["status"] for row in analysis.boards(compared()[0]).rows] == ["infeasible"]


def test_a_later_proof_serves_an_earlier_run(store):
    none = {"claimed": "infeasible", "value": None, "bound": None}
    store(
        [
            ("early", "x", 1, CLAIMED),
            ("late", "x", 1),
            ("early", "y", 1, none, {"status": "unknown"}),
            ("late", "y", 1, none, {"status": "infeasible"}),
        ]
    )
    assert column(analysis.summary, "proved") == {"early": 2, "late": 2}


def test_a_claim_within_its_tolerance_is_not_refuted(store):
    near = CLAIMED | {"value": 9.5}
    store([("a", "x", 1), ("b", "x", 1, near, {"tolerance": 0.5}), ("c", "x", 1, near)])
    assert placebots.load_runs("out")["refuted"].tolist() == [False, False, True]


def test_a_wrong_or_crashing_method_is_never_best(store):
    store(
        [
            *[("crashes", board, 0.001, CRASHED) for board in "xyz"],
            *[("hasty", board, 0.001, {"nodes": 0}) for board in "xy"],
            ("hasty", "z", 0.001, WRONG),
            *[("sound", board, 60, {"nodes": 90}) for board in "xyz"],
        ]
    )
    (comparison,) = compared()
    assert comparison.times["hasty"] < comparison.times["sound"]
    for table in (analysis.summary, analysis.families):
        ratios = column(table, "time / best")
        assert list(ratios) == ["sound", "crashes", "hasty"]
        assert list(ratios.values()) == [1, None, None]
    assert column(analysis.nodes, "nodes / best") == {"sound": 1}
    assert "only sound is ranked" in report.winner(comparison)


def test_where_nothing_is_proved_nobody_wins(store):
    store([("crashes", "x", 0.001, CRASHED), ("slow", "x", 63, LATE)])
    (comparison,) = compared()
    assert column(analysis.summary, "time / best") == {"crashes": None, "slow": None}
    assert analysis.significance(comparison).rows == []
    assert report.winner(comparison).endswith("1 run failed, 1 run reached the time limit.")


@pytest.mark.parametrize(("goal", "sign"), [("most", 1), ("guard", -1)])
def test_lp_gaps_on_open_boards_and_the_share_that_is_closed(store, goal, sign):
    def model(gap):
        return {"rules": {"goal": goal}, "variables": 1, "lp_bound": 10 + sign * gap}

    still_open = {"status": "feasible", "claimed": "feasible", "bound": 10 + sign}
    store(
        [
            ("weak:cbc", "proved", 1, model(4)),
            ("strong:cbc", "proved", 1, model(1)),
            ("weak:cbc", "open", 1, model(8), LATE),
            ("strong:cbc", "open", 1, model(6), still_open),
            ("weak:cbc", "tight", 1, model(0)),
            ("strong:cbc", "tight", 1, model(0)),
        ]
    )
    runs = placebots.load_runs("out").fillna(99)
    assert runs["lp_gap"].tolist() == [0.4, 0.1, 99, 99, 0, 0]
    assert runs["lp_gap_best"].tolist() == [0.4, 0.1, 0.8, 0.6, 0, 0]
    assert runs["gap_closed"].tolist() == [0, 0.75, 0, 0.25, 99, 99]
    assert placebots.load_runs("out", baseline="strong:cbc")["gap_closed"][0] == -3
    _, strong = analysis.gaps(compared()[0]).rows
    keys = ("boards", "mean (%)", "open boards", "mean to best known (%)", "gap closed (%)")
    assert [strong[key] for key in keys] == pytest.approx([2, 5, 1, 60, 50])


def test_noise_and_lead_are_on_one_scale(store):
    """Doubling a time shows as 2 in both tables, however large the shift."""
    store(
        [
            (method, "x", seconds, {"seed": seed})
            for method, times in {"a": [1e-3, 1e-3], "b": [2e-3, 2e-3], "c": [4e-3, 8e-3]}.items()
            for seed, seconds in enumerate(times)
        ]
    )
    assert column(analysis.summary, "time / best", 0.01)["b"] == pytest.approx(2)
    assert column(analysis.seeds, "median", 0.01) == pytest.approx({"a": 1, "b": 1, "c": 2})


def test_a_lead_within_the_noise_is_called_chance(store):
    store([("a", "x", 1), ("a", "y", 4), ("b", "x", 4), ("b", "y", 2)])
    assert "may be chance" in report.winner(compared()[0])
    store([("a", "x", 1), ("a", "y", 4), ("b", "x", 4), ("b", "y", 16)])
    assert "may be chance" not in report.winner(compared()[0])


def test_baseline_and_labels(store):
    runs = [("a", "x", 1), ("b", "x", 2), ("c", "x", 8), ("a", "x", 1, QUEENS)]
    store(runs, baseline="b", labels={"b": "Old"})
    assert column(analysis.significance, "against") == {"a": "Old", "c": "Old"}
    assert column(analysis.significance, "time ratio") == pytest.approx({"a": 0.5, "c": 4})
    plain, queens = compared()
    (warning,) = report.warnings(plain.runs, [plain, queens], read_manifest(Path("out")))[-1:]
    assert "the baseline is not ranked under piece queen" in warning


def test_gaps_are_to_the_best_bound_of_any_run(store):
    store(
        [
            ("exact", "x", 9, CLAIMED, {"value": 18, "bound": 20}),
            ("exact", "y", 9),
            ("heuristic", "x", 1, HEURISTIC, {"value": 15, "bound": 30}),
            ("heuristic", "y", 7, HEURISTIC, {"value": 9}),
        ]
    )
    assert column(analysis.answers, "mean (%)") == pytest.approx({"exact": 5, "heuristic": 17.5})
    assert column(analysis.answers, "worst (%)") == pytest.approx({"exact": 10, "heuristic": 25})
    assert column(analysis.answers, "own time (s)")["heuristic"] == pytest.approx(3)
    assert column(analysis.summary, "feasible") == {"exact": 0, "heuristic": 2}


def test_a_board_counts_once_and_no_method_vanishes(store):
    left_out = [{"method": "b", "rules": "piece queen", "reason": "it is no matching"}]
    nodes = {"nodes": 5}
    runs = [("a", "x", 1, nodes), ("b", "x", 1), ("a", "x", 1, QUEENS, nodes)]
    store(runs, left_out=left_out)
    runs = placebots.load_runs("out")
    assert report.scope(runs).startswith("3 runs on 1 board under 2 sets of rules")
    assert [analysis.nodes(each).formatted().notes for each in compared()] == [
        ["No finished run with a node count: b."],
        ["Left out, since it is no matching: b."],
    ]


def test_faults_with_one_cause_share_a_row(store):
    reasons = ["3 is not optimal", "robots hit each other", "14.5 is not optimal"]
    store([("a", f"b{n}", 1, WRONG, {"reason": reason}) for n, reason in enumerate(reasons)])
    rows = analysis.TABLES["wrong"](compared()[0]).rows
    assert [(row["runs"], row["first on"]) for row in rows] == [(2, "b0"), (1, "b1")]


def test_rows_by_size(store):
    def model(side, variables):
        return {"rows": side, "cols": side, "variables": variables}

    store(
        [
            ("f:cbc", "x", 1, model(10, 50)),
            ("f:cbc", "y", 7, model(10, 70)),
            ("f:cbc", "z", 1, model(9, 40), LATE),
        ]
    )
    (comparison,) = compared()
    sizes = {row["size"]: row["f:cbc (s)"] for row in analysis.sizes(comparison).rows}
    assert list(sizes.items()) == [("9×9", pytest.approx(63)), ("10×10", pytest.approx(3))]
    assert [row["f:cbc (runs)"] for row in analysis.finished(comparison).rows] == [0, 2]
    assert [row["variables"] for row in analysis.models(comparison).rows] == [40, 60]


def test_a_model_with_cuts_is_told_from_the_one_without(store):
    size = {"variables": 4, "constraints": 4, "nonzeros": 8}
    store([("a", "x", 1, size), ("b", "x", 1, size, {"cuts": 2}), ("b", "y", 1, size, {"cuts": 4})])
    (comparison,) = compared()
    cuts = analysis.models(comparison).formatted().columns[-1]
    assert (cuts.heading, cuts.entries) == ("cuts added", ["-", "3"])


def test_a_late_proof_is_not_denied(store):
    store([("a", "x", 64)])
    assert "nothing was proved in time, so" in report.winner(compared()[0])


def test_a_study_keeps_what_became_of_the_rows(store):
    own = placebots.OwnRows(5, 1, 2).to_dict() | {"refuted": ["corner"]}
    store([("mine.py:branch-and-cut", "a", 1, {"own_rows": own}), ("other", "a", 1)])
    runs = placebots.load_runs("out")
    assert runs["own_rows"].fillna("").tolist() == ["5 proved, 2 used, 1 refuted, 1 undecided", ""]
    assert runs["own_rows_used"].fillna(-1).tolist() == [2, -1]


def test_lp_gaps_are_means_over_the_same_boards(store):
    def model(bound):
        return {"variables": 1, "lp_bound": bound}

    runs = [("weak", "x", 1, model(14)), ("strong", "x", 1, model(11))]
    store([*runs, ("weak", "y", 1, model(30)), ("strong", "y", 1, model(None))])
    (comparison,) = compared()
    gaps = analysis.gaps(comparison)
    assert [(row["boards"], row["mean (%)"]) for row in gaps.rows] == [(1, 40), (1, 10)]
    assert "Left out for all, since the LP gap of strong is unknown there: y." in gaps.notes
    rows = [list(row.values()) for row in analysis.bounds(comparison).rows]
    assert rows == [["x", 10, 14, 11], ["y", 10, 30, None]]
