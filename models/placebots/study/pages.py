"""The report's web pages: the front page, and those that show each board with its runs."""

import base64
import io
import re
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import cache
from pathlib import Path
from typing import Any

import jinja2
import numpy as np
import pandas as pd
from PIL import Image, ImageColor

from placebots.errors import InputError
from placebots.io.arrays import as_grid
from placebots.model.board import GRASS, OPEN, PIN, WALL, Board, Cell
from placebots.model.claim import Status
from placebots.study.comparison import Charged, Comparison, Outcome
from placebots.study.layout import DAGGER, Column, Table, exact, fixed, integer, timed
from placebots.study.records import Record
from placebots.study.store import PAGES, board_file, proof_file, read_board, read_result

MAX_LISTED_RUNS = 30_000  # on all the boards' pages together; the CSV files have every run
BOARDS_PER_PAGE = 20
MAX_DRAWN_CELLS = 4_000_000
MAX_DRAWN_FAULTS = 6  # on one board

ROBOT = 0
COLOURS = {OPEN: "white", PIN: "white", GRASS: "#cfe3c1", WALL: "#7d7d7d", ROBOT: "#d55e00"}
MAX_DETAILED = 40  # cells a side; a larger board has no grid or clues, and robots fill their cells
MAX_PIXELS = 400  # a side; a larger board is sampled


@dataclass(frozen=True)
class Sketch:
    """A board as an image with a pixel for each cell, and what the page draws on top of it."""

    board: Board
    png: str  # in base 64
    is_detailed: bool
    robots: Sequence[Cell]
    faults: Sequence[Cell]


def sketch(board: Board, placement: Sequence[Cell], faults: Sequence[Cell] = ()) -> Sketch:
    grid = as_grid(board).copy()
    is_detailed = max(grid.shape) <= MAX_DETAILED
    if placement and not is_detailed:
        rows, cols = np.transpose(placement)
        grid[rows, cols] = ROBOT

    shades = np.zeros(256, np.uint8)
    shades[list(COLOURS)] = range(len(COLOURS))
    step = 1 + (max(grid.shape) - 1) // MAX_PIXELS
    image = Image.fromarray(shades[grid[::step, ::step]])
    image.putpalette([part for colour in COLOURS.values() for part in ImageColor.getrgb(colour)])
    file = io.BytesIO()
    image.save(file, "PNG")
    png = base64.b64encode(file.getvalue()).decode()
    return Sketch(board, png, is_detailed, placement if is_detailed else (), faults)


@dataclass(frozen=True)
class Listing:
    """One board under one set of rules, with its runs."""

    runs: list[Record]
    page: int

    @property
    def link(self) -> str:
        return f"{PAGES}/{_page_name(self.page)}#{self.runs[0]['instance']}"


@dataclass(frozen=True)
class StoredPlacement:
    key: str  # of the run whose result holds it
    field: str
    found_by: str = ""


def _page_name(number: int) -> str:
    return f"boards-{number}.html"


