"""The tables of a report. Each is one function from a `Comparison` to its columns and notes."""

from collections.abc import Callable, Container, Iterable, Mapping, Sequence
from dataclasses import replace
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
from placebots.study.layout import Column, Table, exact, fixed, integer, measured, p_value, timed
from placebots.text import counted

NODE_SHIFT = 10
NO_GAP = 1e-4  # percent; a smaller gap is a solver's rounding error

percent = fixed(1)


def summary(comparison: Comparison) -> Table:
    methods = comparison.methods
    tally = comparison.tally.loc[methods]
    node_columns = _node_columns(_node_means(comparison).reindex(methods))
    columns = [
        Column("method", methods),
        Column("time (s)", [comparison.times[label] for label in methods], timed),
        *_ratios("time / best", [comparison.ratio(label, comparison.best) for label in methods]),
        Column("runs", tally.sum(axis=1), integer),
        *(Column(each, tally[each], integer, optional=each != Outcome.PROVED) for each in Outcome),
        *(replace(column, csv_only=True) for column in node_columns[:3]),
        Column("not ranked", [comparison.unranked.get(label) for label in methods], csv_only=True),
    ]
    return Table(columns, _ranking_notes(comparison))


def for_terminal(summary: Table) -> Table:
    """The summary with node counts in place of intervals, and with no marks on its times."""
    keys = ["method", "runs", "proved", "claimed", "timed out", "wrong", "failed"]
    keys += ["time (s)", "time / best", "nodes", "nodes / best", "node runs"]
    columns = {key: replace(summary[key], optional=False, csv_only=False) for key in keys}
    columns["time (s)"].style = measured
    return Table([*columns.values(), summary["feasible"]], summary.notes)


def nodes(comparison: Comparison) -> Table:
    means = _node_means(comparison)
    notes = _missing_notes(comparison, means.index, "No finished run with a node count")
    return Table([Column("method", means.index), *_node_columns(means)], notes)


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


def _node_columns(means: pd.DataFrame) -> list[Column]:
    return [
        Column("node runs", means["runs"].fillna(0).astype(int), integer),
        Column("nodes", means["nodes"], fixed(1)),
        *_ratios("nodes / best", list(means.itertuples())),
    ]


def disagreements(comparison: Comparison) -> Table:
    runs = _disagreeing(comparison.runs)
    columns = [
        Column("method", runs["label"]),
        Column("board", runs["name"]),
        Column("seed", runs["seed"], integer),
        Column("value", runs["value"], exact),
        Column("why", runs["why"]),
    ]
    return Table(columns)


def wrong_answers(comparison: Comparison) -> Table:
    return _by_cause(_disagreeing(comparison.runs))


def failures(comparison: Comparison) -> Table:
    return _by_cause(comparison.runs[comparison.runs["outcome"] == Outcome.FAILED])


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
    groups = [own for _, own in faults.groupby(["label", causes], sort=False, dropna=False)]
    columns = [
        Column("method", [own["label"].iloc[0] for own in groups]),
        Column("runs", map(len, groups), integer),
        Column("first on", [own["name"].iloc[0] for own in groups]),
        Column("why", [own["why"].iloc[0] for own in groups]),
    ]
    return Table(columns)


def answers(comparison: Comparison) -> Table:
    """The gap from each method's placements to the best proved bound, if any falls short."""
    runs = comparison.runs
    if not (runs["status"].isin([Status.FEASIBLE, Status.UNKNOWN]) | (runs["gap"] > 0)).any():
        return Table([])
    groups = list(map(runs.groupby("label").get_group, comparison.methods))
    gaps = [100 * own["gap"].dropna() for own in groups]
    times = [shifted_mean(own["seconds"], comparison.shift) for own in groups]
    columns = [
        Column("method", comparison.methods),
        Column("mean (%)", [each.mean() for each in gaps], percent),
        Column("worst (%)", [each.max() for each in gaps], percent),
        Column("own time (s)", times, measured),
        Column("runs", map(len, groups), integer),
        Column("legal", [own["value"].count() for own in groups], integer),
        Column("with a gap", [(each > 0).sum() for each in gaps], integer),
    ]
    return Table(columns)


