"""A study's findings, in the few sentences that open its report."""

import math

import pandas as pd

from placebots.study.comparison import Comparison, Outcome, Ratio
from placebots.study.records import Manifest
from placebots.values.errors import counted
from placebots.values.status import PROVED_STATUSES, Status

UNPROVED = {
    Outcome.CLAIMED: "made a claim for which no proof was found",
    Outcome.FEASIBLE: "gave only a legal placement",
    Outcome.TIMED_OUT: "reached the time limit",
    Outcome.WRONG: "gave a wrong answer",
    Outcome.FAILED: "failed",
}


def scope(runs: pd.DataFrame) -> str:
    text = f"{counted(len(runs), 'run')} on {counted(runs['board'].nunique(), 'board')}"
    if (rule_sets := runs["rules"].nunique()) > 1:
        text += f" under {rule_sets} sets of rules"
    return f"{text}, time limit {runs['time_limit'].max():g} s."


def winner(comparison: Comparison) -> str:
    """Which method was fastest under one set of rules, and by how much."""
    opening = f"Under {comparison.rules},"
    best = comparison.best
    nothing_proved = not (comparison.runs["outcome"] == Outcome.PROVED).any()
    if best is None:
        if nothing_proved:
            when = " in time" if comparison.runs["status"].isin(PROVED_STATUSES).any() else ""
            causes = _causes(comparison)
            return f"{opening} nothing was proved{when}, so no method is best: {causes}."
        if comparison.paired.empty:
            return f"{opening} no board has been run by every method yet."
        return f"{opening} no method is best: none has both a run that counts and no wrong answer."

    time = f"{_digits(comparison.times[best])} s"
    if len(comparison.ranked) == 1:
        sentences = [f"{opening} only {best} is ranked. Its mean time is {time}."]
    else:
        second = comparison.ranked[1]
        sentences = [
            f"{opening} {best} was fastest, with a mean time of {time}.",
            _lead(f"The next, {second},", second, comparison),
        ]
        baseline = comparison.baseline
        if baseline in comparison.ranked[2:]:
            sentences.append(_lead(f"The baseline, {baseline},", baseline, comparison))
    if nothing_proved:
        sentences.append("Nothing was proved: these times rest on the solvers' claims.")
    return " ".join(sentences)


def _causes(comparison: Comparison) -> str:
    totals = comparison.runs["outcome"].value_counts()
    return ", ".join(f"{counted(runs, 'run')} {UNPROVED[each]}" for each, runs in totals.items())


def _lead(subject: str, label: str, comparison: Comparison) -> str:
    ratio = comparison.ratio(label, comparison.best)
    runs = comparison.paired
    sentence = f"{subject} took {_digits(ratio.value)} times as long ({_certainty(ratio)})"
    if charged := (~runs.loc[runs["label"] == label, "counts"]).sum():
        sentence += f", with {counted(charged, 'run')} charged the limit"
    return f"{sentence}."


def _certainty(ratio: Ratio) -> str:
    if math.isnan(ratio.low):
        return "on one board, so this may be chance"
    interval = f"95% interval {_digits(ratio.low)} to {_digits(ratio.high)}"
    return interval if ratio.low > 1 else f"{interval}, so this may be chance"


def _digits(number: float) -> str:
    return f"{number:,.0f}" if number >= 100 else f"{number:#.3g}".removesuffix(".")


def trust(runs: pd.DataFrame) -> str:
    """How many answers were wrong, and how many are without a proof."""
    wrong = runs.loc[runs["outcome"] == Outcome.WRONG, "label"]
    if wrong.empty:
        sentences = ["No answer was wrong."]
    else:
        culprits = ", ".join(wrong.unique())
        sentences = [f"{_answers(len(wrong), 'was', 'were')} wrong, from {culprits}."]

    claimed = (runs["outcome"] == Outcome.CLAIMED).sum()
    stopped_short = (runs["outcome"] == Outcome.TIMED_OUT) & (runs["status"] == Status.FEASIBLE)
    if unproved := claimed + (runs["outcome"] == Outcome.FEASIBLE).sum() + stopped_short.sum():
        of_them = f", {claimed:,} of them claimed to be final" if claimed else ""
        sentences.append(f"{_answers(unproved, 'is', 'are')} unproved{of_them}.")
    else:
        sentences.append("No answer is unproved.")
    if failed := (runs["outcome"] == Outcome.FAILED).sum():
        sentences.append(f"{counted(failed, 'run')} failed.")
    return " ".join(sentences)


def _answers(number: int, singular: str, plural: str) -> str:
    return f"{counted(number, 'answer')} {singular if number == 1 else plural}"


def timing(manifest: Manifest, shift: float) -> list[str]:
    """What the times mean."""
    mean = f"Time is the geometric mean of build + solve, shifted by {shift * 1000:g} ms."
    if manifest.time == "solver":
        return [
            mean,
            'A claim that nothing refutes counts as a proved run does (time = "solver").',
            "Any other run is charged the limit.",
        ]
    return [mean, 'A run that is not proved is charged the limit (time = "proved").']


def warnings(runs: pd.DataFrame, comparisons: list[Comparison], manifest: Manifest) -> list[str]:
    found = []
    for method, own in runs[runs["lp_bound_beaten"]].groupby("method", sort=False):
        first = own.iloc[0]
        found.append(
            f"{method} is wrong: on {counted(own['board'].nunique(), 'board')}, its LP bound "
            f"rules out a legal placement. On {first['name']} the bound is {first['lp_bound']:g}, "
            f"and the placement's value {first['best_value']:g}."
        )
    if (machines := runs["machine"].nunique()) > 1:
        found.append(f"the runs come from {machines} different machines, so times may not compare.")
    if len(runs) < len(manifest.runs):
        paired = sum(len(comparison.paired) for comparison in comparisons)
        found.append(
            f"only {len(runs)} of {len(manifest.runs)} runs are done. Times are compared on the "
            f"{paired} whose board and seed every method has run."
        )
    for comparison in comparisons:
        if manifest.baseline and comparison.best and comparison.reference != comparison.baseline:
            found.append(
                f"the baseline is not ranked under {comparison.rules}, "
                f"so the tests there are against {comparison.best}."
            )
    return found
