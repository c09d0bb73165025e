"""The list of robots that is handed over, as CSV."""

from placebots.formats.tables import csv_text
from placebots.formats.text import StrPath, save
from placebots.values.result import Result


def save_positions(result: Result, path: StrPath) -> None:
    robots = zip(result.placement or (), result.positions or (), strict=True)
    rows = [("row", "col", "x", "y"), *((*cell, *position) for cell, position in robots)]
    save(path, csv_text(rows).encode())
