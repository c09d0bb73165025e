"""The rows of each table of a report. Their keys are the columns of its CSV file."""

from collections.abc import Iterator
from typing import Any

import numpy as np
import pandas as pd

from placebots.model.claim import Status
from placebots.study.comparison import (
    Comparison,
    Outcome,
    Ratio,
    holm,
    mean_times,
    median_interval,
    ratio_interval,
    shifted_mean,
    shifted_means,
    wilcoxon,
)

NODE_SHIFT = 10
NO_GAP = 1e-4  # percent; below this is a solver's rounding

Row = dict[str, Any]


def summary(comparison: Comparison) -> Iterator[Row]:
    node_rows = {row["method"]: row for row in nodes(comparison)}
    for label in comparison.methods:
        outcomes = comparison.tally.loc[label]
        ratio = comparison.ratio(label, comparison.best)
        visited = node_rows.get(label, {})
        yield {
            "method": label,
            "runs": outcomes.sum(),
            "proved": outcomes[Outcome.PROVED],
            "claimed": outcomes[Outcome.CLAIMED],
            "timed out": outcomes[Outcome.TIMED_OUT],
            "wrong": outcomes[Outcome.WRONG],
            "failed": outcomes[Outcome.FAILED],
            "time (s)": comparison.times[label],
            "time / best": ratio.value,
            "nodes": visited.get("nodes"),
            "nodes / best": visited.get("nodes / best"),
            "node runs": visited.get("node runs", 0),
            "feasible": outcomes[Outcome.FEASIBLE],
            "low": ratio.low,
            "high": ratio.high,
            "not ranked": comparison.unranked.get(label),
        }


def nodes(comparison: Comparison) -> Iterator[Row]:
    """On the runs that every method with a node count finished, since a stop flatters the count."""
    runs = comparison.ranked_runs.dropna(subset="nodes")
    finished = runs[runs["outcome"].isin([Outcome.PROVED, Outcome.CLAIMED])]
    finishers = finished.groupby(["instance", "seed"])["label"].transform("size")
    shared = finished[finishers == finished["label"].nunique()]
    if shared.empty:
        return
    means = shifted_means(shared, ["label"], "nodes", NODE_SHIFT).sort_values(kind="stable")
    best = means.index[0]
    # The ratio keeps the shift, since the best count is often 0.
    by_board = shifted_means(shared, ["instance", "label"], "nodes", NODE_SHIFT).unstack()
    by_board += NODE_SHIFT
    for label, mean in means.items():
        ratio = Ratio(1.0)
        if label != best:
            interval = ratio_interval(by_board[label], by_board[best], shift=0)
            ratio = Ratio((mean + NODE_SHIFT) / (means[best] + NODE_SHIFT), *interval)
        yield {
            "method": label,
            "node runs": len(shared) // len(means),
            "nodes": mean,
            "nodes / best": ratio.value,
            "low": ratio.low,
            "high": ratio.high,
        }


def disagreements(comparison: Comparison) -> Iterator[Row]:
    """Every wrong answer, and every proved value that another proved value contradicts."""
    runs = comparison.runs
    proved_values = runs["value"].where(runs["status"] == Status.OPTIMAL)
    is_split = proved_values.groupby(runs["instance"]).transform("nunique") > 1
    is_listed = (runs["outcome"] == Outcome.WRONG) | (is_split & proved_values.notna())
    for run in runs[is_listed].itertuples():
        why = run.why if run.outcome == Outcome.WRONG else "another run proves another value"
        yield {
            "method": run.label,
            "board": run.name,
            "seed": run.seed,
            "value": run.value,
            "why": why,
        }


def wrong_answers(comparison: Comparison) -> Iterator[Row]:
    return _by_cause(pd.DataFrame(disagreements(comparison), columns=["method", "board", "why"]))


def failures(comparison: Comparison) -> Iterator[Row]:
    failed = comparison.runs[comparison.runs["outcome"] == Outcome.FAILED]
    faults = {"method": failed["label"], "board": failed["name"], "why": failed["reason"]}
    return _by_cause(pd.DataFrame(faults))


