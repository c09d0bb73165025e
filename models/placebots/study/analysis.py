"""The tables of a report. Methods are compared under one set of rules at a time."""

from collections.abc import Callable, Iterator
from typing import Any

import numpy as np
import pandas as pd

from placebots.study.statistics import TICK, holm, shifted_mean, wilcoxon

NODE_SHIFT = 10
OUTCOMES = ("proved", "claimed", "timed out", "wrong", "failed")

Rows = Iterator[dict[str, Any]]


def prepared(runs: pd.DataFrame) -> pd.DataFrame:
    """With each run's label, outcome and charged time, and whether all methods have its like."""
    runs, status = runs.copy(), runs["status"]
    runs["label"] = runs["method"]
    if runs["profile"].nunique() > 1:
        runs["label"] += runs["profile"].map(lambda p: f" ({p})" if isinstance(p, str) else "")
    # A method that was stopped or late has timed out, even if the verifier proves its answer.
    cases = {
        "wrong": status == "invalid",
        "timed out": runs["timed_out"] | (runs["seconds"] > runs["time_limit"]),
        "proved": status == "optimal",
        "claimed": (status == "feasible") & (runs["claimed"] == "optimal"),
    }
    runs["outcome"] = np.select(list(cases.values()), list(cases), "failed")
    limit = runs["time_limit"]
    runs["charged"] = runs["seconds"].clip(TICK, limit).where(runs["outcome"] == "proved", limit)
    methods = runs.groupby("rules")["label"].transform("nunique")
    runs["paired"] = runs.groupby(["instance", "seed"])["label"].transform("nunique") == methods
    return runs


def _each(runs: pd.DataFrame, column: str) -> Any:
    return runs.groupby(column, sort=False)


def _disagreements(runs: pd.DataFrame, _: float) -> Rows:
    proved = runs["value"].where(runs["status"] == "optimal")
    split = (proved.groupby(runs["instance"]).transform("nunique") > 1) & proved.notna()
    for run in runs[(runs["outcome"] == "wrong") | split].itertuples():
        reason = run.reason if run.outcome == "wrong" else "another run proves another value"
        yield {
            "method": run.label,
            "board": run.name,
            "seed": run.seed,
            "value": run.value,
            "why": reason,
        }


def _failures(runs: pd.DataFrame, _: float) -> Rows:
    for label, own in _each(runs[runs["outcome"] == "failed"], "label"):
        first = own.iloc[0]
        yield {"method": label, "runs": len(own), "first on": first["name"], "why": first["reason"]}


def _means(runs: pd.DataFrame, column: str, shift: float) -> pd.Series:
    return _each(runs[runs["paired"]], "label")[column].agg(shifted_mean, shift)


def _with_nodes(runs: pd.DataFrame) -> pd.DataFrame:
    """The runs that every method with a node count finished: a stop flatters the count."""
    counting = runs[runs["paired"]].dropna(subset="nodes")
    ended = counting[counting["outcome"].isin(["proved", "claimed"])]
    methods = ended.groupby(["instance", "seed"])["label"].transform("size")
    return ended[methods == ended["label"].nunique()]


def _summary(runs: pd.DataFrame, shift: float) -> Rows:
    counting = _with_nodes(runs)
    times, nodes = _means(runs, "charged", shift), _means(counting, "nodes", NODE_SHIFT)
    for label, own in sorted(_each(runs, "label"), key=lambda pair: times.get(pair[0], 0)):
        time, visited = times.get(label, np.nan), nodes.get(label, np.nan)
        yield {
            "method": label,
            "runs": len(own),
            **{outcome: int((own["outcome"] == outcome).sum()) for outcome in OUTCOMES},
            "time (s)": time,
            "time / best": time / times.min(),
            "nodes": visited,
            "nodes / best": (visited + NODE_SHIFT) / (nodes.min() + NODE_SHIFT),
            "node runs": int((counting["label"] == label).sum()),
        }


def _significance(runs: pd.DataFrame, shift: float) -> Rows:
    if (paired := runs[runs["paired"]]).empty:
        return
    best = _means(runs, "charged", shift).idxmin()
    boards = paired.groupby(["instance", "label"])["charged"].agg(shifted_mean, shift).unstack()
    others = [label for label in paired["label"].unique() if label != best]
    raw = [wilcoxon(boards[label], boards[best], shift) for label in others]
    for label, p, adjusted in zip(others, raw, holm(raw), strict=True):
        yield {
            "method": label,
            "against": best,
            "boards": len(boards),
            "faster on": int((boards[label] < boards[best]).sum()),
            "slower on": int((boards[label] > boards[best]).sum()),
            "p": p,
            "p (Holm)": adjusted,
        }


def _seeds(runs: pd.DataFrame, shift: float) -> Rows:
    for label, own in _each(runs, "label"):
        times = (own["charged"] + shift).groupby(own["instance"])
        spread = (times.max() / times.min())[times.size() > 1]
        if len(spread):
            yield {
                "method": label,
                "boards": len(spread),
                "median": spread.median(),
                "worst": spread.max(),
            }


def _families(runs: pd.DataFrame, shift: float) -> Rows:
    for family, part in _each(runs, "family"):
        for row in _summary(part, shift):
            kept = ("method", "runs", "proved", "time (s)", "time / best")
            yield {"family": family} | {name: row[name] for name in kept}


def lp_gaps(runs: pd.DataFrame) -> dict[str, pd.Series]:
    """Each formulation's gap on each board, in percent."""
    known = runs.dropna(subset="lp_gap")
    formulation = known["method"].map(lambda name: name.rpartition(":")[0])
    groups = known.groupby(formulation, sort=False)
    return {name: 100 * own.groupby("instance")["lp_gap"].first() for name, own in groups}


def _gaps(runs: pd.DataFrame, _: float) -> Rows:
    for name, gaps in lp_gaps(runs).items():
        yield {
            "formulation": name,
            "boards": len(gaps),
            "with no gap": int((gaps < 1e-4).sum()),
            "mean (%)": gaps.mean(),
            "worst (%)": gaps.max(),
        }


TABLES: dict[str, Callable[[pd.DataFrame, float], Rows]] = {
    "disagreements": _disagreements,
    "summary": _summary,
    "failures": _failures,
    "significance": _significance,
    "seeds": _seeds,
    "gaps": _gaps,
    "families": _families,
}


def tables(runs: pd.DataFrame, shift: float) -> dict[str, list[dict[str, Any]]]:
    """Each row begins with its rules."""
    return {
        name: [
            {"rules": rules} | row
            for rules, own in _each(runs, "rules")
            for row in table(own, shift)
        ]
        for name, table in TABLES.items()
    }
