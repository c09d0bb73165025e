"""A study's report: web pages, tables and figures as files, and a summary for the terminal."""

import math
import re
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
from placebots.study.comparison import Comparison, Outcome, comparisons, scored
from placebots.study.layout import csv, latex
from placebots.study.publishing import anonymous
from placebots.study.runs import load_runs
from placebots.study.store import PAGES, REPORT, Manifest, Timing, add_readme, read_manifest
from placebots.text import counted

# However large a study is, these bound its report. The CSV files are always whole.
MAX_PANELS = 8  # sets of rules that get figures
MAX_ROWS = 500  # of a table in print, and on the page apart from the table of boards
MAX_TERMINAL_ROWS = 20

HOST = r"^host ([^;]*);? ?"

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
    if time is not None and time not in get_args(Timing):
        raise unknown("time", time, get_args(Timing))
    chosen = {name: value for name, value in [("time", time), ("baseline", baseline)] if value}
    manifest = Manifest(**anonymous(read_manifest(folder).model_dump() | chosen))
    hosts = stored["machine"].str.extract(HOST)[0].dropna().unique()
    stored = _anonymous(stored, list(hosts))
    if "jobs" not in stored:  # as are the hosts, that is so in a study of schema 1
        stored["jobs"] = int([1, *re.findall(r"--jobs (\d+)", manifest.command)][-1])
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
    figures, groups = {}, plots.groups_of(runs)
    for name in plots.PLOTS:
        drawn, figures[name] = plots.figure(name, compared[:MAX_PANELS], groups)
        files |= drawn

    title = manifest.title or "placebots study"
    board_pages, links = pages.board_pages(folder, title, compared)
    files |= board_pages
    shown["boards"] = [
        table.formatted(rules, len(links[rules])) for rules, table in tables["boards"].items()
    ]
    findings = [*map(winner, compared), *disturbance(runs), trust(runs)]
    warned, timed = warnings(runs, compared, manifest), timing(manifest, shift)
    options = {
        "--shift": shift != SHIFT and shift,
        "--time": time,
        "--baseline": anonymous(baseline),
    }
    given = [word for name, value in options.items() if value for word in (name, str(value))]
    files[REPORT] = pages.rendered(  # last, so that it links to nothing that is not written
        "report",
        runs=runs,
        links=links,
        title=title,
        scope=scope(runs),
        findings=findings,
        warnings=warned,
        timing=timed,
        tables=shown,
        figures=figures,
        undrawn=len(compared[MAX_PANELS:]),
        node_shift=NODE_SHIFT,
        manifest=manifest,
        options=shlex.join(given),
    )
    _write(folder, files)
    add_readme(folder)

    paragraphs = [f"Warning: {warning}" for warning in warned]
    results = {rules: for_terminal(table) for rules, table in tables["summary"].items()}
    for heading, by_rules, limit in [
        ("WRONG ANSWERS", tables["wrong"], MAX_TERMINAL_ROWS),
        ("Results", results, MAX_ROWS),
        ("Failures", tables["failures"], MAX_TERMINAL_ROWS),
    ]:
        for rules, table in by_rules.items():
            paragraphs.append(str(table.formatted(f"{heading}, {rules}", limit)))
    closing = [scope(runs), *timed, f"Report: {folder / REPORT}"]
    if len(hosts):
        closing.insert(
            -1,
            "An older placebots stored these runs with a host's name, and perhaps with paths. The "
            "report has neither. To publish the whole folder, run bench into a new one.",
        )
    return "\n\n".join([*paragraphs, "\n".join(findings), "\n".join(closing)])


def _anonymous(runs: pd.DataFrame, hosts: list[str]) -> pd.DataFrame:
    """Runs of schema 1 hold their host's name, and paths as the user wrote them."""
    texts = runs.select_dtypes(exclude=["number", "bool"]).map(anonymous, na_action="ignore")
    texts["machine"] = texts["machine"].str.replace(HOST, "", regex=True)
    texts["reason"] = texts["reason"].map(lambda reason: anonymous(reason, hosts))
    return runs.assign(**texts)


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
            totals = comparison.runs["outcome"].value_counts().items()
            causes = ", ".join(f"{counted(runs, 'run')} {UNPROVED[each]}" for each, runs in totals)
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


def disturbance(runs: pd.DataFrame) -> list[str]:
    if not (jobs := runs["jobs"].max()) > 1:
        return []
    said = f"Up to {jobs:.0f} runs went on at once on one machine, so they disturbed each other"
    return [f"{said}: these times name no winner for certain. Use --jobs 1 to compare times."]


def _lead(subject: str, label: str, comparison: Comparison) -> str:
    ratio, low, high = comparison.ratio(label, comparison.best)
    basis = "on one board" if math.isnan(low) else f"95% interval {_digits(low)} to {_digits(high)}"
    doubt = "" if low > 1 else ", so this may be chance"
    sentence = f"{subject} took {_digits(ratio)} times as long ({basis}{doubt})"
    runs = comparison.paired
    if charged := (~runs.loc[runs["label"] == label, "counts"]).sum():
        sentence += f", with {counted(charged, 'run')} charged the limit"
    return f"{sentence}."


def _digits(number: float) -> str:
    return f"{number:,.0f}" if number >= 100 else f"{number:#.3g}".removesuffix(".")


def trust(runs: pd.DataFrame) -> str:
    """How many answers were wrong, and how many are without a proof."""
    outcome = runs["outcome"]
    said = "No answer was wrong."
    if len(wrong := runs.loc[outcome == Outcome.WRONG, "label"]):
        said = f"Wrong: {counted(len(wrong), 'answer')}, from {', '.join(wrong.unique())}."
    claimed = (outcome == Outcome.CLAIMED).sum()
    stopped_short = (outcome == Outcome.TIMED_OUT) & (runs["status"] == Status.FEASIBLE)
    if unproved := claimed + (outcome == Outcome.FEASIBLE).sum() + stopped_short.sum():
        said += f" Unproved: {counted(unproved, 'answer')}"
        said += f", with {claimed:,} claimed to be final." if claimed else "."
    else:
        said += " No answer is unproved."
    failed = (outcome == Outcome.FAILED).sum()
    return f"{said} {counted(failed, 'run')} failed." if failed else said


def timing(manifest: Manifest, shift: float) -> list[str]:
    mean = f"Time is the geometric mean of build + solve, shifted by {shift * 1000:g} ms."
    charged = (
        "is neither proved nor an unrefuted claim" if manifest.time == "solver" else "is not proved"
    )
    return [mean, f'A run that {charged} is charged the limit (time = "{manifest.time}").']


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
