"""Score each run, and rank the methods under each set of rules by shifted geometric mean."""

import math
from dataclasses import dataclass
from enum import StrEnum
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike, NDArray
from scipy import stats

from placebots.model.claim import Status
from placebots.study.spec import without_solver
from placebots.study.store import Manifest
from placebots.text import counted

Floats = NDArray[np.float64]

TICK = 1e-6  # the resolution of stored times
CONFIDENCE = 0.95


def ratio_interval(one: ArrayLike, other: ArrayLike, shift: float) -> tuple[float, float]:
    """A confidence interval for the ratio of two shifted means, from one pair for each board.

    It is the jackknife's, on the logarithm of the ratio. With no shift, that is the paired
    t-interval of the logarithms. Unlike a bootstrap, it widens as it should for few boards.
    """
    logs = np.log(np.array([one, other], float) + shift)
    boards = logs.shape[1]
    if boards < 2:
        return math.nan, math.nan
    totals = logs.sum(axis=1, keepdims=True)

    def log_ratio(mean_logs: Floats) -> Floats:
        above, below = np.exp(mean_logs) - shift
        return np.asarray(np.log(above / below))

    centre = log_ratio(totals / boards).item()
    with_one_left_out = log_ratio((totals - logs) / (boards - 1))
    error = math.sqrt((boards - 1) * with_one_left_out.var())
    margin = stats.t.ppf((1 + CONFIDENCE) / 2, boards - 1) * error
    return math.exp(centre - margin), math.exp(centre + margin)


def median_interval(values: ArrayLike) -> tuple[float, float]:
    """A confidence interval from order statistics. Fewer than six values give none."""
    low, high = stats.quantile_test(np.asarray(values, float)).confidence_interval(CONFIDENCE)
    return float(low), float(high)


def performance_ratios(times: Floats) -> Floats:
    """Dolan and Moré's ratios. A row is a problem, a column a method, and infinity a failure."""
    times = times.clip(TICK)
    best = times.min(axis=1, keepdims=True)
    ratios: Floats = times / np.where(np.isfinite(best), best, 1)
    return ratios


def wilcoxon(one: ArrayLike, other: ArrayLike, shift: float) -> float:
    """The two-sided p-value of paired times. Logarithms keep large boards from ruling it."""
    differences = np.log((np.asarray(one) + shift) / (np.asarray(other) + shift)).round(12)
    differences = differences[differences != 0]
    return float(stats.wilcoxon(differences).pvalue) if len(differences) else 1.0


def holm(p_values: ArrayLike) -> Floats:
    """Holm's correction of p-values for multiple tests."""
    raw = np.asarray(p_values, float)
    order = np.argsort(raw)
    tests_left = np.arange(len(raw), 0, -1)
    adjusted = np.empty_like(raw)
    adjusted[order] = np.maximum.accumulate(raw[order] * tests_left).clip(max=1)
    return adjusted


class Outcome(StrEnum):
    PROVED = "proved"
    CLAIMED = "claimed"  # the method says that its answer is final; nothing proves or refutes it
    FEASIBLE = "feasible"  # a legal placement, and no claim that it is the best
    TIMED_OUT = "timed out"
    WRONG = "wrong"
    FAILED = "failed"


class Charged(float):
    """A time in which at least one run is charged the time limit."""


class Ratio(NamedTuple):
    """A ratio with its confidence interval. An unknown part is NaN."""

    value: float = np.nan
    low: float = np.nan
    high: float = np.nan


def scored(runs: pd.DataFrame, manifest: Manifest) -> pd.DataFrame:
    """The runs with the columns `label`, `formulation`, `outcome`, `why`, `counts` and `charged`.

    A run `counts` if it is taken as solved. It is `charged` its own time then, and else the limit.
    """
    runs = runs.assign(label=_labels(runs, manifest.labels), outcome=_outcomes(runs))
    formulations = runs["method"].map(without_solver)
    runs["formulation"] = formulations.map(lambda name: manifest.labels.get(name, name))
    runs["why"] = _reasons(runs)

    counting = [Outcome.PROVED, Outcome.CLAIMED] if manifest.time == "solver" else [Outcome.PROVED]
    runs["counts"] = runs["outcome"].isin(counting)
    limit = runs["time_limit"]
    runs["charged"] = runs["seconds"].clip(TICK, limit).where(runs["counts"], limit)
    return runs


