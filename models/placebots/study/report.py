"""A study's report: web pages, tables and figures as files, and a summary for the terminal."""

import shlex
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import get_args

import pandas as pd

from placebots.formats.tables import aligned, csv_text
from placebots.formats.text import StrPath, save
from placebots.study import headlines, pages, plots
from placebots.study.analysis import NODE_SHIFT, Row
from placebots.study.comparison import Comparison, comparisons, scored
from placebots.study.keys import Timing
from placebots.study.latex import latex
from placebots.study.layout import TABLES, TERMINAL_SUMMARY, Part, Table
from placebots.study.records import Manifest
from placebots.study.store import PAGES, REPORT, add_readme, read_manifest
from placebots.study.table import load_runs
from placebots.values.defaults import SHIFT
from placebots.values.errors import InputError, positive, unknown

# However large a study is, these bound its report. The CSV files are always whole.
MAX_PANELS = 8  # sets of rules that get figures
MAX_ROWS = 500  # of a table in print, and on the page apart from the table of boards
MAX_TERMINAL_ROWS = 20

FIGURE_KINDS = (".svg", ".pdf")

RowsByRules = dict[Comparison, list[Row]]  # without the rules that have no row


@dataclass(frozen=True)
class Drawn:
    """A figure under one set of rules."""

    rules: str
    stem: str = ""  # of its files
    panels: Sequence[bytes] = ()  # as SVG, for the page, where they stack on a phone
    why_not: str | None = None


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

    rows = {name: _rows(table, compared) for name, table in TABLES.items()}
    files = {"tables/runs.csv": _csv(stored)} | dict(_table_files(rows))
    figure_files, figures = _figures(runs, compared[:MAX_PANELS])
    files |= figure_files

    title = manifest.title or "placebots study"
    listed = pages.listings(compared)
    files |= pages.board_pages(folder, title, listed)
    parts = {name: _parts(TABLES[name], rows[name], MAX_ROWS) for name in TABLES}
    parts["boards"] = [
        TABLES["boards"].part(comparison, own, limit=len(listed[comparison.rules]))
        for comparison, own in rows["boards"].items()
    ]
    findings = [*map(headlines.winner, compared), headlines.trust(runs)]
    warnings = headlines.warnings(runs, compared, manifest)
    scope = headlines.scope(runs)
    timing = headlines.timing(manifest, shift)
    options = {"--shift": shift != SHIFT and shift, "--time": time, "--baseline": baseline}
    files[REPORT] = pages.front_page(  # last, so that it links to nothing that is not written
        runs,
        listed,
        title=title,
        scope=scope,
        findings=findings,
        warnings=warnings,
        timing=timing,
        tables=parts,
        figures=figures,
        undrawn=len(compared[MAX_PANELS:]),
        node_shift=NODE_SHIFT,
        manifest=manifest,
        commands=_commands(folder, manifest, options),
    )
    _write(folder, files)
    add_readme(folder, manifest)

    paragraphs = [
        *(f"Warning: {warning}" for warning in warnings),
        *_as_text("WRONG ANSWERS", _parts(TABLES["wrong"], rows["wrong"], MAX_TERMINAL_ROWS)),
        *_as_text("Results", _parts(TERMINAL_SUMMARY, rows["summary"], MAX_ROWS)),
        *_as_text("Failures", _parts(TABLES["failures"], rows["failures"], MAX_TERMINAL_ROWS)),
        "\n".join(findings),
        "\n".join([scope, *timing, f"Report: {folder / REPORT}"]),
    ]
    return "\n\n".join(paragraphs)


def _overridden(manifest: Manifest, time: str | None, baseline: str | None) -> Manifest:
    if time is not None and time not in get_args(Timing):
        raise unknown("time", time, get_args(Timing))
    chosen = {"time": time or manifest.time, "baseline": baseline or manifest.baseline}
    return manifest.model_copy(update=chosen)


