"""A study's report: web pages, tables and figures as files, and a summary for the terminal."""

import math
import shlex
from collections.abc import Mapping
from pathlib import Path
from typing import get_args

import pandas as pd

from placebots.errors import InputError, positive, unknown
from placebots.io.files import StrPath, save
from placebots.model.claim import PROVED_STATUSES, Status
from placebots.model.defaults import SHIFT
from placebots.study import pages, plots
from placebots.study.analysis import NODE_SHIFT, TABLES, for_terminal
from placebots.study.comparison import Comparison, Outcome, Ratio, comparisons, scored
from placebots.study.layout import csv, latex
from placebots.study.records import Manifest, Timing
from placebots.study.runs import load_runs
from placebots.study.store import PAGES, REPORT, add_readme, read_manifest
from placebots.text import counted

# However large a study is, these bound its report. The CSV files are always whole.
MAX_PANELS = 8  # sets of rules that get figures
MAX_ROWS = 500  # of a table in print, and on the page apart from the table of boards
MAX_TERMINAL_ROWS = 20

UNPROVED = {
    Outcome.CLAIMED: "made a claim for which no proof was found",
    Outcome.FEASIBLE: "gave only a legal placement",
    Outcome.TIMED_OUT: "reached the time limit",
    Outcome.WRONG: "gave a wrong answer",
    Outcome.FAILED: "failed",
}


def report(
    folder: StrPath, *, shift: float = SHIFT, time: str | None = None, baseline: str | None = None
) -> str:
    r"""Write ``report.html``, its tables and its figures into a study's folder.

    Parameters
    ----------
    folder : path
        The folder that `bench` wrote. The study may still be running.
    shift : float
        Seconds added to every time in a geometric mean, and taken off its result.
    time : {"proved", "solver"}, optional
        Which runs count their own time, in place of the study file's ``time``.
    baseline : str, optional
        The method that others are tested against, in place of the study file's ``baseline``.

    Returns
    -------
    str
        A summary for the terminal.

    Raises
    ------
    InputError
        If the folder holds no finished run, is damaged, or cannot be written.

    Examples
    --------
    >>> import pathlib, placebots
    >>> text = 'methods = ["matching"]\ngenerate = {family = "open", sizes = [2, 3]}'
    >>> _ = pathlib.Path("study.toml").write_text(text)
    >>> _ = placebots.bench("study.toml", "results")
    >>> placebots.report("results").splitlines()[-1]
    'Report: results/report.html'
    """
    folder = Path(folder)
    shift = positive("the shift", shift)
    stored = load_runs(folder, baseline=baseline)
    manifest = _overridden(read_manifest(folder), time, baseline)
    runs = scored(stored, manifest)
    compared = comparisons(runs, manifest, shift)

    # Each table under each set of rules. An empty one is left out, and has no file.
    tables = {
        name: {each.rules: table for each in compared if (table := table_of(each)).rows}
        for name, table_of in TABLES.items()
    }
    shown = {
        name: [table.formatted(rules, MAX_ROWS) for rules, table in by_rules.items()]
        for name, by_rules in tables.items()
    }
    files: dict[str, str | bytes] = {"tables/runs.csv": csv(stored)}
    for name, by_rules in tables.items():
        if rows := [{"rules": rules} | row for rules, own in by_rules.items() for row in own.rows]:
            files[f"tables/{name}.csv"] = csv(pd.DataFrame(rows, dtype=object))
            files[f"tables/{name}.tex"] = latex(shown[name])
    figure_files, figures = plots.figures(runs, compared[:MAX_PANELS])
    files |= figure_files

    title = manifest.title or "placebots study"
    listed = pages.listings(compared)
    files.update(pages.board_pages(folder, title, listed))
    shown["boards"] = [
        table.formatted(rules, len(listed[rules])) for rules, table in tables["boards"].items()
    ]
    findings = [*map(winner, compared), trust(runs)]
    warned = warnings(runs, compared, manifest)
    covered = scope(runs)
    timed = timing(manifest, shift)
    options = {"--shift": shift != SHIFT and shift, "--time": time, "--baseline": baseline}
    files[REPORT] = pages.front_page(  # last, so that it links to nothing that is not written
        runs,
        listed,
        title=title,
        scope=covered,
        findings=findings,
        warnings=warned,
        timing=timed,
        tables=shown,
        figures=figures,
        undrawn=len(compared[MAX_PANELS:]),
        node_shift=NODE_SHIFT,
        manifest=manifest,
        commands=_commands(folder, manifest, options),
    )
    _write(folder, files)
    add_readme(folder, manifest)

    paragraphs = [f"Warning: {warning}" for warning in warned]
    results = {rules: for_terminal(table) for rules, table in tables["summary"].items()}
    for heading, by_rules, limit in [
        ("WRONG ANSWERS", tables["wrong"], MAX_TERMINAL_ROWS),
        ("Results", results, MAX_ROWS),
        ("Failures", tables["failures"], MAX_TERMINAL_ROWS),
    ]:
        for rules, table in by_rules.items():
            paragraphs.append(str(table.formatted(f"{heading}, {rules}", limit)))
    closing = [covered, *timed, f"Report: {folder / REPORT}"]
    return "\n\n".join([*paragraphs, "\n".join(findings), "\n".join(closing)])


def _overridden(manifest: Manifest, time: str | None, baseline: str | None) -> Manifest:
    if time is not None and time not in get_args(Timing):
        raise unknown("time", time, get_args(Timing))
    chosen = {"time": time or manifest.time, "baseline": baseline or manifest.baseline}
    return manifest.model_copy(update=chosen)


def _commands(folder: Path, manifest: Manifest, options: Mapping[str, object]) -> list[str]:
    """The commands that run the study, write this report and check its proofs."""
    given = [word for name, value in options.items() if value for word in (name, str(value))]
    report = shlex.join(["placebots", "report", str(folder), *given])
    return [manifest.command, report, shlex.join(["placebots", "check", str(folder)])]


def _write(folder: Path, files: Mapping[str, str | bytes]) -> None:
    """Write the files, and then remove those of an earlier report that this one does not have."""
    ours = [f"{PAGES}/boards-*.html"]
    ours += [f"tables/{name}{suffix}" for name in TABLES for suffix in (".csv", ".tex")]
    stems = [f"figures/{name}{number}" for name in plots.PLOTS for number in ("", "-[0-9]")]
    ours += [stem + suffix for stem in stems for suffix in plots.SUFFIXES]
    try:
        for name, data in files.items():
            (folder / name).parent.mkdir(exist_ok=True)
            save(folder / name, data.encode(errors="replace") if isinstance(data, str) else data)
        for pattern in ours:
            for path in folder.glob(pattern):
                if path.relative_to(folder).as_posix() not in files:
                    path.unlink()
    except OSError as error:
        raise InputError(f"{error.filename}: {error.strerror}") from None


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