def _labels(runs: pd.DataFrame, names: dict[str, str]) -> pd.Series:
    """A method's display name, with its profile and parameters where those tell runs apart."""
    profile = runs["profile"].fillna("") if runs["profile"].nunique() > 1 else ""
    params = runs["params"].where(runs.groupby("method")["params"].transform("nunique") > 1, "")
    details = (profile + ", " + params).str.removeprefix(", ").str.removesuffix(", ")
    name = runs["method"].map(lambda method: names.get(method, method))
    return name.where(details == "", name + " (" + details + ")")


def _reasons(runs: pd.DataFrame) -> pd.Series:
    """A refuted run's own reason is out of date: it was given before the better placement."""
    reasons = runs["reason"].astype(object)
    best = runs[runs["value"] == runs["best_value"]].drop_duplicates("instance")
    finders = {run.instance: f"{run.label} with seed {run.seed}" for run in best.itertuples()}
    for run in runs[runs["refuted"]].itertuples():
        finder = finders.get(run.instance, "the prover")
        is_optimum = run.claimed == Status.OPTIMAL
        claim = f"{run.value:.15g} is optimal" if is_optimum else "no placement exists"
        reasons[run.Index] = f"it claimed that {claim}, but {finder} found {run.best_value:.15g}"
    return reasons


def _outcomes(runs: pd.DataFrame) -> pd.Series:
    status = runs["status"]
    claimed = runs["claimed"]
    says_optimal = (status == Status.FEASIBLE) & (claimed == Status.OPTIMAL)
    says_infeasible = (status == Status.UNKNOWN) & (claimed == Status.INFEASIBLE)
    # A certificate serves all runs on its board, so their order cannot favour the later ones.
    meets_a_bound = runs["value"] == runs["best_bound"]
    is_infeasible = (status == Status.INFEASIBLE).groupby(runs["instance"]).transform("any")
    is_proved = meets_a_bound | (is_infeasible & (claimed == Status.INFEASIBLE))
    # The first that holds decides, so a late answer has timed out even if it is proved.
    cases = {
        Outcome.WRONG: (status == Status.INVALID) | runs["refuted"],
        Outcome.TIMED_OUT: runs["timed_out"] | (runs["seconds"] > runs["time_limit"]),
        Outcome.PROVED: is_proved & (status != Status.ERROR),
        Outcome.CLAIMED: says_optimal | says_infeasible,
        Outcome.FEASIBLE: status == Status.FEASIBLE,
    }
    outcomes = np.select(list(cases.values()), list(cases), Outcome.FAILED)
    return pd.Series(outcomes, runs.index)


def shifted_means(runs: pd.DataFrame, by: list[str], column: str, shift: float) -> pd.Series:
    """The shifted geometric mean of a column in every group at once."""
    logs = np.log1p(runs[column] / shift)
    return shift * np.expm1(logs.groupby([runs[key] for key in by], sort=False).mean())


def mean_times(runs: pd.DataFrame, by: list[str], shift: float) -> dict[Any, float]:
    """The mean time of each group, marked if it is `Charged`."""
    is_measured = runs.groupby(by, sort=False)["counts"].all().to_dict()
    means = shifted_means(runs, by, "charged", shift)
    return {group: mean if is_measured[group] else Charged(mean) for group, mean in means.items()}


