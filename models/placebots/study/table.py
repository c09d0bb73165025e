"""Stored runs as a DataFrame."""

import hashlib
import json
from collections import defaultdict
from pathlib import Path

import pandas as pd

from placebots.formats.text import StrPath
from placebots.lab.compare import lp_gap
from placebots.study.records import Record, rules_name, without_weights
from placebots.study.store import read_manifest, read_runs
from placebots.values.errors import InputError

NUMBERS = (
    *("value", "bound", "lp_bound", "lp_gap", "solver_bound", "nodes"),
    *("best_value", "best_bound", "gap"),
)


def load_runs(folder: StrPath, *, superseded: bool = False) -> pd.DataFrame:
    r"""Read the runs of a study, as `bench` last saw it.

    Parameters
    ----------
    folder : path
        The folder that `bench` wrote.
    superseded : bool
        Whether to add the runs that were done again or are no longer in the study.

    Returns
    -------
    pandas.DataFrame
        One row per run, with the fields of ``runs.jsonl`` as columns. ``seconds`` is build +
        solve, and ``instance`` stands for a board with its rules. ``best_value`` and
        ``best_bound`` are the best that any run on the instance reached and proved, and ``gap``
        is the run's distance from that bound, as a share of it. ``refuted`` marks an unproved
        claim that another run's placement shows to be false.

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
    order = {key: place for place, key in enumerate(read_manifest(Path(folder)).runs)}
    runs, _ = read_runs(Path(folder))
    latest = {run["key"]: run for run in runs if run["key"] in order}

    rows = []
    by_instance = defaultdict(list)
    for run in sorted(runs, key=lambda run: order.get(run["key"], -1)):
        is_current = run is latest.get(run["key"])
        if is_current or superseded:
            row = _flat(run | {"superseded": not is_current})
            rows.append(row)
            by_instance[row["instance"]].append((run, row))
    if not rows:
        raise InputError(f"{folder} holds no finished run yet")

    for pairs in by_instance.values():
        minimises = without_weights(pairs[0][0]["rules"]).goal == "guard"
        _add_gaps([row for _, row in pairs], minimises)
    table = pd.DataFrame(rows).astype(dict.fromkeys(NUMBERS, float))
    for column in ("threads", "params"):  # last, so that the older columns keep their places
        table[column] = table.pop(column)
    return table


def _flat(run: Record) -> Record:
    """With text or a number in place of each inner table."""
    phases = run["seconds"]
    instance = json.dumps([run["board"], run["rules"]])
    return run | {
        "rules": rules_name(run["rules"], run["weights_file"]),
        "instance": hashlib.sha256(instance.encode()).hexdigest()[:16],
        "machine": "; ".join(f"{name} {value}" for name, value in run["machine"].items()),
        "versions": "; ".join(f"{name} {version}" for name, version in run["versions"].items()),
        "seconds": phases["build"] + phases["solve"],
        **{f"{phase}_seconds": seconds for phase, seconds in phases.items()},
        "threads": run.get("threads", 1),
        "params": ", ".join(f"{name}={value}" for name, value in run.get("params", {}).items()),
    }


def _add_gaps(rows: list[Record], minimises: bool) -> None:
    """Set each run on one instance against all that is known of that instance."""
    # Only a legal placement has a value, and only a checked certificate gives a bound.
    values = [row["value"] for row in rows if row["value"] is not None]
    bounds = [row["bound"] for row in rows if row["bound"] is not None]
    if minimises:
        best_value = min(values, default=None)
        best_bound = max(bounds, default=None)
    else:
        best_value = max(values, default=None)
        best_bound = min(bounds, default=None)
    sense = -1 if minimises else 1
    optimum = best_value if best_value == best_bound else None

    for row in rows:
        says_final = row["claimed"] in ("optimal", "infeasible")
        is_open = row["status"] == "feasible" or (
            row["status"] == "unknown" and row["claimed"] == "infeasible"
        )
        row["lp_gap"] = lp_gap(row["lp_bound"], optimum, sense)
        row["best_value"] = best_value
        row["best_bound"] = best_bound
        row["gap"] = lp_gap(row["value"], best_bound, -sense)
        row["refuted"] = says_final and is_open and row["value"] != best_value
