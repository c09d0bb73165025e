"""The tables of a report. Each is one function from a `Comparison` to its columns and notes."""

from collections.abc import Callable, Container, Iterable, Mapping, Sequence
from dataclasses import replace
from textwrap import shorten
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
    shifted_means,
    wilcoxon,
)
from placebots.study.layout import Table
from placebots.text import counted

NODE_SHIFT = 10
NO_GAP = 1e-4  # percent; a smaller gap is a solver's rounding error


def summary(comparison: Comparison) -> Table:
    methods = comparison.methods
    tally = comparison.tally.loc[methods]
    node_means = _node_means(comparison).reindex(methods)
    unseen = [each for each in Outcome if each != Outcome.PROVED and not tally[each].any()]
    columns = {
        "method": methods,
        "time (s)": [comparison.times[label] for label in methods],
        **_ratios("time / best", [comparison.ratio(label, comparison.best) for label in methods]),
        "runs": tally.sum(axis=1),
        **{each.value: tally[each] for each in Outcome},
        "node runs": node_means["runs"].fillna(0).astype(int),
        "nodes": node_means["nodes"],
        "nodes / best": node_means["value"],
        "not ranked": [comparison.unranked.get(label) for label in methods],
    }
    return Table(columns, _missing_notes(comparison), [*unseen, *list(columns)[-4:]])


def for_terminal(summary: Table) -> Table:
    """The summary with node counts in place of intervals, and with no marks on its times."""
    keys = ["method", "runs", "proved", "claimed", "timed out", "wrong", "failed"]
    keys += ["time (s)", "time / best", "nodes", "nodes / best", "node runs", "feasible"]
    columns = {key: summary.columns[key] for key in keys}
    columns["time (s)"] = map(float, columns["time (s)"])
    notes = list(summary.notes)
    if any(columns["node runs"]):
        notes.insert(0, f"The ratio of nodes adds {NODE_SHIFT} to each count, as their mean does.")
    return Table(columns, notes, {"feasible"} & {*summary.csv_only})


def nodes(comparison: Comparison) -> Table:
    means = _node_means(comparison)
    columns = {"method": means.index, "node runs": means["runs"], "nodes": means["nodes"]}
    notes = _missing_notes(comparison, means.index, "No finished run with a node count")
    return Table(columns | _ratios("nodes / best", list(means.itertuples())), notes)


def _node_means(comparison: Comparison) -> pd.DataFrame:
    """On the runs that every method with a node count finished: a time-out lowers the count."""
    runs = comparison.ranked_runs.dropna(subset="nodes")
    finished = runs[runs["outcome"].isin([Outcome.PROVED, Outcome.CLAIMED])]
    finishers = finished.groupby(["instance", "seed"])["label"].transform("size")
    shared = finished[finishers == finished["label"].nunique()]
    means = shifted_means(shared, ["label"], "nodes", NODE_SHIFT).sort_values(kind="stable")
    # The ratio keeps the shift, since the best count is often 0.
    by_board = shifted_means(shared, ["label", "instance"], "nodes", NODE_SHIFT) + NODE_SHIFT
    ratios = [Ratio(1.0) for _ in means.index[:1]]
    for label, mean in means.iloc[1:].items():
        own, best = by_board[label].align(by_board[means.index[0]])
        ratio = (mean + NODE_SHIFT) / (means.iloc[0] + NODE_SHIFT)
        ratios.append(Ratio(ratio, *ratio_interval(own, best, shift=0)))
    table = pd.DataFrame(ratios, means.index, Ratio._fields)
    return table.assign(nodes=means, runs=shared["label"].value_counts())


def disagreements(comparison: Comparison) -> Table:
    runs = _disagreeing(comparison.runs)
    return Table({"method": runs["label"], "board": runs["name"], **runs[["seed", "value", "why"]]})