def listings(comparisons: list[Comparison]) -> dict[str, list[Listing]]:
    """For each set of rules, its first boards: as many as fit in its share of the listed runs."""
    share = MAX_LISTED_RUNS // len(comparisons)
    found: dict[str, list[Listing]] = {}
    count = 0
    for comparison in comparisons:
        runs = comparison.runs
        sizes = runs.groupby("instance", sort=False).size()
        runs_before = sizes.cumsum() - sizes
        by_board: dict[str, list[Record]] = {
            board: [] for board in sizes.index[runs_before <= share]
        }
        for run in runs[runs["instance"].isin(by_board.keys())].to_dict("records"):
            by_board[run["instance"]].append(run)
        found[comparison.rules] = []
        for own in by_board.values():
            found[comparison.rules].append(Listing(own, page=1 + count // BOARDS_PER_PAGE))
            count += 1
    return found


@cache
def _templates() -> jinja2.Environment:
    templates = jinja2.Environment(
        loader=jinja2.PackageLoader("placebots.study"),
        autoescape=True,
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    templates.filters["base64"] = lambda data: base64.b64encode(data).decode()
    templates.globals |= {"board_file": board_file, "proof_file": proof_file}
    return templates


def _rendered(template: str, **context: Any) -> str:
    return _templates().get_template(template).render(context)


def front_page(runs: pd.DataFrame, listed: Mapping[str, list[Listing]], **context: Any) -> str:
    versions = (version for line in runs["versions"].unique() for version in line.split("; "))
    return _rendered(
        "report.html.jinja",
        links={
            rules: {listing.runs[0]["name"]: listing.link for listing in own}
            for rules, own in listed.items()
        },
        machines=runs["machine"].value_counts().to_dict(),
        versions=list(dict.fromkeys(versions)),
        threads=runs["threads"].max(),
        first_ended=_readable(runs["ended"].min()),
        last_ended=_readable(runs["ended"].max()),
        **context,
    )


def _readable(moment: str) -> str:
    return moment.replace("T", " ").replace("+00:00", " UTC")


def board_pages(
    folder: Path, title: str, listed: Mapping[str, list[Listing]]
) -> Iterator[tuple[str, str]]:
    """Each page's name and content."""
    pages: dict[int, list[Listing]] = {}
    for own in listed.values():
        for listing in own:
            pages.setdefault(listing.page, []).append(listing)
    names = {number: _page_name(number) for number in pages}
    for number, own in pages.items():
        content = _rendered(
            "boards.html.jinja",
            title=title,
            previous=names.get(number - 1),
            following=names.get(number + 1),
            boards=[_section(folder, listing.runs) for listing in own],
        )
        yield f"{PAGES}/{names[number]}", content


def _section(folder: Path, runs: list[Record]) -> dict[str, Any]:
    best = _best_placement(runs)
    wrong = {(run["label"], run["why"]): run for run in runs if run["outcome"] == Outcome.WRONG}
    return {
        "first": runs[0],
        "best": best,
        "sketch": _sketch(folder, runs[0], best),
        "part": _table_of_runs(runs).formatted(),
        "proofs": [f"../{proof_file(run['key'])}" for run in runs],
        "wrong": [
            (run, _sketch(folder, run, StoredPlacement(run["key"], "placement"), run["why"]))
            for run in list(wrong.values())[:MAX_DRAWN_FAULTS]
        ],
        "undrawn": max(len(wrong) - MAX_DRAWN_FAULTS, 0),
    }


def _table_of_runs(runs: list[Record]) -> Table:
    values = {key: [run[key] for run in runs] for key in runs[0]}
    seconds = [run["seconds"] if run["counts"] else Charged(run["seconds"]) for run in runs]
    columns = [
        Column("method", values["label"]),
        Column("outcome", values["outcome"]),
        Column("time (s)", seconds, timed),
        Column("seed", values["seed"], integer),
        Column("value", values["value"], exact),
        Column("bound", values["bound"], exact),
        Column("check (s)", values["verify_seconds"], fixed(3)),
        Column("nodes", values["nodes"], integer, optional=True),
        Column("why", values["why"], optional=True),
    ]
    note = f"{DAGGER} In every mean, this run is charged the time limit in place of this time."
    return Table(columns, dagger_note=note)


def _best_placement(runs: list[Record]) -> StoredPlacement | None:
    for run in runs:
        if run["value"] == run["best_value"]:
            return StoredPlacement(run["key"], "placement", f"{run['label']}, seed {run['seed']}")
    for run in runs:
        if run["better_value"] == run["best_value"]:
            return StoredPlacement(run["key"], "better", "the prover")
    return None


def _sketch(
    folder: Path, run: Record, stored: StoredPlacement | None, fault: str = ""
) -> Sketch | str:
    """The picture, or why there is none. A lost file must not cost the whole report."""
    if run["rows"] * run["cols"] > MAX_DRAWN_CELLS:
        return "The board is too large to draw."
    try:
        board = read_board(folder, run["board"])
    except InputError:
        return "The board's file is missing or damaged."
    if stored is None:
        return sketch(board, ())
    try:
        result = read_result(folder, stored.key)
        if result[stored.field] is None:
            is_denial = run["claimed"] == Status.INFEASIBLE
            return f"It gave no placement{'' if is_denial else ' that lies on the map'}."
        robots = [(int(row), int(col)) for row, col in result[stored.field]]
        return sketch(board, robots, _cells_named(str(fault), result["rules"]))
    except (ValueError, TypeError, LookupError):
        return "The file with the placement is missing or damaged."


def _cells_named(fault: str, rules: Record) -> list[Cell]:
    """The cells that a rejection by the verifier names, directly or by their region."""
    cells = re.findall(r"\((\d+), (\d+)\)", fault)
    if region := re.match(r"region (\d+)", fault):
        cells = rules["regions"][int(region[1]) - 1]["cells"]
    return [(int(row), int(col)) for row, col in cells]