def _commands(folder: Path, manifest: Manifest, options: Mapping[str, object]) -> list[str]:
    """Those that make this very report, and check what it rests on."""
    given = [word for name, value in options.items() if value for word in (name, str(value))]
    report = shlex.join(["placebots", "report", str(folder), *given])
    return [manifest.command, report, shlex.join(["placebots", "check", str(folder)])]


def _rows(table: Table, compared: list[Comparison]) -> RowsByRules:
    return {comparison: rows for comparison in compared if (rows := list(table.rows(comparison)))}


def _parts(table: Table, rows: RowsByRules, limit: int) -> list[Part]:
    return [table.part(comparison, own, limit) for comparison, own in rows.items()]


def _as_text(title: str, parts: list[Part]) -> Iterator[str]:
    for part in parts:
        headings = [column.heading for column in part.columns]
        yield "\n".join([f"{title}, {part.caption}:", aligned([headings, *part.rows]), *part.notes])


def _table_files(rows: dict[str, RowsByRules]) -> Iterator[tuple[str, bytes]]:
    """An empty table has no file."""
    for name, by_rules in rows.items():
        if by_rules:
            flat = [{"rules": each.rules} | row for each, own in by_rules.items() for row in own]
            yield f"tables/{name}.csv", _csv(pd.DataFrame(flat, dtype=object))
            source = latex(_parts(TABLES[name], by_rules, MAX_ROWS))
            yield f"tables/{name}.tex", source.encode(errors="replace")


def _csv(table: pd.DataFrame) -> bytes:
    entries = table.astype(object).where(table.notna(), None)
    return csv_text([table.columns, *entries.itertuples(index=False)]).encode(errors="replace")


def _figures(
    runs: pd.DataFrame, compared: list[Comparison]
) -> tuple[dict[str, bytes], dict[str, list[Drawn]]]:
    """The files of each figure, and what the page shows of it. An empty figure has no file."""
    groups = plots.groups_of(runs)
    files = {}

    def add(name: str, stem: str, panels: list[plots.Panel]) -> None:
        for suffix, data in plots.plot(name, panels, FIGURE_KINDS).items():
            files[stem + suffix] = data

    figures: dict[str, list[Drawn]] = {name: [] for name in plots.PLOTS}
    for name, drawn in figures.items():
        all_panels = []
        for number, comparison in enumerate(compared, 1):
            if lack := plots.why_empty(name, comparison):
                drawn.append(Drawn(comparison.rules, why_not=lack))
                continue
            panels = list(plots.panels_of(name, comparison, groups))
            all_panels += panels
            stem = f"figures/{name}-{number}" if len(compared) > 1 else f"figures/{name}"
            add(name, stem, panels)
            apart = [files[f"{stem}.svg"]]
            if len(panels) > 1:
                apart = [plots.plot(name, [panel], (".svg",))[".svg"] for panel in panels]
            drawn.append(Drawn(comparison.rules, stem, apart))
        if all_panels and len(compared) > 1:
            add(name, f"figures/{name}", all_panels)
    return files, figures


def _write(folder: Path, files: dict[str, bytes]) -> None:
    """Write the files, and then remove those of an earlier report that this one does not have."""
    ours = [f"{PAGES}/boards-*.html"]
    ours += [f"tables/{name}{suffix}" for name in TABLES for suffix in (".csv", ".tex")]
    stems = [f"figures/{name}{number}" for name in plots.PLOTS for number in ("", "-[0-9]")]
    ours += [stem + suffix for stem in stems for suffix in FIGURE_KINDS]
    try:
        for name, data in files.items():
            (folder / name).parent.mkdir(exist_ok=True)
            save(folder / name, data)
        for pattern in ours:
            for path in folder.glob(pattern):
                if path.relative_to(folder).as_posix() not in files:
                    path.unlink()
    except OSError as error:
        raise InputError(f"{error.filename}: {error.strerror}") from None