def _disagreeing(runs: pd.DataFrame) -> pd.DataFrame:
    """The wrong runs, and those whose proved value another proved value contradicts."""
    proved_values = runs["value"].where(runs["status"] == Status.OPTIMAL)
    is_split = proved_values.groupby(runs["instance"]).transform("nunique") > 1
    is_wrong = runs["outcome"] == Outcome.WRONG
    why = runs["why"].where(is_wrong, "another run proves another value")
    return runs.assign(why=why)[is_wrong | (is_split & proved_values.notna())]


def _by_cause(faults: pd.DataFrame) -> Table:
    """One row for the faults of a method whose reasons differ only in their numbers."""
    causes = faults["why"].astype(str).str.replace(r"-?[\d.]+", "0", regex=True)
    groups = faults.groupby(["label", causes], sort=False, dropna=False)
    first = groups.head(1)
    columns = {"method": first["label"], "runs": groups.size(), "first on": first["name"]}
    return Table(columns | {"why": first["why"]})


def answers(comparison: Comparison) -> Table:
    """The gap from each method's placements to the best proved bound, if any falls short."""
    runs = comparison.runs.assign(has_gap=comparison.runs["gap"] > 0)
    if not (runs["status"].isin([Status.FEASIBLE, Status.UNKNOWN]) | runs["has_gap"]).any():
        return Table({})
    groups = runs.groupby("label")
    columns = {
        "mean (%)": 100 * groups["gap"].mean(),
        "worst (%)": 100 * groups["gap"].max(),
        "own time (s)": shifted_means(runs, ["label"], "seconds", comparison.shift),
        "runs": groups.size(),
        "legal": groups["value"].count(),
        "with a gap": groups["has_gap"].sum(),
    }
    return Table({"method": comparison.methods, **pd.DataFrame(columns).loc[comparison.methods]})


def significance(comparison: Comparison) -> Table:
    reference = comparison.reference
    if reference is None:
        return Table({})
    others = [label for label in comparison.ranked if label != reference]
    times, base = comparison.board_times[others], comparison.board_times[reference]
    p_values = [wilcoxon(times[label], base, comparison.shift) for label in others]
    columns = {
        "method": others,
        "against": [reference] * len(others),
        "boards": [len(base)] * len(others),
        **_ratios("time ratio", [comparison.ratio(label, reference) for label in others]),
        "faster on": times.lt(base, axis=0).sum(),
        "slower on": times.gt(base, axis=0).sum(),
        "p": p_values,
        "p (Holm)": holm(p_values),
    }
    role = "the baseline" if reference == comparison.baseline else "the best method"
    against = f"Against {role}, {reference}, on {counted(len(base), 'board')}."
    return Table(columns, [against, *_missing_notes(comparison)], ["against", "boards", "p"])


def seeds(comparison: Comparison) -> Table:
    """Performance variability: the slowest seed's time over the fastest's, with no shift."""
    groups = comparison.runs.groupby(["label", "instance"])
    # Where every seed is charged the limit, nothing is known of the spread.
    is_measured = (groups.size() > 1) & groups["counts"].any()
    ratios = (groups["charged"].max() / groups["charged"].min())[is_measured]
    measured = ratios.index.unique("label")
    spreads = {label: ratios[label] for label in comparison.ranked if label in measured}
    medians = [Ratio(each.median(), *median_interval(each)) for each in spreads.values()]
    columns = {
        "method": list(spreads),
        "boards": map(len, spreads.values()),
        **_ratios("median", medians),
        "worst": map(max, spreads.values()),
    }
    why = "No board with two seeds and a run that counts"
    return Table(columns, _missing_notes(comparison, spreads, why))


def families(comparison: Comparison) -> Table:
    runs = comparison.runs.assign(proved=comparison.runs["outcome"] == Outcome.PROVED)
    times = mean_times(comparison.paired, ["family", "label"], comparison.shift)
    rows = runs.groupby(["family", "label"], sort=False).agg(
        runs=("proved", "size"), proved=("proved", "sum"), counts=("counts", "any")
    )
    is_ranked = rows.index.isin(comparison.ranked, level="label")
    rows["time"] = [times.get(key, np.nan) for key in rows.index]
    best = rows["time"].where(is_ranked & rows["counts"]).groupby("family").transform("min")
    rows["ratio"] = rows["time"].where(is_ranked) / best
    rows = rows.assign(place=rows.groupby("family", sort=False).ngroup()).sort_values(
        ["place", "ratio"]
    )
    columns = {
        "method": rows.index.get_level_values("label"),
        "family": rows.index.get_level_values("family"),
        "time (s)": map(times.get, rows.index),
        "time / best": rows["ratio"],
        **rows[["runs", "proved"]],
    }
    return Table(columns, _missing_notes(comparison))


