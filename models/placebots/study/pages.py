"""The report's web pages: the front page, and those that show each board with its runs."""

import base64
import io
import re
from collections import defaultdict
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import jinja2
import numpy as np
import pandas as pd
from PIL import Image, ImageColor

from placebots.io.arrays import as_grid
from placebots.model.board import GRASS, OPEN, PIN, WALL, Board, Cell
from placebots.model.claim import Status
from placebots.study.comparison import Charged, Comparison, Outcome
from placebots.study.layout import DAGGER, Table
from placebots.study.store import PAGES, Record, board_file, proof_file, read_board, read_result

MAX_LISTED_RUNS = 30_000  # on all the boards' pages together; the CSV files have every run
BOARDS_PER_PAGE = 20
MAX_DRAWN_CELLS = 4_000_000
MAX_DRAWN_FAULTS = 6  # on one board

ROBOT = 0
COLOURS = {OPEN: "white", PIN: "white", GRASS: "#cfe3c1", WALL: "#7d7d7d", ROBOT: "#d55e00"}
MAX_DETAILED = 40  # cells a side; a larger board has no grid or clues, and robots fill their cells
MAX_PIXELS = 400  # a side; a larger board is sampled

Sketch = dict[str, Any]

TEMPLATES = jinja2.Environment(
    loader=jinja2.PackageLoader("placebots.study"),
    autoescape=True,
    undefined=jinja2.StrictUndefined,
    trim_blocks=True,
    lstrip_blocks=True,
)
TEMPLATES.filters["base64"] = lambda data: base64.b64encode(data).decode()
TEMPLATES.filters["parts"] = re.compile(r"(?<=[_:/])").split  # where a long name may wrap
TEMPLATES.globals["board_file"] = board_file


def sketch(board: Board, placement: Sequence[Cell], faults: Sequence[Cell] = ()) -> Sketch:
    """A board as an image with a pixel for each cell, and what the page draws on top of it."""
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
    png = file.getvalue()
    return {
        "board": board,
        "png": png,
        "robots": placement if is_detailed else None,
        "faults": faults,
    }


def board_pages(
    folder: Path, title: str, comparisons: list[Comparison]
) -> tuple[dict[str, str], dict[str, dict[str, str]]]:
    """The pages by their names, and under each set of rules the link to each board that they show.

    Each set shows its first boards, as many as fit in its share of the listed runs.
    """
    boards: list[list[Record]] = []
    for comparison in comparisons:
        instances = comparison.runs["instance"]
        shown = instances.isin(instances[: MAX_LISTED_RUNS // len(comparisons)])
        by_board = defaultdict(list)
        for run in comparison.runs[shown].to_dict("records"):
            by_board[run["instance"]].append(run)
        boards += by_board.values()

    pages = {}
    links: dict[str, dict[str, str]] = defaultdict(dict)
    starts = range(0, len(boards), BOARDS_PER_PAGE)
    for number, start in enumerate(starts, 1):
        name = f"{PAGES}/boards-{number}.html"
        own = boards[start : start + BOARDS_PER_PAGE]
        sections = [_section(folder, runs) for runs in own]
        pages[name] = rendered("boards", title=title, page=number, of=len(starts), boards=sections)
        for first, *_ in own:
            links[first["rules"]][first["name"]] = f"{name}#{first['instance']}"
    return pages, links


def rendered(template: str, **context: Any) -> str:
    return TEMPLATES.get_template(f"{template}.html.jinja").render(context)


def _section(folder: Path, runs: list[Record]) -> dict[str, Any]:
    """What a page shows of one board. The prover's placement is stored as a run's `better`."""
    finder = next((run for run in runs if run["value"] == run["best_value"]), None)
    beaten = next((run for run in runs if run["better_value"] == run["best_value"]), None)
    field = "placement" if finder else "better" if beaten else None
    wrong = {(run["label"], run["why"]): run for run in runs if run["outcome"] == Outcome.WRONG}
    return {
        "first": runs[0],
        "found_by": f"{finder['label']}, seed {finder['seed']}"
        if finder
        else beaten and "the prover",
        "sketch": _sketch(folder, finder or beaten or runs[0], field),
        "part": _table_of_runs(runs).formatted(),
        "proofs": [f"../{proof_file(run['key'])}" for run in runs],
        "wrong": [
            (run, _sketch(folder, run, "placement", run["why"]))
            for run in list(wrong.values())[:MAX_DRAWN_FAULTS]
        ],
        "undrawn": max(len(wrong) - MAX_DRAWN_FAULTS, 0),
    }


def _table_of_runs(runs: list[Record]) -> Table:
    values = {key: [run[key] for run in runs] for key in runs[0]}
    columns = {
        "method": values["label"],
        "seed": values["seed"],
        "outcome": values["outcome"],
        "time (s)": [run["seconds"] if run["counts"] else Charged(run["seconds"]) for run in runs],
        **{key: values[key] for key in ("value", "bound")},
        "check (s)": values["verify_seconds"],
        "nodes": [None if pd.isna(count) else round(count) for count in values["nodes"]],
        "why": values["why"],
    }
    note = f"{DAGGER} In every mean, this run is charged the time limit in place of this time."
    return Table(columns, dagger_note=note)


def _sketch(folder: Path, run: Record, field: str | None, fault: str = "") -> Sketch | str:
    """A picture of a field of the run's result, or why there is none."""
    if run["rows"] * run["cols"] > MAX_DRAWN_CELLS:
        return "The board is too large to draw."
    try:
        board = read_board(folder / board_file(run["board"]))
        if field is None:
            return sketch(board, ())
        result = read_result(folder / proof_file(run["key"]))
        if result[field] is None:
            is_denial = run["claimed"] == Status.INFEASIBLE
            return f"It gave no placement{'' if is_denial else ' that lies on the map'}."
        robots = [(int(row), int(col)) for row, col in result[field]]
        return sketch(board, robots, _cells_named(str(fault), result["rules"]))
    except (ValueError, TypeError, LookupError):  # a lost file must not cost the whole report
        return "The file with the board or the placement is missing or damaged."


def _cells_named(fault: str, rules: Record) -> list[Cell]:
    """The cells that a rejection by the verifier names, directly or by their region."""
    cells = re.findall(r"\((\d+), (\d+)\)", fault)
    if region := re.match(r"region (\d+)", fault):
        cells = rules["regions"][int(region[1]) - 1]["cells"]
    return [(int(row), int(col)) for row, col in cells]
