"""Read a study file into methods, settings and instances, all checked before anything runs."""

import difflib
import os
import tomllib
from collections.abc import Collection, Iterator, Mapping
from dataclasses import dataclass, field, fields, replace
from functools import cache, partial
from pathlib import Path
from typing import Annotated, Any, TypeVar

from pydantic import BaseModel, BeforeValidator, Field, model_validator

from placebots.errors import InputError, whole
from placebots.grids.dialects import DEFAULT, dialect_for
from placebots.io.files import StrPath, load
from placebots.io.maps import read
from placebots.io.weights import KEYWORDS, rules_for
from placebots.lab.generate import SEEDED, generate
from placebots.model.board import Board
from placebots.model.defaults import COMPARE_LIMIT
from placebots.model.frame import Reading
from placebots.model.rules import TABLES, Rules
from placebots.model.settings import Settings
from placebots.model.workload import LARGE
from placebots.problem import Problem
from placebots.run import methods as catalog
from placebots.run.methods import Method
from placebots.run.plan import settings_for
from placebots.run.plugins import is_file
from placebots.run.problems import problem_of
from placebots.study.publishing import anonymous, matches, public_name
from placebots.study.store import Record, Timing, validated

SCHEMA = 1  # of a study file
MAX_RUNS = 1_000_000
MAX_CELLS = 10**9
MIN_MEMORY = 128  # MiB; below it, chance decides whether a run is sampled before it ends

IN_A_STUDY = Settings(timed=True, isolated=True, workload=LARGE)  # every run is compiled

T = TypeVar("T")


def hint(word: str, choices: Collection[str], plural: str) -> str:
    """Advice on a word of a study file that is not among the choices."""
    if word in StudyFile.model_fields:  # TOML gives all keys below a `[table]` to that table
        return "it belongs above the first table"
    if close := difflib.get_close_matches(word, choices, 1):
        return f"did you mean {close[0]!r}?"
    return f"the {plural} are {', '.join(choices)}"


def _listed(value: object) -> list[Any]:
    return value if isinstance(value, list) else [value]


# Lists in which a single value needs no brackets.
AnyNumberOf = Annotated[list[T], BeforeValidator(_listed)]
OneOrMore = Annotated[list[T], Field(min_length=1), BeforeValidator(_listed)]


def _with_keys_of(keys: Collection[str], table: object) -> object:
    for key in table if isinstance(table, dict) else ():
        if key not in keys:
            raise ValueError(f"unknown key {key!r}; {hint(key, keys, 'keys')}")
    return table


# The arguments of `Rules`, which checks their values. Its tables are named files here.
RULES = [each.name for each in fields(Rules)]
RulesTable = Annotated[Record, BeforeValidator(lambda table: _with_keys_of(RULES, table))]


class TomlTable(BaseModel):
    @model_validator(mode="before")
    @classmethod
    def _has_no_unknown_key(cls, table: object) -> object:
        return _with_keys_of(cls.model_fields, table)


class GenerateTable(TomlTable):
    family: str
    sizes: OneOrMore[int]
    count: int = 1
    seed: int | None = None
    walls: float | None = None
    grass: float | None = None
    rules: OneOrMore[RulesTable] | None = None


class StudyFile(TomlTable):
    methods: OneOrMore[str]
    seeds: OneOrMore[int] = [0]
    profiles: OneOrMore[str] = ["default"]
    time_limit: float = COMPARE_LIMIT
    memory_limit: float | None = None
    threads: int = 1
    params: dict[str, OneOrMore[dict[str, Any]]] = {}

    files: AnyNumberOf[str] = []
    format: str = DEFAULT
    symbols: str | None = None
    cell: int | None = None
    threshold: int | None = None
    scale: float | None = None
    main_area: bool = False
    clearance: str | float | None = None
    unknown: str = "wall"
    fills: str | None = None
    pins: str | None = None
    rules: OneOrMore[RulesTable] = [{}]
    generate: AnyNumberOf[GenerateTable] = []

    title: str | None = None
    time: Timing = "proved"
    baseline: str | None = None
    labels: dict[str, Any] = {}

    @property
    def patterns(self) -> list[str]:
        """All that may name a file: methods, maps, and the values of rules."""
        tables = [*self.rules, *(table for each in self.generate for table in each.rules or ())]
        values = [(key, each) for table in tables for key in table for each in _listed(table[key])]
        texts = [(key, value) for key, value in values if isinstance(value, str)]
        named = [value for key, value in texts if key in TABLES or "." in value]
        named += [self.pins] if self.pins else []
        return [*filter(is_file, map(without_solver, self.methods)), *self.files, *named]


@dataclass(frozen=True)
class Instance:
    """A board with its rules."""

    name: str
    family: str
    board: Board
    rules: Rules
    files: Mapping[str, str | None] = field(hash=False)  # of the rules' tables, as runs store them

    def problem(self) -> Problem:
        """A new one each time, since a problem caches what it computes."""
        return Problem(self.board, self.rules)