def sizes(comparison: Comparison) -> Table:
    runs = _by_size(comparison.paired)
    boards = runs.groupby("size", sort=False)["instance"].nunique()
    times = mean_times(runs, ["size", "label"], comparison.shift)
    table = Table({"size": boards.index, "boards": boards}, _missing_notes(comparison))
    return _with_methods(table, comparison.methods, boards.index, times)


def finished(comparison: Comparison) -> Table:
    """How many runs of each size were solved, unless the ranked methods solved all of them."""
    if comparison.ranked_runs["counts"].all():
        return Table({})
    runs = _by_size(comparison.paired)
    totals = runs.groupby("size", sort=False).size()
    table = Table({"size": totals.index, "runs": totals // len(comparison.methods)})
    solved = runs.groupby(["size", "label"])["counts"].sum()
    return _with_methods(table, comparison.methods, totals.index, solved, "runs")


def models(comparison: Comparison) -> Table:
    built = _by_size(comparison.runs.dropna(subset="variables"))
    measures = ["variables", "constraints", "nonzeros", "cuts"]
    once = built.drop_duplicates(["instance", "formulation"]).astype(dict.fromkeys(measures, float))
    groups = once.groupby(["size", "formulation"], sort=False)
    means = groups[measures].mean().reset_index()
    return Table({**means[["size", "formulation"]], "boards": groups.size(), **means[measures]})


def _by_size(runs: pd.DataFrame) -> pd.DataFrame:
    """The runs with a column `size`, smallest board first."""
    size = runs["rows"].astype(str) + "×" + runs["cols"].astype(str)
    sized = runs.assign(size=size, cells=runs["rows"] * runs["cols"])
    return sized.sort_values("cells", kind="stable")


def gaps(comparison: Comparison) -> Table:
    found = comparison.lp_gaps
    proved = [own["lp_gap"].dropna() for own in found.values()]
    unproved = [own.loc[own["lp_gap"].isna(), "lp_gap_best"].dropna() for own in found.values()]
    closed_on = {name: own["gap_closed"].count() for name, own in found.items()}
    columns = {
        "formulation": list(found),
        "boards": map(len, proved),
        "with no gap": [(each.abs() < NO_GAP).sum() for each in proved],
        "mean (%)": [each.mean() for each in proved],
        "worst (%)": [each.max() for each in proved],
        "open boards": map(len, unproved),
        "mean to best known (%)": [each.mean() for each in unproved],
        "worst to best known (%)": [each.max() for each in unproved],
        "gap closed (%)": [own["gap_closed"].mean() for own in found.values()],
        "closed on": closed_on.values(),
        "baseline": [comparison.gap_baseline] * len(found),
    }
    notes, hidden = [], ["closed on", "baseline"]
    if any(map(len, unproved)):
        notes.append("On an open board the gap is to the best known placement, so it may be less.")
    else:
        hidden.append("open boards")
    if most := max(closed_on.values(), default=0):
        share = f"the mean share of the gap of {comparison.gap_baseline}"
        notes.append(f"Gap closed is {share}, over the {counted(most, 'board')} with a gap.")
    boards = (
        comparison.runs.dropna(subset="best_value").groupby("instance", sort=False)["name"].first()
    )
    for name, own in comparison.lp_bounds["lp_gap_best"].groupby(level=0, sort=False):
        lacking = boards.drop(own.dropna().index.get_level_values(1))
        if name not in found:
            notes.append(f"No LP gap of {name} is known.")
        elif len(lacking):
            named = shorten(", ".join(lacking), 200, placeholder=" and more")
            notes.append(f"Left out for all, since the LP gap of {name} is unknown there: {named}.")
    runs = comparison.runs
    culprits = runs["formulation"][runs["lp_bound_beaten"] | (runs["outcome"] == Outcome.WRONG)]
    if wrong := ", ".join(name for name in culprits.unique() if name in found):
        notes.append(f"These gave a wrong answer or an impossible bound: {wrong}.")
    return Table(columns, notes, hidden)


def bounds(comparison: Comparison) -> Table:
    known = comparison.lp_bounds["lp_bound"].dropna()
    if known.empty:
        return Table({})
    first = comparison.runs.drop_duplicates("instance")
    table = Table({"board": first["name"], "value": first["best_value"]})
    names = comparison.lp_bounds.index.unique(0)
    return _with_methods(table, names, first["instance"], known.swaplevel().to_dict(), "LP bound")


def boards(comparison: Comparison) -> Table:
    runs = comparison.runs
    first = runs.drop_duplicates("instance")
    instances = first["instance"]
    is_infeasible = instances.isin(runs["instance"][runs["status"] == Status.INFEASIBLE])
    is_optimal = first["best_value"] == first["best_bound"]
    status = np.select([is_infeasible, is_optimal], [Status.INFEASIBLE, Status.OPTIMAL], "open")
    wrong = (runs["outcome"] == Outcome.WRONG).groupby(runs["instance"], sort=False).sum()
    longest_check = runs.groupby("instance", sort=False)["verify_seconds"].max()
    times = mean_times(runs, ["instance", "label"], comparison.shift)
    columns = {
        "board": first["name"],
        "cells": first["rows"] * first["cols"],
        "status": status,
        "value": first["best_value"],
        "bound": first["best_bound"],
        "wrong": wrong,
        "longest check (s)": longest_check,
        "digest": first["board"],
    }
    table = Table(columns, csv_only=["digest"] if wrong.any() else ["digest", "wrong"])
    return _with_methods(table, comparison.methods, instances, times)


def _ratios(key: str, ratios: Sequence[Ratio]) -> dict[str, list[float]]:
    """A column of ratios, and two for their confidence intervals."""
    ends = {"low": [each.low for each in ratios], "high": [each.high for each in ratios]}
    return {key: [each.value for each in ratios], **ends}


def _with_methods(
    table: Table,
    labels: Iterable[str],
    rows: Iterable[str],
    values: Mapping[Any, float],
    unit: str = "s",
) -> Table:
    """Add a column for each method, from values by row and method."""
    methods = {f"{label} ({unit})": label for label in labels}
    added = {key: [values.get((row, label)) for row in rows] for key, label in methods.items()}
    return replace(table, columns={**table.columns, **added}, methods=methods)


def _missing_notes(comparison: Comparison, listed: Container[str] = (), why: str = "") -> list[str]:
    """Give a reason for each method that is not ranked, or is ranked but not `listed`."""
    missing = ", ".join(label for label in comparison.ranked if label not in listed)
    notes = [f"{why}: {missing}."] if why and missing else []
    notes += [f"{label} is not ranked: {why}." for label, why in comparison.unranked.items()]
    for reason in dict.fromkeys(comparison.absent.values()):
        alike = ", ".join(label for label, own in comparison.absent.items() if own == reason)
        notes.append(f"Left out, since {reason}: {alike}.")
    return notes


# By the name of each table's files.
TABLES: dict[str, Callable[[Comparison], Table]] = {
    "summary": summary,
    "disagreements": disagreements,
    "wrong": lambda comparison: _by_cause(_disagreeing(comparison.runs)),
    "failures": lambda comparison: _by_cause(comparison.runs.query("outcome == 'failed'")),
    "answers": answers,
    "significance": significance,
    "seeds": seeds,
    "nodes": nodes,
    "sizes": sizes,
    "finished": finished,
    "models": models,
    "gaps": gaps,
    "bounds": bounds,
    "families": families,
    "boards": boards,
}
