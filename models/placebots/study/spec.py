"""Reading a study file. Everything in it is checked before anything runs."""

import difflib
import glob
import os
import tomllib
from collections.abc import Iterator
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

from placebots.families import SEEDED, generate
from placebots.formats.dialects import DEFAULT
from placebots.formats.maps import read
from placebots.formats.text import StrPath, load
from placebots.formats.weights import rules_for
from placebots.solving import catalog
from placebots.solving.catalog import Method
from placebots.solving.options import COMPARE_LIMIT, Options
from placebots.solving.plugins import is_file
from placebots.values.board import Board
from placebots.values.errors import InputError, whole
from placebots.values.rules import Rules

SCHEMA = 1
MAX_RUNS, MAX_CELLS = 1_000_000, 10**9
MIN_MEMORY = 128  # MiB; below it, chance decides whether a run is sampled before it ends

NUMBER = int | float
# A type in a list stands for a list of such values, where a single one needs no brackets.
STUDY_KEYS: dict[str, Any] = {
    "schema": int,
    "methods": [str],
    "seeds": [int],
    "profiles": [str],
    "time_limit": NUMBER,
    "memory_limit": NUMBER,
    "files": [str],
    "format": str,
    "symbols": str,
    "rules": [dict],
    "generate": [dict],
}
GENERATE_KEYS: dict[str, Any] = {
    "family": str,
    "sizes": [int],
    "count": int,
    "seed": int,
    "walls": NUMBER,
    "grass": NUMBER,
    "rules": [dict],
}
RULE_KEYS = {"piece": str, "reach": int, "per_block": int, "weights": str, "goal": str}
WORDS = {int: "a whole number", NUMBER: "a number", str: "text in quotes", dict: "a table"}


@dataclass(frozen=True)
class Instance:
    name: str
    family: str
    board: Board
    rules: Rules
    weights_file: str | None


@dataclass(frozen=True)
class Study:
    text: str
    methods: list[Method]
    settings: list[Options]  # one per profile and seed
    instances: list[Instance]


def read_study(path: StrPath) -> Study:
    text = load(path)
    try:
        return _study(text.content, Path(path).parent)
    except (InputError, tomllib.TOMLDecodeError) as error:
        raise InputError(f"{text.name}: {error}") from None


def _study(text: str, folder: Path) -> Study:
    table = _checked(tomllib.loads(text), STUDY_KEYS, "", needs=["methods"])
    if table.get("schema", SCHEMA) != SCHEMA:
        raise InputError(f"this placebots reads schema {SCHEMA}, not {table['schema']}")
    limit, memory = float(table.get("time_limit", COMPARE_LIMIT)), table.get("memory_limit")
    settings = [
        Options(limit, profile, seed, memory_limit=memory and float(memory), isolated=True)
        for seed in dict.fromkeys(table.get("seeds", [0]))
        for profile in dict.fromkeys(table.get("profiles", ["default"]))
    ]
    if memory and memory < MIN_MEMORY:
        raise InputError(f"memory_limit is in MiB, and Python itself needs up to {MIN_MEMORY}")
    methods = [_method(name, folder) for name in dict.fromkeys(table["methods"])]
    groups = [
        _checked(g, GENERATE_KEYS, "[[generate]]", ["family", "sizes"])
        for g in table.get("generate", [])
    ]
    if sum(g.get("count", 1) * size**2 for g in groups for size in g["sizes"]) > MAX_CELLS:
        raise InputError(f"the generated maps pass the limit of {MAX_CELLS:,} cells in all")
    _few_enough(
        sum(g.get("count", 1) * len(g["sizes"]) for g in groups) * len(methods) * len(settings)
    )
    variants = table.get("rules", [{}])
    instances: dict[tuple[Board, Rules], Instance] = {}
    for family, stem, boards, own in [*_files(table, folder), *_generated(groups)]:
        for variant in own or variants:
            given = _checked(variant, RULE_KEYS, "rules")
            file = given.pop("weights", None)
            weights = None if file is None else folder / file
            for at, rules in enumerate(rules_for(boards, Rules(**given), weights)):
                name = stem + f" #{at + 1}" * (len(boards) > 1)
                instance = Instance(name, family, boards[at], rules, file)
                instances.setdefault((boards[at], rules), instance)
    if not instances:
        raise InputError("there is no board: name `files`, or add a [[generate]] table")
    _few_enough(len(instances) * len(methods) * len(settings))
    return Study(text, methods, settings, list(instances.values()))


def _few_enough(runs: int) -> None:
    if runs > MAX_RUNS:
        raise InputError(f"the study has {runs:,} runs, and the limit is {MAX_RUNS:,}")


def _checked(
    table: dict[str, Any], keys: dict[str, Any], where: str, needs: list[str] | None = None
) -> dict[str, Any]:
    where, checked = where and f" in {where}", {}
    for key, value in table.items():
        if key not in keys:
            close = difflib.get_close_matches(key, keys, 1)
            hint = f"did you mean {close[0]!r}?" if close else f"the keys are {', '.join(keys)}"
            if where and key in STUDY_KEYS:
                hint = "it belongs above the first table"
            raise InputError(f"unknown key {key!r}{where}; {hint}")
        several = isinstance(keys[key], list)
        kind = keys[key][0] if several else keys[key]
        values = value if several and isinstance(value, list) else [value]
        if not values and key not in ("files", "generate"):
            raise InputError(f"{key}{where} is empty")
        for each in values:
            if isinstance(each, bool) or not isinstance(each, kind):
                raise InputError(f"{key}{where} takes {WORDS[kind]}, not {each!r}")
        checked[key] = values if several else value
    if missing := [key for key in needs or () if key not in table]:
        raise InputError(f"the key {missing[0]!r} is missing{where}")
    return checked


def _method(name: str, folder: Path) -> Method:
    own = is_file(name) or is_file(name.rpartition(":")[0])
    return replace(catalog.resolve(str(folder / name) if own else name), name=name)


# A family, a name, its boards, and any rules of their own.
Group = tuple[str, str, list[Board], list[dict[str, Any]] | None]


def _files(table: dict[str, Any], folder: Path) -> Iterator[Group]:
    for pattern in table.get("files", []):
        literal = (folder / pattern).is_file()
        names = (
            [pattern] if literal else sorted(glob.glob(pattern, root_dir=folder, recursive=True))
        )
        if not (names := [name for name in names if (folder / name).is_file()]):
            raise InputError(f"no file matches {pattern!r}, relative to the study's folder")
        for name in names:
            boards = read(folder / name, table.get("format", DEFAULT), table.get("symbols"))
            yield os.path.basename(name), name, boards, None


def _generated(groups: list[dict[str, Any]]) -> Iterator[Group]:
    for group in groups:
        shares = {key: group[key] for key in ("walls", "grass") if key in group}
        family = group["family"] + "".join(f" {key} {share:g}" for key, share in shares.items())
        count = whole("count", group.get("count", 1), 1) if group["family"] in SEEDED else 1
        for size in group["sizes"]:
            boards = generate(
                group["family"], size, count=count, seed=group.get("seed", 0), **shares
            )
            seed = f" seed {group['seed']}" if "seed" in group else ""
            yield family, f"{family}{seed} {size}×{size}", boards, group.get("rules")
