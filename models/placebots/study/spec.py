"""Read a study file into methods, settings and instances, all checked before anything runs."""

import glob
import os
from collections.abc import Collection, Iterator, Mapping
from dataclasses import dataclass, field, replace
from pathlib import Path

from placebots.errors import InputError, whole
from placebots.grids.dialects import dialect_for
from placebots.io.files import StrPath, load
from placebots.io.maps import read
from placebots.io.weights import rules_for
from placebots.lab.generate import SEEDED, generate
from placebots.model.board import Board
from placebots.model.frame import Reading
from placebots.model.rules import Rules, checked_rules
from placebots.model.settings import Settings
from placebots.model.workload import LARGE
from placebots.problem import Problem
from placebots.run import methods as catalog
from placebots.run.methods import Method
from placebots.run.plan import settings_for
from placebots.run.plugins import is_file
from placebots.study.records import GenerateTable, RulesTable, StudyFile, hint, parse

MAX_RUNS = 1_000_000
MAX_CELLS = 10**9
MIN_MEMORY = 128  # MiB; below it, chance decides whether a run is sampled before it ends

IN_A_STUDY = Settings(timed=True, isolated=True, workload=LARGE)  # every run is compiled


@dataclass(frozen=True)
class Instance:
    """A board with its rules."""

    name: str
    family: str
    board: Board
    rules: Rules
    files: Mapping[str, str] = field(hash=False)  # of those rules that are tables

    @property
    def file_fields(self) -> dict[str, str | None]:
        """As a run stores them."""
        return {"weights_file": None} | {f"{name}_file": file for name, file in self.files.items()}

    def problem(self) -> Problem:
        """A new one each time, since a problem caches what it computes."""
        return Problem(self.board, self.rules)


@dataclass(frozen=True)
class Study:
    text: str
    keys: StudyFile
    methods: dict[Method, list[Settings]]  # each with its seeds and profiles
    instances: list[Instance]


@dataclass(frozen=True)
class Batch:
    """The boards of one file, or of one generated size."""

    name: str
    family: str
    boards: list[Board]
    rules: list[RulesTable]


def read_study(path: StrPath) -> Study:
    text = load(path)
    try:
        return _study(text.content, Path(path).parent)
    except InputError as error:
        raise InputError(f"{text.name}: {error}") from None


def without_solver(method: str) -> str:
    return method.rpartition(":")[0] or method


def _study(text: str, folder: Path) -> Study:
    keys = parse(text)
    named = [_method(name, folder) for name in keys.methods]
    _check_names(keys)
    methods: dict[Method, list[Settings]] = {}
    for method in named:
        asked = (Settings(params=each) for each in keys.params.get(method.name, [{}]))
        accepted = dict.fromkeys(settings_for([method], each)[method] for each in asked)
        methods[method] = [
            replace(each, params=own.params) for own in accepted for each in _settings(keys, method)
        ]
    runs_per_board = sum(map(len, methods.values()))

    _check_generated_size(keys.generate, runs_per_board)
    instances: dict[tuple[Board, Rules], Instance] = {}
    for batch in [*_from_files(keys, folder), *_generated(keys)]:
        for instance in _instances(batch, folder):
            instances.setdefault((instance.board, instance.rules), instance)
    if not instances:
        raise InputError("there is no board: name `files`, or add a [[generate]] table")
    _check_runs(len(instances) * runs_per_board)
    return Study(text, keys, methods, list(instances.values()))


def _method(name: str, folder: Path) -> Method:
    is_path = is_file(without_solver(name)) or is_file(name)
    return replace(catalog.resolve(str(folder / name) if is_path else name), name=name)


def _check_names(keys: StudyFile) -> None:
    """Labels, parameters and the baseline must be about methods of this study."""
    for name in keys.params:
        _check_named("params", name, keys.methods)
    formulations = [without_solver(method) for method in keys.methods]
    for name, label in keys.labels.items():
        _check_named("labels", name, dict.fromkeys([*keys.methods, *formulations]))
        if not isinstance(label, str) or not label.strip():
            raise InputError(f"{name} in labels takes a name in quotes, not {label!r}")
    for names in (keys.methods, formulations):
        shown = [keys.labels.get(name, name) for name in dict.fromkeys(names)]
        if twice := [label for label in shown if shown.count(label) > 1]:
            raise InputError(f"labels gives two methods the name {twice[0]!r}")
    if keys.baseline is not None:
        _check_named("baseline", keys.baseline, keys.methods)