def significance(comparison: Comparison) -> Table:
    reference = comparison.reference
    if reference is None:
        return Table([])
    others = [label for label in comparison.ranked if label != reference]
    times, base = comparison.board_times[others], comparison.board_times[reference]
    p_values = [wilcoxon(times[label], base, comparison.shift) for label in others]
    columns = [
        Column("method", others),
        Column("against", [reference] * len(others), csv_only=True),
        Column("boards", [len(base)] * len(others), csv_only=True),
        *_ratios("time ratio", [comparison.ratio(label, reference) for label in others]),
        Column("faster on", [(times[label] < base).sum() for label in others], integer),
        Column("slower on", [(times[label] > base).sum() for label in others], integer),
        Column("p", p_values, csv_only=True),
        Column("p (Holm)", holm(p_values), p_value),
    ]
    role = "the baseline" if reference == comparison.baseline else "the best method"
    against = f"Against {role}, {reference}, on {counted(len(base), 'board')}."
    return Table(columns, [against, *_ranking_notes(comparison)])


def seeds(comparison: Comparison) -> Table:
    """Performance variability: the slowest seed's time over the fastest's, with no shift."""
    by_method = comparison.runs.groupby("label")
    spreads = {}
    for label in comparison.ranked:
        by_board = by_method.get_group(label).groupby("instance")
        times = by_board["charged"]
        # Where every seed is charged the limit, nothing is known of the spread.
        is_measured = (times.size() > 1) & by_board["counts"].any()
        if is_measured.any():
            spreads[label] = (times.max() / times.min())[is_measured]
    medians = [Ratio(each.median(), *median_interval(each)) for each in spreads.values()]
    columns = [
        Column("method", spreads),
        Column("boards", map(len, spreads.values()), integer),
        *_ratios("median", medians),
        Column("worst", [each.max() for each in spreads.values()], measured),
    ]
    why = "No board with two seeds and a run that counts"
    return Table(columns, _missing_notes(comparison, spreads, why))


def families(comparison: Comparison) -> Table:
    groups = dict(iter(comparison.runs.groupby(["family", "label"], sort=False)))
    means = mean_times(comparison.paired, ["family", "label"], comparison.shift)
    times = {key: means.get(key, np.nan) for key in groups}
    ratios: dict[tuple[str, str], float] = {}  # in the order of the rows
    for family in comparison.runs["family"].unique():
        own = [(family, label) for label in comparison.methods if (family, label) in groups]
        ranked = sorted((key for key in own if key[1] in comparison.ranked), key=times.__getitem__)
        best = min((times[key] for key in ranked if groups[key]["counts"].any()), default=np.nan)
        ratios |= {key: times[key] / best for key in ranked}
        ratios |= {key: np.nan for key in own if key not in ranked}
    outcomes = [groups[key]["outcome"] for key in ratios]
    columns = [
        Column("method", [label for _, label in ratios]),
        Column("family", [family for family, _ in ratios]),
        Column("time (s)", map(times.get, ratios), timed),
        Column("time / best", ratios.values(), measured),
        Column("runs", map(len, outcomes), integer),
        Column("proved", [(each == Outcome.PROVED).sum() for each in outcomes], integer),
    ]
    return Table(columns, _ranking_notes(comparison))


def sizes(comparison: Comparison) -> Table:
    runs = _by_size(comparison.paired)
    boards = runs.groupby("size", sort=False)["instance"].nunique()
    times = mean_times(runs, ["size", "label"], comparison.shift)
    columns = [
        Column("size", boards.index),
        Column("boards", boards, integer),
        *_times_by_method(comparison, boards.index, times),
    ]
    return Table(columns, _ranking_notes(comparison))