@dataclass(frozen=True)
class Study:
    text: str
    keys: StudyFile
    methods: dict[Method, list[Settings]]  # each with its seeds and profiles
    instances: list[Instance]


def read_study(path: StrPath) -> Study:
    text = load(path)
    try:
        return _study(text.content, Path(path).parent)
    except (InputError, tomllib.TOMLDecodeError) as error:
        raise InputError(f"{text.name}: {error}") from None


def without_solver(method: str) -> str:
    return method.rpartition(":")[0] or method


def _study(text: str, folder: Path) -> Study:
    table = tomllib.loads(text)
    if (schema := table.pop("schema", SCHEMA)) != SCHEMA:
        raise InputError(f"this placebots reads schema {SCHEMA}, not {schema!r}")
    keys = validated(StudyFile, table)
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

    # Refuse a study that is too large before its maps fill the memory.
    if sum(each.count * size**2 for each in keys.generate for size in each.sizes) > MAX_CELLS:
        raise InputError(f"the generated maps pass the limit of {MAX_CELLS:,} cells in all")
    _check_runs(runs_per_board * sum(each.count * len(each.sizes) for each in keys.generate))
    instances: dict[tuple[Board, Rules], Instance] = {}
    for instance in [*_from_files(keys, folder), *_generated(keys, folder)]:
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
        IN_A_STUDY, **keys.model_dump(include={"time_limit", "threads", "memory_limit"})
    )
    if keys.memory_limit is not None and keys.memory_limit < MIN_MEMORY:
        raise InputError(f"memory_limit is in MiB, and Python itself needs up to {MIN_MEMORY}")
    profiles = [replace(shared, profile=profile) for profile in dict.fromkeys(keys.profiles)]
    if not method.is_model:  # our search has one profile besides its default
        bare = [each for each in profiles if method.searches and each.profile == "bare"]
        profiles = bare if len(bare) == len(profiles) else [shared, *bare]
    return [replace(each, seed=seed) for seed in dict.fromkeys(keys.seeds) for each in profiles]


def _check_runs(runs: int) -> None:
    if runs > MAX_RUNS:
        raise InputError(f"the study has {runs:,} runs, and the limit is {MAX_RUNS:,}")


def _from_files(keys: StudyFile, folder: Path) -> Iterator[Instance]:
    goal = dialect_for(keys.format, keys.symbols).goal  # a puzzle has its own
    rules = [{"goal": goal} | table if goal else table for table in keys.rules]
    for pattern in keys.files:
        if not (names := matches(pattern, folder)):
            raise InputError(f"no file matches {pattern!r}, relative to the study's folder")
        for name in names:
            reading = keys.model_dump(include={each.name for each in fields(Reading)})
            reading["pins"] = folder / keys.pins if keys.pins else ()
            boards = cache(partial(read, folder / name, **reading))
            stem = public_name(pattern, name)
            for table in rules:
                read_so = boards(floor=str(table.get("piece")).lower() == "sensor")
                yield from _instances(stem, os.path.basename(name), read_so, [table], folder)


def _generated(keys: StudyFile, folder: Path) -> Iterator[Instance]:
    for table in keys.generate:
        shares = table.model_dump(include={"walls", "grass"}, exclude_none=True)
        family = table.family + "".join(f" {key} {share:g}" for key, share in shares.items())
        name = family if table.seed is None else f"{family} seed {table.seed}"
        count = whole("count", table.count, 1) if table.family in SEEDED else 1
        for size in table.sizes:
            boards = generate(table.family, size, count=count, seed=table.seed or 0, **shares)
            rules = table.rules or keys.rules
            yield from _instances(f"{name} {size}×{size}", family, boards, rules, folder)


def _instances(
    stem: str, family: str, boards: list[Board], tables: list[Record], folder: Path
) -> Iterator[Instance]:
    """The boards of one file, or of one generated size, under each table of rules."""
    for table in tables:
        files = {name: table[name] for name in TABLES if isinstance(table.get(name), str)}
        given = {name: value for name, value in table.items() if name not in files}
        match table.get("demand"):
            case [int(number), str(mask)]:
                given["demand"], files["demand"] = number, mask
        given["regions"] = _listed(table.get("regions", []))
        paths = {
            key: file if file == KEYWORDS.get(key) else folder / file for key, file in files.items()
        }
        reach = given.pop("reach", None)
        if isinstance(code := table.get("constraints"), str):
            given["constraints"] = folder / code
        each_rules = rules_for(boards, Rules(**given), **paths, reach=reach)
        named = {"weights_file": None} | {
            f"{key}_file": anonymous(file) for key, file in files.items()
        }
        if isinstance(code, str):
            named["constraints_file"] = anonymous(code)
        for number, (board, rules) in enumerate(zip(boards, each_rules, strict=True), 1):
            name = f"{stem} #{number}" if len(boards) > 1 else stem
            try:
                problem = problem_of(board, rules)
            except InputError as error:
                raise InputError(f"{name}: {error}") from None
            # Results refer to the study's own copies of the boards, and not to the files.
            bare = replace(problem.board, reading=Reading(), frame=None)
            yield Instance(name, family, bare, problem.rules, named)