@dataclass(frozen=True, eq=False)
class Comparison:
    """The scored runs under one set of rules. Methods are identified by their labels."""

    rules: str
    runs: pd.DataFrame
    shift: float
    baseline: str | None  # None if none was asked for, or it has no run here
    absent: dict[str, str]  # the study's other methods, and why they have no run here

    @cached_property
    def paired(self) -> pd.DataFrame:
        """The runs whose board and seed every method has run."""
        methods = self.runs.groupby(["instance", "seed"])["label"].transform("nunique")
        return self.runs[methods == self.runs["label"].nunique()]

    @cached_property
    def tally(self) -> pd.DataFrame:
        """How many runs of each method (a row) had each outcome (a column)."""
        tally = self.runs.groupby(["label", "outcome"]).size().unstack(fill_value=0)
        labels = self.runs["label"].unique()
        return tally.reindex(index=labels, columns=list(Outcome), fill_value=0)

    @cached_property
    def times(self) -> dict[str, float]:
        """Each method's mean time, or NaN while no run is paired."""
        means = mean_times(self.paired, ["label"], self.shift)
        return {label: means.get(label, np.nan) for label in self.tally.index}

    @cached_property
    def board_times(self) -> pd.DataFrame:
        """The mean time over seeds, with a row for each board and a column for each method."""
        means = shifted_means(self.paired, ["instance", "label"], "charged", self.shift)
        return means.unstack().reindex(columns=self.tally.index)

    @cached_property
    def unranked(self) -> dict[str, str]:
        """The methods that were wrong or always failed, each with the reason."""
        reasons = {}
        for label, outcomes in self.tally.iterrows():
            if wrong := outcomes[Outcome.WRONG]:
                reasons[label] = f"it gave {counted(wrong, 'wrong answer')}"
            elif outcomes[Outcome.FAILED] == outcomes.sum():
                reasons[label] = "it failed on every run"
        return reasons

    @cached_property
    def contenders(self) -> list[str]:
        """The ranked methods that have a run that counts, fastest first."""
        finishers = self.paired.loc[self.paired["counts"], "label"].unique()
        ranked = [label for label in finishers if label not in self.unranked]
        return sorted(ranked, key=self.times.__getitem__)

    @cached_property
    def ranked(self) -> list[str]:
        """The contenders, then the methods that were charged the limit every time."""
        labels = dict.fromkeys([*self.contenders, *self.tally.index])
        return [label for label in labels if label not in self.unranked]

    @cached_property
    def ranked_runs(self) -> pd.DataFrame:
        return self.paired[self.paired["label"].isin(self.ranked)]

    @property
    def methods(self) -> list[str]:
        """All methods, in the order of the tables."""
        return [*self.ranked, *self.unranked]

    @property
    def best(self) -> str | None:
        return self.contenders[0] if self.contenders else None

    @property
    def reference(self) -> str | None:
        """The method that the others are tested against."""
        return self.baseline if self.best and self.baseline in self.ranked else self.best

    @property
    def gap_baseline(self) -> str | None:
        """The formulation whose LP gap the others may close."""
        own = self.runs[self.runs["method"] == self.runs["gap_baseline"]]
        return next(iter(own["formulation"]), None)

    @cached_property
    def lp_bounds(self) -> pd.DataFrame:
        """Each formulation's LP bound and gaps on each board, indexed by both. NaN is unknown."""
        modelled = self.runs[self.runs["variables"].notna() | self.runs["lp_bound"].notna()]
        groups = modelled.groupby(["formulation", "instance"], sort=False)
        return groups[["lp_bound", "lp_gap", "lp_gap_best", "gap_closed"]].first()

    @cached_property
    def lp_gaps(self) -> dict[str, pd.DataFrame]:
        """Each formulation's gaps in percent, if it has any, on the boards where all do."""
        known = 100 * self.lp_bounds.dropna(subset="lp_gap_best")
        found = {name: own.droplevel(0) for name, own in known.groupby(level=0, sort=False)}
        boards = known.groupby(level=1).size()
        return {name: own[boards[own.index] == len(found)] for name, own in found.items()}

    def ratio(self, label: str, other: str | None) -> Ratio:
        """One method's time over another's."""
        if other is None or label in self.unranked:
            return Ratio()
        if label == other:
            return Ratio(1.0)
        interval = ratio_interval(self.board_times[label], self.board_times[other], self.shift)
        return Ratio(self.times[label] / self.times[other], *interval)


def comparisons(runs: pd.DataFrame, manifest: Manifest, shift: float) -> list[Comparison]:
    """One for each set of rules among the scored runs."""
    reasons = {(each.method, each.rules): each.reason for each in manifest.left_out}
    found = []
    for rules, own in runs.groupby("rules", sort=False):
        absent = {}
        for method in runs["method"].unique():
            if not (own["method"] == method).any():
                reason = reasons.get((method, rules), "it has no run under these rules")
                absent[manifest.labels.get(method, method)] = reason
        # Of a method with several profiles or parameters, the first is the baseline.
        baseline = next(iter(own.loc[own["method"] == manifest.baseline, "label"]), None)
        found.append(Comparison(rules, own, shift, baseline, absent))
    return found