def _check_named(key: str, name: str, methods: Collection[str]) -> None:
    if name in methods:
        return
    # TOML reads `mine.py = ...` as a table `mine`.
    if dotted := [method for method in methods if method.startswith(f"{name}.")]:
        advice = f'write "{dotted[0]}" in quotes'
    else:
        advice = hint(name, methods, "methods")
    raise InputError(f"{name!r} in {key} is not one of the study's methods; {advice}")


def _settings(keys: StudyFile, method: Method) -> list[Settings]:
    shared = replace(
        IN_A_STUDY,
        time_limit=keys.time_limit,
        threads=keys.threads,
        memory_limit=keys.memory_limit,
    )
    if keys.memory_limit is not None and keys.memory_limit < MIN_MEMORY:
        raise InputError(f"memory_limit is in MiB, and Python itself needs up to {MIN_MEMORY}")
    profiles = [replace(shared, profile=profile) for profile in dict.fromkeys(keys.profiles)]
    if not method.is_model:  # our search has one profile besides its default
        bare = [each for each in profiles if method.searches and each.profile == "bare"]
        profiles = bare if len(bare) == len(profiles) else [shared, *bare]
    return [replace(each, seed=seed) for seed in dict.fromkeys(keys.seeds) for each in profiles]


def _check_generated_size(tables: list[GenerateTable], runs_per_board: int) -> None:
    """Refuse a study that is too large before its maps fill the memory."""
    cells = sum(table.count * size**2 for table in tables for size in table.sizes)
    if cells > MAX_CELLS:
        raise InputError(f"the generated maps pass the limit of {MAX_CELLS:,} cells in all")
    boards = sum(table.count * len(table.sizes) for table in tables)
    _check_runs(boards * runs_per_board)


def _check_runs(runs: int) -> None:
    if runs > MAX_RUNS:
        raise InputError(f"the study has {runs:,} runs, and the limit is {MAX_RUNS:,}")


def _from_files(keys: StudyFile, folder: Path) -> Iterator[Batch]:
    goal = dialect_for(keys.format, keys.symbols).goal  # a puzzle has its own
    rules = [table.model_copy(update={"goal": table.goal or goal}) for table in keys.rules]
    for pattern in keys.files:
        for name in _matching_files(pattern, folder):
            reading = keys.model_dump(include={"cell", "threshold", "main_area"})
            read_boards = read(folder / name, keys.format, keys.symbols, **reading)
            # Results refer to the study's own copies of the boards, and not to these files.
            boards = [replace(board, reading=Reading(), frame=None) for board in read_boards]
            yield Batch(name, os.path.basename(name), boards, rules)


def _matching_files(pattern: str, folder: Path) -> list[str]:
    if (folder / pattern).is_file():  # even if its name has a [ or a *
        return [pattern]
    names = glob.glob(pattern, root_dir=folder, recursive=True)
    files = sorted(name for name in names if (folder / name).is_file())
    if not files:
        raise InputError(f"no file matches {pattern!r}, relative to the study's folder")
    return files


def _generated(keys: StudyFile) -> Iterator[Batch]:
    for table in keys.generate:
        shares = table.model_dump(include={"walls", "grass"}, exclude_none=True)
        family = table.family + "".join(f" {key} {share:g}" for key, share in shares.items())
        name = family if table.seed is None else f"{family} seed {table.seed}"
        count = whole("count", table.count, 1) if table.family in SEEDED else 1
        for size in table.sizes:
            boards = generate(table.family, size, count=count, seed=table.seed or 0, **shares)
            yield Batch(f"{name} {size}×{size}", family, boards, table.rules or keys.rules)


def _instances(batch: Batch, folder: Path) -> Iterator[Instance]:
    for table in batch.rules:
        common = Rules(**table.model_dump(exclude=set(table.files), exclude_none=True))
        paths = {name: folder / file for name, file in table.files.items()}
        each_rules = rules_for(batch.boards, common, **paths)
        for number, (board, rules) in enumerate(zip(batch.boards, each_rules, strict=True), 1):
            name = f"{batch.name} #{number}" if len(batch.boards) > 1 else batch.name
            try:
                checked = checked_rules(rules, board)
            except InputError as error:
                raise InputError(f"{name}: {error}") from None
            yield Instance(name, batch.family, board, checked, table.files)