def finished(comparison: Comparison) -> Table:
    """How many runs of each size were solved, unless the ranked methods solved all of them."""
    if comparison.ranked_runs["counts"].all():
        return Table([])
    runs = _by_size(comparison.paired)
    totals = runs.groupby("size", sort=False).size()
    solved = runs.groupby(["size", "label"])["counts"].sum().unstack().loc[totals.index]
    columns = [
        Column("size", totals.index),
        Column("runs", totals // len(comparison.methods), integer),
        *(Column(f"{label} (runs)", solved[label], integer, label) for label in comparison.methods),
    ]
    return Table(columns)


def models(comparison: Comparison) -> Table:
    built = _by_size(comparison.runs.dropna(subset="variables"))
    measures = ["variables", "constraints", "nonzeros"]
    once = built.drop_duplicates(["instance", "formulation"]).astype(dict.fromkeys(measures, float))
    groups = once.groupby(["size", "formulation"], sort=False)
    means = groups[[*measures, "cuts"]].mean().reset_index()
    columns = [
        Column("size", means["size"]),
        Column("formulation", means["formulation"]),
        Column("boards", groups.size(), integer),
        *(Column(measure, means[measure], integer) for measure in measures),
        Column("cuts", means["cuts"], integer, "cuts added", optional=True),
    ]
    return Table(columns)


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
    tight = [(each.abs() < NO_GAP).sum() for each in proved]
    open_note = "On an open board the gap is to the best known placement, so it may be less."
    columns = [
        Column("formulation", found),
        Column("boards", map(len, proved), integer, "proved boards"),
        Column("with no gap", tight, integer, csv_only=not any(map(len, proved))),
        *_mean_and_worst("(%)", proved),
        Column("open boards", map(len, unproved), integer, optional=True, note=open_note),
        *_mean_and_worst("to best known (%)", unproved),
        Column(
            "gap closed (%)",
            [own["gap_closed"].mean() for own in found.values()],
            percent,
            csv_only=not any(closed_on.values()),
            note=_gap_closed_note(comparison.gap_baseline, closed_on),
        ),
        Column("closed on", closed_on.values(), csv_only=True),
        Column("baseline", [comparison.gap_baseline] * len(found), csv_only=True),
    ]
    runs = comparison.runs
    culprits = set(
        runs["formulation"][runs["lp_bound_beaten"] | (runs["outcome"] == Outcome.WRONG)]
    )
    wrong = ", ".join(name for name in found if name in culprits)
    notes = [f"These gave a wrong answer or an impossible bound: {wrong}."] if wrong else []
    return Table(columns, notes)


def _mean_and_worst(what: str, gaps: list[pd.Series]) -> list[Column]:
    is_empty = not any(map(len, gaps))
    return [
        Column(f"mean {what}", [each.mean() for each in gaps], percent, csv_only=is_empty),
        Column(f"worst {what}", [each.max() for each in gaps], percent, csv_only=is_empty),
    ]


def _gap_closed_note(baseline: str | None, boards: Mapping[str, int]) -> str:
    most = max(boards.values(), default=0)
    share = f"the mean share of the gap of {baseline}"
    fewer = [f"For {name} it is over {own}." for name, own in boards.items() if 0 < own < most]
    return " ".join(
        [f"Gap closed is {share}, over the {counted(most, 'board')} with a gap.", *fewer]
    )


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
    columns = [
        Column("board", first["name"]),
        Column("cells", first["rows"] * first["cols"], integer),
        Column("status", status),
        Column("value", first["best_value"], exact),
        Column("bound", first["best_bound"], exact),
        Column("wrong", wrong, integer, optional=True),
        Column("longest check (s)", longest_check, fixed(3)),
        Column("digest", first["board"], csv_only=True),
        *_times_by_method(comparison, instances, times),
    ]
    return Table(columns)


def _ratios(key: str, ratios: Sequence[Ratio]) -> list[Column]:
    """A column of ratios, and two for their confidence intervals."""
    return [
        Column(key, [ratio.value for ratio in ratios], measured),
        Column("low", [ratio.low for ratio in ratios], measured, "95% from", optional=True),
        Column("high", [ratio.high for ratio in ratios], measured, "to", optional=True),
    ]


def _times_by_method(
    comparison: Comparison, rows: Iterable[str], times: Mapping[Any, float]
) -> list[Column]:
    """A column for each method. They are also read across, so all have the same decimals."""
    write = timed([comparison.runs["charged"].min()])
    return [
        Column(f"{label} (s)", [times.get((row, label)) for row in rows], lambda _: write, label)
        for label in comparison.methods
    ]


def _ranking_notes(comparison: Comparison) -> list[str]:
    notes = [f"{label} is not ranked: {why}." for label, why in comparison.unranked.items()]
    return notes + [f"{label} is left out: {why}." for label, why in comparison.absent.items()]


def _missing_notes(comparison: Comparison, listed: Container[str], why: str) -> list[str]:
    """Give a reason for each method that the table does not list."""
    missing = ", ".join(label for label in comparison.ranked if label not in listed)
    return ([f"{why}: {missing}."] if missing else []) + _ranking_notes(comparison)


# By the name of each table's files.
TABLES: dict[str, Callable[[Comparison], Table]] = {
    "summary": summary,
    "disagreements": disagreements,
    "wrong": wrong_answers,
    "failures": failures,
    "answers": answers,
    "significance": significance,
    "seeds": seeds,
    "nodes": nodes,
    "sizes": sizes,
    "finished": finished,
    "models": models,
    "gaps": gaps,
    "families": families,
    "boards": boards,
}
