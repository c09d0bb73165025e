"""Stored runs as a DataFrame."""

import hashlib
import json
from pathlib import Path
from typing import Any

import pandas as pd

from placebots.formats.text import StrPath
from placebots.lab.compare import lp_gap
from placebots.study.store import MANIFEST, read_manifest, read_runs
from placebots.values.errors import InputError
from placebots.values.rules import Rules


def load_runs(folder: StrPath, *, superseded: bool = False) -> pd.DataFrame:
    """One row per run of the study as `bench` last saw it; `superseded` adds the older runs."""
    if not Path(folder, MANIFEST).is_file():
        raise InputError(f"{folder} has no {MANIFEST}: it is not a folder that bench wrote")
    order = {key: at for at, key in enumerate(read_manifest(Path(folder))["runs"])}
    runs = read_runs(Path(folder))[0]
    latest = {run["key"]: run for run in runs if run["key"] in order}
    marked = [run | {"superseded": run is not latest.get(run["key"])} for run in runs]
    kept = [run for run in marked if superseded or not run["superseded"]]
    if not kept:
        raise InputError(f"{folder} holds no finished run yet")
    rows = [_flat(run) for run in sorted(kept, key=lambda run: order.get(run["key"], -1))]
    optimum = {r["instance"]: r["value"] for r in rows if r["status"] == "optimal"}
    for row in rows:
        row["lp_gap"] = lp_gap(row["lp_bound"], optimum.get(row["instance"]))
    numbers = ("value", "bound", "lp_bound", "lp_gap", "solver_bound", "nodes")
    return pd.DataFrame(rows).astype(dict.fromkeys(numbers, float))


def _flat(run: dict[str, Any]) -> dict[str, Any]:
    times, rules = run["seconds"], run["rules"]
    named: dict[str, Any] = rules | ({"weights": []} if "weights" in rules else {})
    return run | {
        "rules": f"{Rules(**named)} {run['weights_file'] or ''}".strip(),
        "instance": hashlib.sha256(json.dumps([run["board"], rules]).encode()).hexdigest()[:16],
        "machine": "; ".join(f"{name} {value}" for name, value in run["machine"].items()),
        "versions": "; ".join(f"{name} {version}" for name, version in run["versions"].items()),
        "seconds": times["build"] + times["solve"],
        **{f"{phase}_seconds": time for phase, time in times.items()},
    }
