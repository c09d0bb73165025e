"""How the tables are shown to a reader: their columns, their digits and their footnotes."""

import math
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from placebots.study import analysis
from placebots.study.analysis import Row
from placebots.study.comparison import Charged, Comparison, Outcome
from placebots.text import counted

MAX_TEXT = 300  # characters of a reason; the CSV file has the rest
DAGGER = "†"
CHARGED = f"{DAGGER} Not all measured: at least one run in this mean is charged the time limit."

# Given a column's values, how each is written. All get the same decimals, so that they line up.
Style = Callable[[list[Any]], Callable[[Any], str]]


def text(_: list[Any]) -> Callable[[Any], str]:
    def written(value: object) -> str:
        line = " ".join(str(value).split())
        return line if len(line) <= MAX_TEXT else f"{line[:MAX_TEXT]}..."

    return written


def fixed(decimals: int) -> Style:
    return lambda _: lambda value: f"{value:,.{decimals}f}"


def measured(values: list[float]) -> Callable[[float], str]:
    """For times and their ratios: the smallest keeps two digits."""
    smallest = min((value for value in values if value > 0), default=1)
    decimals = 1 - math.floor(math.log10(smallest))
    return fixed(min(max(decimals, 2), 6))(values)


def timed(values: list[float]) -> Callable[[float], str]:
    """The mark goes first, so that the decimals still line up."""
    write = measured(values)
    return lambda value: DAGGER + write(value) if isinstance(value, Charged) else write(value)


def exact(values: list[float]) -> Callable[[float], str]:
    """No total of weights is rounded."""
    in_full = [np.format_float_positional(value) for value in values]
    decimals = max((len(number.partition(".")[2]) for number in in_full), default=0)
    return fixed(decimals)(values)


def probability(_: list[float]) -> Callable[[float], str]:
    return lambda p: "<0.001" if p < 0.001 else f"{p:.3f}"


whole = fixed(0)
percent = fixed(1)


@dataclass(frozen=True)
class Column:
    key: str  # in a row, and in the CSV file
    style: Style = text
    heading: str | None = None  # if it is not the key
    optional: bool = False  # left out if it has only zeros and blanks
    needs: str | None = None  # left out if the column with this key has only those


@dataclass(frozen=True)
class Shown:
    """A column, ready to be read."""

    heading: str
    is_numeric: bool
    entries: list[str]


@dataclass(frozen=True)
class Part:
    """What one table shows of one set of rules."""

    caption: str
    columns: list[Shown]
    notes: list[str]

    @property
    def rows(self) -> list[tuple[str, ...]]:
        return list(zip(*(column.entries for column in self.columns), strict=True))


def _no_columns(_: Comparison) -> list[Column]:
    return []


def _no_notes(_: Comparison, __: list[Row]) -> list[str]:
    return []


@dataclass(frozen=True)
class Table:
    rows: Callable[[Comparison], Iterator[Row]]
    columns: Sequence[Column]
    method_columns: Callable[[Comparison], list[Column]] = _no_columns
    notes: Callable[[Comparison, list[Row]], list[str]] = _no_notes

    def part(self, comparison: Comparison, rows: list[Row], limit: int) -> Part:
        """The first `limit` of the rows."""
        notes = self.notes(comparison, rows)
        if len(rows) > limit:
            notes.append(f"These are the first {limit:,} of {len(rows):,} rows; the CSV has all.")
        columns = shown([*self.columns, *self.method_columns(comparison)], rows[:limit])
        if has_marks(columns):
            notes.insert(0, CHARGED)
        return Part(comparison.rules, columns, notes)


def has_marks(columns: list[Shown]) -> bool:
    return any(DAGGER in entry for each in columns if each.is_numeric for entry in each.entries)


def shown(columns: Sequence[Column], rows: list[Row]) -> list[Shown]:
    found = []
    for column in columns:
        values = [None if pd.isna(row[column.key]) else row[column.key] for row in rows]
        if column.optional and not any(values):
            continue
        if column.needs and not any(row[column.needs] for row in rows):
            continue
        write = column.style([value for value in values if value is not None])
        entries = ["-" if value is None else write(value) for value in values]
        found.append(Shown(column.heading or column.key, column.style is not text, entries))
    return found


def _times_by_method(comparison: Comparison) -> list[Column]:
    """These are read across as well as down, so all have the same decimals."""
    write = timed([comparison.runs["charged"].min()])
    return [
        Column(analysis.time_column(label), lambda _: write, label) for label in comparison.methods
    ]


def _counts_by_method(comparison: Comparison) -> list[Column]:
    return [Column(analysis.count_column(label), whole, label) for label in comparison.methods]


def ranking_notes(comparison: Comparison, _: object = None) -> list[str]:
    notes = [f"{label} is not ranked: {why}." for label, why in comparison.unranked.items()]
    return notes + [f"{label} is left out: {why}." for label, why in comparison.absent.items()]


def _notes_on_missing(why: str) -> Callable[[Comparison, list[Row]], list[str]]:
    """No method is missing from a table without a reason."""

    def notes(comparison: Comparison, rows: list[Row]) -> list[str]:
        listed = {row["method"] for row in rows}
        missing = [label for label in comparison.ranked if label not in listed]
        own = [f"{why}: {', '.join(missing)}."] if missing else []
        return own + ranking_notes(comparison)

    return notes


