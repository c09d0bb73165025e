"""Prove the entries of manifest.toml again: python instances/prove.py [NAME ...]

The exit code is 1 if a result contradicts the table, and otherwise 3 if an optimum that the table
states was not proved in time.
"""

import argparse
import json
import math
import sys
import time
import tomllib
from enum import StrEnum
from pathlib import Path
from typing import Any

import placebots

FOLDER = Path(__file__).parent
Entry = dict[str, Any]


class Finding(StrEnum):
    CONFIRMED = "confirmed"
    OPEN = "still open"
    IMPROVED = "improves the table"
    UNPROVED = "NOT PROVED"
    CONTRADICTED = "CONTRADICTS THE TABLE"


def entries() -> dict[str, Entry]:
    """The table by name. An entry without a name is called after its file."""
    table = tomllib.loads((FOLDER / "manifest.toml").read_text(encoding="utf-8"))["instance"]
    return {entry.get("name", Path(entry["file"]).stem): entry for entry in table}


def boards_of(entry: Entry) -> list[placebots.Board]:
    how = {key: entry[key] for key in ("format", "cell") if key in entry}
    return placebots.read(FOLDER / entry["file"], **how)


def rules_of(entry: Entry) -> placebots.Rules:
    rules = entry.get("rules", {})
    if isinstance(rules, str):
        rules = json.loads((FOLDER / rules).read_text(encoding="utf-8"))
    return placebots.Rules(**rules)


def level_of(entry: Entry) -> str:
    if "bounds" in entry:
        return "open"
    return "hard" if entry.get("hard") else "easy"


def stated_ranges(entry: Entry) -> list[tuple[float, float] | None]:
    """Where the table puts each case's optimum; None if it says that no placement is legal."""
    if "bounds" in entry:
        return [tuple(entry["bounds"])]
    return [None if value == "infeasible" else (value, value) for value in entry["optimum"]]


def proved_range(result: placebots.Result) -> tuple[float, float]:
    """Where a result's placement and certificate put the optimum."""
    if result.rules.goal in ("guard", "dominate"):
        low, high = result.bound, result.value
    else:
        low, high = result.value, result.bound
    return (-math.inf if low is None else low, math.inf if high is None else high)


def judge(result: placebots.Result, stated: tuple[float, float] | None) -> Finding:
    if result.status == "invalid":
        return Finding.CONTRADICTED
    if result.status == "error":
        return Finding.UNPROVED
    if result.status == "infeasible":
        return Finding.CONFIRMED if stated is None else Finding.CONTRADICTED
    if stated is None:
        return Finding.UNPROVED if result.value is None else Finding.CONTRADICTED

    low, high = proved_range(result)
    stated_low, stated_high = stated
    if low > stated_high or high < stated_low:
        return Finding.CONTRADICTED
    if stated_low == stated_high:
        return Finding.CONFIRMED if result.proved else Finding.UNPROVED
    return Finding.IMPROVED if low > stated_low or high < stated_high else Finding.OPEN


def judge_uniqueness(result: placebots.Result, time_limit: float) -> Finding:
    unique = placebots.count(result.board, rules=result.rules, time_limit=time_limit).unique
    if unique is None:
        return Finding.UNPROVED
    return Finding.CONFIRMED if unique else Finding.CONTRADICTED


def in_words(result: placebots.Result) -> str:
    if result.status == "optimal":
        return str(result.value)
    if result.status == "feasible":
        return "{} to {}".format(*proved_range(result))
    return str(result.status)


def prove(name: str, entry: Entry, method: str | None, time_limit: float) -> list[Finding]:
    """Solve each case of an entry, and print a line for it."""
    findings = []
    for board, stated in zip(boards_of(entry), stated_ranges(entry), strict=True):
        began = time.monotonic()
        result = placebots.solve(board, method, rules=rules_of(entry), time_limit=time_limit)
        finding = judge(result, stated)
        if finding == Finding.CONFIRMED and entry.get("unique"):
            finding = judge_uniqueness(result, time_limit)
        seconds = time.monotonic() - began
        print(f"{name:26} {in_words(result):>12} {seconds:6.1f} s  {finding}", flush=True)
        findings.append(finding)
    return findings


def main(words: list[str] | None = None) -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("names", nargs="*", metavar="NAME", help="an entry, or easy, hard or open")
    parser.add_argument("--method", help="by default the one that `solve` picks")
    parser.add_argument("--time-limit", type=float, default=60, help="seconds for each case: 60")
    options = parser.parse_args(words)

    table = entries()
    if unknown := set(options.names) - {*table, "easy", "hard", "open"}:
        parser.error(f"manifest.toml has no entry {min(unknown)}")
    findings = []
    for name, entry in table.items():
        if not options.names or name in options.names or level_of(entry) in options.names:
            try:
                findings += prove(name, entry, options.method, options.time_limit)
            except placebots.InputError as error:
                parser.error(f"{name}: {error}")

    if Finding.CONTRADICTED in findings:
        return 1
    return 3 if Finding.UNPROVED in findings else 0


if __name__ == "__main__":
    sys.exit(main())
