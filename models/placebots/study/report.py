"""A study's report: a summary, one page, and its tables and figures as files."""

import base64
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import jinja2
import pandas as pd

from placebots.formats.tables import aligned, csv_text, numeric_columns
from placebots.formats.text import StrPath, save
from placebots.solving.options import SHIFT
from placebots.study import analysis, plots
from placebots.study.latex import latex
from placebots.study.store import read_manifest
from placebots.study.table import load_runs
from placebots.values.errors import InputError, counted, positive

Table = list[dict[str, Any]]


def report(folder: StrPath, *, shift: float = SHIFT) -> str:
    """Write report.html, tables/ and figures/ into the folder, and return a summary."""
    folder, shift = Path(folder), positive("the shift", shift)
    stored = load_runs(folder)
    manifest, runs = read_manifest(folder), analysis.prepared(stored)
    tables, warnings = analysis.tables(runs, shift), _warnings(runs, len(manifest["runs"]))
    files = {"tables/runs.csv": _csv(stored.to_dict("records"))}
    for name, table in tables.items():
        files[f"tables/{name}.csv"] = _csv(table)
        files[f"tables/{name}.tex"] = latex(_shown(table)).encode() if table else b""
    for name in plots.PLOTS:
        files |= {
            f"figures/{name}{kind}": data for kind, data in plots.plot(name, runs, shift).items()
        }
    boards, limit = counted(runs["instance"].nunique(), "board"), runs["time_limit"].max()
    scope = f"{counted(len(runs), 'run')} on {boards}, time limit {limit:g} s"
    pages = jinja2.Environment(
        loader=jinja2.PackageLoader("placebots.study", "."),
        autoescape=True,
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
    )
    page = pages.get_template("report.html.jinja").render(
        scope=scope,
        warnings=warnings,
        tables={name: _by_rules(table) for name, table in tables.items()},
        numeric=numeric_columns,
        figures={n: base64.b64encode(files[f"figures/{n}.svg"]).decode() for n in plots.PLOTS},
        shift=f"{shift * 1000:g} ms",
        node_shift=analysis.NODE_SHIFT,
        machines=runs["machine"].value_counts().items(),
        versions=dict.fromkeys(v for line in runs["versions"].unique() for v in line.split("; ")),
        manifest=manifest,
    )
    _write(folder, files | {"report.html": page.encode(errors="replace")})

    parts = [f"Warning: {warning}" for warning in warnings]
    for name, title in (
        ("disagreements", "WRONG ANSWERS"),
        ("summary", "Results"),
        ("failures", "Failures"),
    ):
        for rules, rows in _by_rules(tables[name]).items():
            parts.append(
                f"{title}, {rules}:\n{aligned(rows[:21] if name == 'disagreements' else rows)}"
            )
    method = f"Time is the geometric mean of build + solve, shifted by {shift * 1000:g} ms."
    charge = "A run that is not proved is charged the limit."
    return "\n\n".join([*parts, f"{scope}.\n{method}\n{charge}\nReport: {folder / 'report.html'}"])


def _warnings(runs: pd.DataFrame, planned: int) -> list[str]:
    warnings = []
    if (machines := runs["machine"].nunique()) > 1:
        warnings.append(
            f"the runs come from {machines} different machines, so times may not compare."
        )
    if len(runs) < planned:
        warnings.append(
            f"only {len(runs)} of {planned} runs are done. Times are compared on the "
            f"{runs['paired'].sum()} whose board and seed every method has run."
        )
    return warnings


def _entry(name: str, value: object) -> str:
    if pd.isna(value):
        return "-"
    if not isinstance(value, float):
        return " ".join(str(value).split())
    if name == "value":
        return f"{value:.15g}"
    return f"{value:,.0f}" if value >= 100 else f"{value:.3g}"


def _shown(table: Table) -> list[list[str]]:
    return [list(table[0]), *([_entry(*item) for item in row.items()] for row in table)]


def _by_rules(table: Table) -> dict[str, list[Sequence[str]]]:
    parts: dict[str, list[Sequence[str]]] = {}
    if table:
        head, *rows = _shown(table)
        for rules, *row in rows:
            parts.setdefault(rules, [head[1:]]).append(row)
    return parts


def _csv(table: Table) -> bytes:
    rows = ([None if pd.isna(value) else value for value in row.values()] for row in table)
    return csv_text([list(table[0]), *rows]).encode(errors="replace") if table else b""


def _write(folder: Path, files: dict[str, bytes]) -> None:
    """An empty table has no file, nor keeps that of an earlier report."""
    try:
        for name, data in files.items():
            (folder / name).parent.mkdir(exist_ok=True)
            if data:
                save(folder / name, data)
            else:
                (folder / name).unlink(missing_ok=True)
    except OSError as error:
        raise InputError(f"{error.filename}: {error.strerror}") from None