def _by_cause(faults: pd.DataFrame) -> Iterator[Row]:
    """One row for the faults of a method whose reasons differ only in their numbers."""
    causes = faults["why"].astype(str).str.replace(r"-?[\d.]+", "0", regex=True)
    for _, alike in faults.groupby([faults["method"], causes], sort=False, dropna=False):
        first = alike.iloc[0]
        yield {
            "method": first["method"],
            "runs": len(alike),
            "first on": first["board"],
            "why": first["why"],
        }


def answers(comparison: Comparison) -> Iterator[Row]:
    """How far each method's placements are from the best proved bound, if any falls short."""
    runs = comparison.runs
    if not (runs["status"].isin([Status.FEASIBLE, Status.UNKNOWN]) | (runs["gap"] > 0)).any():
        return
    by_method = runs.groupby("label")
    for label in comparison.methods:
        own = by_method.get_group(label)
        gaps = 100 * own["gap"].dropna()
        yield {
            "method": label,
            "runs": len(own),
            "legal": own["value"].count(),
            "with a gap": (gaps > 0).sum(),
            "mean (%)": gaps.mean(),
            "worst (%)": gaps.max(),
            "own time (s)": shifted_mean(own["seconds"], comparison.shift),
        }


def significance(comparison: Comparison) -> Iterator[Row]:
    reference = comparison.reference
    if reference is None:
        return
    times = comparison.board_times
    others = [label for label in comparison.ranked if label != reference]
    p_values = [wilcoxon(times[label], times[reference], comparison.shift) for label in others]
    for label, p, adjusted in zip(others, p_values, holm(p_values), strict=True):
        ratio = comparison.ratio(label, reference)
        yield {
            "method": label,
            "against": reference,
            "boards": len(times),
            "faster on": (times[label] < times[reference]).sum(),
            "slower on": (times[label] > times[reference]).sum(),
            "p": p,
            "p (Holm)": adjusted,
            "time ratio": ratio.value,
            "low": ratio.low,
            "high": ratio.high,
        }


def seeds(comparison: Comparison) -> Iterator[Row]:
    """The slowest seed's seconds over the fastest's: a plain ratio, as `time / best` is."""
    by_method = comparison.runs.groupby("label")
    for label in comparison.ranked:
        by_board = by_method.get_group(label).groupby("instance")
        times = by_board["charged"]
        # Where every seed is charged the limit, nothing is known of the spread.
        is_measured = (times.size() > 1) & by_board["counts"].any()
        spreads = (times.max() / times.min())[is_measured]
        if not spreads.empty:
            low, high = median_interval(spreads)
            yield {
                "method": label,
                "boards": len(spreads),
                "median": spreads.median(),
                "worst": spreads.max(),
                "low": low,
                "high": high,
            }


def families(comparison: Comparison) -> Iterator[Row]:
    by = ["family", "label"]
    runs = comparison.runs
    groups = runs.assign(proved=runs["outcome"] == Outcome.PROVED).groupby(by, sort=False)
    sizes = groups.size().to_dict()
    proved = groups["proved"].sum().to_dict()
    counts = groups["counts"].any().to_dict()
    times = mean_times(comparison.paired, by, comparison.shift)
    for family in runs["family"].unique():
        own = {
            label: times.get((family, label), np.nan)
            for label in comparison.methods
            if (family, label) in sizes
        }
        ranked = sorted((label for label in comparison.ranked if label in own), key=own.__getitem__)
        best = min((own[label] for label in ranked if counts[family, label]), default=np.nan)
        for label in dict.fromkeys([*ranked, *own]):
            yield {
                "family": family,
                "method": label,
                "runs": sizes[family, label],
                "proved": proved[family, label],
                "time (s)": own[label],
                "time / best": own[label] / best if label in ranked else np.nan,
            }


def time_column(label: str) -> str:
    return f"{label} (s)"


def count_column(label: str) -> str:
    return f"{label} (runs)"