def _test_notes(comparison: Comparison, rows: list[Row]) -> list[str]:
    role = "the baseline" if comparison.reference == comparison.baseline else "the best method"
    boards = counted(rows[0]["boards"], "board")
    return [f"Against {role}, {comparison.reference}, on {boards}.", *ranking_notes(comparison)]


def _gap_notes(comparison: Comparison, rows: list[Row]) -> list[str]:
    notes = []
    if any(row["open boards"] for row in rows):
        notes.append("On an open board the gap is to the best known placement, so it may be less.")
    if boards := max(row["closed on"] for row in rows):
        share = f"the mean share of the gap of {comparison.gap_baseline}"
        notes.append(f"Gap closed is {share}, over the {counted(boards, 'board')} with a gap.")
        notes += [
            f"For {row['formulation']} it is over {row['closed on']}."
            for row in rows
            if 0 < row["closed on"] < boards
        ]
    runs = comparison.runs
    is_wrong = runs["lp_bound_beaten"] | (runs["outcome"] == Outcome.WRONG)
    wrong = set(runs.loc[is_wrong, "formulation"])
    if names := [row["formulation"] for row in rows if row["formulation"] in wrong]:
        notes.append(f"These gave a wrong answer or an impossible bound: {', '.join(names)}.")
    return notes


METHOD = Column("method")
RUNS = Column("runs", whole)
BOARDS = Column("boards", whole)
TIME = Column("time (s)", timed)
INTERVAL = (
    Column("low", measured, "95% from", optional=True),
    Column("high", measured, "to", optional=True),
)
FAULTS = (METHOD, RUNS, Column("first on"), Column("why"))

TABLES = {
    "summary": Table(
        analysis.summary,
        [
            METHOD,
            TIME,
            Column("time / best", measured),
            *INTERVAL,
            RUNS,
            Column("proved", whole),
            Column("claimed", whole, optional=True),
            Column("feasible", whole, optional=True),
            Column("timed out", whole, optional=True),
            Column("wrong", whole, optional=True),
            Column("failed", whole, optional=True),
        ],
        notes=ranking_notes,
    ),
    "disagreements": Table(
        analysis.disagreements,
        [METHOD, Column("board"), Column("seed", whole), Column("value", exact), Column("why")],
    ),
    "wrong": Table(analysis.wrong_answers, FAULTS),
    "failures": Table(analysis.failures, FAULTS),
    "answers": Table(
        analysis.answers,
        [
            METHOD,
            Column("mean (%)", percent),
            Column("worst (%)", percent),
            Column("own time (s)", measured),
            RUNS,
            Column("legal", whole),
            Column("with a gap", whole),
        ],
    ),
    "significance": Table(
        analysis.significance,
        [
            METHOD,
            Column("time ratio", measured),
            *INTERVAL,
            Column("faster on", whole),
            Column("slower on", whole),
            Column("p (Holm)", probability),
        ],
        notes=_test_notes,
    ),
    "seeds": Table(
        analysis.seeds,
        [METHOD, BOARDS, Column("median", measured), *INTERVAL, Column("worst", measured)],
        notes=_notes_on_missing("No board with two seeds and a run that counts"),
    ),
    "nodes": Table(
        analysis.nodes,
        [
            METHOD,
            Column("node runs", whole),
            Column("nodes", fixed(1)),
            Column("nodes / best", measured),
            *INTERVAL,
        ],
        notes=_notes_on_missing("No finished run with a node count"),
    ),
    "sizes": Table(analysis.sizes, [Column("size"), BOARDS], _times_by_method, ranking_notes),
    "finished": Table(analysis.finished, [Column("size"), RUNS], _counts_by_method),
    "models": Table(
        analysis.models,
        [
            Column("size"),
            Column("formulation"),
            BOARDS,
            Column("variables", whole),
            Column("constraints", whole),
            Column("nonzeros", whole),
            Column("cuts", whole, "cuts added", optional=True),
        ],
    ),
    "gaps": Table(
        analysis.gaps,
        [
            Column("formulation"),
            Column("boards", whole, "proved boards"),
            Column("with no gap", whole, needs="boards"),
            Column("mean (%)", percent, needs="boards"),
            Column("worst (%)", percent, needs="boards"),
            Column("open boards", whole, optional=True),
            Column("mean to best known (%)", percent, needs="open boards"),
            Column("worst to best known (%)", percent, needs="open boards"),
            Column("gap closed (%)", percent, needs="closed on"),
        ],
        notes=_gap_notes,
    ),
    "families": Table(
        analysis.families,
        [
            METHOD,
            Column("family"),
            TIME,
            Column("time / best", measured),
            RUNS,
            Column("proved", whole),
        ],
        notes=ranking_notes,
    ),
    "boards": Table(
        analysis.boards,
        [
            Column("board"),
            Column("cells", whole),
            Column("status"),
            Column("value", exact),
            Column("bound", exact),
            Column("wrong", whole, optional=True),
            Column("longest check (s)", fixed(3)),
        ],
        _times_by_method,
    ),
}

# Scripts read the terminal's summary, so its columns are always the same.
TERMINAL_SUMMARY = Table(
    analysis.summary,
    [
        METHOD,
        RUNS,
        *(Column(key, whole) for key in ("proved", "claimed", "timed out", "wrong", "failed")),
        Column("time (s)", measured),
        Column("time / best", measured),
        Column("nodes", fixed(1)),
        Column("nodes / best", measured),
        Column("node runs", whole),
        Column("feasible", whole, optional=True),
    ],
    notes=ranking_notes,
)
