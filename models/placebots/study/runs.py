"""`load_runs`: a study's runs as a DataFrame, with gaps to the best known values and bounds."""

import hashlib
import json
from collections import defaultdict
from pathlib import Path

import pandas as pd

from placebots.errors import InputError, unknown
from placebots.io.files import StrPath
from placebots.lab.compare import gap_closed, is_beaten, lp_gap
from placebots.model.claim import Status
from placebots.model.rules import Goal
from placebots.study.store import Record, read_manifest, read_runs, rules_name, without_tables

OWN_ROWS = ("own_rows_proved", "own_rows_used", "own_rows_refuted", "own_rows_undecided")
ADDED_LATER = dict.fromkeys(["better_value", "proof_steps", "cuts"]) | {
    "tolerance": 0,
    "threads": 1,
}
NUMBERS = (
    *(*OWN_ROWS, "proof_steps", "cuts"),
    *("value", "bound", "lp_bound", "lp_gap", "solver_bound", "nodes"),
    *("better_value", "best_value", "best_bound", "gap", "lp_gap_best", "gap_closed"),
)


def load_runs(
    folder: StrPath, *, superseded: bool = False, baseline: str | None = None
) -> pd.DataFrame:
    r"""Read the runs of a study, as `bench` last saw it.

    Parameters
    ----------
    folder : path
        The folder that `bench` wrote.
    superseded : bool
        Whether to add the runs that were done again or are no longer in the study.
    baseline : str, optional
        The method whose LP gap ``gap_closed`` is a share of, in place of the study's ``baseline``.
        If that has no LP bound under a set of rules, the first formulation serves there.

    Returns
    -------
    pandas.DataFrame
        One row per run, with the fields of ``runs.jsonl`` as columns. ``seconds`` is build +
        solve, and ``instance`` stands for a board with its rules. ``best_value`` and
        ``best_bound`` are the best value and proved bound known for the instance, and ``gap``
        is the run's distance from that bound, as a share of it. ``refuted`` marks an unproved
        claim that another run's placement shows to be false. ``lp_gap`` is measured to a proved
        optimum, and ``lp_gap_best`` and ``gap_closed`` to ``best_value``.

    Raises
    ------
    InputError
        If the folder holds no study or no finished run, or a line is damaged.

    Examples
    --------
    >>> import pathlib, placebots
    >>> text = 'methods = ["matching"]\ngenerate = {family = "open", sizes = [2, 3]}'
    >>> _ = pathlib.Path("study.toml").write_text(text)
    >>> _ = placebots.bench("study.toml", "results")
    >>> placebots.load_runs("results")[["name", "status", "value"]]
           name   status  value
    0  open 2×2  optimal    2.0
    1  open 3×3  optimal    3.0
    """
    manifest = read_manifest(Path(folder))
    order = {key: place for place, key in enumerate(manifest.runs)}
    runs, _ = read_runs(Path(folder))
    latest = {run["key"]: run for run in runs if run["key"] in order}

    rows = []
    by_instance = defaultdict(list)
    for run in sorted(runs, key=lambda run: order.get(run["key"], -1)):
        is_current = run is latest.get(run["key"])
        if is_current or superseded:
            row = _flat(run | {"superseded": not is_current})
            rows.append(row)
            by_instance[row["instance"], without_tables(run["rules"]).aim].append(row)
    if not rows:
        raise InputError(f"{folder} holds no finished run yet")
    if baseline is not None and baseline not in (methods := {row["method"] for row in rows}):
        raise unknown("baseline", baseline, sorted(methods))

    baselines: dict[str, str] = {}  # for each set of rules, whose LP gap the others may close
    for row in rows:
        if row["lp_bound"] is not None and not row["superseded"]:
            is_chosen = row["method"] == (baseline or manifest.baseline)
            if is_chosen or row["rules"] not in baselines:
                baselines[row["rules"]] = row["method"]
    for (_, goal), own in by_instance.items():
        _add_gaps(own, goal, baselines.get(own[0]["rules"]))
    return pd.DataFrame(rows).astype(dict.fromkeys(NUMBERS, float))


def _flat(run: Record) -> Record:
    """The run with text or numbers in place of each nested dict."""
    phases = run["seconds"]
    instance = json.dumps([run["board"], run["rules"]])
    return run | {
        **{name: run.get(name, usual) for name, usual in ADDED_LATER.items()},
        "rules": rules_name(run),
        "instance": hashlib.sha256(instance.encode()).hexdigest()[:16],
        "machine": "; ".join(f"{name} {value}" for name, value in run["machine"].items()),
        "versions": "; ".join(f"{name} {version}" for name, version in run["versions"].items()),
        "seconds": phases["build"] + phases["solve"],
        **{f"{phase}_seconds": seconds for phase, seconds in phases.items()},
        **_own_rows(run.get("own_rows")),
        "params": ", ".join(f"{name}={value}" for name, value in run.get("params", {}).items()),
    }


def _own_rows(own: Record | None) -> Record:
    if own is None:
        return dict.fromkeys(["own_rows", *OWN_ROWS])
    counts = own | {"refuted": len(own["refuted"])}
    words = [column.removeprefix("own_rows_") for column in OWN_ROWS]
    text = ", ".join(f"{counts[word]} {word}" for word in words)
    return {"own_rows": text} | {f"own_rows_{word}": counts[word] for word in words}


def _add_gaps(rows: list[Record], goal: Goal, baseline: str | None) -> None:
    """Add to the runs on one instance its best value and bound, and their gaps to those."""
    # Only a legal placement has a value, and only a checked certificate gives a bound.
    values = [row[key] for row in rows for key in ("value", "better_value") if row[key] is not None]
    bounds = [row["bound"] for row in rows if row["bound"] is not None]
    best, tightest = (min, max) if goal.minimises else (max, min)
    best_value, best_bound = best(values, default=None), tightest(bounds, default=None)
    optimum = best_value if best_value == best_bound else None
    relaxed = (row for row in rows if row["method"] == baseline and not row["superseded"])
    start = next((row["lp_bound"] for row in relaxed if row["lp_bound"] is not None), None)

    for row in rows:
        row["lp_gap"] = lp_gap(row["lp_bound"], optimum, goal.sense)
        row["best_value"] = best_value
        row["best_bound"] = best_bound
        row["gap"] = lp_gap(row["value"], best_bound, -goal.sense)
        row["refuted"] = best_value is not None and _is_refuted(row, best_value)
        row["lp_gap_best"] = lp_gap(row["lp_bound"], best_value, goal.sense)
        row["gap_closed"] = gap_closed(row["lp_bound"], start, best_value, goal.sense)
        row["gap_baseline"] = baseline
        row["lp_bound_beaten"] = is_beaten(row["lp_bound"], best_value, goal.sense)


def _is_refuted(row: Record, best_value: float) -> bool:
    if row["status"] == Status.FEASIBLE and row["claimed"] == Status.OPTIMAL:
        return bool(abs(row["value"] - best_value) > row["tolerance"])
    return bool(row["status"] == Status.UNKNOWN and row["claimed"] == Status.INFEASIBLE)