def _by_size(runs: pd.DataFrame) -> pd.DataFrame:
    """The runs with a column `size`, smallest board first."""
    size = runs["rows"].astype(str) + "×" + runs["cols"].astype(str)
    sized = runs.assign(size=size, cells=runs["rows"] * runs["cols"])
    return sized.sort_values("cells", kind="stable")


def sizes(comparison: Comparison) -> Iterator[Row]:
    runs = _by_size(comparison.paired)
    times = mean_times(runs, ["size", "label"], comparison.shift)
    for size, boards in runs.groupby("size", sort=False)["instance"].nunique().items():
        by_method = {time_column(label): times[size, label] for label in comparison.methods}
        yield {"size": size, "boards": boards} | by_method


def finished(comparison: Comparison) -> Iterator[Row]:
    """How many runs of each size count their own time, unless all that are ranked do."""
    if comparison.ranked_runs["counts"].all():
        return
    runs = _by_size(comparison.paired)
    counts = runs.groupby(["size", "label"])["counts"].sum().to_dict()
    for size, total in runs.groupby("size", sort=False).size().items():
        by_method = {count_column(label): counts[size, label] for label in comparison.methods}
        yield {"size": size, "runs": total // len(by_method)} | by_method


def models(comparison: Comparison) -> Iterator[Row]:
    built = _by_size(comparison.runs.dropna(subset="variables"))
    measures = ["variables", "constraints", "nonzeros"]
    once = built.drop_duplicates(["instance", "formulation"]).astype(dict.fromkeys(measures, float))
    groups = once.groupby(["size", "formulation"], sort=False)
    means = groups[measures].mean().assign(boards=groups.size(), cuts=groups["cuts"].mean())
    yield from means.reset_index().to_dict("records")


def lp_gaps(comparison: Comparison) -> dict[str, pd.DataFrame]:
    """Each formulation's gaps in percent, with a row for each board and NaN for the unknown."""
    runs = comparison.runs
    modelled = runs[runs["variables"].notna() | runs["lp_bound"].notna()]
    return {
        formulation: 100 * own.groupby("instance")[["lp_gap", "lp_gap_best", "gap_closed"]].first()
        for formulation, own in modelled.groupby("formulation", sort=False)
    }


def gaps(comparison: Comparison) -> Iterator[Row]:
    for formulation, percents in lp_gaps(comparison).items():
        proved = percents["lp_gap"].dropna()
        on_open_boards = percents.loc[percents["lp_gap"].isna(), "lp_gap_best"].dropna()
        yield {
            "formulation": formulation,
            "boards": len(proved),
            "with no gap": (proved.abs() < NO_GAP).sum(),
            "mean (%)": proved.mean(),
            "worst (%)": proved.max(),
            "open boards": len(on_open_boards),
            "mean to best known (%)": on_open_boards.mean(),
            "worst to best known (%)": on_open_boards.max(),
            "gap closed (%)": percents["gap_closed"].mean(),
            "closed on": percents["gap_closed"].count(),
            "baseline": comparison.gap_baseline,
        }


def boards(comparison: Comparison) -> Iterator[Row]:
    runs = comparison.runs
    times = mean_times(runs, ["instance", "label"], comparison.shift)
    wrong = (runs["outcome"] == Outcome.WRONG).groupby(runs["instance"]).sum().to_dict()
    proof_times = runs.groupby("instance")["verify_seconds"].max().to_dict()
    infeasible = set(runs.loc[runs["status"] == Status.INFEASIBLE, "instance"])
    for first in runs.drop_duplicates("instance").itertuples():
        if first.instance in infeasible:
            status = Status.INFEASIBLE.value
        elif first.best_value == first.best_bound:
            status = Status.OPTIMAL.value
        else:
            status = "open"
        row = {
            "board": first.name,
            "cells": first.rows * first.cols,
            "status": status,
            "value": first.best_value,
            "bound": first.best_bound,
            "wrong": wrong[first.instance],
            "longest check (s)": proof_times[first.instance],
            "digest": first.board,
        }
        for label in comparison.methods:
            row[time_column(label)] = times.get((first.instance, label))
        yield row
